"""Showing the person a line in an agent's own interface."""

from collections.abc import Awaitable, Callable

from handoff_review.agents import registry
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.markup import printable

_MAX_WAITING = 5


StillTrue = Callable[[], Awaitable[bool]]


class Notifier:
    def __init__(self, sessions: SessionRepository) -> None:
        self._sessions = sessions
        self._waiting: dict[str, list[tuple[str, StillTrue | None]]] = {}

    async def notify(self, session: Session, text: str, holds: StillTrue | None = None) -> None:
        """Shown now if the agent allows that, else at its next event if `holds` is still true."""
        author, text = registry.load(session.agent).author, printable(text)
        if session.live and not await author.notify(self._sessions.contact(session), text):
            self._waiting[session.id] = [*self._waiting.get(session.id, []), (text, holds)][-_MAX_WAITING:]

    async def take_waiting(self, session: str) -> list[str]:
        return [text for text, holds in self._waiting.pop(session, []) if not holds or await holds()]

    async def on_arrival(self, arrival: Arrival) -> None:
        if arrival.session and not arrival.session.live:
            self._waiting.pop(arrival.session.id, None)
