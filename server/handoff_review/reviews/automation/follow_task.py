"""An open review belongs to whichever session of its task the person is using."""

from handoff_review.refusal import Refusal
from handoff_review.reviews.commands.lifecycle import follow_task
from handoff_review.reviews.model.status import has_passed
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model.session import Session


class FollowTask:
    def __init__(self, services: ReviewServices) -> None:
        self._services = services

    async def on_arrival(self, arrival: Arrival) -> None:
        if not arrival.session:
            return
        if len(task := self._services.sessions.ids_in_task(arrival.session.id)) > 1:
            for review in self._services.reviews.open():
                if review.session in task or review.recipient in task:
                    follow_task(self._services, review.id)

    def has_review(self, session: str) -> bool:
        """Whether its task's changes have an open one."""
        return any(not each.closed for each in self._services.reviews.written_in_task(session))

    async def is_unfinished(self, session: Session) -> bool:
        """Whether its task has a review that hasn't passed, or lines that are unreviewed and uncommitted."""
        if not all(map(has_passed, self._services.reviews.open_of(session.id))):
            return True
        try:
            return await self._services.subjects.has_uncommitted(session)
        except Refusal:
            return True  # Reviewing too much is better than losing work.
