"""One file's history, read for one session."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

from cachetools import LRUCache

from handoff_review.changes.attribute.branches import Branches
from handoff_review.changes.cache import Cache
from handoff_review.changes.diff.briefed import SinceBrief
from handoff_review.changes.model.change_set import Scope
from handoff_review.changes.model.encoding import shown_path, text_of
from handoff_review.changes.model.line_owners import line_owners
from handoff_review.changes.model.omissions import Omission, Why, is_among
from handoff_review.changes.model.owners import Owners, owners
from handoff_review.changes.model.undo import Undone, discarded, undo
from handoff_review.changes.model.versions import Cause, Step
from handoff_review.changes.model.weave import Weave
from handoff_review.changes.record.state import Ledger
from handoff_review.changes.storage.timeline import File

_WOVEN_LINES = 100_000
_CACHED_STEPS = 1500  # about 2 kB each
_CACHED_AUTHORS = 1000  # files
_CACHED_RESULTS = 2000

T = TypeVar("T")


@dataclass(frozen=True)
class Part:
    """A session's part in one file."""

    change: Undone | None = None
    omission: Omission | None = None
    discarded: int = 0
    last_change_at: float = 0
    size: int = 0  # of the larger side of its change


class Authorship:
    def __init__(self, ledger: Ledger, branches: Branches) -> None:
        self._ledger, self._store, self.branches = ledger, ledger.store, branches
        self._weaves: Cache[int, tuple[Weave, list[tuple[int, Cause]]]] = Cache(_WOVEN_LINES)
        self._histories: Cache[int, tuple[int, list[Step], dict[int, Owners]]] = Cache(_CACHED_STEPS)
        self._authors: Cache[tuple[int, int, int], list[str]] = Cache(_CACHED_AUTHORS)
        self._results: LRUCache[object, Any] = LRUCache(_CACHED_RESULTS)

    def authors_of(self, path: str) -> list[str]:
        """Sessions with lines in the file, newest first."""
        file = self._ledger.by_path.get(path)
        if file is None:
            return []
        key = file.id, file.revision, self._ledger.branches_moved
        if (authors := self._authors.get(key)) is None:
            self.branches.expected = ()
            by_step = sorted(self._history(file)[1].items(), reverse=True)
            sessions = dict.fromkeys(session for _, found in by_step for session in found)
            authors = [session for session in sessions if self.part(file, session, Scope()).change]
            self._authors.put(key, authors, 1)
        return list(authors)

    def others(self, path: str, session: str, since: float) -> tuple[str, ...]:
        """Who besides the session changed a file. "" stands for the person and for anyone unknown."""
        file = self._ledger.by_path.get(path)
        steps, owned = self._history(file) if file else ([], {})
        later = [step for step in steps[1:] if step.at > since]
        found = dict.fromkeys(owner for step in later for owner in owned.get(step.id) or [""])
        return tuple(owner for owner in found if owner != session) if later else ("",)

    def since_brief(self, file: File, at: float) -> SinceBrief:
        return self._cached(("brief", file.id, file.revision, at), lambda: self._since_brief(file, at))

    def file_briefed_as(self, path: str, at: float) -> File | None:
        """The file that had this name then, or else the one that has it now."""
        file = self._ledger.file_once_at(path)
        if file and shown_path(file.version.path) != path:
            steps = self._history(file)[0]
            then = next((step for step in reversed(steps) if step.at <= at), steps[0]).version
            if shown_path(then.path) != path:  # it had been renamed already
                file = None
        return file or self._ledger.by_path.get(path)

    def first_seen(self, file: File) -> float:
        return self._cached(("first", file.id), lambda: self._history(file)[0][0].at)

    def _since_brief(self, file: File, at: float) -> SinceBrief:
        steps, owned = self._history(file)
        later = [step for step in steps[1:] if step.at > at]
        others = tuple(dict.fromkeys(owner for step in later for owner in owned.get(step.id) or [""]))
        has_moved = any(step.cause in (Cause.MOVE, Cause.REPLAY) for step in later)
        # Across a hidden version, what was written can't be told from what git brought.
        if not has_moved or any(step.version.hidden for step in steps[-len(later) - 1 :]):
            return SinceBrief(file.version.path, others)
        return SinceBrief(file.version.path, others, self.without_writes(file, at))

    def without_writes(self, file: File, since: float) -> str:
        """Today's text without what anyone wrote after then."""
        steps = self._history(file)[0]
        written = {step.id: True for step in steps[1:] if step.at > since and step.cause is not Cause.MOVE}
        today = self._store.with_content(file.version)
        before = undo(self._weave(file, steps), steps, today, written, None, []).before if written else today
        return text_of(before.data) or ""

    def line_owners(self, file: File) -> dict[str, frozenset[str]]:
        def work_out() -> dict[str, frozenset[str]]:
            steps, owned = self._history(file)
            # Across a hidden version, a step's lines may be those of the step before.
            blind: dict[int, Owners] = {b.id: {} for a, b in pairwise(steps) if a.version.hidden}
            return {} if file.version.hidden else line_owners(self._weave(file, steps), steps, owned | blind)

        return self._cached(("owners", file.id, file.revision), work_out)

    def _cached(self, key: tuple[object, ...], work_out: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = work_out()
        result: T = self._results[key]
        return result

    def _history(self, file: File) -> tuple[list[Step], dict[int, Owners]]:
        """Its steps, and the owners of those that any call claims."""
        known = self._histories.get(file.id)
        if known is None or known[0] != file.revision:
            owned = {step: owners(claims) for step, claims in self._store.claims(file.id).items()}
            known = file.revision, self._store.steps(file.id), owned
            self._histories.put(file.id, known, len(known[1]))
        return known[1:]

    def part(self, file: File, session: str, scope: Scope) -> Part:
        (steps, owned), path = self._history(file), file.version.path
        ever = {step: found[session] for step, found in owned.items() if session in found}
        mine = {step.id: ever[step.id] for step in steps if step.id in ever and step.at > (scope.since or 0)}
        if is_among(path, scope.include):
            unmoved = (step for step in steps if step.cause not in (Cause.ORIGIN, Cause.MOVE))
            mine = {step.id: True for step in unmoved if step.at > (scope.since or 0)}
        if not mine:
            return Part(omission=(path, Why.NOBODY) if not any(owned.values()) else None)
        indices = [index for index, step in enumerate(steps) if step.id in mine]
        part = Part(last_change_at=steps[indices[-1]].at)
        if path in self._ledger.ignored:
            return replace(part, omission=(path, Why.IGNORED))
        # Across a version that we don't have, there is no telling whose the lines are.
        blind = {
            steps[i].id: why
            for i in indices
            if (why := steps[i].version.hidden or steps[i - 1].version.hidden)
        }
        if why := file.version.hidden or next(iter(blind.values()), None):
            if steps[indices[0] - 1].version == file.version:
                return part
            part = replace(part, omission=(path, why))
            mine = {step: certain for step, certain in mine.items() if step not in blind}
            if file.version.hidden or not mine:
                return part
        return self._with_lines(part, file, steps, mine, ever, scope)

    def _with_lines(
        self,
        part: Part,
        file: File,
        steps: list[Step],
        mine: dict[int, bool],
        ever: dict[int, bool],
        scope: Scope,
    ) -> Part:
        first = next(index for index, step in enumerate(steps) if step.id in mine)
        today = self._store.with_content(file.version)
        upstream = self.branches.upstream(steps, first, today) if scope.skip_merged else None
        forks = self.branches.forks((step for step in steps if step.id in mine), today)
        causes = {step.cause for step in steps[first:]}
        before = self._store.with_content(steps[first - 1].version)
        is_alone = all(mine.get(step.id) and step.cause is not Cause.REPLAY for step in steps[first:])
        if not (upstream or forks) and Cause.DISCARD not in causes and (is_alone or before == today):
            change = Undone(before, today)  # the usual case, which needs no owners by line
        else:
            weave = self._weave(file, steps)
            change = undo(weave, steps, today, mine, upstream, forks)
            part = replace(part, discarded=discarded(weave, steps, mine, ever))
        if change.before != change.after:
            return replace(
                part, change=change, size=max(len(change.before.data or b""), len(today.data or b""))
            )
        if change.merged:
            return replace(part, omission=(today.path, Why.MERGED))
        return replace(part, omission=(today.path, Why.BROUGHT_IN)) if forks or Cause.MOVE in causes else part

    def _weave(self, file: File, steps: list[Step]) -> Weave:
        causes = [(step.id, step.cause) for step in steps]
        weave, woven = self._weaves.get(file.id) or (Weave(), [])
        if causes[: len(woven)] != woven:  # a step was corrected
            weave = Weave()
        for step in steps:
            if step.id > weave.last_step:
                weave.advance(step, self._store.with_content(step.version))
        self._weaves.put(file.id, (weave, causes), len(weave.texts) + 2 * len(weave.touches) + 10)
        return weave
