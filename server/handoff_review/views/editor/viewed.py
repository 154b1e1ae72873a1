"""The files that the person has marked as viewed. A mark goes when its file's content changes."""

import sqlite3
from collections.abc import Collection, Container
from dataclasses import dataclass
from functools import lru_cache

from handoff_review.reviews.texts import digest_of
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.store.documents import Documents
from handoff_review.views.editor.cache import ViewCache

_KEPT = 1000  # in a workspace. Editors keep comparing each with the disk, so the oldest give way
_digest_of = lru_cache(_KEPT)(digest_of)


@dataclass(frozen=True)
class Viewed:
    id: str  # a workspace
    digests: dict[str, str | None]  # by path, oldest first; None for a deleted file


class ViewedFiles:
    def __init__(self, database: sqlite3.Connection, cache: ViewCache, events: EventBus) -> None:
        self._stored = Documents(database, "viewed_files", Viewed)
        self._cache, self._events = cache, events

    async def paths_in(self, workspace: str, among: Container[str] | None = None) -> list[str]:
        """Also clears the marks of files that have changed."""
        marks = {
            path: each for path, each in self._marks(workspace).items() if among is None or path in among
        }
        changed = {path for path, digest in marks.items() if await self.digest(workspace, path) != digest}
        # One that was set again meanwhile stays.
        self.clear(workspace, {path for path in changed if self._marks(workspace).get(path) == marks[path]})
        return [path for path in marks if path not in changed]

    async def digest(self, workspace: str, path: str) -> str | None:
        """Of the file as it is saved now."""
        today = await self._cache.today(workspace, path)
        return _digest_of(today.text) if today.text is not None and today.path == path else None

    async def mark(self, workspace: str, paths: Collection[str]) -> None:
        new = {path: await self.digest(workspace, path) for path in paths}
        marks = [
            *((path, each) for path, each in self._marks(workspace).items() if path not in new),
            *new.items(),
        ]
        self._put(workspace, dict(marks[-max(_KEPT, len(new)) :]))

    def clear(self, workspace: str, paths: Collection[str]) -> None:
        if paths:
            self._put(
                workspace, {path: each for path, each in self._marks(workspace).items() if path not in paths}
            )

    def _marks(self, workspace: str) -> dict[str, str | None]:
        stored = self._stored.get(workspace)
        return stored.digests if stored else {}

    def _put(self, workspace: str, digests: dict[str, str | None]) -> None:
        self._stored.put(Viewed(workspace, digests))
        self._events.publish(Update("reviews", workspace, event="viewed"))
