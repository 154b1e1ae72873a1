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
from handoff_review.core.timeline.versions import Cause, Step, Version
from handoff_review.core.timeline.weave import Weave
from handoff_review.store.timeline import File
from handoff_review.workspace.lookout import Lookout
from handoff_review.workspace.repository import Repository

_WOVEN_LINES = 100_000
_UPSTREAM_PATHS = 50_000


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
        self._weaves: Cache[int, tuple[Weave, list[tuple[int, Cause]]]] = Cache(_WOVEN_LINES)
        self._upstream_paths: Cache[tuple[str, str], frozenset[str]] = Cache(_UPSTREAM_PATHS)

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
        first = next(index for index, step in enumerate(steps) if step.id in mine)
        today = self._store.with_content(file.version)
        upstream = self._upstream(steps, first, today) if scope.skip_merged else None
        causes = {step.cause for step in steps[first:]}
        before = self._store.with_content(steps[first - 1].version)
        is_alone = all(mine.get(step.id) and step.cause is not Cause.REPLAY for step in steps[first:])
        if not upstream and Cause.DISCARD not in causes and (is_alone or before == today):
            change = Undone(before, today)  # the usual case, which needs no owners by line
        else:
            weave = self._weave(file, steps)
            change = undo(weave, steps, today, mine, upstream)
            part = replace(part, discarded=discarded(weave, steps, mine, ever))
        if change.before != change.after:
            return replace(part, change=change)
        if change.merged:
            return replace(part, omission=(today.path, Why.MERGED))
        return replace(part, omission=(today.path, Why.BROUGHT_IN)) if Cause.MOVE in causes else part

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

    def _upstream(self, steps: list[Step], first: int, today: Version) -> Upstream | None:
        """None where the remote's default branch has the file as it had at the session's `first` step."""
        (repository,) = self._lookout.tree.by_repository([today.path])
        then, now = steps[first].upstream, self.upstreams().get(repository.prefix)
        if now is None or now == then or not repository.is_there:
            return None
        names = {path: replace(today, path=path) for path in (steps[first - 1].version.path, today.path)}
        changed = self._changed_upstream(repository, then, now) if then else None
        if changed is not None and changed.isdisjoint(names):
            return None

        def at(commit: str | None) -> Version:
            return max(
                repository.commits.versions(commit, names).values(), key=lambda version: version.exists
            )

        # With no earlier tip to go by, the file's first version stands in for it.
        old, new = self._store.with_content(steps[0].version) if changed is None else at(then), at(now)
        return None if new.hidden else Upstream(old, new, split(old.data)[1], split(new.data)[1])

    def _changed_upstream(self, repository: Repository, then: str, now: str) -> frozenset[str] | None:
        """None if `git gc` has dropped the earlier tip."""
        if (changed := self._upstream_paths.get((then, now))) is None and repository.git.commit(then):
            changed = frozenset(repository.commits.changed_paths(then, now))
            self._upstream_paths.put((then, now), changed, len(changed) + 1)
        return changed

    def upstreams(self) -> Mapping[str, str | None]:
        return {prefix: position.upstream for prefix, position in self._lookout.positions.items()}
