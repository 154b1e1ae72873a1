import pytest

from tests.support import drivers


@pytest.fixture(params=drivers.names())
def agent(request, world):
    """Each agent that has a driver, installed and not yet connected."""
    return world.agent(request.param)
