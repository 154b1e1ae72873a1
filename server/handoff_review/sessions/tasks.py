"""Deciding which task a new session belongs to."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace

from handoff_review.agents.interface import Agent
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository

# Whether a session's task has something left that `/clear` must not lose.
IsUnfinished = Callable[[Session], Awaitable[bool]]

# An agent may show where a session came from only after its first prompt, or once the old one has ended.
_LOOKING_SECONDS = 90


class TaskJoiner:
    def __init__(
        self, sessions: SessionRepository, tests: Sequence[IsUnfinished], has_review: Callable[[str], bool]
    ) -> None:
        self._sessions = sessions
        self._tests = tests
        self._has_review = has_review

    def still_looking(self) -> Iterator[tuple[Session, events.Continued]]:
        """The events to give to `place` again. One that is overdue, as after a restart, gets a last look."""
        for session in self._sessions.stored.all():
            if session.unplaced and (_is_fresh(session) or _is_overdue(session)):
                if _is_overdue(session):
                    self._sessions.put(replace(session, unplaced=None))
                yield session, events.Continued(session.unplaced)

    async def place(self, agent: Agent, session: Session, happened: Sequence[events.Event]) -> Session:
        """The session, in its parent's task if it goes on with that. A session joins only once."""
        sessions = self._sessions
        told = [session.unplaced and events.Continued(session.unplaced), *happened]
        event = next((each for each in reversed(told) if isinstance(each, events.Continued)), None)
        if not event or session.joined:
            return session
        if not (key := event.parent or session.follows):
            others = [
                each for each in sessions.stored.all() if each.agent == agent.name and each.id != session.id
            ]
            key = await asyncio.to_thread(agent.author.parent_of, session, event, others)
        session = replace(session, unplaced=None if key or _is_overdue(session) else event.how)
        if not (parent := sessions.get(key)) or parent.task == session.id:
            return session
        session = replace(session, follows=parent.id)
        if len(sessions.ids_in_task(session.id)) > 1:
            return session  # Others have joined it meanwhile. Its review will name the parent's work.
        if event.how == "clear" and not await self._is_unfinished(sessions.current(key) or parent):
            return session
        if self._has_review(session.id) and self._has_review(parent.id):
            return session  # A task has one open review, and neither may be dropped.
        return replace(session, joined=parent.task, first_prompt=parent.first_prompt or session.first_prompt)

    async def _is_unfinished(self, session: Session) -> bool:
        for test in self._tests:
            if await test(session):
                return True
        return False


def _is_fresh(session: Session) -> bool:
    return time.time() - (session.last_used or session.started) < _LOOKING_SECONDS


def _is_overdue(session: Session) -> bool:
    """One that nobody has typed in yet still waits for its first prompt."""
    return not _is_fresh(session) and (bool(session.last_used) or not session.live)
