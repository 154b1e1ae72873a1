"""The findings that still stand in a range, whether their reviews are open or closed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.changes.model.lines import matches
from handoff_review.changes.model.versions import REGULAR
from handoff_review.reviews.model.anchors import LineMapper, Span
from handoff_review.reviews.model.coverage import Edit, FileText, without_reflow
from handoff_review.reviews.model.review import Anchor, Finding, Review
from handoff_review.reviews.scope.coverage import Checkout
from handoff_review.reviews.services import ReviewServices
from handoff_review.reviews.storage.coverage import ReviewedChange
from handoff_review.text.line_diff import hunks


@dataclass(frozen=True)
class JudgedRange:
    where: Checkout
    edits: Sequence[Edit]  # one for each changed file, as are the candidates
    candidates: Sequence[Sequence[ReviewedChange]]

    @cached_property
    def by_path(self) -> dict[str, Edit]:
        """Under each name that a review may know the file by."""
        pairs = list(zip(self.edits, self.candidates, strict=True))
        found = {change.after.path: edit for edit, changes in pairs for change in changes}
        return (
            found
            | {edit.before.path: edit for edit in self.edits}
            | {edit.after.path: edit for edit in self.edits}
        )


async def standing_findings(
    services: ReviewServices, where: Checkout, changes: ChangeSet
) -> dict[str, Finding]:
    """The kept and deferred ones, by full id."""
    reviews, edits = services.reviews, [Edit.of(file) for file in changes.files]
    judged = JudgedRange(where, edits, await _under_every_name(services, where, edits))
    named = {key for entry in changes.left_out for key in reviews.coverage.told_of(where.repository, entry)}
    ids = {*named, *(change.review for some in judged.candidates for change in some)}
    ids |= {review.id for review in reviews.open() if review.repository == where.repository}
    findings: dict[str, Finding] = {}
    for summary in reversed(reviews.index.named(ids)):
        if not summary.unrejected:
            continue
        is_relied_on = summary.id in named or await _covers_something(services, judged, summary.id)
        source = reviews.get(summary.id)
        for review, finding in (_newest_copy(services, source, each) for each in source.findings):
            counts = finding.verdict != "reject" and finding.status != "withdrawn"
            if counts and await _stands(services, judged, review, finding, is_relied_on=is_relied_on):
                findings[f"{review.id}.{finding.id}"] = finding
    return findings


def _newest_copy(services: ReviewServices, review: Review, finding: Finding) -> tuple[Review, Finding]:
    """It stands for a carried finding, even if its own review covers nothing of the range."""
    while key := finding.carried_to:
        review = services.reviews.get(key.partition(".")[0])
        finding = review.finding(key)
    return review, finding


async def _under_every_name(
    services: ReviewServices, where: Checkout, edits: Sequence[Edit]
) -> list[list[ReviewedChange]]:
    """A new file keeps the findings from its earlier names, also once it is reviewed under today's."""
    found = await services.coverage.candidates(where, edits)
    known = {side.path for edit in edits for side in edit}
    known |= {change.after.path for changes in found for change in changes}
    added = [edit for edit in edits if edit.before.text is None]
    while old_names := await services.coverage.old_names(where, added, known):
        known.update(old_names.values())
        by_path = services.reviews.coverage.of_paths(where.repository, old_names.values())
        for edit, changes in zip(edits, found, strict=True):
            changes.extend(by_path.get(old_names.get(edit.after.path, ""), []))
    return found


async def _covers_something(services: ReviewServices, judged: JudgedRange, review: str) -> bool:
    own = [[change for change in changes if change.review == review] for changes in judged.candidates]
    left = await services.coverage.subtract(judged.edits, own)
    return any(rest is not edit for edit, rest in zip(judged.edits, left, strict=True))


async def _stands(
    services: ReviewServices, judged: JudgedRange, review: Review, finding: Finding, *, is_relied_on: bool
) -> bool:
    """A review that covers nothing of the range counts only where a finding is on the range's own lines."""
    edit, anchor = judged.by_path.get(finding.path or ""), finding.anchor
    if not (is_relied_on or (edit and anchor)):
        return False
    if finding.status == "fixed" and (
        finding.set_aside or not await _lacks_fix(services, judged, review, finding)
    ):
        return False
    if not anchor or not finding.path:
        return True
    text = await _text(services, judged, finding.path)
    if text is None:
        return False
    if finding.confirmed and is_relied_on and finding.status == "open":
        return True
    reviewed = services.reviews.texts.get(anchor.version)
    text = await _formatted_like(reviewed, text, finding.path)
    old = None if is_relied_on or not edit else edit.before.text or ""
    # While its review is open, a light edit to its lines is a fix that the reviewer hasn't accepted yet.
    follows_edits = not review.closed and finding.status == "open"
    return await asyncio.to_thread(_has_lines, reviewed, anchor, text, old, follows_edits=follows_edits)


async def _formatted_like(reviewed: str, text: str, path: str) -> str:
    """Undoes reflows since the review. They need no new one, so they can't count as a fix."""
    back = Edit(FileText(path, REGULAR, text), FileText(path, REGULAR, reviewed))
    return (await asyncio.to_thread(without_reflow, back)).before.text or ""


def _has_lines(reviewed: str, anchor: Anchor, text: str, old: str | None, *, follows_edits: bool) -> bool:
    """With `old`, one of the lines must also be new since that text."""
    was = reviewed.split("\n")
    aligned = matches(was, text.split("\n"))
    own = range(anchor.line - 1, anchor.end_line)
    lines = {aligned[line] for line in [line for line in own if was[line].strip()] or own if line in aligned}
    if (
        not lines
        and follows_edits
        and (span := LineMapper(reviewed, text).follow(Span(anchor.line, anchor.end_line)))
    ):
        lines = set(range(span.line - 1, span.end_line))
    return bool(lines) and (
        old is None or any(line in hunk.new for hunk in hunks(old, text) for line in lines)
    )


async def _lacks_fix(services: ReviewServices, judged: JudgedRange, review: Review, finding: Finding) -> bool:
    """Whether the range lacks all that changed while it was open, as when its fix isn't committed."""
    texts = services.reviews.texts
    snapshots = review.snapshots[finding.round - bool(finding.carried_from) : finding.settled_round]
    changed = [file for snapshot in snapshots for file in snapshot.files]
    for file in (
        relevant := [each for each in changed if finding.path in (each.path, each.old_path)] or changed
    ):
        before, after = (texts.get_optional(digest) or "" for digest in (file.before, file.after))
        now = await _text(services, judged, file.path) or await _text(
            services, judged, file.old_path or file.path
        )
        if now == after:
            return False
        now = await _formatted_like(before, now or "", file.path)
        if await asyncio.to_thread(_touches, before, after, now):
            return False
    return bool(relevant)


def _touches(before: str, after: str, now: str) -> bool:
    """Whether `now` differs from `before` at any place where `after` does."""
    places = [hunk.old for hunk in hunks(before, now)]
    return any(
        one.old.start <= other.stop and other.start <= one.old.stop
        for one in hunks(before, after)
        for other in places
    )


async def _text(services: ReviewServices, judged: JudgedRange, path: str) -> str | None:
    where = judged.where
    if edit := judged.by_path.get(path):
        return edit.after.text
    return await services.timelines.read(where.workspace, path, where.commit)
