"""Editors' unsaved text, by which a person's save is told from an agent's write."""

from typing import NamedTuple

from handoff_review.changes.model.encoding import plain_endings, readable
from handoff_review.workspace.files.disk import DiskFile, is_same

_KEPT_TEXTS = 4  # typing goes on while a save is on its way


class BufferText(NamedTuple):
    text: str
    stamp: str  # of the file on disk when the editor first had this text


class EditorBuffers:
    """Written on the event loop and read by workers: each entry is replaced whole."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[BufferText, ...]] = {}

    def hold(self, path: str, text: str, stamp: str) -> bool:
        """Returns whether the disk has changed since the buffer last did."""
        held = self._held.get(path, ())
        if not held or held[-1].text != text:
            self._held[path] = (*held[1 - _KEPT_TEXTS :], BufferText(text, stamp))
        return not held or held[-1].stamp != stamp

    def close(self, path: str) -> None:
        self._held.pop(path, None)

    def came_first(self, path: str, on_disk: DiskFile) -> bool:
        """Whether an editor had this content before the disk did. This forgets the file's texts."""
        held = self._held.pop(path, ())
        earlier = (entry.text for entry in held if not is_same(entry.stamp, on_disk.stamp))
        return any(is_text_of(on_disk.version.data, text) for text in earlier)


def is_text_of(data: bytes | None, text: str) -> bool:
    """Editors add a last newline on saving, or show one that isn't there."""
    held = plain_endings(text).lstrip("\ufeff")
    return data is not None and readable(data)[0].rstrip("\n") == held.rstrip("\n")
