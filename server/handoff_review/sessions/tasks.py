"""Deciding which task a new session belongs to."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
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
    def __init__(self, sessions: SessionRepository, tests: Sequence[IsUnfinished]) -> None:
        self._sessions = sessions
        self._tests = tests
        self._unplaced: dict[str, events.Continued] = {}  # by session: those whose parent isn't known yet

    def still_looking(self) -> list[tuple[Session, events.Continued]]:
        """The events to give to `place` again."""
        due = []
        for key, event in list(self._unplaced.items()):
            session = self._sessions.get(key)
            if session and time.time() - (session.last_used or session.started) < _LOOKING_SECONDS:
                due.append((session, event))
            elif not session or session.last_used or not session.live:
                del self._unplaced[key]
        return due

    async def place(self, agent: Agent, session: Session, happened: Sequence[events.Event]) -> Session:
        """The session, in its parent's task if it goes on with that. A session joins only once."""
        sessions = self._sessions
        told = [self._unplaced.pop(session.id, None), *happened]
        event = next((each for each in reversed(told) if isinstance(each, events.Continued)), None)
        if not event or session.joined:
            return session
        if not (key := event.parent or session.follows):
            others = [
                each for each in sessions.stored.all() if each.agent == agent.name and each.id != session.id
            ]
            key = await asyncio.to_thread(agent.author.parent_of, session, event, others)
        if not key:
            self._unplaced[session.id] = event
        if not (parent := sessions.get(key)) or parent.task == session.id:
            return session
        session = replace(session, follows=parent.id)
        if len(sessions.ids_in_task(session.id)) > 1:
            return session  # Others have joined it meanwhile. Its review will name the parent's work.
        if event.how == "clear" and not await self._is_unfinished(sessions.current(key) or parent):
            return session
        return replace(session, joined=parent.task, first_prompt=parent.first_prompt or session.first_prompt)

    async def _is_unfinished(self, session: Session) -> bool:
        for test in self._tests:
            if await test(session):
                return True
        return False
