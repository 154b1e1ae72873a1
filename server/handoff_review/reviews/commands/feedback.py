"""Sending the kept findings to the author."""

from dataclasses import replace

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.lifecycle import check_author, stop_loop, withdraw_unsent
from handoff_review.reviews.messages.feedback import feedback_text
from handoff_review.reviews.model.review import Review, Sending
from handoff_review.reviews.model.rounds import require_at_rest
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.placement import overlapping, place_findings
from handoff_review.reviews.scope.subject import several_sessions
from handoff_review.reviews.services import ReviewServices
from handoff_review.reviews.texts import digest_of
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.delivery import Delivery
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.redaction import clean
from handoff_review.views.reviews.results import ReviewResult, result_for


class Feedback(OfReview):
    note: str = Field("", title="TEXT", description="your own words, sent with the findings")
    to: str | None = Field(None, title="SESSION", description="make this session the author from now on")
    print: bool = Field(False, description="print the feedback and send nothing")
    resend: bool = Field(False, description="send it even though it was sent before")
    withdraw: bool = Field(False, description="take back feedback that is still queued")


class FeedbackResult(ReviewResult):
    text: str = ""
    undecided: int = 0


def can_send(standing: ReviewStatus) -> bool:
    return standing.at_rest and any(finding.kept for finding in standing.review.findings)


async def send(services: ReviewServices, caller: Caller, asked: Feedback) -> ReviewResult:
    review = await choose_review(services, caller, asked, can_send)
    if asked.withdraw:
        return await _withdraw(services, caller, review)
    review = await check_author(services, review, refuse=not (asked.to or asked.print))
    require_at_rest(review)
    kept, note = [finding for finding in review.findings if finding.kept], clean(asked.note)
    if not kept and not note:
        raise Refusal(
            Code.NO_CHANGES, _("There are no findings to send."), _("Add a --note, or run `handoff close`.")
        )
    placed = [each for group in overlapping(await place_findings(services, review, kept)) for each in group]
    text = feedback_text(review, placed, note)
    undecided = sum(finding.verdict == "pending" for finding in kept)
    message = ""
    if not asked.print:
        content = repr([(f.id, f.title, f.detail, f.note, f.applied) for f in kept])
        sending = Sending("", [finding.id for finding in kept], digest_of(content), note)
        await services.outbox.attempt(_queue(services, caller, asked, review.id, text, sending))
        message = ngettext("Sending {n} finding.", "Sending {n} findings.", len(kept))
        if undecided:
            message += " " + ngettext("{n} is undecided.", "{n} are undecided.", undecided)
    view = (await result_for(services, review.id)).review
    return FeedbackResult(review=view, message=message, text=text, undecided=undecided)


def _queue(
    services: ReviewServices, caller: Caller, asked: Feedback, review_id: str, text: str, sending: Sending
) -> str:
    review_repo, outbox = services.reviews, services.outbox
    review = review_repo.get(review_id)
    require_at_rest(review)
    recipient = _recipient(services, caller, asked, review)
    for earlier in review.round.sent:
        delivery = outbox.stored.get(earlier.delivery)
        same = delivery and delivery.session == recipient and sending.repeats(earlier)
        # What `--auto` couldn't send is the person's to send.
        if delivery and same and delivery.state != "withdrawn" and not asked.resend and not _held(delivery):
            raise Refusal(
                Code.DUPLICATE,
                _("This feedback was already sent.")
                if delivery.state == "delivered"
                else _("This feedback is already queued."),
                _("Send it again with --resend."),
            )
    outbox.check_rate(recipient)
    withdraw_unsent(services, review)
    with (
        outbox.queueing(recipient, "reviews", review.id, text, automatic=caller.via == "hub") as key,
        review_repo.stored.editing(review.id) as review,
    ):
        review.round.sent.append(replace(sending, delivery=key))
        review.recipient, review.author_gone, review.reopened_at = recipient, False, None
    return key


def _held(delivery: Delivery) -> bool:
    return delivery.automatic and delivery.unsent


def _recipient(services: ReviewServices, caller: Caller, asked: Feedback, review: Review) -> str:
    sessions = services.sessions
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


async def _withdraw(services: ReviewServices, caller: Caller, review: Review) -> ReviewResult:
    delivery = services.reviews.standing(review).delivery
    if not delivery or delivery.state != "queued":
        raise Refusal(Code.NOT_FOUND, _("No feedback is queued."), _("Run `handoff status`."))
    stop_loop(services, review.id, _("You stopped it."), by_person=True)
    services.outbox.withdraw(delivery.id)
    message = (
        _("Withdrawn. The agent already had it, and may still read it.")
        if delivery.handed_over
        else _("Withdrawn.")
    )
    return await result_for(services, review.id, message)
