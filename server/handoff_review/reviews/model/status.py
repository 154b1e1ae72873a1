"""A review's state and outcome. Both are derived from its facts, and never stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from handoff_review.refusal import Code
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import CHECKS, Failure, Finding, Outcome, Review, Round
from handoff_review.sessions.model.delivery import Delivery
from handoff_review.text.i18n import _

PASSES: tuple[Outcome, ...] = ("approve", "cleared")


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
    """What can be said without reading the files. That doesn't include "approved": see `CheckedStatus`."""

    review: Review
    state: ReviewState
    failure: Failure | None  # also set when another reviewer's report stands
    delivery: Delivery | None

    @property
    def running(self) -> bool:
        return self.state in (ReviewState.CREATING, ReviewState.REVIEWING)

    @property
    def at_rest(self) -> bool:
        return not self.running and not self.review.closed

    @property
    def author_finished(self) -> bool:
        """The author has read this round's feedback and ended its turn, so the next move is the person's."""
        sent = self.review.round.sent
        return self.at_rest and self.delivery is not None and bool(sent) and sent[-1].answered

    def checked(self, unreviewed: "tuple[UnreviewedFile, ...] | None") -> "CheckedStatus":
        return CheckedStatus(self.review, self.state, self.failure, self.delivery, unreviewed)


@dataclass(frozen=True)
class UnreviewedFile:
    path: str
    lines: int  # added and removed; 1 for a change that has none, such as a rename


@dataclass(frozen=True)
class CheckedStatus(ReviewStatus):
    """A status that has been compared with the files as they are now."""

    unreviewed: tuple[UnreviewedFile, ...] | None  # None if the files couldn't be read

    @property
    def outdated_pass(self) -> Outcome | None:
        """The last round's pass, if it doesn't hold for today's files."""
        outcome = round_outcome(self.review, self.review.round)
        return outcome if outcome in PASSES and self.unreviewed != () else None

    @property
    def outcome(self) -> Outcome | None:
        return None if self.outdated_pass else round_outcome(self.review, self.review.round)


def status_of(review: Review, delivery: Delivery | None) -> ReviewStatus:
    """`delivery` is that of the feedback which the author is to act on."""
    failure = failure_of(review.round)
    gone = ", ".join(each.name for each in review.reviewers if each.gone)
    if gone and not review.round.unfinished and not review.closed:
        failure = Failure(
            Code.STALE,
            _("The reviewer's session in {name} was deleted or archived.", name=gone),
            _("Run `handoff retry` to brief a new one."),
        )
    if review.author_gone:
        failure = Failure(
            Code.STALE,
            _("The author's session was deleted or archived."),
            _("Send the findings to another with `handoff feedback --to SESSION`, or close the review."),
        )
    return ReviewStatus(review, _state(review, failure, delivery), failure, delivery)


def is_overtaken(review: Review, delivery: Delivery) -> bool:
    """Whether an updated report, given after this feedback, has added findings or left none."""
    if delivery.unsent or not any(each.read_until > delivery.created for each in review.reviewers):
        return False
    return not review.kept or any(each.id not in review.sent[-1].findings for each in review.kept)


def _state(review: Review, failure: Failure | None, delivery: Delivery | None) -> ReviewState:
    runs = review.round.model_runs or review.round.runs
    if review.closed:
        return ReviewState.CLOSED
    if review.round.unfinished:
        started = any(run.state != "starting" and not run.asleep for run in runs)
        return ReviewState.REVIEWING if started else ReviewState.CREATING
    if failure and failure.code is Code.STALE:
        return ReviewState.STALE
    if not any(run.state == "done" and not run.asleep for run in runs):
        return ReviewState.FAILED
    if review.reopened_at is not None:
        return ReviewState.OPEN
    is_delivered = delivery and delivery.state == "delivered"
    return ReviewState.FEEDBACK_SENT if is_delivered else ReviewState.FEEDBACK_READY


def failure_of(current: Round) -> Failure | None:
    failures = [run.failure for run in current.runs if run.failure]
    return max(failures, key=lambda each: (each.code is Code.STALE, not each.cancelled), default=None)


def blocks_approval(finding: Finding) -> bool:
    return finding.reviewer == CHECKS or finding.severity.rank <= Severity.MAJOR.rank


def round_outcome(review: Review, current: Round) -> Outcome | None:
    """The outcome for the files as that round's brief had them."""
    said = [run.outcome for run in current.model_runs]
    if current.unfinished or (said and not any(said)):
        return None
    raised = [each for each in review.findings if each.round <= current.number]
    kept = [
        each
        for each in raised
        if not each.set_aside and (each.status == "open" or (each.settled_round or 0) > current.number)
    ]
    is_complete = bool(said) and not failure_of(current)
    if any(map(blocks_approval, kept)):
        return "request_changes"
    if "request_changes" in said:
        is_cleared = is_complete and not kept and any(each.set_aside for each in raised)
        return "cleared" if is_cleared else "request_changes"
    return "approve" if is_complete else None


def has_passed(review: Review) -> bool:
    """Whether the last round needs no other, for the files as its brief had them."""
    return round_outcome(review, review.round) in PASSES


def budget_spent(rounds: Iterable[Round], tokens: int) -> str | None:
    """Says so if it is. 0 is no limit."""
    if 0 < tokens <= sum(each.usage.tokens for each in rounds):
        return _("The budget of {n:,} tokens is spent.", n=tokens)
    return None


def rounds_since_pass(review: Review) -> int:
    """What `max_rounds` limits."""
    passes = (each.number for each in reversed(review.rounds) if round_outcome(review, each) in PASSES)
    return len(review.snapshots) - next(passes, 0)
