"""What is unreviewed. The next brief, `diff`, `status`, the editors and the journal all ask here."""

import asyncio
import os
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cachetools import LRUCache

from handoff_review.changes.model.change_set import ChangeSet, FileChange, Scope
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Refusal
from handoff_review.reviews.model.coverage import Edit, FileText, replay, without_reflow
from handoff_review.reviews.model.review import Review, Snapshot
from handoff_review.reviews.model.status import CheckedStatus, UnreviewedFile
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.briefed_files import Pending, compare_briefed
from handoff_review.reviews.scope.coverage import Checkout, Coverage, narrowed
from handoff_review.reviews.scope.revisions import Env, as_of_now
from handoff_review.reviews.scope.target import Target, TargetChanges
from handoff_review.text import i18n

_CACHED_CHARS = 24_000_000


@dataclass(frozen=True)
class Work:
    """Changes that are due for a review."""

    changes: ChangeSet
    origins: dict[str, FileText] = field(default_factory=dict)  # by path, as in `Pending`
    is_all_new: bool = False  # none of it is from before the session's last review
    in_scope: tuple[str, ...] = ()  # also the paths that are already reviewed
    unread_as: dict[str, str] = field(default_factory=dict)  # by path, as in `RoundFile`

    @property
    def sizes(self) -> tuple[UnreviewedFile, ...]:
        return (
            *(UnreviewedFile(file.path, file.added + file.removed or 1) for file in self.changes.files),
            *(UnreviewedFile(entry.path, 1) for entry in self.changes.left_out if entry.unseen_work),
        )


class _Answer(NamedTuple):
    inputs: tuple[object, ...]  # all that it follows from
    work: Work
    size: int


