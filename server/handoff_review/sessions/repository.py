"""Stored sessions and their logs, and what we know about them in memory only."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import psutil

from handoff_review.agents.interface import Contact, Env, Link
from handoff_review.refusal import Code, Refusal
from handoff_review.sessions.model.events import CallStarted
from handoff_review.sessions.model.session import LogKind, LogLine, Session
from handoff_review.store.documents import Documents
from handoff_review.text.i18n import _


@dataclass
class Presence:
    env: Env | None = None
    link: Link | None = None
    withheld: Env | None = None
    calls: dict[str, CallStarted] = field(default_factory=dict)  # started and not yet ended
    began: dict[str, float] = field(default_factory=dict)  # when each of those started


class SessionRepository:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.stored = Documents(database, "sessions", Session)
        self.log = SessionLog(database)
        self.presence: defaultdict[str, Presence] = defaultdict(Presence)

    def get(self, session: str | None) -> Session | None:
        return self.stored.get(session) if session else None

    def put(self, session: Session) -> None:
        self.stored.put(session)
        if session.joined:
            self._joiners[session.joined][session.id] = None

    @cached_property
    def _joiners(self) -> defaultdict[str, dict[str, None]]:
        """By task, its sessions after the first."""
        joiners: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for session in self.stored.all():
            if session.joined:
                joiners[session.joined][session.id] = None
        return joiners

    def task_of(self, session: str | None) -> str | None:
        return known.task if (known := self.get(session)) else session

    def ids_in_task(self, session: str | None) -> list[str]:
        """Of every session in this one's task, oldest first."""
        task = self.task_of(session)
        return [task, *self._joiners.get(task, ())] if task else []

    def of_task(self, session: str | None) -> list[Session]:
        return list(filter(None, map(self.get, self.ids_in_task(session))))

    def current(self, session: str | None) -> Session | None:
        """The session that stands for this one's task: the live one that the person used last."""
        return max(self.of_task(session), key=lambda each: each.precedence, default=None)

    def last_prompted(self, session: str | None) -> float:
        """When the person last typed in its task."""
        return max((each.last_used for each in self.of_task(session)), default=0)

    def make_current(self, session: str) -> None:
        self.put(replace(self.named(session), last_used=time.time()))

    def named(self, name: str) -> Session:
        """Find a session by its id, or by a unique prefix of it."""
        if session := self.get(name):
            return session
        fitting = [session for session in self.stored.all() if name and session.id.startswith(name)]
        if len(fitting) != 1:
            raise Refusal(
                Code.AMBIGUOUS if fitting else Code.NO_SESSION,
                _("No one session has the id {id}.", id=name),
                _("Run `handoff sessions` for the ids."),
            )
        return fitting[0]

    def in_workspace(self, workspace: str) -> list[Session]:
        """The current session of each task. Live ones first, then the most recently active."""
        tasks = dict.fromkeys(session.task for session in self.stored.all() if session.works_in(workspace))
        found = filter(None, map(self.current, tasks))
        return sorted(found, key=lambda session: (not session.live, -session.last_activity))

    def move(self, old: str, new: str) -> None:
        """A workspace's folder was renamed."""

        def now(path: str) -> str:
            return new + path[len(old) :] if f"{path}/".startswith(f"{old}/") else path

        for each in [each for each in self.stored.all() if each.works_in(old)]:
            elsewhere = tuple(map(now, each.elsewhere))
            self.stored.put(
                replace(each, cwd=now(each.cwd), workspace=now(each.workspace), elsewhere=elsewhere)
            )

    def contact(self, session: Session) -> Contact:
        presence = self.presence.get(session.id, Presence())
        return Contact(session, presence.env, presence.link, presence.withheld)


def process_start(pid: int) -> float | None:
    """When the process started, in seconds since boot. None once it has exited."""
    try:
        process = psutil.Process(pid)
        return (
            None if process.status() == psutil.STATUS_ZOMBIE else process.create_time() - psutil.boot_time()
        )
    except psutil.Error:
        return None


def has_exited(session: Session) -> bool:
    if session.traits.pid is None:
        return False
    started = process_start(session.traits.pid)
    return started is None or abs(started - (session.pid_started or 0)) > 2


class SessionLog:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def append(self, session: str, line: LogLine) -> None:
        with self._database:
            self._database.execute(
                "INSERT INTO session_log VALUES (?, ?, ?, ?, ?, ?, ?)",
                (session, line.at, line.kind.value, line.text, line.succeeded, line.output, line.began),
            )

    def read(self, session: str, since: float | None = None) -> list[LogLine]:
        rows = self._database.execute(
            "SELECT at, kind, text, succeeded, output, began FROM session_log"
            " WHERE session = ? AND at > ? ORDER BY at, rowid",
            (session, since or 0),
        )
        return [
            LogLine(at, LogKind(kind), text, None if succeeded is None else bool(succeeded), output, began)
            for at, kind, text, succeeded, output, began in rows
        ]

    def forget(self, sessions: Collection[str]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM session_log WHERE session = ?", [(s,) for s in sessions])

    def claim(self, session: str, review: str) -> None:
        """Mark a session as one that we started, so that it is never taken for an author."""
        with self._database:
            self._database.execute("INSERT OR REPLACE INTO own_sessions VALUES (?, ?)", (session, review))

    def claimed_by(self, session: str) -> str | None:
        row = self._database.execute("SELECT review FROM own_sessions WHERE id = ?", (session,)).fetchone()
        return str(row[0]) if row else None
