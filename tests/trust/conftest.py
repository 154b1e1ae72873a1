import asyncio
import os

import pytest

from tests.support.world import World
from tests.trust.hubs import WATCH_SOCKETS, start_hub_with
from tests.trust.story import Story
from tests.trust.tour import Tour


@pytest.fixture(scope="session")
def tour() -> Tour:
    """Taken once, by a user whose new files are open to all, with the hub's use of sockets on record."""
    umask = os.umask(0)
    try:
        with World(git=False) as world:
            start_hub_with(world, WATCH_SOCKETS)
            story = Story(world)
            story.tell()
            taken = Tour(story)
            asyncio.run(taken.take())
            taken.sockets = (world.root / "sockets").read_text().splitlines()
    finally:
        os.umask(umask)
    return taken
