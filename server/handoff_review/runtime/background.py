"""Work that nobody awaits."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from handoff_review.runtime.faults import log_fault


class BackgroundTasks:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, what: str, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """An exception in the work is logged under `what`."""

        async def guarded() -> None:
            with log_fault(what):
                await work

        task = asyncio.create_task(guarded(), name=what)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # It may be cancelled before it starts.
        return task

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
