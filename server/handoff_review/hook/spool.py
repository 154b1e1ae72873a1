"""Reading back the events that hooks left on disk when the hub didn't answer in time."""

import asyncio
import os
from collections import deque
from pathlib import Path

from handoff_review import places
from handoff_review.agents import registry
from handoff_review.hook.checking import checked
from handoff_review.hook.missed import read_missed
from handoff_review.runtime.faults import log_fault
from handoff_review.sessions.intake import Intake


class Spool:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._seen: deque[float] = deque(maxlen=1000)
        self._reading = asyncio.Lock()

    def is_first_sight(self, at: float) -> bool:
        """Deduplicate by the hook's start time: an event can arrive by both the socket and the spool."""
        if at in self._seen:
            return False
        self._seen.append(at)
        return True

    async def drain(self) -> None:
        async with self._reading:
            for name in sorted(os.listdir(places.spool_folder())):
                path = Path(places.spool_folder(), name)
                with log_fault("a spooled event"):
                    data = path.read_bytes()
                    path.unlink()
                    agent, at, observation = read_missed(data)
                    if self.is_first_sight(at):
                        await self._intake.take(
                            registry.load(agent), checked(agent, observation), at=at, late=True
                        )
