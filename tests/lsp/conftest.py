import pytest

from tests.reviews.scenario import Scenario
from tests.support.lsp_editor import LspEditor


@pytest.fixture
def scenario(world) -> Scenario:
    return Scenario(world)


@pytest.fixture
async def connect(world):
    """Opens an editor on the project, or on the folders given."""
    editors = []

    async def start(*folders, plugin=True, encoding="utf-16", **more) -> LspEditor:
        editors.append(LspEditor(world, plugin=plugin, encoding=encoding))
        editors[-1].capabilities = await editors[-1].start(*folders, **more)
        return editors[-1]

    yield start
    for editor in editors:
        await editor.stop()
    log = world.handoff_home / "hub.log"
    assert not log.exists() or "ERROR" not in log.read_text()
