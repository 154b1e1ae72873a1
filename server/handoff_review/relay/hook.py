"""The relay for `handoff hook`. Whatever happens, the agent goes on after a bounded wait."""

import os
import select
import sys
import time

from handoff_review import places, wire
from handoff_review.relay.channel import Channel, NoHub, write_all

_WAIT_FOR_A_STUCK_HUB = 0.25
_WAIT_FOR_INPUT = wire.HOOK_WAIT_SECONDS - 1  # the rest is for the hub
_WAIT_FOR_END_OF_INPUT = 0.02


def relay_hook(arguments: list[str]) -> None:
    try:
        if "--stream" in arguments:
            from handoff_review.relay.pump import pump

            pump(Channel.open("hook", arguments), forward_input=True)
        else:
            _relay_event(arguments)
    except (Exception, KeyboardInterrupt):
        return  # An agent shows a failing hook to the person, or stops its turn.


def _relay_event(arguments: list[str]) -> None:
    at = time.time()
    payload = _read_payload(at + _WAIT_FOR_INPUT)
    deadline = at + wire.HOOK_WAIT_SECONDS
    # A working hub empties the spool, so anything there means that the last hook timed out.
    stuck = os.path.isdir(places.spool_folder()) and os.listdir(places.spool_folder())
    wait = _WAIT_FOR_A_STUCK_HUB if stuck else deadline - time.time()
    first = wire.frame(wire.STDIN, payload) + wire.frame(wire.STDIN)
    try:
        channel = Channel.open("hook", arguments, wait=wait, at=at, first=first)
        output = _read_answer(channel, deadline)
    except (NoHub, TimeoutError):
        if sys.flags.no_site:  # The launcher skips it for speed, but reading the event needs our libraries.
            import site

            site.main()
        from handoff_review.hook.missed import leave

        leave(arguments[0], payload, at)
    else:
        write_all(1, output)


def _read_payload(deadline: float) -> bytes:
    """Read to the end of input or, since a caller may leave it open, of a complete JSON object."""
    payload = bytearray()
    while len(payload) <= wire.MAX_MESSAGE_BYTES and time.time() < deadline:
        # Waiting a moment for the end of input first spares most hooks the import of `json`.
        if not _has_input(_WAIT_FOR_END_OF_INPUT) and (
            _is_complete(payload) or not _has_input(deadline - time.time())
        ):
            break
        if not (chunk := os.read(0, 1 << 20)):
            break
        payload += chunk
    return bytes(payload)


def _has_input(seconds: float) -> bool:
    return bool(select.select([0], [], [], max(seconds, 0))[0])


def _is_complete(payload: bytearray) -> bool:
    if not payload.rstrip().endswith(b"}"):
        return False
    import json

    try:
        json.loads(payload)
    except (ValueError, RecursionError):
        return False
    return True


def _read_answer(channel: Channel, deadline: float) -> bytes:
    output = b""
    while True:
        channel.socket.settimeout(max(deadline - time.time(), 0.001))
        for kind, data in channel.receive():
            if kind == wire.EXIT:
                return output
            if kind == wire.STDOUT:
                output += data
