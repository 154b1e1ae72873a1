"""Building a round's brief from the work that is due, and storing it with the file versions that it holds."""

import asyncio
import os
import stat
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.messages.brief import Material, Part, build_briefs
from handoff_review.reviews.messages.brief_diff import ShownFile, shown_files, sizes_of
from handoff_review.reviews.model.changed_files.parts import Plan, findings_for, plan_round
from handoff_review.reviews.model.changed_files.split import Size
from handoff_review.reviews.model.coverage import Edit
from handoff_review.reviews.model.review import Finding, PartBrief, Review, RoundFile, Snapshot, StoredFile
from handoff_review.reviews.model.transitions import rounds, verdicts
from handoff_review.reviews.pipeline.guidelines import find_guidelines
from handoff_review.reviews.pipeline.review_labs import ReviewLabs, pack_workspace
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.other_work import OtherWork
from handoff_review.reviews.scope.target import Target, TargetChanges
from handoff_review.reviews.scope.unreviewed import Work
from handoff_review.reviews.texts import Packer
from handoff_review.sessions.model.session import LogLine
from handoff_review.sessions.repository import SessionRepository
from handoff_review.settings import ReviewSettings
from handoff_review.store.config import ConfigFile
from handoff_review.text.i18n import _
from handoff_review.text.markup import well_formed
from handoff_review.workspace.git.roots import ancestry


@dataclass(frozen=True)
class PreparedBrief:
    by_part: dict[int, str]  # the brief of each part that the round wakes
    snapshot: Snapshot
    texts: Packer  # those that the snapshot refers to
    findings: tuple[Finding, ...]  # with those from earlier reviews, under the ids that the brief gives them


def unchanged_since(review: Review) -> str:
    return _("Nothing has changed since round {n}.", n=len(review.snapshots))


def nothing_to_revise(review: Review) -> Refusal:
    hint = _("Make the fixes first, or send the verdicts and the author's reply alone with --force.")
    shown = _("`handoff diff --review {id}` shows what that round had.", id=review.id)
    return Refusal(Code.NO_CHANGES, unchanged_since(review), f"{hint} {shown}")


class BriefBuilder:
    def __init__(
        self,
        reviews: ReviewRepository,
        targets: TargetChanges,
        other_work: OtherWork,
        sessions: SessionRepository,
        timelines: Timelines,
        config: ConfigFile,
        labs: ReviewLabs,
    ) -> None:
        self._labs = labs
        self._targets = targets
        self._other_work = other_work
        self._reviews = reviews
        self._sessions = sessions
        self._timelines = timelines
        self._config = config

    async def require_changes(self, review: Review, work: Work, *, forced: bool) -> None:
        if not work.changes.empty or forced or (review.focus and not review.snapshots):
            return
        if review.snapshots:
            raise nothing_to_revise(review)
        raise await self._other_work.no_changes(Target.of(review), work.changes)

    async def prepare(self, review: Review, work: Work, closing: Review | None = None) -> PreparedBrief:
        """For the review's next round. `closing` is an open review that it is about to take the place of."""
        changes, selection, earlier = work.changes, review.selection, review.snapshots
        paths = {path for file in changes.files for path in (file.path, file.old_path) if path}
        unfixed = reversed(self._reviews.index.with_unfixed(review.repository, paths))
        for source in filter(None, [*(self._reviews.get(each.id) for each in unfixed), closing]):
            # Someone else's work can't fix the person's findings, nor theirs its.
            if source.base == review.base or not (source.is_others_work or review.is_others_work):
                review = verdicts.carry_in(review, source, paths)
        target = Target.of(review)
        excluded = self._targets.scope(target).exclude
        limits = self._config.current().review
        shown, plan = await asyncio.to_thread(_plan, review, changes, limits)
        is_first = not earlier or plan.count > review.part_count
        base = selection.commit and selection.base_commit
        guidelines, more_guidelines = (
            await find_guidelines(self._timelines, self._reviews.texts, changes, earlier, excluded, base)
            if is_first
            else ({}, [])
        )
        if not earlier:
            changes = await self._other_work.with_earlier_tasks(target, changes)
        since = (selection.reviewed_until if work.is_all_new and not earlier else None) or selection.since
        log = self.log_of(review, since)
        in_review = {*paths, *work.in_scope, *(file.path for snapshot in earlier for file in snapshot.files)}
        in_review |= {entry.path for entry in changes.left_out if entry.unseen_work}
        written, quiet_since = (
            await asyncio.to_thread(change_times, review.workspace, in_review) if log else (0, None)
        )
        material = Material(
            round=len(earlier) + 1,
            changes=replace(changes, last_change_at=max(written, changes.last_change_at or 0)),
            log=log,
            start=since or 0,
            commits=await (self.commit_messages if is_first else self._new_commit_messages)(review),
            since=earlier[-1].taken_at if earlier else None,
            focus=review.focus,
            base=review.base,
            revision=review.revision,
            earlier_parts=review.part_count,
            has_new_parts=is_first,
            rejections=[
                each
                for each in reversed(self._reviews.rejections.of(review.repository))
                if each.point.path in paths and not each.id.startswith(f"{review.id}.")
            ],
            guidelines=guidelines,
            more_guidelines=more_guidelines,
            unchanged_since=quiet_since,
        )
        return await asyncio.to_thread(_write, review, material, shown, plan, work, limits)

    def log_of(self, review: Review, start: float | None = None) -> list[LogLine]:
        """Of its whole task, oldest first. Sessions that it leaves out count only up to `start`."""
        target, without = Target.of(review), review.selection.without
        authors = (*self._targets.authors(target), *without, *self._targets.heirs(target))
        log = (
            line
            for author in dict.fromkeys(authors)
            for line in self._sessions.log.read(author)
            if author not in without or line.at <= (start or 0)
        )
        return sorted(log, key=lambda line: line.at)

    async def commit_messages(self, review: Review) -> list[str]:
        start, head = review.selection.base_commit, review.selection.commit
        return await self._timelines.commit_messages(review.workspace, start, head) if start else []

    async def _new_commit_messages(self, review: Review) -> list[str]:
        """A later round has them only where commits are all that it reviews."""
        if not review.snapshots:
            return await self.commit_messages(review)
        start, last = review.selection.base_commit, review.snapshots[-1].commit
        if not (start and last):
            return []
        known = await self._timelines.commit_messages(review.workspace, start, last)
        return [message for message in await self.commit_messages(review) if message not in known]

    async def store(self, review: Review, work: Work, brief: PreparedBrief) -> PreparedBrief:
        """Its texts, and the files for its lab. Before the transaction in which it is attached."""
        if not review.revision and (workspace := await self._labs.capture(work.changes)):
            listing = await asyncio.to_thread(pack_workspace, workspace, brief.texts)
            brief = replace(brief, snapshot=replace(brief.snapshot, workspace=listing))
        self._reviews.texts.add(await asyncio.to_thread(brief.texts.packed))
        return brief

    def attach(self, review_id: str, brief: PreparedBrief) -> None:
        """Makes it the current round's, and takes over the findings that it carries."""
        reviews = self._reviews
        paths = {path for file in brief.snapshot.files for path in (file.path, file.old_path) if path}
        with reviews.transaction():
            review = reviews.update(review_id, rounds.set_snapshot, brief.snapshot)
            known, carried = _carried(review.findings), _carried(brief.findings)
            due = [source for key, source in carried.items() if source and key not in known]
            for key in dict.fromkeys(source.partition(".")[0] for source in due):
                review = reviews.update(review_id, verdicts.carry_in, reviews.get(key), paths)
                reviews.update(key, verdicts.carry_out, review)
            if _carried(review.findings) != carried:
                raise Refusal(
                    Code.BUSY, _("Findings changed while the brief was being written."), _("Try again.")
                )


