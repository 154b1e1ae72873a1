"""Which sessions have been in which workspaces."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from handoff_review.store.database import open_database

_FORMATS = (
    """
    CREATE TABLE visits (
        session TEXT NOT NULL, workspace BLOB NOT NULL, arrived REAL NOT NULL, changed REAL NOT NULL,
        PRIMARY KEY (session, workspace)
    )
    """,
)


class Visit(NamedTuple):
    arrived: float
    changed: float = 0  # when it last changed a file there


class TimelineIndex:
    def __init__(self, path: Path) -> None:
        self._db = open_database(path, _FORMATS)

    def visits(self) -> dict[str, dict[str, Visit]]:
        """By session, then by workspace."""
        found: dict[str, dict[str, Visit]] = {}
        for session, workspace, *visit in self._db.execute("SELECT * FROM visits ORDER BY arrived"):
            found.setdefault(session, {})[os.fsdecode(workspace)] = Visit(*visit)
        return found

    def save(self, session: str, workspace: str, visit: Visit) -> None:
        with self._db:
            self._db.execute(
                "REPLACE INTO visits VALUES (?, ?, ?, ?)", (session, os.fsencode(workspace), *visit)
            )

    def move(self, old: str, new: str) -> None:
        with self._db:
            query = "UPDATE OR REPLACE visits SET workspace = ? WHERE workspace = ?"
            self._db.execute(query, (os.fsencode(new), os.fsencode(old)))

    def forget(self, sessions: Collection[str]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM visits WHERE session = ?", [(session,) for session in sessions])

    def close(self) -> None:
        self._db.close()
