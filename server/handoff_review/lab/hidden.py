"""What a command must not see in a workspace: secret files, sockets, git's folders, and other checkouts."""

import os
import threading
import time
from typing import NamedTuple

from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.disk import CLOCK_TICK_SECONDS
from handoff_review.workspace.repository import TOOL_FOLDERS
from handoff_review.workspace.roots import git_folders, relative_to
from handoff_review.workspace.secret_copies import SECRET_COPIES

_HISTORIES = frozenset({".git", ".hg", ".svn", ".jj", ".bare"})
_SKIPPED = frozenset(TOOL_FOLDERS)


class _Listing(NamedTuple):
    changed: int  # the folder's time when it was listed, or 0 if a later change could share it
    folders: list[str]
    hidden: list[str]


class HiddenPaths:
    """Lists a folder again only when its time has changed. Any thread may use it."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._listings: dict[str, _Listing] = {}
        self.changes = 0  # counts the folders in which files came or went, as they do in a build

    def find_once(self) -> None:
        if not self.changes:
            self.find()

    def find(self) -> frozenset[str]:
        with self._lock:
            known, self._listings = self._listings, {}
            waiting = [""]
            for folder in waiting:
                try:
                    changed = os.lstat(f"{self._root}/{folder}").st_ctime_ns
                    if not (listing := known.get(folder)) or listing.changed != changed:
                        listing = self._list(folder, changed)
                except PermissionError:
                    listing = _Listing(0, [], [folder.rstrip("/")])
                except OSError:
                    continue
                self._listings[folder] = listing
                waiting += listing.folders
            listed = (path for listing in self._listings.values() for path in listing.hidden if path)
            copies = filter(os.path.isfile, SECRET_COPIES.within(self._root))
            return frozenset([*listed, *(path.removeprefix(f"{self._root}/") for path in copies)])

    def _list(self, folder: str, changed: int) -> _Listing:
        self.changes += 1
        tick = CLOCK_TICK_SECONDS if changed % 10**9 else 2
        listing = _Listing(changed if time.time() - changed / 1e9 > tick else 0, [], [])
        with os.scandir(f"{self._root}/{folder}") as entries:
            for entry in entries:
                path = folder + entry.name
                if entry.name in _HISTORIES:
                    if folder and self._is_other_worktree(folder):
                        return _Listing(listing.changed, [], [folder.rstrip("/")])
                    listing.hidden.append(path)
                elif entry.is_dir(follow_symlinks=False):
                    if entry.name not in _SKIPPED:
                        listing.folders.append(f"{path}/")
                elif not (entry.is_file(follow_symlinks=False) or entry.is_symlink()):
                    listing.hidden.append(path)
                elif is_secret_file(path) and not entry.is_dir():
                    target = relative_to(self._root, os.path.realpath(entry.path))
                    listing.hidden.extend({path, target or path})
        return listing

    def _is_other_worktree(self, folder: str) -> bool:
        """A plain folder includes all checkouts inside it, even worktrees."""
        found = git_folders(f"{self._root}/{folder}")
        return bool(found and found.linked and git_folders(self._root))
