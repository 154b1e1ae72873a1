"""Moving bytes between the caller's streams and the hub."""

import os
import select

from handoff_review import wire
from handoff_review.relay.channel import Channel, write_all

_OUTPUTS = {wire.STDOUT: 1, wire.STDERR: 2}


def pump(channel: Channel, *, forward_input: bool) -> int:
    """Returns the exit status that the hub gives. A first Ctrl-C is passed on; a second ends us."""
    sources = [channel.socket.fileno(), 0] if forward_input else [channel.socket.fileno()]
    interrupted = False
    while True:
        try:
            status = _step(channel, sources)
        except KeyboardInterrupt:
            if interrupted:
                raise
            interrupted = True
            channel.send(wire.INTERRUPT)
        else:
            if status is not None:
                return status


def _step(channel: Channel, sources: list[int]) -> int | None:
    if select.select(sources, [], [])[0] == [0]:
        data = os.read(0, 1 << 16)
        channel.send(wire.STDIN, data)
        if not data:
            sources.remove(0)
        return None
    frames = channel.receive()
    while frames:
        kind, data = frames.pop(0)
        if kind in _OUTPUTS:
            write_all(_OUTPUTS[kind], data)
        elif kind == wire.READ:
            sources.append(0)
        elif kind == wire.RUN:
            from handoff_review.relay.terminal import run_in_terminal

            channel.send(wire.RAN, str(run_in_terminal(channel, frames, wire.unpack(data))).encode())
        elif kind == wire.EXIT:
            return int(data)
    return None
