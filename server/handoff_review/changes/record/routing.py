"""Which workspaces each session has visited, and which of them each of its events concerns."""

import asyncio
import os
import re
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from handoff_review.changes.storage.index import TimelineIndex, Visit
from handoff_review.sessions.model.events import (
    CallEnded,
    CallKind,
    CallStarted,
    CallWaiting,
    Event,
    Prompted,
    SessionStarted,
)
from handoff_review.workspace.files.disk import CLOCK_TICK_SECONDS
from handoff_review.workspace.files.names import real_path
from handoff_review.workspace.git.roots import (
    ancestry,
    checkout_of,
    git_folders,
    is_too_wide,
    linked_worktrees,
)

_REMEMBERED_CALLS = 2000

T = TypeVar("T")
_WORD = r"""(?:"([^"$`]+)"|'([^']+)'|([^\s;&|()<>"'$`=]+))"""
_ENTERED = re.compile(rf"(?:\bcd|\bpushd|\s-C)\s+{_WORD}")
_MOST_WORDS = 200


class SessionVisits:
    """Kept in memory for the event loop, and saved by a thread of its own."""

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

    def move(self, old: str, new: str) -> None:
        for session, visits in self._visits.items():
            self._visits[session] = {new if place == old else place: visit for place, visit in visits.items()}
        self.workspaces = self._all()
        self._thread.submit(self._index.move, old, new)

    def idle_since(self, moment: float) -> set[str]:
        return {
            session for session, visits in self._visits.items() if max(map(max, visits.values())) < moment
        }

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


@dataclass
class CallRoute:
    call: CallStarted
    cwd: str
    started: float
    workspaces: list[str]  # none for a call that can't write
    ended: bool = False


class EventRouter:
    def __init__(self, visits: SessionVisits) -> None:
        self._visits = visits
        self._routes: dict[tuple[str, str], CallRoute] = {}
        # Not the loop's own threads: a hook must not queue behind slow work there.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="router")

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def move(self, old: str, new: str) -> None:
        for route in self._routes.values():
            route.workspaces = [new if place == old else place for place in route.workspaces]

    async def workspace_of(self, cwd: str) -> str:
        return await self.off_loop(workspace_of, cwd, self._visits.workspaces)

    async def workspaces_for(self, session: str, cwd: str, event: Event, at: float) -> list[str]:
        visited, known = list(self._visits.of(session)), self._visits.workspaces
        if isinstance(event, CallStarted):
            writes = event.kind in (CallKind.EDIT, CallKind.COMMAND)
            found = await self.off_loop(workspaces_for, event, cwd, visited, known) if writes else []
            self._routes[session, event.call] = CallRoute(event, cwd, at, found)
            if len(self._routes) > _REMEMBERED_CALLS:
                del self._routes[next(iter(self._routes))]
            return found
        if isinstance(event, CallWaiting | CallEnded) and (route := self._find(session, event.call)):
            found = [] if route.ended else route.workspaces
            route.ended |= isinstance(event, CallEnded)
            return found
        if isinstance(event, SessionStarted | Prompted) or (isinstance(event, CallEnded) and not visited):
            visited.append(await self.off_loop(place_of, cwd, visited, known))
        return visited[-1:] if isinstance(event, SessionStarted) else list(dict.fromkeys(visited))

    async def made_by(self, session: str, call: str) -> tuple[CallRoute, list[str]] | None:
        """The worktrees and repositories that a command has made, which no timeline has seen yet."""
        route = self._routes.get((session, call))
        if route is None or route.ended or route.call.kind is not CallKind.COMMAND:
            return None
        here, known = route.workspaces[0], self._visits.workspaces
        made = await self.off_loop(made_since, route.started, route.call, route.cwd, here, known)
        if made and "worktree" not in route.call.command:
            others = (
                other for other in self._routes.values() if here in other.workspaces and not other.ended
            )
            if any("worktree add" in other.call.command for other in others):
                return None
        return route, [workspace for workspace in made if workspace not in self._visits.workspaces]

    def _find(self, session: str, call: str | None) -> CallRoute | None:
        if call is not None:
            return self._routes.get((session, call))
        return next(
            (r for key, r in reversed(self._routes.items()) if key[0] == session and not r.ended), None
        )

    async def off_loop(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._threads.submit(function, *arguments))


def workspace_of(cwd: str, known: Collection[str]) -> str:
    """Outside git, a folder inside a known workspace belongs to it."""
    folder = real_path(cwd)
    return _holder(folder, known) or folder


def _holder(folder: str, known: Collection[str]) -> str | None:
    return checkout_of(folder) or next(
        (f for f in ancestry(folder) if f in known and not is_too_wide(f)), None
    )


def place_of(cwd: str, visited: Sequence[str], known: Collection[str]) -> str:
    """The workspace that a session is in now. Outside git it stays where it began."""
    if not visited:
        return workspace_of(cwd, known)
    folder = real_path(cwd)
    return _inner_holder(folder, visited[0], known) or visited[0]


def workspaces_for(call: CallStarted, cwd: str, visited: Sequence[str], known: Collection[str]) -> list[str]:
    here = place_of(cwd, visited, known)
    if call.kind is CallKind.EDIT:
        folders = [os.path.dirname(real_path(path)) for path in call.paths]
        holders = [_inner_holder(folder, here, known) for folder in folders]
        return list(dict.fromkeys(holder or here for holder in holders)) or [here]
    entered = [_folder(cwd, "".join(groups)) for groups in _ENTERED.findall(call.command)]
    found = [here, *(_inner_holder(folder, here, known) for folder in entered)]
    # A path that is merely mentioned counts only in a known workspace or a sibling worktree.
    if others := {*known, *linked_worktrees(here)} - {here}:
        words = ("".join(groups) for groups in re.findall(_WORD, call.command)[:_MOST_WORDS])
        named = {_folder(cwd, word) for word in words if "/" in word}
        nearest = (next((f for f in ancestry(path) if f == here or f in others), None) for path in named)
        found += (workspace for workspace in nearest if workspace and not is_too_wide(workspace))
    return [workspace for workspace in dict.fromkeys(found) if workspace]


def made_since(started: float, call: CallStarted, cwd: str, here: str, known: Collection[str]) -> list[str]:
    """Checkouts that weren't there when a command began: worktrees, and repositories that it entered."""
    worktrees = [path for path, made in linked_worktrees(here).items() if made > started - CLOCK_TICK_SECONDS]
    entered = workspaces_for(call, cwd, [here], known) if "git" in call.command else []
    return [path for path in dict.fromkeys([*worktrees, *entered]) if path not in known]


def _inner_holder(folder: str, here: str, known: Collection[str]) -> str | None:
    """The workspace around a folder. A session's plain folder includes the repositories inside it."""
    holder = _holder(folder, known)
    if holder is None or is_too_wide(holder):
        return None
    return here if here in ancestry(holder) and not git_folders(here) and not is_too_wide(here) else holder


def _folder(cwd: str, word: str) -> str:
    return real_path(os.path.join(cwd, os.path.expanduser(word.replace("\0", ""))))
