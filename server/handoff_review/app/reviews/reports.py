"""Taking a report's findings into its review."""

import asyncio
import os
import time
from collections.abc import Sequence

from handoff_review.app.reviews.book import Book
from handoff_review.app.services import App
from handoff_review.core.report import (
    Report,
    ReportedFinding,
)
from handoff_review.core.review import findings
from handoff_review.core.review.findings import Version, clean
from handoff_review.core.review.model import CHECKS, Finding, Review
from handoff_review.store.texts import Packer
from handoff_review.workspace.roots import relative_to


async def take_report(app: App, review_id: str, reviewer: str, report: Report) -> None:
    book = app.service(Book)
    review = book.get(review_id)
    drafts, versions = await draft_findings(app, review, reviewer, report.findings)
    repository = await app.timelines.repository_of(review.workspace)
    remembered = [each for each in book.rejections.all() if each.repository == repository]
    with book.editing(review_id) as review:
        findings.fold_in(review, reviewer, drafts, report.earlier, remembered, versions, time.time())
        run = review.round.run_of(reviewer)
        run.state, run.summary, run.raw = "done", clean(report.summary), ""
        if reviewer != CHECKS:
            run.outcome = "approve" if report.outcome == "approve" else "request_changes"
            review.seat(reviewer).reported_round = review.round.number


async def draft_findings(
    app: App, review: Review, reviewer: str, reported: Sequence[ReportedFinding], *, briefed: bool = True
) -> tuple[list[Finding], dict[str, Version]]:
    """Anchored in the round's version of a file, or else today's."""
    texts, packer = app.service(Book).texts, Packer()
    packet = review.round.packet
    in_round = {file.path: file.after for file in packet.files} if packet and briefed else {}
    paths = {each.path: _inside(review.workspace, each.path, in_round) for each in reported}
    versions = {}
    for path in filter(None, set(paths.values())):
        if digest := in_round.get(path):
            versions[path] = Version(digest, texts.get(digest))
        elif (text := await app.timelines.read(review.workspace, path)) is not None:
            versions[path] = Version(packer.pack(text), text)
    texts.add(packer.packed)

    def draft_all() -> list[Finding]:
        return [
            findings.draft(each, reviewer, paths[each.path], versions.get(paths[each.path] or ""))
            for each in reported
        ]

    return await asyncio.to_thread(draft_all), versions


def _inside(workspace: str, path: str | None, known: dict[str, str | None]) -> str | None:
    """A reported path from the workspace's root. None for one that leads out of it."""
    if not path or path in known:
        return path or None
    if path[:2] in ("a/", "b/") and path[2:] in known:
        return path[2:]
    if "\0" in path or len(path) > 4096:
        return None
    return relative_to(workspace, os.path.realpath(os.path.join(workspace, clean(path)))) or None
