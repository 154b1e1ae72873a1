"""Splitting an editor's stream into messages. pygls's reader has no size limit, and hangs on a bad header."""

import asyncio
import re
from collections.abc import Callable

MAX_MESSAGE_BYTES = 16 << 20

_HEADER = re.compile(rb"content-length: *(\d{1,18})\s*|(?!content-length)[\w-]+:.*\n", re.IGNORECASE)
_EDGE_BYTES = 256  # a message's method is within this many bytes of one of its ends
# In JSON text: an escaped backslash or a whole surrogate pair, else half of a pair.
_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


class BadFraming(Exception):
    """The header is invalid, so the next message can't be found."""


class TooLarge(Exception):
    """The message was skipped, and the next one can be read."""

    def __init__(self, ends: bytes) -> None:
        super().__init__()
        self.is_document = re.search(rb'"textDocument\\?/did', ends) is not None


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class MessageWriter:
    """What pygls writes to. Half a surrogate pair becomes "?", since it makes some editors disconnect."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write

    def write(self, data: bytes) -> None:
        self._write(frame(_SURROGATE.sub(lambda found: found[1] or b"?", data) if b"\\ud" in data else data))

    def close(self) -> None:
        """The hub closes the connection."""


async def read_message(stream: asyncio.StreamReader) -> bytes:
    """Raises EOFError when the editor disconnects."""
    size = await _read_headers(stream)
    if size <= MAX_MESSAGE_BYTES:
        return await stream.readexactly(size)
    head, left = await stream.readexactly(_EDGE_BYTES), size - 2 * _EDGE_BYTES
    while left:
        left -= len(await stream.readexactly(min(left, 1 << 16)))
    raise TooLarge(head + await stream.readexactly(_EDGE_BYTES))


async def _read_headers(stream: asyncio.StreamReader) -> int:
    size = None
    while True:
        try:
            line = await stream.readuntil(b"\n")
        except asyncio.LimitOverrunError:
            raise BadFraming from None
        if header := _HEADER.fullmatch(line):
            size = int(header[1]) if header[1] else size
        elif size is None or line.strip():
            raise BadFraming
        else:
            return size
