"""Searching a workspace, ignored files too, for what must be kept from reviewers and their commands."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache

from handoff_review.text.redaction.secret_files import HISTORIES, is_secret_file, may_be_env_file
from handoff_review.workspace.files.disk import CLOCK_TICK_SECONDS
from handoff_review.workspace.repository import TOOL_FOLDERS

_SKIPPED = frozenset(TOOL_FOLDERS)
_REMEMBERED_WORKSPACES = 16


@dataclass(slots=True)
class Listing:
    """Of one folder. Paths are from the root, and a folder's ends in a slash."""

    folder: str
    changed: int  # the folder's time when it was listed, or 0 if a later change could share it
    readable: bool = True
    folders: list[str] = field(default_factory=list)
    secret: list[str] = field(default_factory=list)  # by name
    suspects: list[str] = field(default_factory=list)  # only their content tells
    histories: list[str] = field(default_factory=list)  # such as `.git`
    special: list[str] = field(default_factory=list)  # sockets, pipes and devices


class Listings:
    """Lists a folder again only when its time has changed. Any thread may use it."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._lock = threading.Lock()
        self._known: dict[str, Listing] = {}
        self.changes = 0  # counts the folders in which files came or went, as they do in a build

    def walk(
        self, enters: Callable[[Listing], bool] = lambda _listing: True, seconds: float | None = None
    ) -> Iterator[Listing]:
        """Level by level, so that in a tree too large for `seconds`, what is nearest the top is found."""
        began, waiting = time.monotonic(), [""]
        for folder in waiting:
            if folder and seconds is not None and time.monotonic() - began > seconds:
                return
            try:
                # Searches share their work, but one with a time limit waits for no other.
                with self._lock if seconds is None else nullcontext():
                    listing = self._current(folder)
            except PermissionError:
                listing = Listing(folder, 0, readable=False)
            except OSError:
                continue
            yield listing
            waiting += listing.folders if enters(listing) else ()

    def _current(self, folder: str) -> Listing:
        changed = os.lstat(f"{self.root}/{folder}").st_ctime_ns
        if (old := self._known.get(folder)) and old.changed == changed:
            return old
        new = self._known[folder] = self._list(folder, changed)
        gone = list(set(old.folders).difference(new.folders)) if old else []
        for each in gone:
            gone += self._known.pop(each, Listing(each, 0)).folders
        return new

    def _list(self, folder: str, changed: int) -> Listing:
        self.changes += 1
        tick = CLOCK_TICK_SECONDS if changed % 10**9 else 2
        listing = Listing(folder, changed if time.time() - changed / 1e9 > tick else 0)
        with os.scandir(f"{self.root}/{folder}") as entries:
            for entry in entries:
                path = folder + entry.name
                if entry.name in HISTORIES:
                    listing.histories.append(path)
                elif entry.is_dir(follow_symlinks=False):
                    if entry.name not in _SKIPPED:
                        listing.folders.append(f"{path}/")
                elif not (entry.is_file(follow_symlinks=False) or entry.is_symlink()):
                    listing.special.append(path)
                elif is_secret_file(path):
                    listing.secret.append(path)
                elif may_be_env_file(path):
                    listing.suspects.append(path)
        return listing


listings_of = lru_cache(_REMEMBERED_WORKSPACES)(Listings)
