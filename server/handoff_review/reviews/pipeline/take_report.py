"""Anchoring a report's findings, and taking them into its review."""

import asyncio
import time
from collections.abc import Sequence

from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.excerpts import without_secrets_of
from handoff_review.reviews.model.repeats import RepeatMatcher
from handoff_review.reviews.model.report import Report, ReportedFinding
from handoff_review.reviews.model.review import CHECKS
from handoff_review.reviews.model.transitions import reports
from handoff_review.reviews.pipeline.draft_findings import draft_findings
from handoff_review.reviews.repository import ReviewRepository


async def take_report(
    reviews: ReviewRepository, timelines: Timelines, review_id: str, reviewer: str, report: Report
) -> None:
    review = reviews.get(review_id)
    drafts = await draft_findings(reviews.texts, timelines, review, reviewer, report.findings)
    versions = {each.anchor.version for each in (*review.findings, *drafts) if each.anchor}
    report = await asyncio.to_thread(
        _without_secrets, report, [reviews.texts.find(each) or "" for each in versions]
    )
    rejections, matcher = reviews.rejections.of(review.repository), RepeatMatcher(reviews.texts.find)
    reviews.update(review_id, reports.take_report, reviewer, report, drafts, rejections, matcher, time.time())


def _without_secrets(report: Report, texts: Sequence[str]) -> Report:
    """Masks what its summary and notes have copied from the secrets in those files."""
    summary, notes = report.summary, [each.note for each in report.earlier]
    for text in texts:
        summary, *notes = (without_secrets_of(text, words) for words in (summary, *notes))
    earlier = [
        each.model_copy(update={"note": note}) for each, note in zip(report.earlier, notes, strict=True)
    ]
    return report.model_copy(update={"summary": summary, "earlier": earlier})


async def take_checks(
    reviews: ReviewRepository, timelines: Timelines, review_id: str, found: Sequence[ReportedFinding]
) -> None:
    drafts = await draft_findings(reviews.texts, timelines, reviews.get(review_id), CHECKS, found)
    reviews.update(
        review_id, reports.take_checks, drafts, RepeatMatcher(reviews.texts.find), tests_follow=True
    )
