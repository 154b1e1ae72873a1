"""Reading files as they are, without ever following a link."""

import contextlib
import os
import stat
import time
from typing import IO, NamedTuple

from handoff_review.changes.model.versions import (
    EXECUTABLE,
    MAX_FILE_BYTES,
    REGULAR,
    SYMLINK,
    Hidden,
    Version,
    version_of,
)
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.files.names import is_other_case
from handoff_review.workspace.files.secret_copies import SECRET_COPIES

# Marks a stamp taken so soon after a write that a second write might not change it.
_TOO_FRESH = "?"
CLOCK_TICK_SECONDS = 0.02  # a file's time lags the clock by up to this
_COARSE_TICK_SECONDS = 2.0  # where times are in whole seconds
_REWRITE_SECONDS = 0.005
_WRITABLE = 0o222


class DiskFile(NamedTuple):
    version: Version
    stamp: str = ""
    written: float | None = None
    is_placeholder: bool = False  # empty and read-only, as bubblewrap makes one to mount something over

    def after(self, before: Version) -> Version:
        """Claude Code's sandbox keeps a placeholder at each protected name while a command runs."""
        return Version(self.version.path) if self.is_placeholder and not before.exists else self.version


class _Folder(NamedTuple):
    """Facts about a folder and its ancestors together."""

    has_link: bool
    moved: float  # the files in a moved folder keep their own times


def stamp(path: str) -> str:
    """A file's stat data as a string, which changes whenever the file does. Empty if it is missing."""
    try:
        return _stamp(os.lstat(path))
    except OSError:
        return ""


def is_same(one: str, other: str) -> bool:
    """Whether two stamps are equal, apart from the mark for a recent write."""
    return one.removesuffix(_TOO_FRESH) == other.removesuffix(_TOO_FRESH)


def settled_stamp(path: str) -> str:
    """Like `stamp`, but marked if the file was written so recently that a second write could share it."""
    try:
        return _marked_stamp(os.lstat(path))
    except (OSError, ValueError):
        return ""


def is_settled(*stamps: str) -> bool:
    """Whether any later write is sure to change these stamps, so that they can be a cache's key."""
    return _TOO_FRESH not in "".join(stamps)


def _marked_stamp(status: os.stat_result) -> str:
    tick = CLOCK_TICK_SECONDS if status.st_ctime_ns % 10**9 else _COARSE_TICK_SECONDS
    return _stamp(status) + (_TOO_FRESH if time.time() - status.st_ctime < tick else "")


def open_unfollowed(path: str) -> IO[bytes]:
    """Neither follows a link nor waits for a pipe."""
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ctime_ns}:{status.st_mtime_ns}:{status.st_size}:{status.st_ino}:{status.st_mode}"


def small_text(path: str) -> str:
    """The text of one of git's own short files, or "" if it can't be read."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(4096)).strip()
    except OSError:
        return ""


class DiskReader:
    """One pass over a workspace's files, with a budget of bytes."""

    def __init__(self, root: str, budget: float = float("inf")) -> None:
        self._root = root
        self._budget = budget
        self._may_retry = True
        self._folders = {"": _Folder(False, 0)}

    def stamp(self, path: str) -> str:
        return "" if self.is_beyond_link(path) else settled_stamp(f"{self._root}/{path}")

    def read(self, path: str) -> DiskFile:
        full = f"{self._root}/{path}"
        try:
            if self.is_beyond_link(path) or is_other_case(self._root, path):
                return self._missing(path)
            status = os.lstat(full)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return self._missing(path)
        except OSError:
            return DiskFile(Version(path, REGULAR, "", Hidden.UNREADABLE))
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISLNK(status.st_mode):
            return DiskFile(Version(path), _stamp(status))
        if not status.st_size and self._may_retry and time.time() - status.st_ctime < CLOCK_TICK_SECONDS:
            # Most programs empty a file before they write it.
            self._may_retry = False
            time.sleep(_REWRITE_SECONDS)
            return self.read(path)
        written = max(status.st_ctime, self._folder_of(path).moved)
        is_placeholder = not status.st_size and not status.st_mode & _WRITABLE
        return DiskFile(self._read(path, full, status), _marked_stamp(status), written, is_placeholder)

    def _missing(self, path: str) -> DiskFile:
        """A deletion's time shows on the folder."""
        with contextlib.suppress(OSError, ValueError):
            return DiskFile(Version(path), "", os.lstat(os.path.dirname(f"{self._root}/{path}")).st_ctime)
        return DiskFile(Version(path))

    def _read(self, path: str, full: str, status: os.stat_result) -> Version:
        mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR
        unread = f"{status.st_mtime_ns}:{status.st_size}"
        try:
            if stat.S_ISLNK(status.st_mode):
                return version_of(path, SYMLINK, os.fsencode(os.readlink(full)))
            if status.st_size > MAX_FILE_BYTES:
                return Version(path, mode, unread, Hidden.SECRET if is_secret_file(path) else Hidden.LARGE)
            if self._budget < status.st_size:
                return Version(path, mode, unread, Hidden.UNSTORED)
            with open_unfollowed(full) as file:
                version = SECRET_COPIES.judge(full, version_of(path, mode, file.read()), status)
            # A hidden file isn't kept in memory, so it uses less of the budget.
            self._budget -= status.st_size / (8 if version.hidden else 1)
            return version
        except FileNotFoundError:
            return Version(path)
        except OSError:
            return Version(path, mode, unread, Hidden.UNREADABLE)

    def is_beyond_link(self, path: str) -> bool:
        return self._folder_of(path).has_link

    def _folder_of(self, path: str) -> _Folder:
        folder = path.rstrip("/").rpartition("/")[0]
        if folder not in self._folders:
            has_link, moved = self._folder_of(folder)
            with contextlib.suppress(OSError, ValueError):
                status = os.lstat(f"{self._root}/{folder}")
                has_link |= stat.S_ISLNK(status.st_mode)
                if status.st_ctime_ns != status.st_mtime_ns:  # a change to its entries would set both
                    moved = max(moved, status.st_ctime)
            self._folders[folder] = _Folder(has_link, moved)
        return self._folders[folder]
