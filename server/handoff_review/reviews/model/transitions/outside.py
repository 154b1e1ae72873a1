"""What the person does to a reviewer's session in its own agent: deleting it, or asking it again."""

from collections.abc import Sequence
from dataclasses import replace

from handoff_review.reviews.model.repeats import Rejection, RepeatMatcher
from handoff_review.reviews.model.report import Report
from handoff_review.reviews.model.review import Failure, Finding, Review
from handoff_review.reviews.model.transitions import reports, rounds
from handoff_review.reviews.model.transitions.edits import require_at_rest, with_reviewer, with_run


def set_reviewer_gone(review: Review, name: str, gone: bool) -> Review:
    return with_reviewer(review, replace(review.reviewer(name), gone=gone))


def take_report(
    review: Review,
    name: str,
    report: Report,
    drafts: Sequence[Finding],
    rejections: Sequence[Rejection],
    matcher: RepeatMatcher,
    at: float,
    *,
    briefed: bool,
) -> Review:
    """From a session that never got this round's brief, the findings count and the outcome doesn't."""
    review = _read_until(review, name, at)
    taken = reports.take_report(review, name, report, drafts, rejections, matcher, at)
    return taken if briefed else replace(review, findings=taken.findings)


def take_unreadable_report(review: Review, name: str, reply: str, failure: Failure, at: float) -> Review:
    """It may hold findings, so the earlier outcome no longer stands. `retry` asks for it again."""
    review = rounds.keep_raw_reply(_read_until(review, name, at), name, reply)
    return with_run(review, replace(review.round.run_of(name), state="failed", outcome=None, failure=failure))


def _read_until(review: Review, name: str, at: float) -> Review:
    require_at_rest(review)
    return with_reviewer(review, replace(review.reviewer(name), read_until=at))
