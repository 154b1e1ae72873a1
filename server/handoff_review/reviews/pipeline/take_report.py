"""Anchoring a report's findings, and taking them into its review."""

import time
from collections.abc import Sequence

from handoff_review.changes.service import Timelines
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
    rejections, matcher = reviews.rejections.of(review.repository), RepeatMatcher(reviews.texts.find)
    reviews.update(review_id, reports.take_report, reviewer, report, drafts, rejections, matcher, time.time())


async def take_checks(
    reviews: ReviewRepository, timelines: Timelines, review_id: str, found: Sequence[ReportedFinding]
) -> None:
    drafts = await draft_findings(reviews.texts, timelines, reviews.get(review_id), CHECKS, found)
    reviews.update(review_id, reports.take_checks, drafts, RepeatMatcher(reviews.texts.find))
