"""One file's history, read for one session."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from handoff_review.app.timelines.cache import Cache
from handoff_review.app.timelines.ledger import Ledger
from handoff_review.app.timelines.reasons import Omission, Why, is_among
from handoff_review.core.changes import Scope
from handoff_review.core.timeline.owners import Owners, owners
from handoff_review.core.timeline.text import split
from handoff_review.core.timeline.undo import Undone, Upstream, discarded, undo
from handoff_review.core.timeline.versions import Cause, Step
from handoff_review.core.timeline.weave import Weave
from handoff_review.store.timeline import File
from handoff_review.workspace.lookout import Lookout

_WOVEN_LINES = 200_000


@dataclass(frozen=True)
class Part:
    """A session's part in one file."""

    change: Undone | None = None
    omission: Omission | None = None
    discarded: int = 0
    last_change_at: float = 0


class Authorship:
    def __init__(self, ledger: Ledger, lookout: Lookout) -> None:
        self._ledger, self._store, self._lookout = ledger, ledger.store, lookout
        self._weaves: Cache[int, tuple[Weave, list[Cause]]] = Cache(_WOVEN_LINES)

    def owners(self, file: File) -> dict[int, Owners]:
        return {step: owners(claims) for step, claims in self._store.claims(file.id).items()}

    def part(self, file: File, session: str, scope: Scope) -> Part:
        steps, path = self._store.steps(file.id), file.version.path
        ever = {step: found[session] for step, found in self.owners(file).items() if session in found}
        mine = {step.id: ever[step.id] for step in steps if step.id in ever and step.at > (scope.since or 0)}
        if is_among(path, scope.include):
            unmoved = (step for step in steps if step.cause not in (Cause.ORIGIN, Cause.MOVE))
            mine = {step.id: True for step in unmoved if step.at > (scope.since or 0)}
        if not mine:
            return Part(omission=(path, Why.NOBODY) if not any(self.owners(file).values()) else None)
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
        weave = self._weave(file, steps)
        first = next(step for step in steps if step.id in mine)
        upstream = self._upstream(file, first.upstream) if scope.skip_merged else None
        change = undo(weave, steps, self._store.with_content(file.version), mine, upstream)
        part = replace(part, discarded=discarded(weave, steps, mine, ever))
        if change.before != change.after:
            return replace(part, change=change)
        return replace(part, omission=(file.version.path, Why.MERGED)) if change.merged else part

    def _weave(self, file: File, steps: list[Step]) -> Weave:
        causes = [step.cause for step in steps]
        weave, woven = self._weaves.get(file.id) or (Weave(), [])
        if causes[: len(woven)] != woven:  # a step was corrected
            weave = Weave()
        for step in steps:
            if step.id > weave.last_step:
                weave.advance(step, self._store.with_content(step.version))
        self._weaves.put(file.id, (weave, causes), len(weave.texts) + 2 * len(weave.touches) + 10)
        return weave

    def _upstream(self, file: File, then: str | None) -> Upstream | None:
        path = file.version.path
        (repository,) = self._lookout.tree.by_repository([path])
        now = self.upstreams().get(repository.prefix)
        if now is None or now == then or not repository.is_there:
            return None
        if then is None or not repository.git.commit(then):
            # With no earlier tip to go by, the file's first version stands in for it.
            old = self._store.with_content(self._store.steps(file.id)[0].version)
        else:
            old = repository.commits.versions(then, {path: self._store.with_content(file.version)})[path]
        new = repository.commits.versions(now, {path: self._store.with_content(file.version)})[path]
        return (
            None if old == new or new.hidden else Upstream(old, new, split(old.data)[1], split(new.data)[1])
        )

    def upstreams(self) -> Mapping[str, str | None]:
        return {prefix: position.upstream for prefix, position in self._lookout.positions.items()}
