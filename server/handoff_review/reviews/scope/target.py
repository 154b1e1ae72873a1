"""All the changes that are in a review's scope, whether or not they have been reviewed."""

import asyncio
from dataclasses import dataclass, replace

from handoff_review.changes.model.change_set import ChangeSet, Scope
from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.coverage import Edit, replay
from handoff_review.reviews.model.review import Review, Selection
from handoff_review.reviews.scope.coverage import Checkout
from handoff_review.reviews.storage.corrections import CorrectionStore


@dataclass(frozen=True)
class Target:
    """What a review is of, or would be."""

    checkout: Checkout
    session: str | None
    selection: Selection

    @classmethod
    def of(cls, review: Review) -> "Target":
        return cls(Checkout(review.workspace, review.repository), review.session, review.selection)


class TargetChanges:
    def __init__(self, corrections: CorrectionStore, timelines: Timelines) -> None:
        self._corrections = corrections
        self._timelines = timelines

    def scope(self, target: Target) -> Scope:
        """With the person's `include` and `exclude`, unless the selection's own options say otherwise."""
        selection = target.selection
        included = self._corrections.included(target.session)
        excluded = self._corrections.excluded(
            target.checkout.repository, None if selection.base else target.session
        )
        return Scope(
            selection.since,
            selection.skip_merged,
            (*(path for path in included if path not in selection.exclude), *selection.include),
            (*(path for path in excluded if path not in selection.include), *selection.exclude),
        )

    async def changes(self, target: Target, since: float | None = None) -> ChangeSet:
        """`since` leaves out the session's earlier changes."""
        workspace, selection, scope = target.checkout.workspace, target.selection, self.scope(target)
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
        for heir, start in selection.heirs:
            theirs = await self._timelines.changes(workspace, heir, replace(scope, since=start, include=()))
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
