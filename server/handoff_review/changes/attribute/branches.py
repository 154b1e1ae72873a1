"""A file's versions on other branches: the remote's default, and those checked out earlier."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from cachetools import LRUCache

from handoff_review.changes.model.undo import Fork, Upstream
from handoff_review.changes.model.versions import HistoryStep, Version
from handoff_review.changes.storage.timeline import FollowedFile, TimelineStore
from handoff_review.workspace.detector import ChangeDetector
from handoff_review.workspace.git.history import GitPosition
from handoff_review.workspace.repository import GitRepository

_CACHED_PATHS = 50_000
_CACHED_FORKS = 2000
_CACHED_BYTES = 16 * 1024 * 1024


class BranchVersions:
    def __init__(self, store: TimelineStore, detector: ChangeDetector) -> None:
        self._store, self._detector = store, detector
        self.expected: Sequence[FollowedFile] = ()  # files about to be asked for, read from git in one batch
        self._changed: LRUCache[tuple[str, str], frozenset[str]] = LRUCache(
            _CACHED_PATHS, lambda paths: min(len(paths) + 1, _CACHED_PATHS)
        )
        # By commit and today's version.
        self._versions: LRUCache[tuple[str, Version], Version] = LRUCache(
            _CACHED_BYTES, lambda version: len(version.data or b"") + 500
        )
        self._forks: LRUCache[tuple[str, str | None, str], str] = LRUCache(_CACHED_FORKS)

    def upstream(self, steps: Sequence[HistoryStep], first: int, today: Version) -> Upstream | None:
        """None if the file is unchanged on the remote's default branch since the session's `first` step."""
        repository, position = self._home_of(today)
        then, now = steps[first].checkout.upstream, position.upstream
        if now is None or now == then or not repository.is_there:
            return None
        names = _under(today, (steps[first - 1].version.path, today.path))
        changed = self._changed_between(repository, then, now) if then else None
        if changed is not None and changed.isdisjoint(names):
            return None
        # If the earlier tip is unknown, use the file's first recorded version.
        old = (
            self._store.with_content(steps[0].version)
            if changed is None
            else self._at(repository, str(then), names)
        )
        new = self._at(repository, now, names)
        return None if new.hidden else Upstream(old, new)

    def forks(self, steps: Iterable[HistoryStep], today: Version) -> list[Fork]:
        """Groups the steps that were made on other branches, if those have unmerged commits to the file."""
        repository, position = self._home_of(today)
        if not position.head:
            return []
        by_place: dict[tuple[str, str | None], list[HistoryStep]] = {}
        for step in steps:
            head, branch, _ = step.checkout
            if head and head != position.head and branch != position.branch:
                by_place.setdefault((head, branch), []).append(step)
        found = []
        for (head, branch), made in by_place.items() if by_place and repository.is_there else ():
            names = _under(today, (made[0].version.path, today.path))
            if (base := self._forks.get(key := (head, branch, position.head))) is None:
                base = self._forks[key] = repository.history.fork_point(*key) or ""
            if base and not names.keys().isdisjoint(self._changed_between(repository, base, head) or ()):
                there, *here = (self._at(repository, commit, names) for commit in (head, base, position.head))
                found.append(Fork({step.id for step in made}, there, here))
        return found

    def _home_of(self, version: Version) -> tuple[GitRepository, GitPosition]:
        (repository,) = self._detector.tree.by_repository([version.path])
        return repository, self._detector.positions.get(repository.prefix) or GitPosition()

    def _at(self, repository: GitRepository, commit: str, names: Mapping[str, Version]) -> Version:
        """One file, under whichever of its names the commit has it."""
        found = {path: known for path in names if (known := self._versions.get((commit, names[path])))}
        if len(found) < len(names):
            others = (f.version for f in self.expected if not self._versions.get((commit, f.version)))
            wanted = {
                v.path: self._store.with_content(v) for v in others if self._home_of(v)[0] is repository
            }
            wanted |= names
            for path, version in repository.commits.versions(commit, wanted):
                found[path] = self._versions[commit, wanted[path].with_data(None)] = version
        return max((found[path] for path in names), key=lambda version: version.exists)

    def _changed_between(self, repository: GitRepository, old: str, new: str) -> frozenset[str] | None:
        """None if `git gc` has dropped the old commit."""
        if (changed := self._changed.get((old, new))) is None and repository.git.commit(old):
            changed = self._changed[old, new] = frozenset(repository.commits.changed_paths(old, new))
        return changed


def _under(version: Version, paths: Collection[str]) -> dict[str, Version]:
    return {path: replace(version, path=path) for path in paths}
