"""Reads one file's history to find what a session contributed, and who owns its lines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

from cachetools import LRUCache

from handoff_review.changes.attribute.branches import BranchVersions
from handoff_review.changes.diff.briefed import SinceBrief
from handoff_review.changes.model.change_set import Scope
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.line_owners import line_owners
from handoff_review.changes.model.omissions import Omission, Why, is_among
from handoff_review.changes.model.owners import Owners, owners
from handoff_review.changes.model.undo import VersionPair, discarded, undo
from handoff_review.changes.model.versions import Cause, HistoryStep
from handoff_review.changes.model.weave import Weave
from handoff_review.changes.record.state import TimelineState
from handoff_review.changes.storage.timeline import FollowedFile
from handoff_review.workspace.git.encodings import text_in

_WOVEN_LINES = 100_000
_CACHED_STEPS = 1500  # about 2 kB each
_CACHED_RESULTS = 2000

T = TypeVar("T")


@dataclass(frozen=True)
class Contribution:
    """What one session changed in one file."""

    change: VersionPair | None = None
    omission: Omission | None = None
    discarded: int = 0
    last_change_at: float = 0
    size: int = 0  # bytes in the larger of the two versions
    was: tuple[str, str] | None = None  # as in `LeftOut`


class Attributor:
    def __init__(self, state: TimelineState, branches: BranchVersions) -> None:
        self._state, self._store, self.branches = state, state.store, branches
        self._weaves: LRUCache[int, tuple[Weave, list[tuple[int, Cause]]]] = LRUCache(
            _WOVEN_LINES, lambda known: min(known[0].size, _WOVEN_LINES)
        )
        self._histories: LRUCache[int, tuple[int, list[HistoryStep], dict[int, Owners]]] = LRUCache(
            _CACHED_STEPS, lambda known: min(len(known[1]), _CACHED_STEPS)
        )
        self._results: LRUCache[object, tuple[object, Any]] = LRUCache(_CACHED_RESULTS)

    def authors_of(self, path: str) -> list[str]:
        """Sessions with lines in the file, newest first."""
        file = self._state.by_path.get(path)
        if file is None:
            return []

        def work_out() -> list[str]:
            self.branches.expected = ()
            by_step = sorted(self._history(file)[1].items(), reverse=True)
            sessions = dict.fromkeys(session for _, found in by_step for session in found)
            return [session for session in sessions if self.contribution(file, session, Scope()).change]

        return list(self._cached(("authors", file.id), (file.revision, self._state.branches_moved), work_out))

    def since_brief(self, file: FollowedFile, at: float) -> SinceBrief:
        return self._cached(("brief", file.id, at), file.revision, lambda: self._since_brief(file, at))

    def file_briefed_as(self, path: str, at: float) -> FollowedFile | None:
        """The file that had this name then, or else the one that has it now."""
        file = self._state.file_once_at(path)
        if file and shown_path(file.version.path) != path:
            steps = self._history(file)[0]
            then = next((step for step in reversed(steps) if step.at <= at), steps[0]).version
            if shown_path(then.path) != path:  # it had been renamed already
                file = None
        return file or self._state.by_path.get(path)

    def first_seen(self, file: FollowedFile) -> float:
        return self._cached(("first", file.id), None, lambda: self._history(file)[0][0].at)

    def _since_brief(self, file: FollowedFile, at: float) -> SinceBrief:
        steps, owned = self._history(file)
        later = [step for step in steps[1:] if step.at > at]
        others = tuple(dict.fromkeys(owner for step in later for owner in owned.get(step.id) or [""]))
        has_moved = any(step.cause in (Cause.MOVE, Cause.REPLAY) for step in later)
        # Across a hidden version, what was written can't be told from what git brought.
        if not has_moved or any(step.version.hidden for step in steps[-len(later) - 1 :]):
            return SinceBrief(file.version.path, others)
        return SinceBrief(file.version.path, others, self.without_writes(file, at))

    def without_writes(self, file: FollowedFile, since: float) -> str:
        """Today's text without what anyone wrote after then."""
        steps = self._history(file)[0]
        written = {step.id: True for step in steps[1:] if step.at > since and step.cause is not Cause.MOVE}
        today = self._store.with_content(file.version)
        before = undo(self._weave(file, steps), steps, today, written, None, []).before if written else today
        return text_in(self._state.root, before) or ""

    def line_owners(self, file: FollowedFile) -> dict[str, frozenset[str]]:
        def work_out() -> dict[str, frozenset[str]]:
            steps, owned = self._history(file)
            # Across a hidden version, a step's lines may be those of the step before.
            unknown: dict[int, Owners] = {b.id: {} for a, b in pairwise(steps) if a.version.hidden}
            return (
                {} if file.version.hidden else line_owners(self._weave(file, steps), steps, owned | unknown)
            )

        return self._cached(("owners", file.id), file.revision, work_out)

    def _cached(self, key: tuple[object, ...], as_of: object, work_out: Callable[[], T]) -> T:
        if key not in self._results or self._results[key][0] != as_of:
            self._results[key] = as_of, work_out()
        result: T = self._results[key][1]
        return result

    def _history(self, file: FollowedFile) -> tuple[list[HistoryStep], dict[int, Owners]]:
        """The file's steps, and by step id the owners of those made while a call was open."""
        known = self._histories.get(file.id)
        if known is None or known[0] != file.revision:
            owned = {step: owners(claims) for step, claims in self._store.claims(file.id).items()}
            known = self._histories[file.id] = file.revision, self._store.steps(file.id), owned
        return known[1:]

    def contribution(self, file: FollowedFile, session: str, scope: Scope) -> Contribution:
        (steps, owned), path = self._history(file), file.version.path
        ours = set(scope.sessions(session))
        ever = {
            step: any(found[each] for each in among)
            for step, found in owned.items()
            if (among := ours.intersection(found))
        }
        own_steps = {
            step.id: ever[step.id] for step in steps if step.id in ever and step.at > (scope.since or 0)
        }
        if is_among(path, scope.include):
            unmoved = (step for step in steps if step.cause not in (Cause.ORIGIN, Cause.MOVE))
            own_steps = {step.id: True for step in unmoved if step.at > (scope.since or 0)}
        if not own_steps:
            return Contribution(omission=(path, Why.NOBODY) if not owned or not all(owned.values()) else None)
        indices = [index for index, step in enumerate(steps) if step.id in own_steps]
        contribution = Contribution(last_change_at=steps[indices[-1]].at)
        if path in self._state.ignored:
            return replace(contribution, omission=(path, Why.IGNORED))
        # Next to a version whose content we lack, lines can't be attributed.
        unknown = {
            steps[i].id: why
            for i in indices
            if (why := steps[i].version.hidden or steps[i - 1].version.hidden)
        }
        if why := file.version.hidden or next(iter(unknown.values()), None):
            if (old := steps[indices[0] - 1].version) == file.version:
                return contribution
            was = (shown_path(old.path), old.digest) if old.digest or not old.exists else None
            contribution = replace(contribution, omission=(path, why), was=was)
            own_steps = {step: certain for step, certain in own_steps.items() if step not in unknown}
            if file.version.hidden or not own_steps:
                return contribution
        return self._with_lines(contribution, file, steps, own_steps, ever, scope)

    def _with_lines(
        self,
        contribution: Contribution,
        file: FollowedFile,
        steps: list[HistoryStep],
        own_steps: dict[int, bool],
        ever: dict[int, bool],
        scope: Scope,
    ) -> Contribution:
        first = next(index for index, step in enumerate(steps) if step.id in own_steps)
        today = self._store.with_content(file.version)
        upstream = self.branches.upstream(steps, first, today) if scope.skip_merged else None
        forks = self.branches.forks((step for step in steps if step.id in own_steps), today)
        causes = {step.cause for step in steps[first:]}
        before = self._store.with_content(steps[first - 1].version)
        is_alone = all(own_steps.get(step.id) and step.cause is not Cause.REPLAY for step in steps[first:])
        if not (upstream or forks) and Cause.DISCARD not in causes and (is_alone or before == today):
            change = VersionPair(before, today)  # the usual case: no attribution by line is needed
        else:
            weave = self._weave(file, steps)
            change = undo(weave, steps, today, own_steps, upstream, forks)
            contribution = replace(contribution, discarded=discarded(weave, steps, own_steps, ever))
        if change.before != change.after:
            return replace(
                contribution, change=change, size=max(len(change.before.data or b""), len(today.data or b""))
            )
        if change.merged:
            return replace(contribution, omission=(today.path, Why.MERGED))
        return (
            replace(contribution, omission=(today.path, Why.BROUGHT_IN))
            if forks or Cause.MOVE in causes
            else contribution
        )

    def _weave(self, file: FollowedFile, steps: list[HistoryStep]) -> Weave:
        causes = [(step.id, step.cause) for step in steps]
        weave, known_causes = self._weaves.get(file.id) or (Weave(), [])
        if causes[: len(known_causes)] != known_causes:  # a step was corrected
            weave = Weave()
        for step in steps:
            if step.id > weave.last_step:
                weave.advance(step, self._store.with_content(step.version))
        self._weaves[file.id] = weave, causes
        return weave
