"""The hub's end of a relay's connection: the caller's streams, as a front end sees them."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress

from handoff_review import wire


class Connection:
    def __init__(self, header: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        fields = wire.unpack(header)
        self.front_end = fields["door"][0]
        self.at = float(fields["at"][0])
        self.cwd = fields["cwd"][0]
        self.pid = int(fields["pid"][0])
        self.parent_pid = int(fields["parent"][0])
        self.terminals = {int(descriptor) for descriptor in fields["terminals"][0]}
        self.columns = int(fields["columns"][0])
        self.arguments = fields.get("arg", [])
        self.env = wire.environment(fields)
        self.stdin = asyncio.StreamReader(limit=wire.MAX_MESSAGE_BYTES)
        self.interrupted = asyncio.Event()
        self.gone = asyncio.Event()
        self._reader = reader
        self._writer = writer
        self._reading = False
        self._statuses: asyncio.Queue[int] = asyncio.Queue()

    async def listen(self) -> None:
        """Dispatch the relay's frames until it disconnects."""
        with suppress(asyncio.IncompleteReadError, ConnectionError, ValueError):
            while True:
                kind, data = await read_frame(self._reader)
                if kind == wire.STDIN and data:
                    self.stdin.feed_data(data)
                elif kind == wire.STDIN:
                    self.stdin.feed_eof()
                elif kind == wire.INTERRUPT:
                    self.interrupted.set()
                elif kind == wire.RAN:
                    self._statuses.put_nowait(int(data))
        self.stdin.feed_eof()
        self._statuses.put_nowait(1)
        self.gone.set()

    def write(self, data: bytes) -> None:
        self.send(wire.STDOUT, data)

    def write_error(self, data: bytes) -> None:
        self.send(wire.STDERR, data)

    async def drain(self) -> None:
        """Waits while the caller isn't reading, as when an editor is suspended."""
        with suppress(ConnectionError):
            await self._writer.drain()

    def open_input(self) -> asyncio.StreamReader:
        """Ask for standard input. The CLI's relay doesn't read it until asked."""
        if not self._reading:
            self._reading = True
            self.send(wire.READ)
        return self.stdin

    async def run_in_terminal(self, command: Sequence[str], cwd: str, env: Mapping[str, str]) -> int:
        fields = [("cwd", cwd), *[("arg", word) for word in command]]
        self.send(wire.RUN, wire.pack(fields + [("env", f"{name}={value}") for name, value in env.items()]))
        return await self._statuses.get()

    def stop_program(self) -> None:
        """Makes `run_in_terminal` return."""
        self.send(wire.STOP)

    def send(self, kind: bytes, data: bytes = b"") -> None:
        if not self._writer.is_closing():
            self._writer.write(wire.frame(kind, data))


async def read_frame(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    prefix = await reader.readexactly(wire.PREFIX_BYTES)
    size = int.from_bytes(prefix[1:])
    if size > wire.MAX_MESSAGE_BYTES:
        raise ValueError(f"a frame of {size} bytes is over the limit")
    return prefix[:1], await reader.readexactly(size)
