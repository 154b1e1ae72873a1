"""Builds sessions' change sets. A repeated request redoes only the files that have changed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from handoff_review.changes.attribute.attributor import Attributor, Contribution
from handoff_review.changes.attribute.removed_worktrees import RemovedWorktreeChanges, with_removed_worktrees
from handoff_review.changes.diff.render import Rendered, memory_of, render, showable
from handoff_review.changes.model.change_set import ChangeSet, Discarded, Scope, Tally
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.omissions import GAPS, NOT_ITS_WORK, Omission, Why, is_among, left_out
from handoff_review.changes.model.undo import VersionPair
from handoff_review.changes.model.versions import MAX_BYTES_AT_ONCE, MAX_FILES_IN_A_DIFF, Hidden
from handoff_review.changes.record.state import TimelineState
from handoff_review.changes.storage.timeline import FollowedFile
from handoff_review.text import i18n
from handoff_review.workspace.detector import ChangeDetector
from handoff_review.workspace.files.digests import disk_digest

_FILES_AT_ONCE = 100
_CACHED_BYTES = 24 * 1024 * 1024


class DiffRequest(NamedTuple):
    session: str
    scope: Scope
    removed_worktrees: RemovedWorktreeChanges = RemovedWorktreeChanges()


class DiffBuilder:
    """One pass over a session's files. Its attributes are complete once `changes` is exhausted."""

    def __init__(
        self, state: TimelineState, detector: ChangeDetector, attributor: Attributor, request: DiffRequest
    ) -> None:
        self._state, self._detector, self._attributor = state, detector, attributor
        self._session, self._scope, self._removed_worktrees = request
        self._from_worktrees = {change.after.path for change in self._removed_worktrees.changes}
        self._generation = state.generation
        self.contributions: dict[int, Contribution] = {}  # by file
        self.omissions: list[Omission] = []

    @property
    def size(self) -> int:
        """In bytes of memory, roughly."""
        held = (
            contribution.size
            for contribution in self.contributions.values()
            if contribution.change and not contribution.change.is_in_place
        )
        return 1024 * (1 + len(self.contributions)) + sum(held) + self._removed_worktrees.size

    def is_current(self) -> bool:
        state, then = self._state, self._generation
        if state.generation == then:
            return True
        updates = (state.last_update_of.get(each, 0) for each in self._scope.sessions(self._session))
        if self._scope.include or max(state.branches_moved, *updates) > then:
            return False
        files = [*map(state.files.get, self.contributions), *map(state.by_path.get, self._from_worktrees)]
        return all(file.revision <= then for file in files if file)

    def contribution_to(self, file: FollowedFile) -> Contribution | None:
        """None if it is out of date."""
        is_current = max(file.revision, self._state.branches_moved) <= self._generation
        return (
            self.contributions.get(file.id)
            if is_current and file.version.path not in self._from_worktrees
            else None
        )

    def changes(
        self, known: Callable[[FollowedFile], Contribution | None] = lambda _: None
    ) -> Iterator[VersionPair]:
        """A generator, since all the contents together may be large."""
        scope = self._scope
        shown: set[str] = set()
        changes = with_removed_worktrees(
            self._changes(known), self._removed_worktrees, self._detector, scope, self.omissions
        )
        for change in showable(changes, scope, self.omissions):
            shown.update((change.before.path, change.after.path))
            yield change
        self.omissions = [
            (path, Why.EXCLUDED if is_among(path, scope.exclude) else why) for path, why in self.omissions
        ]
        accounted = shown.union(path for path, _ in self.omissions)
        for path, why in _notes(self._state, scope.sessions(self._session), scope.since or 0):
            if path not in accounted and not is_among(path or ".", scope.exclude):
                self.omissions.append((path, Why(why)))

    def _changes(self, known: Callable[[FollowedFile], Contribution | None]) -> Iterator[VersionPair]:
        room, places = MAX_BYTES_AT_ONCE, MAX_FILES_IN_A_DIFF
        for file in self._files():
            if room < 0 or not places:
                self.omissions.append((file.version.path, Why.TOO_MUCH))
                continue
            contribution = known(file) or self._attributor.contribution(file, self._session, self._scope)
            if (contribution.change or contribution.omission) and not is_among(
                file.version.path, self._scope.exclude
            ):
                room, places = room - contribution.size, places - 1
            self.contributions[file.id] = (
                replace(contribution, change=contribution.change.without_content())
                if contribution.change
                else contribution
            )
            if contribution.omission:
                self.omissions.append(contribution.omission)
            if contribution.change:
                yield contribution.change

    def _files(self) -> Iterator[FollowedFile]:
        state, scope = self._state, self._scope
        ids = {
            file
            for each in scope.sessions(self._session)
            for file in state.store.files_of(each, scope.since or 0)
        }
        if scope.include:
            ids |= {file.id for file in state.files.values() if is_among(file.version.path, scope.include)}
        files = sorted(map(state.files.__getitem__, ids), key=lambda file: file.version.path)
        for start in range(0, len(files), _FILES_AT_ONCE):
            some = files[start : start + _FILES_AT_ONCE]
            self._attributor.branches.expected = some
            yield from some