def _carried(findings: Sequence[Finding]) -> dict[str, str | None]:
    return {each.id: each.carried_from for each in findings if each.carried_from}


def change_times(workspace: str, paths: Collection[str]) -> tuple[float, float]:
    """When one of the files was last written, and a time after which none has changed.

    A deleted file has no time, so the second is no earlier than that of the folder that held it.
    """
    written = bound = 0.0
    for path in (f"{workspace}/{path}" for path in paths):
        for existing in ancestry(path):
            try:
                status = os.lstat(existing)
            except (OSError, ValueError):
                continue
            bound = max(bound, status.st_ctime)
            if existing == path and not stat.S_ISDIR(status.st_mode):
                written = max(written, status.st_ctime)
            break
    return written, bound


def _write(
    review: Review,
    material: Material,
    shown: Sequence[ShownFile],
    plan: Plan,
    work: Work,
    limits: ReviewSettings,
) -> PreparedBrief:
    changes, packer = material.changes, Packer()
    part_of = {each.change.path: plan.part_of.get(each.change.path, 1) for each in shown}
    parts = [
        Part(n, plan.count, [f for f in shown if part_of[f.change.path] == n], findings_for(review, n, plan))
        for n in plan.awake
    ]
    briefs = dict(zip(plan.awake, build_briefs(material, shown, parts, limits), strict=True))
    named_only = {path for brief in briefs.values() for path in brief.named_only}
    files = []
    for file, kind, _patch, _readable in shown:
        origin = work.origins.get(file.path) or Edit.of(file).before
        files.append(
            RoundFile(
                well_formed(file.path),
                file.status,
                file.added,
                file.removed,
                file.certain,
                packer.add_optional(file.before),
                packer.add_optional(file.after),
                file.modes[1],
                StoredFile(well_formed(origin.path), origin.mode, packer.add_optional(origin.text)),
                file.old_path and well_formed(file.old_path),
                kind,
                part_of[file.path],
                file.path in named_only,
                work.unread_as.get(file.path),
            )
        )
    texts = {number: well_formed(brief.text) for number, brief in briefs.items()}
    snapshot = Snapshot(
        changes.taken_at,
        tuple(files),
        tuple(replace(entry, path=well_formed(entry.path)) for entry in changes.left_out),
        packer.add("\n".join(texts.values())),
        packer.add("".join(each.patch for each in shown)),
        any(brief.cut for brief in briefs.values()),
        changes.discarded,
        parts=tuple(
            PartBrief(number, packer.add(texts[number]), packer.add(brief.diff), brief.cut)
            for number, brief in briefs.items()
            if plan.count > 1
        ),
        commit=review.selection.commit,
    )
    return PreparedBrief(texts, snapshot, packer, review.findings)


def _plan(review: Review, changes: ChangeSet, limits: ReviewSettings) -> tuple[list[ShownFile], Plan]:
    shown = shown_files(changes.files)
    return shown, plan_round(review, changes.files, sizes_of(shown), limit_of(limits), limits.max_parts)


def limit_of(limits: ReviewSettings) -> Size:
    return Size(limits.part_lines, limits.max_handoff_chars * 4 // 5)  # the rest is for the other sections
