"""Receiving an agent's events: update the session, record changes to files, and call the listeners."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from handoff_review.agents import registry
from handoff_review.agents.interface import Agent, Env, HookAnswer, Link, Observation
from handoff_review.changes.service import Timelines
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.runtime.faults import log_fault
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.model.updates import log_line, session_after
from handoff_review.sessions.repository import SessionRepository, has_exited, process_start
from handoff_review.sessions.reviewer_login import digest_to_store, inspect_process
from handoff_review.sessions.tasks import TaskJoiner

# We can't watch the process of a session that reports no pid, so it ends after this much silence.
_SILENCE_MEANS_ENDED = 24 * 3600
_FIRST_RESTART_SECONDS, _LONGEST_RESTART_SECONDS = 0.1, 30
_MAY_MOVE = (events.CallEnded, events.TurnEnded, events.CommandTyped)


@dataclass(frozen=True)
class Arrival:
    """An observation, after its session has been brought up to date."""

    agent: Agent
    session: Session | None  # None for a judgement that names no session
    observation: Observation
    answer: HookAnswer
    at: float

    @property
    def room(self) -> int:
        """Characters that can still be added to `answer.context`."""
        return self.observation.context_room - sum(len(text) + 2 for text in self.answer.context)

    def has(self, *kinds: type) -> bool:
        return any(isinstance(event, kinds) for event in self.observation.events)


# The agent waits for the listeners, so each must run any slow work in the background.
Listener = Callable[[Arrival], Awaitable[None]]


class Intake:
    def __init__(
        self,
        sessions: SessionRepository,
        timelines: Timelines,
        events: EventBus,
        tasks: BackgroundTasks,
        joiner: TaskJoiner,
        listeners: Sequence[Listener],
    ) -> None:
        self._sessions = sessions
        self._timelines = timelines
        self._events = events
        self._tasks = tasks
        self._joiner = joiner
        self._listeners = listeners
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._followers: dict[str, asyncio.Task[None]] = {}

    async def take(
        self,
        agent: Agent,
        observation: Observation,
        *,
        env: Env | None = None,
        link: Link | None = None,
        at: float | None = None,
        late: bool = False,
    ) -> HookAnswer:
        answer, at = HookAnswer(), at or time.time()
        if not observation.session:
            await self._call_listeners(Arrival(agent, None, observation, answer, at))
        elif self._sessions.log.claimed_by(observation.session) is None:
            async with self._locks.setdefault(observation.session, asyncio.Lock()):
                session = await self._record(agent, observation, env, link, at, late)
                await self._call_listeners(Arrival(agent, session, observation, answer, at))
            self._follow(agent, session)
        return answer

    async def tick(self) -> None:
        for session, event in self._joiner.still_looking():
            again = self.take(
                registry.load(session.agent), Observation(session.id, "", (event,)), at=session.last_activity
            )
            self._tasks.spawn("joining a task", again)
        for session in self._sessions.stored.all():
            if not session.live or session.id in self._locks:  # the event in hand may be its resume
                continue
            silent = not session.traits.pid and time.time() - session.last_activity > _SILENCE_MEANS_ENDED
            if silent or has_exited(session):
                ended = Observation(session.id, session.cwd, (events.SessionEnded(),))
                self._tasks.spawn("ending a session", self.take(registry.load(session.agent), ended))
            else:
                self._follow(registry.load(session.agent), session)

    async def _record(
        self,
        agent: Agent,
        observation: Observation,
        env: Env | None,
        link: Link | None,
        at: float,
        late: bool,
    ) -> Session:
        timelines, key = self._timelines, observation.session
        before = self._sessions.get(key)
        if before and observation.cwd not in ("", before.cwd):
            with log_fault("the timeline"):
                await timelines.workspace_of(observation.cwd)  # if its folder was renamed, this moves it
            before = self._sessions.get(key)
        known = before or Session(
            key, agent.name, observation.cwd, await timelines.workspace_of(observation.cwd), at, at
        )
        session = session_after(known, observation.cwd, observation.events, observation.traits, at)
        if (pid := observation.traits.pid) and (pid != known.traits.pid or not known.live):
            session = replace(session, pid_started=process_start(pid))
        presence = self._sessions.presence[key]
        presence.link = link or presence.link
        is_new_process = session.traits.pid != known.traits.pid
        if env is not None and (env != presence.env or is_new_process):
            # Now, since the process may have gone by the time of a review.
            program, withheld = inspect_process(agent, session.traits.pid, env)
            if program or is_new_process:
                presence.withheld, session = withheld, replace(session, program=program)
            presence.env = env
            session = replace(session, login=digest_to_store(agent, session, env, presence.withheld))
        for event in observation.events:
            self._log_event(key, event, at)
            with log_fault("the timeline"):
                await timelines.observe(key, session.cwd, event, at, late=late)
        with log_fault("joining a task"):
            session = await self._joiner.place(agent, session, observation.events)
        if session.task != known.task or any(isinstance(event, _MAY_MOVE) for event in observation.events):
            task = {key, *self._sessions.ids_in_task(session.task)}
            visited = {workspace for each in task for workspace in await timelines.workspaces_of(each)}
            session = replace(session, elsewhere=tuple(sorted(visited - {session.workspace})))
        self._sessions.put(session)
        if not before or _as_listed(before) != _as_listed(session):
            self._events.publish(Update("reviews", session.workspace))
        return session

    def _log_event(self, session: str, event: events.Event, at: float) -> None:
        calls, began = self._sessions.presence[session].calls, self._sessions.presence[session].began
        started = calls.pop(event.call, None) if isinstance(event, events.CallEnded) else None
        start = began.pop(event.call, None) if isinstance(event, events.CallEnded) else None
        if isinstance(event, events.CallStarted):
            calls[event.call], began[event.call] = event, at
        elif isinstance(event, events.TurnEnded | events.SessionEnded):
            calls.clear()
            began.clear()
        if line := log_line(event, started, at):
            self._sessions.log.append(session, replace(line, began=start))

    async def _call_listeners(self, arrival: Arrival) -> None:
        for listener in self._listeners:
            with log_fault(listener.__qualname__):
                await listener(arrival)

    def _follow(self, agent: Agent, session: Session) -> None:
        if not session.live:
            if follower := self._followers.pop(session.id, None):
                follower.cancel()
        elif session.id not in self._followers and (
            source := agent.author.follow(self._sessions.contact(session))
        ):
            self._followers[session.id] = self._tasks.spawn(
                "following a session", self._keep_following(agent, session, source)
            )

    async def _keep_following(
        self, agent: Agent, session: Session, source: AsyncIterator[Observation] | None
    ) -> None:
        """Runs until the session ends. A follower that crashes is replaced, after a growing pause."""
        pause = _FIRST_RESTART_SECONDS
        while True:
            with log_fault("following a session"):
                session = self._sessions.get(session.id) or session
                if source := source or agent.author.follow(self._sessions.contact(session)):
                    async for observation in source:
                        with log_fault("a transcript's event"):
                            await asyncio.shield(self.take(agent, observation))
                            pause = _FIRST_RESTART_SECONDS
            await asyncio.sleep(pause)
            source, pause = None, min(2 * pause, _LONGEST_RESTART_SECONDS)


def _as_listed(session: Session) -> object:
    return session.activity, session.title, session.task, session.last_used
