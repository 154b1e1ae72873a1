"""The same, through the real hook and the real `handoff diff`."""

import pytest

from tests.timeline.hooks import HookedSession
from tests.timeline.stage import changed_lines

pytestmark = pytest.mark.slow


def diff(world, *options: str) -> dict[str, list[str]]:
    return {file["path"]: changed_lines(file["patch"]) for file in world.handoff("diff", *options)["files"]}


def test_each_session_gets_its_own_patch_across_a_restart(world):
    world.commit({"a.txt": b"caf\xe9\r\none\r\ntwo\r\n"})
    world.write("README.md", "# Older work\n")
    first, second = HookedSession(world, "first"), HookedSession(world, "second")
    first.start()
    second.start()
    with first.using("Bash", command="./edit"):
        world.write("a.txt", b"caf\xe9\r\nONE\r\ntwo\r\n")
        world.write("logo.png", b"\x89PNG\0")
    world.handoff("hub", "stop")
    with second.using("Edit", file_path=str(world.project / "a.txt")):
        world.write("a.txt", b"caf\xe9\r\nONE\r\nTWO\r\n")

    assert diff(world, "--session", "first") == {"a.txt": ["-one", "+ONE"]}
    assert diff(world, "--session", "second") == {"a.txt": ["-two", "+TWO"]}
    assert [entry["path"] for entry in world.handoff("diff", "--session", "first")["left_out"]] == [
        "logo.png"
    ]
    world.run("sh", "-c", "handoff diff --session first | git apply -R")
    assert (world.project / "a.txt").read_bytes() == b"caf\xe9\r\none\r\nTWO\r\n"


def test_diff_follows_a_session_into_its_worktree(world):
    session = HookedSession(world, "first")
    session.start()
    with session.using("Bash", command="git worktree add ../side && ./edit"):
        world.git("worktree", "add", "--quiet", "../side")
        world.write(world.root / "side/new.txt", "new\n")

    assert diff(world) == {"new.txt": ["+new"]}
    assert world.handoff("diff")["workspace"] == str(world.root / "side")
