"""Which workspaces each of a session's events concerns."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from handoff_review.changes.record import routes
from handoff_review.changes.record.visits import Visits
from handoff_review.sessions.model.events import (
    CallEnded,
    CallKind,
    CallStarted,
    CallWaiting,
    Event,
    Prompted,
    SessionStarted,
)

_REMEMBERED_CALLS = 2000

T = TypeVar("T")


@dataclass
class Route:
    call: CallStarted
    cwd: str
    started: float
    workspaces: list[str]  # none for a call that can't write
    ended: bool = False


class Router:
    def __init__(self, visits: Visits) -> None:
        self._visits = visits
        self._routes: dict[tuple[str, str], Route] = {}
        # Not the loop's own threads: a hook must not queue behind slow work there.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="router")

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    async def workspace_of(self, cwd: str) -> str:
        return await self._off_loop(routes.workspace_of, cwd, self._visits.workspaces)

    async def workspaces_for(self, session: str, cwd: str, event: Event, at: float) -> list[str]:
        visited, known = list(self._visits.of(session)), self._visits.workspaces
        if isinstance(event, CallStarted):
            writes = event.kind in (CallKind.EDIT, CallKind.COMMAND)
            found = await self._off_loop(routes.workspaces_for, event, cwd, visited, known) if writes else []
            self._routes[session, event.call] = Route(event, cwd, at, found)
            if len(self._routes) > _REMEMBERED_CALLS:
                del self._routes[next(iter(self._routes))]
            return found
        if isinstance(event, CallWaiting | CallEnded) and (route := self._find(session, event.call)):
            found = [] if route.ended else route.workspaces
            route.ended |= isinstance(event, CallEnded)
            return found
        if isinstance(event, SessionStarted | Prompted) or (isinstance(event, CallEnded) and not visited):
            visited.append(await self._off_loop(routes.place_of, cwd, visited, known))
        return visited[-1:] if isinstance(event, SessionStarted) else list(dict.fromkeys(visited))

    async def made_by(self, session: str, call: str) -> tuple[Route, list[str]] | None:
        """The worktrees and repositories that a command has made, which no timeline has seen yet."""
        route = self._routes.get((session, call))
        if route is None or route.ended or route.call.kind is not CallKind.COMMAND:
            return None
        here, known = route.workspaces[0], self._visits.workspaces
        made = await self._off_loop(routes.made_since, route.started, route.call, route.cwd, here, known)
        if made and "worktree" not in route.call.command:
            others = (
                other for other in self._routes.values() if here in other.workspaces and not other.ended
            )
            if any("worktree add" in other.call.command for other in others):
                return None
        return route, [workspace for workspace in made if workspace not in self._visits.workspaces]

    def _find(self, session: str, call: str | None) -> Route | None:
        if call is not None:
            return self._routes.get((session, call))
        return next(
            (r for key, r in reversed(self._routes.items()) if key[0] == session and not r.ended), None
        )

    async def _off_loop(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._threads.submit(function, *arguments))
