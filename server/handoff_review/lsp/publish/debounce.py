"""A background task that reruns on changes, never twice at once, and leaves the hub time for others."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from handoff_review.runtime.faults import log_fault


class DebouncedTask:
    """Handles the first change at once. Changes during the pause that follows share one run."""

    def __init__(self, work: Callable[[], Awaitable[None]], pause: float, poll: float | None = None) -> None:
        self._work, self._pause, self._poll = work, pause, poll
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self, drain: Callable[[], Awaitable[None]]) -> None:
        """`drain` waits while the editor isn't reading, so that nothing piles up for a suspended one."""
        while True:
            await drain()
            self._woken.clear()
            began = time.monotonic()
            with log_fault("updating an editor"):
                await self._work()
            await asyncio.sleep(max(self._pause, min(time.monotonic() - began, 2)))
            with suppress(TimeoutError):
                async with asyncio.timeout(self._poll):
                    await self._woken.wait()
