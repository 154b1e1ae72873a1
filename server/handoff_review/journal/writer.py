"""Keeping each session's entry up to date, and giving a new session the entries of others."""

import asyncio
import sqlite3
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from handoff_review.journal.collect_facts import FactCollector
from handoff_review.journal.model.entry import by_importance
from handoff_review.journal.model.facts import SessionFacts
from handoff_review.journal.model.notes import notes_within
from handoff_review.journal.repository import JournalRepository
from handoff_review.journal.summarizer import Summarizer
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.config import ConfigFile
from handoff_review.store.documents import Documents

# After `/clear`, a session starts as the previous one ends, and should be given that one's entry.
_WAIT_FOR_WRITES_SECONDS = 1


@dataclass(frozen=True)
class _WriteState:
    id: str  # the session's id
    repository: str  # kept, because a worktree may be gone by the time its session ends
    briefed: bool = False
    behind: bool = False  # its entry is out of date; stored, so that the next hub can write it
    written: str = ""  # a digest of the facts behind its entry
    summarized_at: float = 0


class JournalWriter:
    def __init__(
        self,
        database: sqlite3.Connection,
        journals: JournalRepository,
        facts: FactCollector,
        summarizer: Summarizer,
        sessions: SessionRepository,
        config: ConfigFile,
        events: EventBus,
        tasks: BackgroundTasks,
    ) -> None:
        self._journals = journals
        self._facts = facts
        self._summarizer = summarizer
        self._sessions = sessions
        self._config = config
        self._events = events
        self._tasks = tasks
        self._states = Documents(database, "journal_marks", _WriteState)
        # All by session.
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._writing: dict[str, asyncio.Task[None]] = {}
        self._summarizing: dict[str, asyncio.Task[None]] = {}
        self._unsummarized: dict[str, SessionFacts] = {}
        self._states.delete([state.id for state in self._states.all() if not self._sessions.get(state.id)])
        self._left_over = [state.id for state in self._states.all() if state.behind]

    @property
    def working(self) -> bool:
        return bool(self._writing or self._summarizing)

    def behind(self, repository: str) -> list[str]:
        return [state.id for state in self._states.all() if state.behind and state.repository == repository]

    async def flush(self, repository: str) -> list[str]:
        """Write the entries of sessions that are live or out of date. Returns those sessions' ids."""
        due = [
            state.id
            for state in self._states.all()
            if state.repository == repository and (session := self._sessions.get(state.id))
            if state.behind or session.live
        ]
        for key in due:
            self._write_now(key)
        await self.settled(repository)
        return due

    async def settled(self, repository: str, timeout: float | None = None) -> None:
        """Wait for the entries that are being written."""
        if tasks := [
            task for key, task in self._writing.items() if self._state(key).repository == repository
        ]:
            await asyncio.wait(tasks, timeout=timeout)

    def is_summarizing(self, sessions: Collection[str]) -> bool:
        return any(key in self._summarizing for key in sessions)

    async def give_journal(self, arrival: Arrival) -> None:
        if not arrival.session:
            return
        key = arrival.session.id
        if not self._states.get(key):
            self._states.put(_WriteState(key, await self._journals.repository_of(arrival.session.workspace)))
        if self._state(key).briefed or arrival.room <= 0:
            return
        repository, settings = (
            self._update_state(key, briefed=True).repository,
            self._config.current().journal,
        )
        if settings.enabled:
            await self.settled(repository, _WAIT_FOR_WRITES_SECONDS)
            others = by_importance(each for each in self._journals.entries(repository) if each.session != key)
            if text := notes_within(
                others[: settings.inject_entries], min(settings.inject_chars, arrival.room)
            ):
                arrival.answer.context.append(text)

    async def note_progress(self, arrival: Arrival) -> None:
        if arrival.session and arrival.has(events.TurnEnded, events.SessionEnded):
            self._schedule_write(arrival.session.id, at_once=not arrival.session.live)

    def note_review(self, session: str) -> None:
        """An entry names its review's open findings, and those change after the session's turn."""
        state = self._states.get(session)
        if state and self._journals.entry_of(state.repository, state.id):
            self._schedule_write(state.id, at_once=False)

    def _schedule_write(self, key: str, *, at_once: bool) -> None:
        settings = self._config.current().journal
        if not settings.enabled:
            return
        if not self._state(key).behind:
            self._update_state(key, behind=True)
        if settings.auto_write and at_once:
            self._write_now(key)
        elif settings.auto_write:
            self._stop_timer(key)
            self._timers[key] = asyncio.get_running_loop().call_later(
                settings.debounce_seconds, self._write_now, key
            )

    def _stop_timer(self, key: str) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()

    def _write_now(self, key: str) -> None:
        self._stop_timer(key)
        self._writing[key] = self._tasks.spawn("a journal entry", self._write(key, self._writing.get(key)))

    async def _write(self, key: str, earlier: asyncio.Task[None] | None) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier])
            if (session := self._sessions.get(key)) and self._config.current().journal.enabled:
                await self._write_by_rules(session)
        finally:
            if self._writing[key] is asyncio.current_task():
                del self._writing[key]
        self._start_summaries()

    async def _write_by_rules(self, session: Session) -> None:
        home = self._state(session.id).repository
        found = await self._facts.facts_of(session, home)
        digest = "".join(facts.digest for facts in found.values())
        if digest != self._state(session.id).written:
            for repository, facts in found.items():
                entry = self._journals.entry_for(repository, session.id, session.agent)
                updated = max(entry.updated, session.last_activity)
                await self._journals.put(repository, entry.written_from(facts, "rules", updated))
            if home in found and self._config.current().journal.summarizer:
                self._unsummarized[session.id] = found[home]
        self._update_state(session.id, written=digest, behind=session.id in self._timers)

    async def tick(self) -> None:
        while self._left_over:
            self._schedule_write(self._left_over.pop(), at_once=True)
        self._start_summaries()

    def _start_summaries(self) -> None:
        for key in self._unsummarized.keys() - self._summarizing.keys():
            if time.time() >= self._state(key).summarized_at + self._config.current().journal.min_gap_seconds:
                self._update_state(key, summarized_at=time.time())
                self._summarizing[key] = self._tasks.spawn(
                    "a summary", self._summarize(key, self._unsummarized.pop(key))
                )

    async def _summarize(self, key: str, facts: SessionFacts) -> None:
        repository, session = self._state(key).repository, self._sessions.get(key)
        try:
            settings = self._config.current().journal
            if not (
                session
                and settings.enabled
                and settings.summarizer
                and self._journals.entry_of(repository, key)
            ):
                return
            made = await self._summarizer.summarize(session, facts)
            # Meanwhile the entry may have been cleared, or written again from newer facts.
            if made and key not in self._unsummarized and (entry := self._journals.entry_of(repository, key)):
                await self._journals.put(repository, replace(entry, made=made, source="model"))
        finally:
            del self._summarizing[key]
            self._events.publish(Update("journal"))

    def _state(self, key: str) -> _WriteState:
        return self._states.get(key) or _WriteState(key, "")

    def _update_state(self, key: str, **changes: Any) -> _WriteState:
        self._states.put(state := replace(self._state(key), **changes))
        return state

    async def close(self) -> None:
        for key in list(self._timers):
            self._stop_timer(key)