class UnreviewedWork:
    def __init__(
        self, reviews: ReviewRepository, targets: TargetChanges, coverage: Coverage, timelines: Timelines
    ) -> None:
        self._reviews = reviews
        self._targets = targets
        self._coverage = coverage
        self._timelines = timelines
        self._answers: LRUCache[Hashable, _Answer] = LRUCache(_CACHED_CHARS, lambda answer: answer.size)

    async def for_first_brief(self, target: Target, ignoring: Collection[str] = ()) -> Work:
        """`ignoring` names reviews whose changes are to be reviewed again, as those of replaced ones are."""
        selection = target.selection
        if not selection.skip_reviewed or not self._reviews.coverage.has_any(target.checkout.repository):
            return Work(await self._targets.changes(target))
        briefed = self._reviews.get(selection.follows).reported_snapshots if selection.follows else []
        ignoring = {*ignoring, *self._reviews.index.replaced(target.checkout.workspace)}
        return await self._after(target, briefed, ignoring, is_earlier_review=True)

    async def for_next_brief(self, review: Review) -> Work:
        """It starts where the last one ended, since a reviewer is given every brief that it has missed."""
        if not review.snapshots:
            return await self.for_first_brief(Target.of(review))
        return await self._after(Target.of(review), review.snapshots)

    async def since_last_brief(self, review: Review, env: Env | None = None) -> Work:
        """The same, with what has been staged or committed since."""
        now = await as_of_now(self._timelines, review.workspace, review.selection, env)
        return await self.for_next_brief(replace(review, selection=now))

    async def of_review(self, review: Review) -> Work:
        """What is in the review's scope, and has been in no brief that a model reported on."""
        selection = await as_of_now(self._timelines, review.workspace, review.selection)
        return await self._after(replace(Target.of(review), selection=selection), review.reported_snapshots)

    async def check(self, review: Review) -> CheckedStatus:
        """The review's status, as it is once its files have been read."""
        while True:
            try:
                sizes = (await self.of_review(review)).sizes if os.path.isdir(review.workspace) else None
            except Refusal:
                sizes = None
            if sizes and review.closed and not review.left_unreviewed:
                # Work in other files since it was closed is the next review's.
                held = {file.path for snapshot in review.snapshots for file in snapshot.files}
                sizes = tuple(each for each in sizes if each.path in held)
            checked, review = review, self._reviews.get(review.id)
            if (review.selection, review.reported_snapshots) == (
                checked.selection,
                checked.reported_snapshots,
            ):
                return self._reviews.status_of(review).checked(sizes)

    def files_that_count(self, review: Review) -> set[str] | None:
        """Those in which anyone's edit is unreviewed work. None where that can be any file, or a ref."""
        if review.revision and review.revision.kind in ("commit", "pr"):
            return set()
        if (
            review.base
            or self._timelines.has_running_commands(review.workspace)
            or self._targets.scope(Target.of(review)).include
        ):
            return None
        briefs = review.reported_snapshots
        paths = {
            path for each in briefs for file in each.files for path in (file.path, file.old_path) if path
        }
        return paths | {entry.path for each in briefs for entry in each.left_out if entry.unseen_work}

    async def _after(
        self,
        target: Target,
        snapshots: Sequence[Snapshot],
        ignoring: Collection[str] = (),
        *,
        is_earlier_review: bool = False,
    ) -> Work:
        """The target's changes, less those that the snapshots hold and those that reviews cover."""
        paths = dict.fromkeys(file.path for snapshot in snapshots for file in snapshot.files)
        files = target.selection.commit or await self._timelines.fingerprint(target.checkout.workspace, paths)
        whole, until = await self._targets.changes(target), target.selection.reviewed_until
        later = await self._targets.changes(target, until) if until else whole
        scope, timeless = self._targets.scope(target), [replace(each, taken_at=0) for each in (whole, later)]
        # Comparing thousands of files takes ten times as long as seeing that none has changed.
        key = target, len(snapshots), frozenset(ignoring), is_earlier_review
        inputs = files, self._reviews.coverage.generation, scope, i18n.catalog.get(), snapshots, timeless
        if not (answer := self._answers.get(key)) or answer.inputs != inputs:
            work = await self._compare(target, scope, whole, later, snapshots, ignoring, is_earlier_review)
            held = (file for changes in (whole, later, work.changes) for file in changes.files)
            size = sum(len(each.before or "") + len(each.after or "") + len(each.patch) for each in held)
            answer = _Answer(inputs, work, size + _CACHED_CHARS // 16)
            if answer.size <= _CACHED_CHARS:
                self._answers[key] = answer
        return replace(answer.work, changes=replace(answer.work.changes, taken_at=later.taken_at))

    async def _compare(
        self,
        target: Target,
        scope: Scope,
        whole: ChangeSet,
        later: ChangeSet,
        snapshots: Sequence[Snapshot],
        ignoring: Collection[str],
        is_earlier_review: bool,
    ) -> Work:
        where, until = target.where, target.selection.reviewed_until
        briefed = await compare_briefed(
            self._timelines,
            self._coverage,
            snapshots,
            whole,
            scope,
            is_range=bool(target.selection.base),
            is_earlier_review=is_earlier_review,
            commit=where.commit,
        )

        def unbriefed(changes: ChangeSet) -> dict[str, FileChange]:
            return {f.path: f for f in changes.files if f.path not in briefed.paths}

        pending = {
            path: Pending(edit := Edit.of(f), edit.before, 0, f) for path, f in unbriefed(whole).items()
        }
        if until:
            pending |= await self._since_last_review(where, pending, unbriefed(later), until, ignoring)
        pending |= {each.edit.after.path: each for each in briefed.pending}
        for path, change in briefed.moved.items():
            pending[path] = await self._with_lines_brought_back(where, pending[path], change, ignoring)
        todo = [
            pending[path]
            for path in sorted(pending)
            if pending[path].change or not pending[path].edit.is_empty
        ]
        left = await self._subtract(where, todo, ignoring)
        due = [(each, edit) for each, edit in zip(todo, left, strict=True) if _is_due(each, edit)]
        certain = {file.path: file.certain for file in whole.files}
        files = (
            await asyncio.to_thread(lambda: tuple(_as_change(each, edit, certain) for each, edit in due))
            if due
            else ()
        )

        told = {
            (entry.path, entry.digest)
            for snapshot in snapshots
            for entry in snapshot.left_out
            if entry.digest
        }
        named = {e.path: e for e in (*briefed.left_out, *later.left_out, *whole.left_out) if e.unseen_work}
        unseen = self._coverage.unnamed(
            where.repository, (e for e in named.values() if (e.path, e.digest) not in told), ignoring
        )
        others = (
            e for e in later.left_out if not e.unseen_work and (e.excluded or e.path not in briefed.paths)
        )
        rest = dict.fromkeys((*others, *(entry for entry in briefed.left_out if not entry.unseen_work)))
        return Work(
            replace(later, files=files, left_out=(*unseen, *rest)),
            {file.path: each.origin for file, (each, _edit) in zip(files, due, strict=True)},
            all(each.since for each, _edit in due),
            (*certain, *named),
            briefed.unread_as,
        )

    async def _since_last_review(
        self,
        where: Checkout,
        whole: dict[str, Pending],
        later: dict[str, FileChange],
        until: float,
        ignoring: Collection[str],
    ) -> dict[str, Pending]:
        """Each file's change since `until`, where all of the session's earlier work in it is reviewed.

        The whole change wouldn't show that the session has since deleted reviewed lines of its own.
        """
        unread = self._reviews.coverage.unread(
            where.repository, [f.old_path for f in later.values() if f.old_path]
        )
        edits = {path: Edit.of(change) for path, change in later.items() if change.old_path not in unread}
        earlier = [
            Edit(whole[path].origin if path in whole else edit.before, edit.before)
            for path, edit in edits.items()
        ]
        left = await self._coverage.remaining(where, earlier, ignoring)
        return {
            path: Pending(edit, first.before, until, later[path])
            for (path, edit), first, rest in zip(edits.items(), earlier, left, strict=True)
            if rest.is_empty
        }

    async def _with_lines_brought_back(
        self, where: Checkout, pending: Pending, whole: FileChange, ignoring: Collection[str]
    ) -> Pending:
        """A merge or `stash pop` can put unreviewed lines of the session's own under a briefed change."""
        base = await asyncio.to_thread(replay, Edit(*reversed(Edit.of(whole))), pending.origin)
        if base == pending.origin:
            return pending
        (rest,) = await self._coverage.remaining(where, [Edit(base, pending.origin)], ignoring)
        before = await asyncio.to_thread(replay, Edit(*reversed(rest)), pending.edit.before)
        return pending._replace(edit=Edit(before, pending.edit.after), origin=rest.before)

    async def _subtract(
        self, where: Checkout, pending: Sequence[Pending], ignoring: Collection[str]
    ) -> list[Edit]:
        """Only reviews since an edit's old side count: going back to an earlier version is new work."""
        found = await self._coverage.candidates(where, [each.edit for each in pending])
        candidates = [
            [change for change in changes if change.at > each.since and change.review not in ignoring]
            for each, changes in zip(pending, found, strict=True)
        ]
        left = await self._coverage.subtract([each.edit for each in pending], candidates)
        for index, (each, changes) in enumerate(zip(pending, candidates, strict=True)):
            if each.since and changes and not left[index].is_empty:
                # A later review of the whole change can't be replayed on the old side, so start from it.
                seen = self._coverage.load(changes[0].after)
                (rest,) = await self._coverage.remaining(where, [Edit(each.origin, seen)], ignoring)
                if rest.is_empty:
                    left[index] = await asyncio.to_thread(_smaller, left[index], Edit(seen, each.edit.after))
        return left


def _smaller(first: Edit, second: Edit) -> Edit:
    return min(first, without_reflow(second), key=lambda edit: edit.size)


def _is_due(pending: Pending, left: Edit) -> bool:
    """A change of line endings alone has equal texts, and is due until a review has held that file."""
    return not left.is_empty or (left is pending.edit and pending.change is not None)


def _as_change(pending: Pending, left: Edit, certain: dict[str, bool]) -> FileChange:
    if pending.change:
        return narrowed(pending.change, left)
    return replace(left.as_change(certain=certain.get(left.after.path, True)), others=pending.others)
