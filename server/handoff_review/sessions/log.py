"""What each session said and ran, and which sessions are our own."""

import sqlite3
from collections.abc import Collection

from handoff_review.sessions.model.session import LogKind, LogLine


class SessionLog:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def append(self, session: str, line: LogLine) -> None:
        with self._database:
            self._database.execute(
                "INSERT INTO session_log VALUES (?, ?, ?, ?, ?, ?)",
                (session, line.at, line.kind.value, line.text, line.succeeded, line.output),
            )

    def read(self, session: str, since: float | None = None) -> list[LogLine]:
        rows = self._database.execute(
            "SELECT at, kind, text, succeeded, output FROM session_log"
            " WHERE session = ? AND at > ? ORDER BY at, rowid",
            (session, since or 0),
        )
        return [
            LogLine(at, LogKind(kind), text, None if succeeded is None else bool(succeeded), output)
            for at, kind, text, succeeded, output in rows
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