def _notes(state: TimelineState, sessions: Iterable[str], since: float) -> dict[tuple[str, str], float]:
    notes = (note for session in sessions for note in state.store.notes(session, since).items())
    return dict(sorted(notes, key=lambda note: note[1]))


@dataclass
class _CachedDiff:
    changes: ChangeSet
    as_of: tuple[int, object]  # the timeline's generation, and the language
    builder: DiffBuilder
    rendered: Rendered

    def size(self) -> int:
        return min(memory_of(self.rendered) + _CACHED_BYTES // 100, _CACHED_BYTES)

    def contribution_to(self, file: FollowedFile) -> Contribution | None:
        """A cached change has no content, so it can be reused only if its patch is cached too."""
        contribution = self.builder.contribution_to(file)
        change = contribution and contribution.change
        return None if change and change.is_in_place and change not in self.rendered else contribution


class DiffCache:
    def __init__(self, state: TimelineState, detector: ChangeDetector, attributor: Attributor) -> None:
        self._state, self._tree = state, detector.tree
        self._new_builder = partial(DiffBuilder, state, detector, attributor)
        self._diffs: LRUCache[DiffRequest, _CachedDiff] = LRUCache(_CACHED_BYTES, _CachedDiff.size)
        self._tallies: LRUCache[DiffRequest, tuple[Tally, DiffBuilder]] = LRUCache(
            _CACHED_BYTES, lambda known: min(known[1].size, _CACHED_BYTES)
        )

    def changes(self, request: DiffRequest, taken_at: float) -> ChangeSet:
        cached, now = self._diffs.get(request), (self._state.generation, i18n.catalog.get())
        if cached is None or cached.as_of != now:
            builder = self._new_builder(request)
            changes = builder.changes(cached.contribution_to) if cached else builder.changes()
            rendered = render(self._tree, changes, cached.rendered if cached else {})
            cached = _CachedDiff(self._change_set(request, builder, rendered), now, builder, rendered)
            self._diffs[request] = cached
        return replace(cached.changes, taken_at=taken_at)

    def tally(self, request: DiffRequest) -> Tally:
        known = self._tallies.get(request)
        if known and known[1].is_current():
            return known[0]
        builder = self._new_builder(request)
        files = sum(1 for _ in (builder.changes(known[1].contribution_to) if known else builder.changes()))
        tally = Tally(files, not files and all(why in NOT_ITS_WORK for _, why in builder.omissions))
        self._tallies[request] = tally, builder
        return tally

    def removed_worktrees(self, request: DiffRequest) -> RemovedWorktreeChanges:
        builder = self._new_builder(request)
        changes = tuple(builder.changes())
        return RemovedWorktreeChanges(
            changes, tuple(each for each in builder.omissions if each[1] not in NOT_ITS_WORK)
        )

    def _change_set(self, request: DiffRequest, builder: DiffBuilder, rendered: Rendered) -> ChangeSet:
        session, scope, removed_worktrees = request
        state, contributions = self._state, builder.contributions
        accounted = {path for path, _ in builder.omissions} | {change.after.path for change in rendered}
        unowned: list[Omission] = [
            (path, Why.NOBODY)
            for path in self._unowned(session, scope) - accounted
            if not is_among(path, scope.exclude)
        ]
        discarded = [
            Discarded(shown_path(state.files[file].version.path), contribution.discarded)
            for file, contribution in contributions.items()
            if contribution.discarded
        ]
        last_change_at = (
            max((contribution.last_change_at for contribution in contributions.values()), default=0) or None
        )
        notes = _notes(state, scope.sessions(session), 0)

        def digest_of(path: str, why: Why | Hidden) -> str:
            if why not in GAPS:
                return disk_digest(state.root, path)
            is_from_worktree = why is Why.WORKTREE_GONE or (path, why) in removed_worktrees.omissions
            removed_at = removed_worktrees.last_change_at if is_from_worktree else 0
            return f"{why}:{notes.get((path, why), 0)}:{removed_at}"

        was = {shown_path(each.omission[0]): each.was for each in contributions.values() if each.omission}
        omitted = tuple(
            replace(entry, was=was.get(entry.path))
            for entry in left_out(builder.omissions + unowned, digest_of)
        )
        return ChangeSet(state.root, 0, tuple(rendered.values()), omitted, tuple(discarded), last_change_at)

    def _unowned(self, session: str, scope: Scope) -> set[str]:
        """Paths that changed since the session arrived, outside every call."""
        arrived = min(filter(None, map(self._state.arrivals.get, scope.sessions(session))), default=None)
        return set() if arrived is None else self._state.unowned_since(max(scope.since or 0, arrived))
