"""The stored journals, one to a repository, and their Markdown files."""

import asyncio
import hashlib
import os
import secrets
import sqlite3
import time
from dataclasses import replace
from pathlib import Path

from handoff_review.changes.service import Timelines
from handoff_review.files import write_atomically
from handoff_review.journal.markdown import journal_markdown
from handoff_review.journal.model.entry import JournalEntry, by_importance
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.runtime.faults import log_fault
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.config import ConfigFile
from handoff_review.store.documents import Documents

UNDO_DAYS = 30


class JournalRepository:
    def __init__(
        self,
        database: sqlite3.Connection,
        folder: Path,
        sessions: SessionRepository,
        timelines: Timelines,
        config: ConfigFile,
        events: EventBus,
    ) -> None:
        self._folder = folder
        self._sessions = sessions
        self._timelines = timelines
        self._config = config
        self._events = events
        self.stored = Documents(database, "journal_entries", JournalEntry)
        self._repositories: dict[str, str] = {}  # by workspace
        self._saving = asyncio.Lock()

    def entries(self, repository: str, *, cleared: bool = False) -> list[JournalEntry]:
        """Newest first."""
        found = [e for e in self.stored.all() if e.repository == repository and bool(e.cleared) == cleared]
        return sorted(found, key=lambda entry: -entry.updated)

    def entry_of(self, repository: str, session: str | None) -> JournalEntry | None:
        return next((each for each in self.entries(repository) if session and each.session == session), None)

    def entry_for(self, repository: str, session: str | None, agent: str | None) -> JournalEntry:
        """The session's entry, or a blank one that isn't stored yet."""
        return self.entry_of(repository, session) or JournalEntry(
            secrets.token_hex(4), repository, 0, session, agent
        )

    async def repository_of(self, workspace: str) -> str:
        if workspace not in self._repositories:
            self._repositories[workspace] = await self._timelines.repository_of(workspace)
        return self._repositories[workspace]

    async def known(self) -> set[str]:
        """Repositories that have entries, and those that still exist where a session has worked."""
        sessions = self._sessions.stored.all()
        workspaces = {each for session in sessions for each in (session.workspace, *session.elsewhere)}
        seen = {await self.repository_of(each) for each in workspaces if os.path.isdir(each)}
        return seen | {entry.repository for entry in self.stored.all()}

    async def put(self, repository: str, *entries: JournalEntry) -> None:
        """Store entries, and delete the least important beyond `max_entries`."""
        limit = self._config.current().journal.max_entries
        self.stored.put(*entries)
        long_ago = time.time() - UNDO_DAYS * 86400
        expired = [each for each in self.entries(repository, cleared=True) if (each.cleared or 0) < long_ago]
        await self.delete(repository, *by_importance(self.entries(repository))[limit:], *expired)

    async def delete(self, repository: str, *entries: JournalEntry) -> None:
        self.stored.delete([entry.id for entry in entries])
        self._events.publish(Update("journal"))
        async with self._saving:
            with log_fault("a journal's file"):
                await asyncio.to_thread(self._save, repository, self.entries(repository))

    async def undo_clear(self, repository: str) -> list[JournalEntry]:
        """Bring back what the latest clear took."""
        cleared = self.entries(repository, cleared=True)
        latest = max((entry.cleared or 0 for entry in cleared), default=0)
        taken = [entry for entry in cleared if entry.cleared == latest]
        # A session that continued after the clear has a newer entry, so merge the old appended text into it.
        pairs = [(old, self.entry_of(repository, old.session)) for old in taken]
        restored = [
            replace(new, appended=old.appended.followed_by(new.appended))
            if new
            else replace(old, cleared=None)
            for old, new in pairs
        ]
        self.stored.put(*restored)
        await self.delete(repository, *(old for old, new in pairs if new))
        return restored

    def file_of(self, repository: str) -> Path:
        return self._folder / "journals" / f"{os.path.basename(repository)[:60]}-{key_of(repository)}.md"

    def _save(self, repository: str, entries: list[JournalEntry]) -> None:
        write_atomically(self.file_of(repository), journal_markdown(repository, entries).encode())


def key_of(repository: str) -> str:
    return hashlib.sha256(os.fsencode(repository)).hexdigest()[:10]
