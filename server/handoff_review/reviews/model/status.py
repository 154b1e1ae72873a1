"""Where a review stands, derived from its facts."""

from dataclasses import dataclass
from enum import StrEnum

from handoff_review.refusal import Code
from handoff_review.reviews.model.review import CHECKS, Failure, Outcome, Review, Round
from handoff_review.sessions.model.delivery import Delivery
from handoff_review.text.i18n import _


class ReviewState(StrEnum):
    CREATING = "creating"
    REVIEWING = "reviewing"
    FEEDBACK_READY = "feedback_ready"
    FEEDBACK_SENT = "feedback_sent"
    FAILED = "failed"
    STALE = "stale"
    CLOSED = "closed"
    OPEN = "open"


@dataclass(frozen=True)
class ReviewStatus:
    review: Review
    state: ReviewState
    outcome: Outcome | None
    failure: Failure | None  # also set when another reviewer's report stands
    delivery: Delivery | None

    @property
    def running(self) -> bool:
        return self.state in (ReviewState.CREATING, ReviewState.REVIEWING)

    @property
    def at_rest(self) -> bool:
        return not self.running and not self.review.closed


def standing_of(review: Review, delivery: Delivery | None) -> ReviewStatus:
    """`delivery` is the last one of the current round."""
    if delivery and delivery.state == "withdrawn":
        delivery = None
    failure = failure_of(review.round)
    if review.author_gone:
        failure = Failure(
            Code.STALE,
            _("The author's session was deleted or archived."),
            _("Send the findings to another with `handoff feedback --to SESSION`, or close the review."),
        )
    state = _state(review, failure, delivery)
    return ReviewStatus(review, state, outcome_of(review, review.round), failure, delivery)


def _state(review: Review, failure: Failure | None, delivery: Delivery | None) -> ReviewState:
    current = review.round
    models = [run for run in current.runs if run.reviewer != CHECKS] or current.runs
    if review.closed:
        return ReviewState.CLOSED
    if current.unfinished:
        started = any(run.state != "starting" for run in models)
        return ReviewState.REVIEWING if started else ReviewState.CREATING
    if failure and failure.code is Code.STALE:
        return ReviewState.STALE
    if not any(run.state == "done" for run in models):
        return ReviewState.FAILED
    if review.reopened_at is not None:
        return ReviewState.OPEN
    return (
        ReviewState.FEEDBACK_SENT
        if delivery and delivery.state == "delivered"
        else ReviewState.FEEDBACK_READY
    )


def failure_of(current: Round) -> Failure | None:
    failures = [run.failure for run in current.runs if run.failure]
    return max(failures, key=lambda failure: failure.code is Code.STALE, default=None)


def outcome_of(review: Review, current: Round) -> Outcome | None:
    """Approval takes every model's word, no failure, and nothing open from `checks`."""
    if current.unfinished:
        return None
    models = [run.outcome for run in current.runs if run.reviewer != CHECKS]
    if models and not any(models):
        return None
    flagged = any(
        finding.reviewer == CHECKS
        and finding.verdict != "reject"
        and finding.round <= current.number < (finding.settled_round or current.number + 1)
        for finding in review.findings
    )
    if flagged or "request_changes" in models:
        return "request_changes"
    return "approve" if models and not failure_of(current) else None
