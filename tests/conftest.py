import gc
from collections.abc import Iterator

import pytest

from tests.support import screens
from tests.support.world import World

gc.set_threshold(20_000)  # At the default, collecting garbage takes a tenth of pytest's time.


@pytest.fixture
def world() -> Iterator[World]:
    """A home, a hub and a git repository of the test's own."""
    with World() as made:
        yield made
        # pytest shows this only for a test that failed.
        print(made.describe())


@pytest.fixture
def plain_world() -> Iterator[World]:
    """The same, with a project that is a plain folder."""
    with World(git=False) as made:
        yield made
        print(made.describe())


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Marks a test that takes a world as slow, and lets a slow one run again if it opened a screen.

    There, keys and clicks can race a real program's redraw.
    Anywhere else a flake is a bug. The summary names each test that needed a rerun.
    """
    for item in items:
        if {"world", "plain_world"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.flaky(reruns=2, condition=screens.opened.is_set))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup() -> None:
    screens.opened.clear()
