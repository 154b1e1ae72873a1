"""Where each session has been: in memory for the event loop, and stored behind its back."""

import asyncio
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from handoff_review.changes.storage.index import TimelineIndex, Visit


class Visits:
    def __init__(self, path: Path) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="visits")
        self._index = self._thread.submit(TimelineIndex, path).result()
        self._visits = self._thread.submit(self._index.visits).result()
        self.workspaces = self._all()

    def of(self, session: str) -> dict[str, Visit]:
        """In the order of arrival."""
        return self._visits.get(session, {})

    def arrive(self, session: str, workspace: str, at: float) -> bool:
        """Returns whether it has been there before."""
        if workspace in self.of(session):
            return True
        self._save(session, workspace, Visit(at))
        self.workspaces |= {workspace}
        return False

    def change(self, session: str, workspace: str, at: float) -> None:
        if visit := self.of(session).get(workspace):
            self._save(session, workspace, visit._replace(changed=at))

    def forget(self, sessions: Collection[str]) -> set[str]:
        """Returns their workspaces."""
        gone = self._visits.keys() & set(sessions)
        affected = {workspace for session in gone for workspace in self._visits[session]}
        self._visits = {session: visits for session, visits in self._visits.items() if session not in gone}
        self.workspaces = self._all()
        self._thread.submit(self._index.forget, gone)
        return affected

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._index.close))
        self._thread.shutdown()

    def _save(self, session: str, workspace: str, visit: Visit) -> None:
        self._visits.setdefault(session, {})[workspace] = visit
        self._thread.submit(self._index.save, session, workspace, visit)

    def _all(self) -> frozenset[str]:
        return frozenset(workspace for visits in self._visits.values() for workspace in visits)
