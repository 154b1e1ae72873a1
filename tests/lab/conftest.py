from collections.abc import AsyncIterator

import pytest

from tests.lab.support import BACKENDS, LabUser


@pytest.fixture(params=BACKENDS)
async def user(request, world) -> AsyncIterator[LabUser]:
    """Once for each back end."""
    async with LabUser(world, request.param) as made:
        yield made
