import fcntl
from collections.abc import Iterator

import pytest

from tests.support.code_server import CodeServer, add_code_server, built_extension
from tests.support.programs import TOOLS
from tests.support.world import World


@pytest.fixture
def code(world: World) -> Iterator[CodeServer]:
    """A clean VS Code with the packaged extension. It is heavy, so parallel tests take turns."""
    add_code_server(world)
    with open(TOOLS / "code-server-running.lock", "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        world.run("code-server", "--install-extension", built_extension())
        with CodeServer(world) as server:
            yield server
