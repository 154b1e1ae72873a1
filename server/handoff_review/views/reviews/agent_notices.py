"""Telling the person, in the author's own interface, that a review is ready, has failed or has an answer."""

from handoff_review.reviews.commands.feedback import can_send
from handoff_review.reviews.pipeline.build_brief import unchanged_since
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.notifier import Notifier
from handoff_review.text.i18n import _
from handoff_review.views.reviews import wording

_EVENTS = ("settled", "auto_stopped", "unchanged")


class AgentNotices:
    def __init__(self, services: ReviewServices, notifier: Notifier, tasks: BackgroundTasks) -> None:
        self._services, self._reviews = services, services.reviews
        self._notifier = notifier
        self._tasks = tasks

    def on_update(self, update: Update) -> None:
        if update.view == "reviews" and update.subject and update.event in _EVENTS:
            review = self._reviews.get(update.subject)
            if review.recipient and not (
                review.looping or review.closed or review.id in self._services.requested
            ):
                self._tasks.spawn("a notice", self._notify(review.id, update.event))
        elif update.view == "reviews" and update.subject and update.event == "answered":
            question = self._reviews.get(update.subject).questions[-1]
            if session := self._services.sessions.get(question.asked_in):
                answer = question.failure.message if question.failure else question.answer
                text = _("{name} answered: {answer}", name=question.reviewer, answer=answer)
                self._tasks.spawn("a notice", self._notifier.notify(session, text))

    async def _notify(self, review_id: str, event: str) -> None:
        status = await self._services.unreviewed.check(self._reviews.get(review_id))
        review, author = status.review, self._services.sessions.get(status.review.recipient)
        if not author or not status.at_rest:
            return
        parts = [unchanged_since(review)] if event == "unchanged" else []
        parts.append(wording.headline(status) + ".")
        if event == "auto_stopped" and review.auto:
            parts.append(review.auto.stopped_because or "")
        if status.failure:
            parts += [status.failure.message, status.failure.next_step]
        elif can_send(status) and not status.delivery:
            parts.append(_("Send the findings here with /handoff-review feedback."))

        async def holds() -> bool:
            """It may be shown much later, and "approved" must still be true then."""
            now = await self._services.unreviewed.check(self._reviews.get(review_id))
            return wording.headline(now) == wording.headline(status)

        await self._notifier.notify(author, " ".join(parts), holds)
