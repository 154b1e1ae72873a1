import pytest

from tests.support import drivers


@pytest.fixture(params=drivers.names())
def agent(request, world):
    """Each agent that has a driver, installed and not yet connected."""
    yield world.agent(request.param)
    # The hub writes this file within seconds. A real agent must never cause it.
    unknown = world.handoff_home / "unknown-shapes.json"
    assert not unknown.exists(), unknown.read_text()
