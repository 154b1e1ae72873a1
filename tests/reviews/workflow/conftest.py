import pytest

from tests.reviews.workflow.flow import Flow


@pytest.fixture
def flow(world) -> Flow:
    return Flow(world)
