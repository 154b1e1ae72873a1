"""Cancelling, closing and reopening a review, and noticing that its author is gone."""

import asyncio
import time

from handoff_review.agents import registry
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.model.review import AutoLoop, Review
from handoff_review.reviews.model.rounds import require_open
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.views.reviews.results import ReviewResult, result_for


async def check_author(services: ReviewServices, review: Review, *, refuse: bool = False) -> Review:
    review_repo, sessions = services.reviews, services.sessions
    if (author := sessions.get(review.recipient)) and not review.closed:
        was_deleted = registry.load(author.agent).author.was_deleted
        gone = await asyncio.to_thread(was_deleted, sessions.contact(author))
        if gone != review.author_gone:
            with review_repo.editing(review.id) as edited:
                edited.author_gone = gone
    review = review_repo.get(review.id)
    if (
        refuse
        and review.author_gone
        and not review.closed
        and (failure := review_repo.standing(review).failure)
    ):
        raise failure.as_refusal()
    return review


def withdraw_unsent(services: ReviewServices, review: Review) -> None:
    """Feedback that hasn't left yet must not reach the author after it has been overtaken."""
    outbox = services.outbox
    sent = [outbox.stored.get(sending.delivery) for each in review.rounds for sending in each.sent]
    for delivery in sent:
        if delivery and delivery.unsent:
            outbox.withdraw(delivery.id)


def stop_loop(services: ReviewServices, review_id: str, because: str, *, by_person: bool = False) -> None:
    """The person needs no notice of what they did themselves."""
    review_repo = services.reviews
    if review_repo.get(review_id).looping:
        with review_repo.editing(review_id, None if by_person else "auto_stopped") as review:
            review.auto = AutoLoop(stopped_because=_("The loop stopped. {reason}", reason=because))
        withdraw_unsent(services, review)


async def end_review(services: ReviewServices, review: Review, *, replaced: bool = False) -> None:
    stop_loop(services, review.id, _("The review was closed."), by_person=True)
    await services.runner.cancel(review.id, _("The review was closed."))
    with services.reviews.editing(review.id) as review:
        review.closed_at, review.replaced = time.time(), replaced
    withdraw_unsent(services, review)


def can_cancel(standing: ReviewStatus) -> bool:
    review = standing.review
    return standing.running or review.looping or any(question.waiting for question in review.questions)


async def cancel(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewResult:
    review, runner = await choose_review(services, caller, asked, can_cancel), services.runner
    if not review.looping and not runner.is_busy(review.id):
        raise Refusal(
            Code.INVALID, _("Nothing is running in review {id}.", id=review.id), _("Run `handoff status`.")
        )
    stop_loop(services, review.id, _("You stopped it."), by_person=True)
    await runner.cancel(review.id, _("The review was cancelled."))
    return await result_for(services, review.id, _("Cancelled."))


def can_stop(standing: ReviewStatus) -> bool:
    return standing.review.looping


async def stop(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewResult:
    review = await choose_review(services, caller, asked, can_stop)
    stop_loop(services, review.id, _("You stopped it."), by_person=True)
    return await result_for(services, review.id, _("Nothing more is sent by itself."))


async def close(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewResult:
    review = await choose_review(services, caller, asked)
    require_open(review)
    await end_review(services, review)
    return await result_for(services, review.id, _("Closed, with its history kept."))


def can_reopen(standing: ReviewStatus) -> bool:
    return standing.review.closed


async def reopen(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewResult:
    review_repo, review = services.reviews, await choose_review(services, caller, asked, can_reopen)
    if other := review_repo.open_for(review.workspace, review.session, review.base):
        raise Refusal(
            Code.ALREADY_ACTIVE,
            _("Review {id} is already open for these changes.", id=other.id),
            _("Go on with it, or close it first."),
        )
    with review_repo.editing(review.id) as review:
        review.closed_at, review.replaced, review.reopened_at = None, False, time.time()
    return await result_for(services, review.id, _("Reopened."))
