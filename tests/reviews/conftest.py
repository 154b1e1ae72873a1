import pytest

from tests.reviews.scenario import Scenario


@pytest.fixture
def scenario(world) -> Scenario:
    return Scenario(world)
