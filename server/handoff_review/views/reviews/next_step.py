"""What the person should do next with a review. A terminal puts it in words, and an editor offers buttons."""

from enum import Enum, auto

from handoff_review.reviews.commands.feedback import can_send
from handoff_review.reviews.commands.revise import can_retry
from handoff_review.reviews.model.status import PASSES, CheckedStatus, ReviewStatus
from handoff_review.text.i18n import _


class NextStep(Enum):
    REOPEN = auto()
    STOP = auto()
    CANCEL = auto()
    RETRY = auto()
    FEEDBACK = auto()
    REVISION = auto()
    CLOSE = auto()


def next_steps(status: ReviewStatus) -> list[NextStep]:
    """The most useful first. A checked status also tells whether there is new work."""
    review = status.review
    if review.closed:
        return [NextStep.REOPEN]
    steps = [NextStep.STOP] if review.looping else []
    if status.running or any(question.waiting for question in review.questions):
        steps.append(NextStep.CANCEL)
    if status.running:
        return steps
    steps += [NextStep.RETRY] if can_retry(status) else []
    feedback = [NextStep.FEEDBACK] if can_send(status) else []
    is_outdated = isinstance(status, CheckedStatus) and status.outdated_pass and status.unreviewed
    if feedback and not status.delivery and not is_outdated:
        return [*steps, *feedback, NextStep.REVISION, NextStep.CLOSE]
    if feedback or (isinstance(status, CheckedStatus) and status.unreviewed and review.reported_snapshots):
        return [*steps, NextStep.REVISION, *feedback, NextStep.CLOSE]
    return [*steps, NextStep.CLOSE, NextStep.REVISION]


def next_step_text(status: CheckedStatus) -> str:
    review, delivery = status.review, status.delivery
    match next_steps(status)[0]:
        case NextStep.REOPEN:
            return _("Run `handoff reopen` to go on with it.")
        case NextStep.STOP:
            return _("The loop runs by itself. `handoff stop` ends it.")
        case NextStep.CANCEL:
            return (
                _("`handoff cancel` stops the reviewer.")
                if review.round.snapshot
                else _("It starts when the author's turn ends.")
            )
        case _ if status.failure:
            return status.failure.next_step
        case NextStep.FEEDBACK:
            return _feedback_text(status)
        case _ if delivery and delivery.waiting_for:
            return delivery.waiting_for
        case NextStep.REVISION if any(finding.disputed for finding in review.findings):
            return _("Rule on what the author disputes, then run `handoff revision`.")
        case NextStep.REVISION if status.unreviewed and review.reported_snapshots:
            return _("Run `handoff revision` to have the new changes reviewed.")
        case _ if delivery:
            return _("After the fixes, run `handoff revision`.")
        case _ if status.outcome in PASSES:
            return _("Nothing is left to send. `handoff review` takes the next piece of work.")
    return _("Nothing is left to send. `handoff close` ends the review.")


def _feedback_text(status: ReviewStatus) -> str:
    if not status.review.recipient:
        return _("Fix them and run `handoff revision`, or send them with `handoff feedback --to SESSION`.")
    if any(finding.verdict == "pending" for finding in status.review.kept):
        return _("Accept, reject or edit the findings, then run `handoff feedback`.")
    return _("Run `handoff feedback` to send them.")
