"""Which paths may differ from HEAD. With a watcher, asking again needs no scan and no git process."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from handoff_review.workspace.detector import MOST_PATHS_UNSCANNED, start_watcher
from handoff_review.workspace.files.disk import is_settled, settled_stamp
from handoff_review.workspace.git.history import GitPosition
from handoff_review.workspace.git.refs import Refs
from handoff_review.workspace.tree import WorkspaceTree
from handoff_review.workspace.watch.watcher import Watcher


class Uncommitted(NamedTuple):
    heads: dict[str, str | None]  # by each repository's prefix
    paths: frozenset[str]  # all that may differ from them


class UncommittedPaths:
    """Unlike a timeline, it stores nothing. Any change to git's own state is answered with a scan."""

    def __init__(self, root: str, scratch: str, store: Path, refs: Refs) -> None:
        self._scratch, self._store = scratch, store
        self._refs = {"": refs}
        self.tree = WorkspaceTree(root, scratch, store)
        self.paths: set[str] = set()
        self.positions: dict[str, GitPosition] = {}  # by repository; only their heads are filled in
        self.git_changes = 0  # counts changes to HEAD, the index, settings, attributes and ignore rules
        self._watcher: Watcher | None = None
        self._cannot_watch, self._must_scan = False, True
        self._is_outdated = False  # a watcher that is still starting has chosen the wrong folders
        self._settings: list[str] | None = None
        self._git_state: list[str] = []
        self._rules: dict[str, str] = {}  # stamps of changed .gitattributes and .gitignore files
        self._ignore_files: dict[str, str] = {}

    @property
    def wants_watcher(self) -> bool:
        return not (self._watcher or self._cannot_watch)

    def new_watcher(self) -> Watcher | None:
        """This is slow in a large tree, so it may run beside `refresh`. Pass the result to `use`."""
        self._is_outdated = False
        return start_watcher(self.tree, lambda: self.positions, lambda: None)[0]

    def use(self, watcher: Watcher | None) -> None:
        self._watcher, self._cannot_watch, self._must_scan = watcher, watcher is None, True
        if self._is_outdated:
            self.close()

    def close(self) -> None:
        self._is_outdated = True
        if self._watcher:
            self._watcher.close()
            self._watcher = None

    def refresh(self) -> None:
        must_scan, self._must_scan = self._must_scan, True  # a failure below would lose paths
        written = self._drain()
        settings = self._settings_now()
        if self._settings not in (None, settings) or self.tree.replaced():
            self.close()  # other folders may be ignored now
            self.tree = WorkspaceTree(self.tree.root, self._scratch, self._store)
            self._git_state, settings = [], self._settings_now()
        elif written and any(map(_changes_what_is_followed, written)):
            self.close()
        self._settings = settings
        state, layout = self._git_state_now(), (set(self.tree.repositories), list(self.tree.skipped))
        is_git_changed = state != self._git_state or not is_settled(*state, *settings)
        if must_scan or is_git_changed or written is None or not self._watcher:
            self._scan()
        else:
            new = written - self.paths - {".git"}
            self.paths |= new - self.tree.unfollowed(new, self.positions)
            if new and len(self.paths) > MOST_PATHS_UNSCANNED:
                self._scan()
        if layout != (set(self.tree.repositories), self.tree.skipped):  # other repositories or gaps
            self._settings, is_git_changed = self._settings_now(), True
        rules = self._stamps_of(".gitattributes") | self._stamps_of(".gitignore")
        self.git_changes += is_git_changed or rules != self._rules or not is_settled(*rules.values())
        self._git_state, self._rules, self._must_scan = state, rules, False

    def _stamps_of(self, name: str) -> dict[str, str]:
        return {path: settled_stamp(f"{self.tree.root}/{path}") for path in self.paths if path.endswith(name)}

    def _drain(self) -> set[str] | None:
        try:
            written = self._watcher.drain() if self._watcher else None
        except OSError:
            self._cannot_watch, written = True, None
        if written is None and self._watcher:
            self.close()  # among the lost events may be a change to the ignore rules
        return written

    def _settings_now(self) -> list[str]:
        """Skipped folders count too: they aren't watched, and may no longer be crowded."""
        files = [path for each in self.tree.repositories.values() for path in each.settings_files]
        folders = [f"{self.tree.root}/{folder}" for folder in self.tree.skipped]
        return [settled_stamp(path) for path in files + folders]

    def _git_state_now(self) -> list[str]:
        indexes = (settled_stamp(repository.index_file) for repository in self.tree.repositories.values())
        return [*indexes, *(position.head or "" for position in self._positions_now().values())]

    def _positions_now(self) -> dict[str, GitPosition]:
        return {
            prefix: GitPosition(self._refs.setdefault(prefix, Refs(repository.folder)).commit("HEAD"))
            for prefix, repository in self.tree.repositories.items()
        }

    def _scan(self) -> None:
        earlier, skipped, ignore_files = self.positions, list(self.tree.skipped), self._ignore_files
        self.paths = self.tree.scan()
        self.positions = self._positions_now()
        # While a watcher is still starting, any move of HEAD may change which folders it needs.
        has_moved = earlier.keys() != self.positions.keys() if self._watcher else earlier != self.positions
        self._ignore_files = self._stamps_of(".gitignore")
        if has_moved or skipped != self.tree.skipped or ignore_files != self._ignore_files:
            self.close()
        for prefix, repository in self.tree.repositories.items():
            # A commit or checkout can bring tracked files into an ignored folder, which isn't watched.
            if self._watcher and (old := earlier[prefix].head) != (new := self.positions[prefix].head):
                is_gone = old and not repository.git.commit(old)
                if is_gone or self._any_unwatched(repository.commits.changed_paths(old, new), self._watcher):
                    self.close()

    def _any_unwatched(self, paths: Iterable[str], watcher: Watcher) -> bool:
        return any(not watcher.covers(path) and os.path.lexists(f"{self.tree.root}/{path}") for path in paths)


def _changes_what_is_followed(path: str) -> bool:
    return path != ".git" and path.rpartition("/")[2] in (".git", ".gitignore")
