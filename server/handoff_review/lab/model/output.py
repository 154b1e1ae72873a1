"""A command's output, kept in bounded memory."""

import re

from handoff_review.text.i18n import _
from handoff_review.text.markup import printable
from handoff_review.text.redaction import redact

_HEAD_CHARS, _TAIL_CHARS = 6_000, 14_000  # a test runner sums up at the end
_KEPT_BYTES = 128 * 1024  # at each end. It is far more than is shown, so that no secret is cut unrecognised
_COLOUR = re.compile(rb"\x1b\[[0-9;?]{0,40}[A-Za-z]")


class Output:
    def __init__(self, expected: str = "") -> None:
        self.size = 0
        self.has_expected = False
        self._expected = expected.encode(errors="replace")
        self._head = self._tail = b""

    def add(self, data: bytes) -> None:
        if self._expected and not self.has_expected:
            recent = (self._head + self._tail)[-len(self._expected) - 1000 :]
            self.has_expected = self._expected in _COLOUR.sub(b"", recent + data)
        self.size += len(data)
        room = _KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-_KEPT_BYTES:]

    def text(self) -> str:
        if self.size > 2 * _KEPT_BYTES:
            head, tail = _readable(self._head), _readable(self._tail)
        elif len(head := _readable(self._head + self._tail)) <= _HEAD_CHARS + _TAIL_CHARS:
            return head
        else:
            tail = head
        gap = _("[… the middle of {size} bytes is left out …]", size=self.size)
        return f"{head[:_HEAD_CHARS]}\n{gap}\n{tail[-_TAIL_CHARS:]}"


def _readable(data: bytes) -> str:
    text = _COLOUR.sub(b"", data).decode(errors="replace")
    return printable(redact(text.replace("\r\n", "\n").replace("\r", "\n")))
