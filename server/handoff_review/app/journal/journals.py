"""The stored journals, one to a repository, and their Markdown files."""

import asyncio
import hashlib
import os
import secrets
import time
from dataclasses import replace
from pathlib import Path

from handoff_review.agents.settings_files import write_atomically
from handoff_review.app.faults import log_fault
from handoff_review.app.journal.markdown import journal_markdown
from handoff_review.app.news import Change
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.journal.entry import Entry
from handoff_review.store.documents import Documents

UNDO_DAYS = 30


class Journals(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self.stored = Documents(app.database, "journal_entries", Entry)
        self._repositories: dict[str, str] = {}  # by workspace
        self._saving = asyncio.Lock()

    def entries(self, repository: str, *, cleared: bool = False) -> list[Entry]:
        """Newest first."""
        found = [e for e in self.stored.all() if e.repository == repository and bool(e.cleared) == cleared]
        return sorted(found, key=lambda entry: -entry.updated)

    def entry_of(self, repository: str, session: str | None) -> Entry | None:
        return next((each for each in self.entries(repository) if session and each.session == session), None)

    def entry_for(self, repository: str, session: str | None, agent: str | None) -> Entry:
        """The session's entry, or a blank one that isn't stored yet."""
        return self.entry_of(repository, session) or Entry(
            secrets.token_hex(4), repository, 0, session, agent
        )

    async def repository_of(self, workspace: str) -> str:
        if workspace not in self._repositories:
            self._repositories[workspace] = await self.app.timelines.repository_of(workspace)
        return self._repositories[workspace]

    async def known(self) -> set[str]:
        """Repositories that have entries, and those that still exist where a session has worked."""
        sessions = self.app.service(Sessions).stored.all()
        workspaces = {each for session in sessions for each in (session.workspace, *session.elsewhere)}
        seen = {await self.repository_of(each) for each in workspaces if os.path.isdir(each)}
        return seen | {entry.repository for entry in self.stored.all()}

    async def put(self, repository: str, *entries: Entry) -> None:
        """The oldest entries give way past `max_entries`."""
        limit = self.app.config.current().journal.max_entries
        self.stored.put(*entries)
        long_ago = time.time() - UNDO_DAYS * 86400
        expired = [each for each in self.entries(repository, cleared=True) if (each.cleared or 0) < long_ago]
        await self.delete(repository, *self.entries(repository)[limit:], *expired)

    async def delete(self, repository: str, *entries: Entry) -> None:
        self.stored.delete([entry.id for entry in entries])
        self.app.news.publish(Change("journal"))
        async with self._saving:
            with log_fault("a journal's file"):
                await asyncio.to_thread(self._save, repository, self.entries(repository))

    async def undo_clear(self, repository: str) -> list[Entry]:
        """Bring back what the latest clear took."""
        cleared = self.entries(repository, cleared=True)
        latest = max((entry.cleared or 0 for entry in cleared), default=0)
        taken = [entry for entry in cleared if entry.cleared == latest]
        # A session that went on after the clear has a newer entry, which takes over the old one's words.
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
        return self.app.folder / "journals" / f"{os.path.basename(repository)[:60]}-{key_of(repository)}.md"

    def _save(self, repository: str, entries: list[Entry]) -> None:
        write_atomically(self.file_of(repository), journal_markdown(repository, entries))


def key_of(repository: str) -> str:
    return hashlib.sha256(os.fsencode(repository)).hexdigest()[:10]
