"""Sending the kept findings to the author."""

from dataclasses import replace

from pydantic import Field

from handoff_review.app.command import Call
from handoff_review.app.courier import Courier
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.lifecycle import check_author, stop_loop, withdraw_unsent
from handoff_review.app.reviews.placing import overlapping, place_findings
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.scope import several_sessions
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.delivery import Delivery
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.review.feedback import feedback_text
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import Review, Sending
from handoff_review.core.review.rounds import require_at_rest
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _, ngettext
from handoff_review.store.texts import digest_of


class Feedback(OfReview):
    note: str = Field("", title="TEXT", description="your own words, sent with the findings")
    to: str | None = Field(None, title="SESSION", description="make this session the author from now on")
    print: bool = Field(False, description="print the feedback and send nothing")
    resend: bool = Field(False, description="send it even though it was sent before")
    withdraw: bool = Field(False, description="take back feedback that is still queued")


class FeedbackResult(ReviewResult):
    text: str = ""
    undecided: int = 0


def can_send(standing: Standing) -> bool:
    return standing.at_rest and any(finding.kept for finding in standing.review.findings)


async def send(call: Call, asked: Feedback) -> ReviewResult:
    app = call.app
    review = await choose_review(call, asked, can_send)
    if asked.withdraw:
        return await _withdraw(call, review)
    review = await check_author(app, review, refuse=not (asked.to or asked.print))
    require_at_rest(review)
    kept, note = [finding for finding in review.findings if finding.kept], clean(asked.note)
    if not kept and not note:
        raise Refusal(
            Code.NO_CHANGES, _("There are no findings to send."), _("Add a --note, or run `handoff close`.")
        )
    placed = [each for group in overlapping(await place_findings(app, review, kept)) for each in group]
    text = feedback_text(review, placed, note)
    undecided = sum(finding.verdict == "pending" for finding in kept)
    message = ""
    if not asked.print:
        content = repr([(f.id, f.title, f.detail, f.note, f.applied) for f in kept])
        sending = Sending("", [finding.id for finding in kept], digest_of(content), note)
        await app.service(Courier).attempt(_queue(call, asked, review.id, text, sending))
        message = ngettext("Sending {n} finding.", "Sending {n} findings.", len(kept))
        if undecided:
            message += " " + ngettext("{n} is undecided.", "{n} are undecided.", undecided)
    view = (await result_for(app, review.id)).review
    return FeedbackResult(review=view, message=message, text=text, undecided=undecided)


def _queue(call: Call, asked: Feedback, review_id: str, text: str, sending: Sending) -> str:
    book, courier = call.app.service(Book), call.app.service(Courier)
    review = book.get(review_id)
    require_at_rest(review)
    recipient = _recipient(call, asked, review)
    for earlier in review.round.sent:
        delivery = courier.stored.get(earlier.delivery)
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
    courier.check_rate(recipient)
    withdraw_unsent(call.app, review)
    with (
        courier.queueing(recipient, "reviews", review.id, text, automatic=call.door == "hub") as key,
        book.stored.editing(review.id) as review,
    ):
        review.round.sent.append(replace(sending, delivery=key))
        review.recipient, review.author_gone, review.reopened_at = recipient, False, None
    return key


def _held(delivery: Delivery) -> bool:
    return delivery.automatic and delivery.unsent


def _recipient(call: Call, asked: Feedback, review: Review) -> str:
    sessions = call.app.service(Sessions)
    if asked.to:
        return sessions.named(asked.to).id
    if known := review.recipient or (sessions.get(call.session) and call.session):
        return known
    if live := [session for session in sessions.in_workspace(review.workspace) if session.live]:
        raise several_sessions(live, "to")
    raise Refusal(
        Code.NO_SESSION,
        _("Review {id} has no author's session to send to.", id=review.id),
        _("Start an agent and name it with --to SESSION, or copy the text from --print."),
    )


async def _withdraw(call: Call, review: Review) -> ReviewResult:
    delivery = call.app.service(Book).standing(review).delivery
    if not delivery or delivery.state != "queued":
        raise Refusal(Code.NOT_FOUND, _("No feedback is queued."), _("Run `handoff status`."))
    stop_loop(call.app, review.id, _("You stopped it."), by_person=True)
    call.app.service(Courier).withdraw(delivery.id)
    message = (
        _("Withdrawn. The agent already had it, and may still read it.")
        if delivery.handed_over
        else _("Withdrawn.")
    )
    return await result_for(call.app, review.id, message)
