"""What other branches have of a file: the remote's default one, and those that the checkout has left."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from handoff_review.changes.cache import Cache
from handoff_review.changes.model.undo import Fork, Upstream
from handoff_review.changes.model.versions import Step, Version
from handoff_review.changes.storage.timeline import File, TimelineStore
from handoff_review.workspace.history import Position
from handoff_review.workspace.repository import Repository
from handoff_review.workspace.scan import Lookout

_CACHED_PATHS = 50_000
_CACHED_FORKS = 2000
_CACHED_BYTES, _OVERHEAD_BYTES = 16 * 1024 * 1024, 500


class Branches:
    def __init__(self, store: TimelineStore, lookout: Lookout) -> None:
        self._store, self._lookout = store, lookout
        self.expected: Sequence[File] = ()  # the next questions are about these, so git is asked about all
        self._changed: Cache[tuple[str, str], frozenset[str]] = Cache(_CACHED_PATHS)
        self._versions: Cache[tuple[str, Version], Version] = Cache(_CACHED_BYTES)  # by commit and today's
        self._forks: Cache[tuple[str, str | None, str], str] = Cache(_CACHED_FORKS)

    def upstream(self, steps: Sequence[Step], first: int, today: Version) -> Upstream | None:
        """None where the remote's default branch has the file as it had at the session's `first` step."""
        repository, position = self._home_of(today)
        then, now = steps[first].standing.upstream, position.upstream
        if now is None or now == then or not repository.is_there:
            return None
        names = _under(today, (steps[first - 1].version.path, today.path))
        changed = self._changed_between(repository, then, now) if then else None
        if changed is not None and changed.isdisjoint(names):
            return None
        # With no earlier tip to go by, the file's first version stands in for it.
        old = (
            self._store.with_content(steps[0].version)
            if changed is None
            else self._at(repository, str(then), names)
        )
        new = self._at(repository, now, names)
        return None if new.hidden else Upstream(old, new)

    def forks(self, steps: Iterable[Step], today: Version) -> list[Fork]:
        """For those of the steps that were made on a branch with commits to the file that this one lacks."""
        repository, position = self._home_of(today)
        if not position.head:
            return []
        by_place: dict[tuple[str, str | None], list[Step]] = {}
        for step in steps:
            head, branch, _ = step.standing
            if head and head != position.head and branch != position.branch:
                by_place.setdefault((head, branch), []).append(step)
        found = []
        for (head, branch), made in by_place.items() if repository.is_there else ():
            names = _under(today, (made[0].version.path, today.path))
            if (base := self._forks.get(key := (head, branch, position.head))) is None:
                self._forks.put(key, base := repository.history.fork_point(*key) or "", 1)
            if base and not names.keys().isdisjoint(self._changed_between(repository, base, head) or ()):
                there, *here = (self._at(repository, commit, names) for commit in (head, base, position.head))
                found.append(Fork({step.id for step in made}, there, here))
        return found

    def _home_of(self, version: Version) -> tuple[Repository, Position]:
        (repository,) = self._lookout.tree.by_repository([version.path])
        return repository, self._lookout.positions.get(repository.prefix) or Position()

    def _at(self, repository: Repository, commit: str, names: Mapping[str, Version]) -> Version:
        """One file, under whichever of its names the commit has it."""
        found = {path: known for path in names if (known := self._versions.get((commit, names[path])))}
        if len(found) < len(names):
            others = (f.version for f in self.expected if not self._versions.get((commit, f.version)))
            wanted = {
                v.path: self._store.with_content(v) for v in others if self._home_of(v)[0] is repository
            }
            wanted |= names
            for path, version in repository.commits.versions(commit, wanted):
                key = commit, wanted[path].with_data(None)
                self._versions.put(key, version, len(version.data or b"") + _OVERHEAD_BYTES)
                found[path] = version
        return max((found[path] for path in names), key=lambda version: version.exists)

    def _changed_between(self, repository: Repository, old: str, new: str) -> frozenset[str] | None:
        """None if `git gc` has dropped the old commit."""
        if (changed := self._changed.get((old, new))) is None and repository.git.commit(old):
            changed = frozenset(repository.commits.changed_paths(old, new))
            self._changed.put((old, new), changed, len(changed) + 1)
        return changed


def _under(version: Version, paths: Collection[str]) -> dict[str, Version]:
    return {path: replace(version, path=path) for path in paths}
