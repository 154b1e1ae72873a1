"""Cancelling, closing and reopening a review, switching its loop, and noticing that its author is gone."""

import asyncio
import time

from handoff_review.agents import registry
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import ReviewStatus, blocks_approval
from handoff_review.reviews.model.transitions import lifecycle
from handoff_review.reviews.results import ReviewChanged
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller, is_person
from handoff_review.sessions.outbox import Outbox
from handoff_review.text.i18n import _


async def check_author(services: ReviewServices, review: Review, *, refuse: bool = False) -> Review:
    reviews, sessions = services.reviews, services.sessions
    if (author := sessions.get(review.recipient)) and not review.closed:
        gone = await asyncio.to_thread(
            registry.load(author.agent).author.was_deleted, sessions.contact(author)
        )
        if reviews.get(review.id).recipient == author.id:
            reviews.update(review.id, lifecycle.set_author_gone, gone)
    review = reviews.get(review.id)
    if refuse and review.author_gone and not review.closed and (failure := reviews.status_of(review).failure):
        raise failure.as_refusal()
    return review


def withdraw_unsent(outbox: Outbox, review: Review, *, by_person: bool) -> None:
    """Takes back feedback that has been overtaken. Only a person takes back what a person sent."""
    for delivery in filter(None, (outbox.stored.get(sent.delivery) for sent in review.sent)):
        if delivery.unsent and (by_person or delivery.automatic):
            outbox.withdraw(delivery.id)


def stop_loop(
    services: ReviewServices,
    review_id: str,
    because: str,
    *,
    announce: bool = True,
    interrupted: bool = False,
) -> None:
    """The person needs no announcement of what they did themselves."""
    if services.reviews.get(review_id).looping:
        services.loop_askers.pop(review_id, None)
        with services.reviews.transaction("auto_stopped" if announce else None):
            review = services.reviews.update(review_id, lifecycle.stop_loop, because, interrupted=interrupted)
        withdraw_unsent(services.outbox, review, by_person=False)


def follow_task(services: ReviewServices, review_id: str) -> None:
    """The loop and queued feedback don't follow, since the other session may be allowed to do more."""
    old = services.reviews.get(review_id)
    author, reader = map(services.sessions.current, (old.session, old.recipient))
    session, recipient = author.id if author else old.session, reader.id if reader else old.recipient
    if (session, recipient) == (old.session, old.recipient):
        return
    stop_loop(services, review_id, _("The task went on in another session."))
    services.reviews.update(review_id, lifecycle.follow, session, recipient)
    why = _("The task went on in another session. Send it there with `handoff feedback`.")
    for sent in old.sent if recipient != old.recipient else ():
        services.outbox.explain_wait(sent.delivery, why)


def can_loop(status: ReviewStatus) -> bool:
    review = status.review
    return not review.closed and not review.looping and review.recipient is not None


async def start_loop(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewChanged:
    review = await choose_review(services, caller, asked, can_loop)
    services.reviews.update(review.id, lifecycle.start_loop)
    services.loop_askers[review.id] = caller.env
    return ReviewChanged(review.id, _("The loop is on."))


def can_stop(status: ReviewStatus) -> bool:
    return status.review.looping


async def stop(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewChanged:
    review = await choose_review(services, caller, asked, can_stop)
    stop_loop(services, review.id, _("You stopped it."), announce=False)
    return ReviewChanged(review.id, _("Nothing more is sent by itself."))


def can_cancel(status: ReviewStatus) -> bool:
    review = status.review
    is_asking = any(question.waiting for question in review.questions)
    return status.running or review.looping or is_asking or bool(review.proving)


async def cancel(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewChanged:
    review = await choose_review(
        services, caller, asked, lambda each: can_cancel(each) or services.runner.is_busy(each.review.id)
    )
    if not review.looping and not review.proving and not services.runner.is_busy(review.id):
        raise Refusal(
            Code.INVALID, _("Nothing is running in review {id}.", id=review.id), _("Run `handoff status`.")
        )
    stop_loop(services, review.id, _("You stopped it."), announce=False)
    by_person = is_person(services.sessions, caller)
    await services.runner.cancel(review.id, _("The review was cancelled."), by_person=by_person)
    await services.runner.cancel_chat(review.id)
    return ReviewChanged(review.id, _("Cancelled."))


async def close(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewChanged:
    checked = await services.unreviewed.check(await choose_review(services, caller, asked))
    review = services.reviews.update(
        checked.review.id, lifecycle.close, time.time(), left_unreviewed=checked.unreviewed != ()
    )
    withdraw_unsent(services.outbox, review, by_person=True)
    await services.runner.cancel(review.id, _("The review was closed."))
    message = _("Closed, with its history kept.")
    if serious := [f"{each.id} ({term(each.severity)})" for each in review.kept if blocks_approval(each)]:
        message += " " + _(
            "Still open: {ids}. `handoff gate` fails while their lines stand.", ids=", ".join(serious)
        )
    return ReviewChanged(review.id, message)


def can_reopen(status: ReviewStatus) -> bool:
    return status.review.closed


async def reopen(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewChanged:
    review = await choose_review(services, caller, asked, can_reopen)
    if other := services.reviews.open_for(review.workspace, review.session, review.base):
        raise Refusal(
            Code.ALREADY_ACTIVE,
            _("Review {id} is already open for these changes.", id=other.id),
            _("Go on with it, or close it first."),
        )
    services.reviews.update(review.id, lifecycle.reopen, time.time())
    follow_task(services, review.id)
    return ReviewChanged(review.id, _("Reopened."))
