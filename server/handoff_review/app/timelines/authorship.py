"""One file's history, read for one session."""

from dataclasses import dataclass, replace

from handoff_review.app.timelines.branches import Branches
from handoff_review.app.timelines.cache import Cache
from handoff_review.app.timelines.ledger import Ledger
from handoff_review.app.timelines.reasons import Omission, Why, is_among
from handoff_review.core.changes import Scope
from handoff_review.core.timeline.owners import Owners, owners
from handoff_review.core.timeline.undo import Undone, discarded, undo
from handoff_review.core.timeline.versions import Cause, Step
from handoff_review.core.timeline.weave import Weave
from handoff_review.store.timeline import File

_WOVEN_LINES = 100_000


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
        self._ledger, self._store, self._branches = ledger, ledger.store, branches
        self._weaves: Cache[int, tuple[Weave, list[tuple[int, Cause]]]] = Cache(_WOVEN_LINES)

    def owners(self, file: File) -> dict[int, Owners]:
        return {step: owners(claims) for step, claims in self._store.claims(file.id).items()}

    def part(self, file: File, session: str, scope: Scope) -> Part:
        steps, path, owned = self._store.steps(file.id), file.version.path, self.owners(file)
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
        upstream = self._branches.upstream(steps, first, today) if scope.skip_merged else None
        forks = self._branches.forks((step for step in steps if step.id in mine), today)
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
