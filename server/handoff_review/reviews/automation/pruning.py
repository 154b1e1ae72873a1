"""Dropping what no review and no recent session needs."""

import time
from contextlib import suppress

from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.reviewer_launcher import remove_scratch

KEEP_SECONDS = 30 * 24 * 3600
_EVERY_SECONDS = 24 * 3600


class Pruning:
    """A review's history is never pruned: only what could still go into a new brief is."""

    def __init__(self, services: ReviewServices) -> None:
        self.services = services
        self._due = 0.0

    async def tick(self) -> None:
        if time.time() >= self._due:
            self._due = time.time() + _EVERY_SECONDS
            self.services.tasks.spawn("pruning", self._prune())

    async def _prune(self) -> None:
        cutoff = time.time() - KEEP_SECONDS
        await self._forget_sessions(cutoff)
        await self._remove_scratch_folders(cutoff)

    async def _forget_sessions(self, cutoff: float) -> None:
        review_repo, sessions = self.services.reviews, self.services.sessions
        reviews, known = review_repo.stored.all(), sessions.stored.all()
        named = {key for review in reviews for key in (review.session, review.recipient)}
        needed = {key for each in reviews if not each.closed for key in (each.session, each.recipient)}
        old = {each.id for each in known if each.last_activity < cutoff and not each.live} - needed
        if old:
            sessions.log.forget(old)
            sessions.stored.delete(old - named)
            review_repo.corrections.delete(old - named)
            for key in old:
                sessions.presence.pop(key, None)
            await self.services.timelines.forget(old)

    async def _remove_scratch_folders(self, cutoff: float) -> None:
        review_repo = self.services.reviews
        for review in review_repo.stored.all():
            for seat in review.seats:
                scratch = review_repo.scratch(review, seat.name)
                long_closed = (review_repo.get(review.id).closed_at or cutoff) < cutoff
                if long_closed and scratch.exists() and not self.services.runner.is_busy(review.id):
                    await remove_scratch(scratch)
        # What a summary left when the hub was killed.
        for scratch in list(self.services.folder.glob("reviewers/once-*")):
            with suppress(FileNotFoundError):
                if scratch.stat().st_mtime < time.time() - _EVERY_SECONDS:
                    await remove_scratch(scratch)
