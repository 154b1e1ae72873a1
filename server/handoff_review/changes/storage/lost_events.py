"""Sessions whose tool calls couldn't be stored, as when the disk was full."""

import contextlib
import hashlib
from pathlib import Path


class LostEvents:
    """Each mark is an empty file: that needs no disk space, and survives a restart."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._marks = set(folder.glob("lost-*"))

    def has(self, session: str, workspace: str) -> bool:
        return bool(self._marks) and self._mark(session, workspace) in self._marks

    def add(self, session: str, workspace: str) -> None:
        self._marks.add(mark := self._mark(session, workspace))
        with contextlib.suppress(OSError):
            mark.touch(0o600)

    def remove(self, session: str, workspace: str) -> None:
        self._marks.discard(mark := self._mark(session, workspace))
        with contextlib.suppress(OSError):
            mark.unlink()

    def _mark(self, session: str, workspace: str) -> Path:
        return self._folder / f"lost-{hashlib.sha256(repr((session, workspace)).encode()).hexdigest()[:16]}"
