"""The relay for `handoff hook`. Whatever happens, the agent goes on after a bounded wait."""

import os
import sys
import time

from handoff_review import places, wire
from handoff_review.relay.channel import Channel, NoHub, write_all

_WAIT_FOR_A_STUCK_HUB = 0.25


def relay_hook(arguments: list[str]) -> None:
    try:
        if "--stream" in arguments:
            from handoff_review.relay.pump import pump

            pump(Channel.open("hook", arguments), forward_input=True)
        else:
            _relay_event(arguments, sys.stdin.buffer.read())
    except (Exception, KeyboardInterrupt):
        return  # An agent shows a failing hook to the person, or stops its turn.


def _relay_event(arguments: list[str], payload: bytes) -> None:
    at = time.time()
    # A working hub empties the spool, so anything there means that the last hook waited in vain.
    stuck = os.path.isdir(places.spool_folder()) and os.listdir(places.spool_folder())
    wait = _WAIT_FOR_A_STUCK_HUB if stuck else wire.HOOK_WAIT_SECONDS
    first = wire.frame(wire.STDIN, payload) + wire.frame(wire.STDIN)
    try:
        channel = Channel.open("hook", arguments, wait=wait, at=at, first=first)
        output = _read_answer(channel, at + wire.HOOK_WAIT_SECONDS)
    except (NoHub, TimeoutError):
        if sys.flags.no_site:  # The launcher skips it for speed, but reading the event needs our libraries.
            import site

            site.main()
        from handoff_review.hook.missed import leave

        leave(arguments[0], payload, at)
    else:
        write_all(1, output)


def _read_answer(channel: Channel, deadline: float) -> bytes:
    output = b""
    while True:
        channel.socket.settimeout(max(deadline - time.time(), 0.001))
        for kind, data in channel.receive():
            if kind == wire.EXIT:
                return output
            if kind == wire.STDOUT:
                output += data
