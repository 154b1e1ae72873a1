"""Cancelling, closing and reopening a review, and noticing that its author is gone."""

import asyncio
import time

from handoff_review.agents import registry
from handoff_review.app.command import Call
from handoff_review.app.courier import Courier
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.runner import Runner
from handoff_review.app.services import App
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.review.model import AutoLoop, Review
from handoff_review.core.review.rounds import require_open
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _


async def check_author(app: App, review: Review, *, refuse: bool = False) -> Review:
    book, sessions = app.service(Book), app.service(Sessions)
    if (author := sessions.get(review.recipient)) and not review.closed:
        was_deleted = registry.load(author.agent).author.was_deleted
        gone = await asyncio.to_thread(was_deleted, sessions.contact(author))
        if gone != review.author_gone:
            with book.editing(review.id) as edited:
                edited.author_gone = gone
    review = book.get(review.id)
    if refuse and review.author_gone and not review.closed and (failure := book.standing(review).failure):
        raise failure.as_refusal()
    return review


def withdraw_unsent(app: App, review: Review) -> None:
    """Feedback that hasn't left yet must not reach the author after it has been overtaken."""
    courier = app.service(Courier)
    sent = [courier.stored.get(sending.delivery) for each in review.rounds for sending in each.sent]
    for delivery in sent:
        if delivery and delivery.unsent:
            courier.withdraw(delivery.id)


def stop_loop(app: App, review_id: str, because: str, *, by_person: bool = False) -> None:
    """The person needs no notice of what they did themselves."""
    book = app.service(Book)
    if book.get(review_id).looping:
        with book.editing(review_id, None if by_person else "auto_stopped") as review:
            review.auto = AutoLoop(stopped_because=_("The loop stopped. {reason}", reason=because))
        withdraw_unsent(app, review)


async def end_review(app: App, review: Review, *, replaced: bool = False) -> None:
    stop_loop(app, review.id, _("The review was closed."), by_person=True)
    await app.service(Runner).cancel(review.id, _("The review was closed."))
    with app.service(Book).editing(review.id) as review:
        review.closed_at, review.replaced = time.time(), replaced
    withdraw_unsent(app, review)


def can_cancel(standing: Standing) -> bool:
    review = standing.review
    return standing.running or review.looping or any(question.waiting for question in review.questions)


async def cancel(call: Call, asked: OfReview) -> ReviewResult:
    review, runner = await choose_review(call, asked, can_cancel), call.app.service(Runner)
    if not review.looping and not runner.is_busy(review.id):
        raise Refusal(
            Code.INVALID, _("Nothing is running in review {id}.", id=review.id), _("Run `handoff status`.")
        )
    stop_loop(call.app, review.id, _("You stopped it."), by_person=True)
    await runner.cancel(review.id, _("The review was cancelled."))
    return await result_for(call.app, review.id, _("Cancelled."))


def can_stop(standing: Standing) -> bool:
    return standing.review.looping


async def stop(call: Call, asked: OfReview) -> ReviewResult:
    review = await choose_review(call, asked, can_stop)
    stop_loop(call.app, review.id, _("You stopped it."), by_person=True)
    return await result_for(call.app, review.id, _("Nothing more is sent by itself."))


async def close(call: Call, asked: OfReview) -> ReviewResult:
    review = await choose_review(call, asked)
    require_open(review)
    await end_review(call.app, review)
    return await result_for(call.app, review.id, _("Closed, with its history kept."))


def can_reopen(standing: Standing) -> bool:
    return standing.review.closed


async def reopen(call: Call, asked: OfReview) -> ReviewResult:
    book, review = call.app.service(Book), await choose_review(call, asked, can_reopen)
    if other := book.open_for(review.workspace, review.session, review.base):
        raise Refusal(
            Code.ALREADY_ACTIVE,
            _("Review {id} is already open for these changes.", id=other.id),
            _("Go on with it, or close it first."),
        )
    with book.editing(review.id) as review:
        review.closed_at, review.replaced, review.reopened_at = None, False, time.time()
    return await result_for(call.app, review.id, _("Reopened."))
