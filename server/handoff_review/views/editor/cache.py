"""What editors ask for at every keystroke and scroll, kept until the news or the disk says it has changed."""

import asyncio
import hashlib
import os
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from handoff_review.changes.model.change_set import ChangeSet, LeftOut
from handoff_review.refusal import Refusal
from handoff_review.reviews.placement import read_today
from handoff_review.reviews.scope.subject import OfChanges, choose_subject, unreviewed_since
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Session
from handoff_review.views.editor.services import EditorServices
from handoff_review.workspace.disk import stamp

T = TypeVar("T")

_SETTLED_SECONDS = 0.05  # two writes closer than this may share a stamp
_KEPT_FILES = 2000


class Today(NamedTuple):
    path: str
    text: str | None


class _Seen(NamedTuple):
    today: Today
    stamps: dict[str, str]


def key_of(workspace: str) -> str:
    """Stands for a workspace in an address or a node's id."""
    return hashlib.blake2b(os.fsencode(workspace), digest_size=4).hexdigest()


def inside(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class ViewCache:
    def __init__(self, services: EditorServices) -> None:
        self.services = services
        self._answers: dict[Hashable, asyncio.Future[Any]] = {}
        self._files: dict[tuple[str, str], _Seen] = {}
        self._workspaces: set[str] | None = None
        self._effort = 0.0  # seconds spent taking changes since they last went stale
        self.last_effort = 0.0  # the same, for the time before

    def on_update(self, change: Update) -> None:
        if change.view != "reviews" or change.event == "progress":
            return
        self._workspaces = None
        if change.subject is None:
            self._answers.clear()
            self.last_effort, self._effort = self._effort or self.last_effort, 0.0
            self._files = {key: seen for key, seen in self._files.items() if seen.today.text is not None}

    @property
    def workspaces(self) -> set[str]:
        """Every one that has had a session or a review."""
        if self._workspaces is None:
            sessions, reviews = (
                self.services.sessions.stored.all(),
                self.services.reviews.stored.all(),
            )
            self._workspaces = {each.workspace for each in reviews}.union(
                *((each.workspace, *each.elsewhere) for each in sessions)
            )
        return self._workspaces

    def workspace_around(self, file: str) -> str | None:
        return max((each for each in self.workspaces if inside(each, file)), key=len, default=None)

    async def changes(self, session: Session, workspace: str, *, fresh: bool = False) -> ChangeSet:
        """What a review of the session would hold. They may be in a worktree that it went on to."""

        async def take() -> ChangeSet:
            caller, began = Caller("hub", workspace, {}), time.monotonic()
            try:
                return (await choose_subject(self.services, caller, OfChanges(session=session.id))).changes
            except Refusal as refusal:
                # One session's trouble mustn't empty a whole view, nor pass for "no changes".
                return ChangeSet(workspace, time.time(), left_out=(LeftOut(workspace, refusal.message),))
            finally:
                self._effort += time.monotonic() - began

        places = (session.workspace, *session.elsewhere)
        key = (
            "changes",
            session.id,
            workspace,
            *(unreviewed_since(self.services, session, w) for w in places),
        )
        if fresh:
            self._answers.pop(key, None)
        return await self._once(key, take)

    async def authors(self, workspace: str, path: str) -> list[Session]:
        """Newest first."""
        ids = await self._once((workspace, path), lambda: self.services.timelines.authors_of(workspace, path))
        return list(filter(None, map(self.services.sessions.get, ids)))

    async def _once(self, key: Hashable, take: Callable[[], Awaitable[T]]) -> T:
        answer = self._answers.get(key)
        if answer is None or (answer.done() and (answer.cancelled() or answer.exception())):
            answer = self._answers[key] = asyncio.ensure_future(take())
        result: T = answer.result() if answer.done() else await asyncio.shield(answer)
        return result

    async def today(self, workspace: str, path: str) -> Today:
        seen = self._files.get((workspace, path))
        if seen and _still(seen):
            return seen.today
        file = os.path.join(workspace, path)
        before, began = stamp(file), time.time()
        today = Today(*await read_today(self.services, workspace, path))
        now = os.path.join(workspace, today.path)
        stamps = {now: stamp(now), file: before}
        if _written_since(now, began - _SETTLED_SECONDS):
            stamps[now] = "unsettled"
        if len(self._files) >= _KEPT_FILES:
            del self._files[next(iter(self._files))]
        self._files[workspace, path] = _Seen(today, stamps)
        return today


def _still(seen: _Seen) -> bool:
    return all(stamp(file) == was for file, was in seen.stamps.items())


def _written_since(file: str, moment: float) -> bool:
    try:
        return os.lstat(file).st_ctime > moment
    except OSError:
        return False
