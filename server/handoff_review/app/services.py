"""What every use case shares, and the place where each job's long-lived object is kept."""

import asyncio
import sqlite3
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar, cast

from handoff_review.app.faults import log_fault
from handoff_review.app.news import Change, News
from handoff_review.app.timelines import Timelines
from handoff_review.store.config import ConfigFile


class Service:
    """State that lives as long as the hub. `App.service` makes one of each kind, on first use."""

    def __init__(self, app: "App") -> None:
        self.app = app

    @property
    def working(self) -> bool:
        """True keeps the hub from exiting or restarting."""
        return False

    async def tick(self) -> None:
        """Housekeeping, every few seconds. It must be near free when there is nothing to do."""

    async def close(self) -> None:
        """The hub is about to exit."""


S = TypeVar("S", bound=Service)


class App:
    def __init__(self, folder: Path, database: sqlite3.Connection, config: ConfigFile) -> None:
        self.folder = folder
        self.database = database
        self.config = config
        self.news = News()
        self.timelines = Timelines(
            folder / "timelines", lambda workspace: self.news.publish(Change("reviews", workspace))
        )
        self._services: dict[type[Service], Service] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def service(self, kind: type[S]) -> S:
        if kind not in self._services:
            self._services[kind] = kind(self)
        return cast(S, self._services[kind])

    def spawn(self, what: str, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """Run work that nobody awaits. A fault in it is logged under `what`."""

        async def guarded() -> None:
            with log_fault(what):
                await work

        task = asyncio.create_task(guarded(), name=what)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # It may be cancelled before it starts.
        return task

    @property
    def working(self) -> bool:
        return any(service.working for service in self._services.values())

    async def tick(self) -> None:
        for service in list(self._services.values()):
            with log_fault(type(service).__name__):
                await service.tick()

    async def close(self) -> None:
        for service in reversed(list(self._services.values())):
            with log_fault(type(service).__name__):
                await service.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.timelines.close()
        self.database.close()
