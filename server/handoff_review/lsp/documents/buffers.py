"""The documents that an editor has open, and columns in its position encoding."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from lsprotocol import types

from handoff_review.views.elements import Document

BOM = "\ufeff"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def whole_lines(text: str) -> str:
    """Ends the text with a newline, since some editors add one and others don't."""
    return text.removesuffix("\n") + "\n"


class ColumnCodec:
    """pygls's PositionCodec loops over characters in Python, which is too slow for a minified file."""

    def __init__(self, encoding: str) -> None:
        self._codec, self._size = _CODECS[encoding]

    def count(self, text: str) -> int:
        return len(text) if text.isascii() else len(text.encode(self._codec, "replace")) // self._size

    def index(self, line: str, column: int) -> int:
        """A column past the end means the end."""
        line = line.removesuffix("\r")
        if line.isascii():
            return min(column, len(line))
        return len(line.encode(self._codec, "replace")[: column * self._size].decode(self._codec, "ignore"))


class Buffer:
    """Lines end at "\\n" only. VS Code has no lone "\\r", and for Neovim, Helix and Emacs it is text."""

    def __init__(self, uri: str, document: Document, version: int, text: str) -> None:
        self.uri, self.document, self.version = uri, document, version
        self._lines = text.split("\n")

    def change(self, change: types.TextDocumentContentChangeEvent, columns: ColumnCodec) -> None:
        if isinstance(change, types.TextDocumentContentChangePartial):
            first, start = self._position(change.range.start, columns)
            last, end = max((first, start), self._position(change.range.end, columns))
            joined = self._lines[first][:start] + change.text + self._lines[last][end:]
            self._lines[first : last + 1] = joined.split("\n")
        else:
            self._lines = change.text.split("\n")
        self.__dict__.pop("text", None)

    def _position(self, position: types.Position, columns: ColumnCodec) -> tuple[int, int]:
        if position.line >= len(self._lines):
            return len(self._lines) - 1, len(self._lines[-1])
        return position.line, columns.index(self._lines[position.line], position.character)

    @cached_property
    def text(self) -> str:
        """As the rest of the product reads files: no byte order mark, and plain line endings."""
        return "\n".join(self._lines).removeprefix(BOM).replace("\r\n", "\n")

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, index: int) -> str:
        """As the editor has it, with any byte order mark."""
        return self._lines[index].removesuffix("\r") if index < len(self._lines) else ""

    def has_text(self, text: str) -> bool:
        return whole_lines(self.text) == whole_lines(text)

    @property
    def ending(self) -> str:
        return "\r\n" if self._lines[0].endswith("\r") else "\n"


class OpenBuffers:
    def __init__(self) -> None:
        self._by_uri: dict[str, Buffer] = {}
        self.by_document: dict[Document, Buffer] = {}
        self.texts: Mapping[str, str] = _FileTexts(self.by_document)

    def open(self, buffer: Buffer) -> None:
        self._by_uri[buffer.uri] = self.by_document[buffer.document] = buffer

    def get(self, uri: str) -> Buffer | None:
        return self._by_uri.get(uri)

    def close(self, uri: str) -> Buffer | None:
        """The same file may stay open under another URI, through a symbolic link."""
        buffer = self._by_uri.pop(uri, None)
        if buffer:
            del self.by_document[buffer.document]
            self.by_document |= {each.document: each for each in self if each.document == buffer.document}
        return buffer

    def __iter__(self) -> Iterator[Buffer]:
        return iter(list(self._by_uri.values()))


class _FileTexts(Mapping[str, str]):
    def __init__(self, buffers: dict[Document, Buffer]) -> None:
        self._buffers = buffers

    def __getitem__(self, file: str) -> str:
        return self._buffers[file].text

    def __iter__(self) -> Iterator[str]:
        return (document for document in self._buffers if isinstance(document, str))

    def __len__(self) -> int:
        return sum(1 for _file in self)
