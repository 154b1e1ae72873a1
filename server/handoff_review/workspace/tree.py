"""A workspace's repositories taken together, and the scan of all of them."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from handoff_review.workspace.git import TIMEOUT_SECONDS, GitTimeout
from handoff_review.workspace.history import Position
from handoff_review.workspace.repository import Listing, Repository
from handoff_review.workspace.roots import git_folders, relative_to

MAX_UNTRACKED_FILES = 20_000
LISTING_SECONDS = 10
_MOST_SKIPPED_FOLDERS = 20


class Tree:
    def __init__(self, root: str, scratch: str, private: str) -> None:
        """`private` is our own state folder, which a home folder's workspace would otherwise take in."""
        self.root = root
        self._scratch = scratch
        inside = relative_to(root, private)
        self._private = [f"{inside}/"] if inside else []
        self.repositories = {"": Repository(root, "", scratch)}
        self.skipped: list[str] = []  # folders with more untracked files than we follow; "" is the root
        self._worktrees: list[str] = []  # inside this one, but workspaces of their own

    def is_replaced(self) -> bool:
        """Whether `git init` has run here, or the repository is gone."""
        return git_folders(self.root) != self.repositories[""].found

    def by_repository(self, paths: Iterable[str]) -> dict[Repository, list[str]]:
        inner = sorted(self.repositories, key=len, reverse=True)
        groups: dict[Repository, list[str]] = {}
        for path in paths:
            prefix = next(
                prefix for prefix in inner if path.startswith(prefix) and (path != prefix or not path)
            )
            groups.setdefault(self.repositories[prefix], []).append(path)
        return groups

    def ignored(self, paths: Collection[str], positions: Mapping[str, Position]) -> set[str]:
        foreign = (*self._private, *self._worktrees)
        found = {path for path in paths if path.startswith(foreign)}
        for repository, own in self.by_repository(self._reachable(set(paths) - found)).items():
            found |= repository.ignored(own, positions.get(repository.prefix, Position()).head)
        return found

    def unfollowed(self, paths: Collection[str], positions: Mapping[str, Position]) -> set[str]:
        """Ignored paths, and the untracked ones in skipped folders."""
        skipped = tuple(self.skipped)
        crowded = {path for path in paths if path.startswith(skipped)}
        for repository, own in self.by_repository(crowded).items():
            head = positions.get(repository.prefix, Position()).head
            committed = repository.commits.entries(head, [path.rstrip("/") for path in own])
            crowded -= {path for path in own if path.rstrip("/") in committed}
        return crowded | self.ignored(set(paths) - crowded, positions)

    def _reachable(self, paths: Collection[str]) -> list[str]:
        """Git refuses to answer for a path beyond a link."""
        folders = {f"{self.root}/{path.rstrip('/')}".rpartition("/")[0] for path in paths}
        real = {folder for folder in folders if os.path.realpath(folder) == os.path.normpath(folder)}
        return [path for path in paths if f"{self.root}/{path.rstrip('/')}".rpartition("/")[0] in real]

    def scan(self) -> set[str]:
        """Every path that may differ from its repository's HEAD. Also brings `repositories` up to date."""
        known = {prefix: r for prefix, r in self.repositories.items() if git_folders(r.folder) == r.found}
        repositories: dict[str, Repository] = {}
        changed: set[str] = set()
        untracked: list[str] = []
        worktrees = []
        waiting = [""]
        for prefix in waiting:
            repositories[prefix] = known.get(prefix) or Repository(self.root, prefix, self._scratch)
            listing = self._list(repositories[prefix])
            changed.update(listing.changed)
            untracked += listing.untracked
            for inner in dict.fromkeys(listing.nested):
                if folders := git_folders(f"{self.root}/{inner}"):
                    (worktrees if folders.linked else waiting).append(inner)
        self.repositories, self._worktrees = repositories, worktrees
        self.skipped += _crowded_folders(untracked)
        skipped = tuple(self.skipped)
        return changed.union(path for path in untracked if not path.startswith(skipped))

    def _list(self, repository: Repository) -> Listing:
        try:
            return repository.scan([*self.skipped, *self._private], LISTING_SECONDS)
        except GitTimeout:
            self.skipped.append(repository.prefix)
            return repository.scan(self.skipped, TIMEOUT_SECONDS)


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
