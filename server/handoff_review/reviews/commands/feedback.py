"""Sending the kept findings to the author."""

from dataclasses import replace

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.lifecycle import check_author, stop_loop, withdraw_unsent
from handoff_review.reviews.messages.feedback import feedback_text
from handoff_review.reviews.model.review import Review, SentFeedback
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.model.transitions import conversation
from handoff_review.reviews.model.transitions.edits import require_at_rest
from handoff_review.reviews.placement import overlapping, place_findings
from handoff_review.reviews.results import FeedbackWritten
from handoff_review.reviews.scope.subject import several_sessions
from handoff_review.reviews.services import ReviewServices
from handoff_review.reviews.texts import digest_of
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.redaction import clean


class Feedback(OfReview):
    note: str = Field("", title="TEXT", description="your own words, sent with the findings")
    to: str | None = Field(None, title="SESSION", description="make this session the author from now on")
    print: bool = Field(False, description="print the feedback and send nothing")
    resend: bool = Field(False, description="send it even though it was sent before")
    withdraw: bool = Field(False, description="take back feedback that is still queued")


def can_send(status: ReviewStatus) -> bool:
    return status.at_rest and bool(status.review.kept)


async def send(
    services: ReviewServices, caller: Caller, asked: Feedback, *, in_result: bool = False
) -> FeedbackWritten:
    """`in_result`: the caller is the author's tool call, and returns the text to it."""
    review = await choose_review(services, caller, asked, can_send)
    if asked.withdraw:
        return FeedbackWritten(review.id, _withdraw(services, review), "", 0)
    review = await check_author(services, review, refuse=not (asked.to or asked.print))
    while True:
        placed = await place_findings(services.reviews.texts, services.timelines, review, review.kept)
        # A verdict given while the files were read must not be sent as it was before.
        was, review = review, services.reviews.get(review.id)
        if review.findings == was.findings:
            break
    require_at_rest(review)
    kept, note = review.kept, clean(asked.note)
    if not kept and not note:
        raise Refusal(
            Code.NO_CHANGES, _("There are no findings to send."), _("Add a --note, or run `handoff close`.")
        )
    text = feedback_text(review, [each for group in overlapping(placed) for each in group], note)
    undecided = sum(finding.verdict == "pending" for finding in kept)
    if asked.print:
        return FeedbackWritten(review.id, "", text, undecided)
    content = digest_of(repr([(f.id, f.title, f.detail, f.note, f.applied) for f in kept]))
    sent = SentFeedback("", tuple(finding.id for finding in kept), content, note)
    key = _queue(services, caller, asked, review, text, sent)
    if in_result:
        services.outbox.confirm(key)
    else:
        await services.outbox.attempt(key)
    message = ngettext("Sending {n} finding.", "Sending {n} findings.", len(kept))
    if undecided:
        message += " " + ngettext("{n} is undecided.", "{n} are undecided.", undecided)
    return FeedbackWritten(review.id, message, text, undecided)


def _queue(
    services: ReviewServices, caller: Caller, asked: Feedback, review: Review, text: str, sent: SentFeedback
) -> str:
    outbox, is_automatic = services.outbox, caller.via in ("hub", "mcp")
    recipient = _recipient(services.sessions, caller, asked, review)
    if not asked.resend:
        _refuse_a_repeat(outbox, review, recipient, sent)
    outbox.check_rate(recipient)
    with (
        services.reviews.transaction(),
        outbox.queueing(recipient, "reviews", review.id, text, automatic=is_automatic) as key,
    ):
        services.reviews.update(review.id, conversation.send_feedback, replace(sent, delivery=key), recipient)
    withdraw_unsent(outbox, review, by_person=not is_automatic)
    if asked.to:  # Otherwise the review would go back to another session of its task.
        services.sessions.make_current(recipient)
    return key


def _refuse_a_repeat(outbox: Outbox, review: Review, recipient: str, sent: SentFeedback) -> None:
    """A round that brought no report has nothing new to say."""
    for earlier in (
        each for one in review.rounds[review.last_reported_round.number - 1 :] for each in one.sent
    ):
        delivery = outbox.stored.get(earlier.delivery)
        if not delivery or delivery.session != recipient or delivery.state == "withdrawn":
            continue
        # What `--auto` couldn't send is the person's to send.
        if sent.repeats(earlier) and not (delivery.automatic and delivery.unsent):
            is_delivered = delivery.state == "delivered"
            raise Refusal(
                Code.DUPLICATE,
                _("This feedback was already sent.")
                if is_delivered
                else _("This feedback is already queued."),
                _("Send it again with --resend."),
            )


def _recipient(sessions: SessionRepository, caller: Caller, asked: Feedback, review: Review) -> str:
    if asked.to:
        return sessions.named(asked.to).id
    if known := review.recipient or (sessions.get(caller.session) and caller.session):
        return known
    if live := [session for session in sessions.in_workspace(review.workspace) if session.live]:
        raise several_sessions(live, "to")
    raise Refusal(
        Code.NO_SESSION,
        _("Review {id} has no author's session to send to.", id=review.id),
        _("Start an agent and name it with --to SESSION, or copy the text from --print."),
    )


def _withdraw(services: ReviewServices, review: Review) -> str:
    delivery = services.reviews.status_of(review).delivery
    if not delivery or delivery.state != "queued":
        raise Refusal(Code.NOT_FOUND, _("No feedback is queued."), _("Run `handoff status`."))
    stop_loop(services, review.id, _("You stopped it."), announce=False)
    services.outbox.withdraw(delivery.id)
    return (
        _("Withdrawn. The agent already had it, and may still read it.")
        if delivery.handed_over
        else _("Withdrawn.")
    )
