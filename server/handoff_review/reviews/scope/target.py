"""All the changes that are in a review's scope, whether or not they have been reviewed."""

import asyncio
from dataclasses import dataclass, replace
from itertools import chain

from handoff_review.changes.model.change_set import ChangeSet, Scope
from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.coverage import Edit, replay
from handoff_review.reviews.model.review import Review, Selection
from handoff_review.reviews.scope.coverage import Checkout
from handoff_review.reviews.storage.corrections import CorrectionStore
from handoff_review.sessions.repository import SessionRepository


@dataclass(frozen=True)
class Target:
    """What a review is of, or would be."""

    checkout: Checkout
    session: str | None
    selection: Selection

    @classmethod
    def of(cls, review: Review) -> "Target":
        return cls(Checkout(review.workspace, review.repository), review.session, review.selection)

    @property
    def where(self) -> Checkout:
        """With the commit whose files are under review."""
        return replace(self.checkout, commit=self.selection.commit)


class TargetChanges:
    def __init__(
        self, corrections: CorrectionStore, sessions: SessionRepository, timelines: Timelines
    ) -> None:
        self._sessions = sessions
        self._corrections = corrections
        self._timelines = timelines

    def authors(self, target: Target) -> list[str]:
        """The sessions whose changes count, the target's own first."""
        selection = target.selection
        tasks = map(self._sessions.ids_in_task, (target.session, *selection.joined))
        found = dict.fromkeys(filter(None, (target.session, *chain.from_iterable(tasks))))
        return [each for each in found if each not in selection.without]

    def heirs(self, target: Target) -> dict[str, float]:
        """The other sessions that got the feedback, each with the time from which its changes count."""
        authors, heirs = self.authors(target), reversed(target.selection.heirs)
        found = {each: start for heir, start in heirs for each in self._sessions.ids_in_task(heir)}
        return {each: start for each, start in found.items() if each not in authors}

    def scope(self, target: Target) -> Scope:
        """With the person's `include` and `exclude`, unless the selection's own options say otherwise."""
        selection = target.selection
        sessions = (*self.authors(target), *selection.without)
        included = dict.fromkeys(chain.from_iterable(map(self._corrections.included, sessions)))
        excluded = dict.fromkeys(
            path
            for session in (sessions if sessions and not selection.base else [None])
            for path in self._corrections.excluded(target.checkout.repository, session)
        )
        return Scope(
            selection.since,
            selection.skip_merged,
            (*(path for path in included if path not in selection.exclude), *selection.include),
            (*(path for path in excluded if path not in selection.include), *selection.exclude),
            tuple(self.authors(target)[1:]),
        )

    async def changes(self, target: Target, since: float | None = None) -> ChangeSet:
        """`since` leaves out the session's earlier changes."""
        workspace, selection, scope = target.checkout.workspace, target.selection, self.scope(target)
        if selection.commit and selection.base_commit:
            return await self._timelines.range_changes(
                workspace, selection.base_commit, scope, selection.commit
            )
        if selection.base and selection.base_commit:
            # After a rebase, what the base branch has gained is no part of the change.
            is_branch = await self._timelines.is_other_branch(workspace, selection.base)
            return await self._timelines.range_changes(
                workspace, selection.base if is_branch else selection.base_commit, scope
            )
        assert target.session
        changes = await self._timelines.changes(
            workspace, target.session, replace(scope, since=since or scope.since)
        )
        heirs = self.heirs(target)
        for start in sorted(set(heirs.values())):
            heir, *also = (each for each in heirs if heirs[each] == start)
            theirs = await self._timelines.changes(
                workspace, heir, replace(scope, since=start, include=(), also=tuple(also))
            )
            changes = await asyncio.to_thread(_joined, changes, theirs)
        return changes


def _joined(first: ChangeSet, second: ChangeSet) -> ChangeSet:
    """Two sessions' changes as one set."""
    files = {file.path: file for file in first.files}
    for file in second.files:
        if known := files.get(file.path):
            before = replay(Edit(*reversed(Edit.of(file))), Edit.of(known).before)
            files[file.path] = Edit(before, Edit.of(file).after).as_change(
                certain=known.certain and file.certain
            )
        else:
            files[file.path] = file
    return replace(
        first,
        files=tuple(files[path] for path in sorted(files)),
        left_out=tuple(
            dict.fromkeys((*first.left_out, *(each for each in second.left_out if each.unseen_work)))
        ),
        discarded=first.discarded + second.discarded,
    )
