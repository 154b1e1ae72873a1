"""Dropping what no review and no recent session needs."""

import time
from contextlib import suppress

from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.sessions.reviewer_launcher import remove_scratch
from handoff_review.workspace.git.export import FILES_SUFFIX

KEEP_SECONDS = 30 * 24 * 3600
_EVERY_SECONDS = 24 * 3600


class Pruning:
    """Only what could go into a new brief is pruned: never a review, its coverage or an exclusion."""

    def __init__(self, services: ReviewServices, tasks: BackgroundTasks) -> None:
        self._services = services
        self._tasks = tasks
        self._due = 0.0

    async def tick(self) -> None:
        if time.time() >= self._due:
            self._due = time.time() + _EVERY_SECONDS
            self._tasks.spawn("pruning", self._prune())

    async def _prune(self) -> None:
        cutoff = time.time() - KEEP_SECONDS
        await self._forget_sessions(cutoff)
        await self._remove_scratch_folders(cutoff)

    async def _forget_sessions(self, cutoff: float) -> None:
        reviews, sessions = self._services.reviews, self._services.sessions
        known = sessions.stored.all()
        wanted = {
            key
            for each in reviews.open()
            for key in (each.session, *dict(each.selection.heirs), *each.selection.joined)
        }
        wanted |= {each.task for each in known if each.last_activity >= cutoff or each.live}
        needed = {each for key in wanted for each in sessions.ids_in_task(key)}
        old = {each.id for each in known}
        # A store that was replaced no longer lists its sessions, but their file versions remain.
        old |= self._services.timelines.idle_since(cutoff) - {each.id for each in known}
        if old := old - needed:
            sessions.log.forget(old)
            sessions.stored.delete(old - reviews.index.sessions())
            for key in old:
                sessions.presence.pop(key, None)
            await self._services.timelines.forget(old)

    async def _remove_scratch_folders(self, cutoff: float) -> None:
        for scratch in list(self._services.reviewer_sessions.folder.glob("reviewers/*")):
            name = scratch.name.partition("-")[0]
            with suppress(FileNotFoundError):
                if review := self._services.reviews.find(name):
                    # A revision's files can be large, and are copied again if the review is reopened.
                    is_due = (
                        review.closed
                        if scratch.name.endswith(FILES_SUFFIX)
                        else (review.closed_at or cutoff) < cutoff
                    )
                    is_old = is_due and not self._services.runner.is_busy(review.id)
                else:  # what a summary left when the hub was killed
                    is_old = name == "once" and scratch.stat().st_mtime < time.time() - _EVERY_SECONDS
                if is_old:
                    await remove_scratch(scratch)
