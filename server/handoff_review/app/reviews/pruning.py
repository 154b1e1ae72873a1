"""Dropping what no review and no recent session needs."""

import time

from handoff_review.app.models import remove_scratch
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.runner import Runner
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.registry import Sessions

KEEP_SECONDS = 30 * 24 * 3600
_EVERY_SECONDS = 24 * 3600


class Pruning(Service):
    """A review's history is never pruned: only what could still go into a new brief is."""

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._due = 0.0

    async def tick(self) -> None:
        if time.time() >= self._due:
            self._due = time.time() + _EVERY_SECONDS
            self.app.spawn("pruning", self._prune())

    async def _prune(self) -> None:
        book, sessions = self.app.service(Book), self.app.service(Sessions)
        reviews, cutoff = book.stored.all(), time.time() - KEEP_SECONDS
        named = {key for review in reviews for key in (review.session, review.recipient)}
        needed = {
            key for review in reviews if not review.closed for key in (review.session, review.recipient)
        }
        old = {
            session.id
            for session in sessions.stored.all()
            if session.last_activity < cutoff and not session.live and session.id not in needed
        }
        if old:
            keep = {session.id for session in sessions.stored.all()} - old
            sessions.log.forget(old)
            sessions.stored.delete(old - named)
            for key in old:
                sessions.presence.pop(key, None)
            await self.app.timelines.prune(keep)
        for review in reviews:
            for seat in review.seats:
                scratch = book.scratch(review, seat.name)
                long_closed = (book.get(review.id).closed_at or cutoff) < cutoff
                if long_closed and scratch.exists() and not self.app.service(Runner).is_busy(review.id):
                    await remove_scratch(scratch)
