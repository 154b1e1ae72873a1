"""These need no agent, so they share one hub. Each has a repository of its own."""

from itertools import count

import pytest

from tests.support.world import World

_NUMBERS = count()


@pytest.fixture(scope="session")
def _shared_world():
    with World(git=False) as made:
        yield made


@pytest.fixture
def world(_shared_world):
    _shared_world.project = _shared_world.folder(f"project {next(_NUMBERS)} é")
    _shared_world.git("init", "--quiet")
    _shared_world.commit({"README.md": "# Project\n"})
    return _shared_world


@pytest.fixture
def review(world):
    """Starts a review of the uncommitted changes, with the person's own findings, and returns its id."""

    async def start(editor, *findings: tuple[str, str], **where) -> str:
        key = (await editor.command("review", base="HEAD", **where))["review"]["id"]
        await editor.told(f"Review {key}")
        for place, text in findings:
            await editor.command("comment", review=key, place=place, text=text, **where)
        return key

    return start
