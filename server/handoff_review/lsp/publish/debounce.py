"""Work that is redone whenever something changes, without ever running twice at once or hogging the hub."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from handoff_review.runtime.faults import log_fault


class DebouncedTask:
    """The first change is acted on at once; those that come during the rest after it share one run."""

    def __init__(self, work: Callable[[], Awaitable[None]], rest: float, every: float | None = None) -> None:
        self._work, self._rest, self._every = work, rest, every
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
            await asyncio.sleep(max(self._rest, min(time.monotonic() - began, 2)))
            with suppress(TimeoutError):
                async with asyncio.timeout(self._every):
                    await self._woken.wait()
