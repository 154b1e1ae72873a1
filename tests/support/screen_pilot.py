"""The full-screen interface in this process, driven by Textual's pilot, with a world's real hub."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, chdir
from unittest.mock import patch

from textual.pilot import Pilot

from handoff_review.relay.channel import Channel
from handoff_review.tui.app import HandoffApp
from tests.support.waiting import PATIENCE
from tests.support.world import World


class Screen:
    def __init__(self, app: HandoffApp, pilot: Pilot) -> None:
        self.app, self.pilot = app, pilot

    @property
    def text(self) -> str:
        frame = self.app.query_one("#frame")
        return "\n".join(frame.render_line(y).text for y in range(frame.size.height))

    async def type(self, keys: str, *more: str) -> None:
        await self.pilot.press(*keys, *more)

    async def until(self, condition: Callable[[], object]) -> None:
        for _ in range(int(PATIENCE / 0.05)):
            if condition():
                return
            await asyncio.sleep(0.05)
        raise AssertionError(f"It didn't happen. The screen has:\n{self.text}")

    async def shows(self, text: str) -> None:
        await self.until(lambda: text in self.text)


@asynccontextmanager
async def interface(
    world: World, size: tuple[int, int] = (80, 24), env: Mapping[str, str] | None = None
) -> AsyncIterator[Screen]:
    with patch.dict(os.environ, world.env | dict(env or {}), clear=True), chdir(world.project):
        world.handoff("inbox")  # starts the hub
        app = HandoffApp(Channel.open("tui_server", []))
        async with app.run_test(size=size) as pilot:
            yield Screen(app, pilot)
