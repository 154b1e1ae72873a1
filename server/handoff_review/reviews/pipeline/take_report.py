"""Taking a report's findings into its review."""

import time

from handoff_review.reviews.model import findings
from handoff_review.reviews.model.report import Report
from handoff_review.reviews.model.review import CHECKS
from handoff_review.reviews.pipeline.draft_findings import draft_findings
from handoff_review.reviews.services import ReviewServices
from handoff_review.text.redaction import clean


async def take_report(services: ReviewServices, review_id: str, reviewer: str, report: Report) -> None:
    review_repo = services.reviews
    review = review_repo.get(review_id)
    drafts, versions = await draft_findings(
        services.reviews.texts, services.timelines, review, reviewer, report.findings
    )
    repository = await services.timelines.repository_of(review.workspace)
    remembered = [each for each in review_repo.rejections.all() if each.repository == repository]
    with review_repo.editing(review_id) as review:
        findings.fold_in(review, reviewer, drafts, report.earlier, remembered, versions, time.time())
        run = review.round.run_of(reviewer)
        run.state, run.summary, run.raw = "done", clean(report.summary), ""
        if reviewer != CHECKS:
            run.outcome = "approve" if report.outcome == "approve" else "request_changes"
            review.seat(reviewer).reported_round = review.round.number
