"""A workspace's repositories taken together, and the scan of all of them."""

import contextlib
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from handoff_review import places
from handoff_review.workspace.files.disk import DiskReader, stamp
from handoff_review.workspace.git.command import TIMEOUT_SECONDS, GitTimeout
from handoff_review.workspace.git.history import GitPosition
from handoff_review.workspace.git.roots import git_folders, is_too_wide, relative_to
from handoff_review.workspace.repository import DOT_FILES, GitRepository, GitStatus

MAX_UNTRACKED_FILES = 20_000
LISTING_SECONDS = 10
_MOST_SKIPPED_FOLDERS = 20


class WorkspaceTree:
    def __init__(self, root: str, scratch: str, store: Path) -> None:
        """`store` and the state folder are left out, should they lie inside the workspace."""
        self.root = root
        self.scratch = scratch
        ours = (relative_to(root, os.path.realpath(folder)) for folder in (store, places.state_folder()))
        self._private = [f"{inside}/" for inside in ours if inside]
        self.repositories = {"": GitRepository(root, "", scratch)}
        self.skipped: list[str] = []  # path prefixes under which untracked files aren't followed
        self.skipped_under = "?"  # the stamp of the top .gitignore when that was decided
        self.worktrees: list[str] = []  # inside this one, but workspaces of their own

    def skipped_names(self) -> list[str]:
        return [{"": "*", DOT_FILES: ".*"}.get(start, start) for start in self.skipped]

    def replaced(self) -> set[str]:
        """The prefixes where `git init` has run, or the repository is gone."""
        return {prefix for prefix, r in self.repositories.items() if git_folders(r.folder) != r.found}

    def by_repository(self, paths: Iterable[str]) -> dict[GitRepository, list[str]]:
        inner = sorted(self.repositories, key=len, reverse=True)
        groups: dict[GitRepository, list[str]] = {}
        if len(inner) == 1:
            return {self.repositories[""]: every} if (every := list(paths)) else {}
        for path in paths:
            prefix = next(
                prefix for prefix in inner if path.startswith(prefix) and (path != prefix or not path)
            )
            groups.setdefault(self.repositories[prefix], []).append(path)
        return groups

    def ignored(self, paths: Collection[str], positions: Mapping[str, GitPosition]) -> set[str]:
        foreign = (*self._private, *self.worktrees)
        found = {path for path in paths if path.startswith(foreign)}
        disk = DiskReader(self.root)  # git refuses to answer for a path beyond a link
        answerable = (path for path in paths if path not in found and not disk.is_beyond_link(path))
        for repository, own in self.by_repository(answerable).items():
            if git_folders(repository.folder) == repository.found:  # else a scan is due anyway
                found |= repository.ignored(own, positions.get(repository.prefix, GitPosition()).head)
        return found

    def unfollowed(self, paths: Collection[str], positions: Mapping[str, GitPosition]) -> set[str]:
        """Ignored paths, and the untracked ones in skipped folders."""
        skipped = tuple(self.skipped)
        crowded = {path for path in paths if path.startswith(skipped)}
        for repository, own in self.by_repository(crowded).items():
            head = positions.get(repository.prefix, GitPosition()).head
            committed = repository.commits.present(head, [path.rstrip("/") for path in own])
            crowded -= {path for path in own if path.rstrip("/") in committed}
        return crowded | self.ignored(set(paths) - crowded, positions)

    def scan(self) -> set[str]:
        """Every path that may differ from its repository's HEAD. Also brings `repositories` up to date."""
        known = {prefix: self.repositories[prefix] for prefix in self.repositories.keys() - self.replaced()}
        self._reconsider_skipped()
        repositories: dict[str, GitRepository] = {}
        changed: set[str] = set()
        untracked: list[str] = []
        worktrees: list[str] = []
        waiting = [""]
        for prefix in waiting:
            repositories[prefix] = known.get(prefix) or GitRepository(self.root, prefix, self.scratch)
            status = self._list(repositories[prefix])
            changed.update(status.changed)
            untracked += status.untracked
            for inner in dict.fromkeys(status.nested):
                if folders := git_folders(f"{self.root}/{inner}"):
                    # A plain folder includes all checkouts inside it, even worktrees.
                    (worktrees if folders.linked and repositories[""].found else waiting).append(inner)
        self.repositories, self.worktrees = repositories, worktrees
        self.skipped += _crowded_folders(untracked)
        skipped = tuple(self.skipped)
        return changed.union(path for path in untracked if not path.startswith(skipped))

    def _reconsider_skipped(self) -> None:
        if self.skipped_under != (rules := stamp(f"{self.root}/.gitignore")):
            self.skipped, self.skipped_under = _never_followed(self.root), rules
        folders = [start for start in self.skipped if start.endswith("/")]
        there = [folder for folder in folders if os.path.isdir(f"{self.root}/{folder}")]
        settled = set(folders).difference(there) | self.ignored(there, {})
        self.skipped = [start for start in self.skipped if start not in settled]

    def _list(self, repository: GitRepository) -> GitStatus:
        for _ in range(2):  # the first try may only have met a cold disk
            with contextlib.suppress(GitTimeout):
                return repository.scan([*self.skipped, *self._private], LISTING_SECONDS)
        self.skipped.append(repository.prefix)
        return repository.scan(self.skipped, TIMEOUT_SECONDS)


def _never_followed(root: str) -> list[str]:
    """In a home folder, programs write their own data all the time, which no reviewer should get."""
    if not is_too_wide(root):
        return []
    return [DOT_FILES, "Library/"] if root == os.path.realpath(os.path.expanduser("~")) else [""]


def _crowded_folders(paths: list[str]) -> list[str]:
    """The few folders, as deep as can be, without which the rest is within the limit."""
    found: list[str] = []
    while len(paths) > MAX_UNTRACKED_FILES:
        folder, inside = "", paths
        while children := Counter(_child(folder, path) for path in inside if "/" in path[len(folder) :]):
            child, count = children.most_common(1)[0]
            if folder and count < 0.9 * len(inside):
                break
            folder, inside = child, [path for path in inside if path.startswith(child)]
        if not folder or len(found) == _MOST_SKIPPED_FOLDERS:
            return [""]
        found.append(folder)
        paths = [path for path in paths if not path.startswith(folder)]
    return found


def _child(folder: str, path: str) -> str:
    return path[: path.index("/", len(folder)) + 1]
