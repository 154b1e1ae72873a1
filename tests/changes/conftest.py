from collections.abc import Iterator

import pytest

from tests.changes.stage import Stage, lines

NUMBERS = lines("one two three four five six seven eight nine ten")


@pytest.fixture(params=["native", pytest.param("none", marks=pytest.mark.slow)])
def folder(request: pytest.FixtureRequest) -> Iterator[Stage]:
    """An empty project. Each test runs with the watcher, and again with scans alone."""
    with Stage(watcher=request.param) as stage:
        yield stage


@pytest.fixture
def stage(folder: Stage) -> Stage:
    """A repository with one commit."""
    folder.commit({"a.txt": NUMBERS, "b.txt": lines("red green blue"), ".gitignore": "build/\n*.log\n"})
    return folder
