"""`request_review`: an agent has its own work reviewed, and gets the findings as the call's result."""

import asyncio
from typing import NamedTuple

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.automation.loop import undone_round
from handoff_review.reviews.commands import draft, feedback, revise, start
from handoff_review.reviews.commands.agent_budget import must_stop
from handoff_review.reviews.model.status import CheckedStatus, has_passed
from handoff_review.reviews.results import ReviewChanged
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _


class Requested(NamedTuple):
    status: CheckedStatus
    feedback: str  # empty if no finding is kept


async def request_review(
    services: ReviewServices, caller: Caller, focus: str, interrupted: asyncio.Event
) -> Requested:
    """If the call is interrupted the review goes on, and its findings are the person's to send."""
    key = await _begin(services, caller, focus)
    services.requested.add(key)
    try:
        waits = [
            asyncio.ensure_future(each)
            for each in (
                interrupted.wait(),
                services.events.until(lambda: not services.runner.is_running(key)),
            )
        ]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for each in waits:
            each.cancel()
        if interrupted.is_set():
            raise Refusal(
                Code.BUSY, _("The call was interrupted. The review goes on."), _("Run `handoff status`.")
            )
        status = await services.unreviewed.check(services.reviews.get(key))
        if status.failure and status.failure.cancelled:
            raise must_stop(status.failure.code, status.failure.message)
        if status.failure and not status.review.round.reported:
            raise status.failure.as_refusal()
        return Requested(status, await _hand_over(services, caller, status))
    finally:
        services.requested.discard(key)


async def _begin(services: ReviewServices, caller: Caller, focus: str) -> str:
    """The review whose round answers the request. One that is running, or has seen these files, will do."""
    if not caller.session or not services.sessions.get(caller.session):
        raise Refusal(
            Code.NO_SESSION,
            _("We can't tell which session is asking."),
            _("Ask the person to run `handoff doctor`."),
        )
    workspace = (await services.subjects.choose(caller, draft.Start(), "next")).changes.workspace
    review = next(
        (each for each in services.reviews.open_of(caller.session) if each.workspace == workspace), None
    )
    if review and review.looping:
        raise Refusal(Code.BUSY, _("The loop is on."), _("End your turn, and the loop sends the revision."))
    if review and not review.round.snapshot and services.runner.is_running(review.id):
        raise Refusal(Code.BUSY, _("A review starts when this turn ends."), _("End your turn."))
    if review and review.round.unfinished:
        return review.id
    changes = (await services.unreviewed.for_next_brief(review)).changes if review else None
    if review and changes and changes.empty and not revise.can_retry(services.reviews.status_of(review)):
        return review.id
    if not review or not changes or (focus and has_passed(review)):
        started = await start.start(services, caller, draft.Start(focus=[focus], now=True))
        assert isinstance(started, ReviewChanged)
        return started.review
    if changes.empty:
        return (await revise.retry(services, caller, revise.Retry(review=review.id))).review
    if reason := undone_round(services, review, changes):
        raise must_stop(Code.MAX_ROUNDS, reason)
    await revise.revise(services, caller, revise.Revise(review=review.id, now=True), has_own_limit=True)
    return review.id


async def _hand_over(services: ReviewServices, caller: Caller, status: CheckedStatus) -> str:
    """It takes the place of feedback that the person has queued, which would bring the findings again."""
    if not feedback.can_send(status):
        return ""
    review, queued = status.review, status.delivery
    is_queued = queued is not None and queued.unsent and queued.session == caller.session
    asked = feedback.Feedback(review=review.id, resend=True, note=review.sent[-1].note if is_queued else "")
    text = (await feedback.send(services, caller, asked, in_result=True)).text
    if queued and is_queued:
        services.outbox.withdraw(queued.id)
    return text
