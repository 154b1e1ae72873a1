"""Files that a reviewer was given, as they are on disk today."""

import threading
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from handoff_review.changes.model.change_set import BriefedFile
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.versions import Version
from handoff_review.workspace.files.digests import disk_digest
from handoff_review.workspace.files.disk import DiskReader, is_settled
from handoff_review.workspace.git.encodings import text_in
from handoff_review.workspace.git.roots import relative_to

_CACHED_BYTES = 32 * 1024 * 1024


class SinceBrief(NamedTuple):
    """What a timeline knows about a file since it was briefed."""

    path: str  # today's
    others: tuple[str, ...] | None = None  # None if the timeline doesn't follow the file
    moved_base: str | None = None
    only_moved: bool = False  # git changed it, and nobody wrote to it


class _Read(NamedTuple):
    stamp: str
    written: float
    file: BriefedFile


class BriefedFiles:
    """Reads a file again only when its stamp has changed. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cache: LRUCache[tuple[str, str], _Read] = LRUCache(
            _CACHED_BYTES, lambda read: 2 * len(read.file.text or "") + 500
        )

    def read(self, root: str, briefed: dict[str, tuple[float, SinceBrief]]) -> dict[str, BriefedFile]:
        disk, found = DiskReader(root), {}
        for path, (at, since) in briefed.items():
            _stamp, written, file = self._read(root, disk, since.path)
            unknown = ("",) if written > at else ()
            found[path] = file._replace(
                moved_base=(file.text or "")
                if since.only_moved and not file.now.hidden
                else since.moved_base,
                others=unknown if since.others is None else since.others,
            )
        return found

    def _read(self, root: str, disk: DiskReader, path: str) -> _Read:
        if not relative_to(root, path):  # such as "." for a gap
            return _Read("", 0, BriefedFile(Version(path), None, None, ()))
        stamp = disk.stamp(path)
        with self._lock:
            known = self._cache.get((root, path))
        if known and stamp and known.stamp == stamp and is_settled(stamp):
            return known
        version, _stamp, written, _is_placeholder = disk.read(path)
        digest = disk_digest(root, path) if version.data is None else ""
        file = BriefedFile(replace(version, path=shown_path(path)), text_in(root, version), None, (), digest)
        with self._lock:
            self._cache[root, path] = read = _Read(stamp, written or float("inf"), file)
        return read
