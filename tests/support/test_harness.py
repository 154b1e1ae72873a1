"""The harness keeps its promises: nothing of the machine gets in, and nothing is left running."""

import psutil
import pytest

from tests.support.steps import Edit, Hold, Say, Shell, Write
from tests.support.world import World


def test_a_process_that_is_left_behind_fails_the_test_and_is_ended():
    world = World(git=False)
    world.run("sh", "-c", "env -i $(which sleep) 600 >/dev/null 2>&1 &")
    world.spawn("sh", "-c", "sleep 700; true")  # the test's own, which it needn't end

    with pytest.raises(AssertionError, match=r"left behind.*600") as failure:
        world.close(patience=0.2)

    assert "700" not in str(failure.value).replace(str(world.root), "")
    world.wait_until(lambda: not world.processes())
    assert not world.root.exists()


def test_a_hub_that_is_started_during_the_search_is_found(plain_world, monkeypatch):
    listed = psutil.pids

    def list_then_start_a_hub():
        monkeypatch.undo()
        pids = listed()
        plain_world.handoff("sessions")
        return pids

    monkeypatch.setattr(psutil, "pids", list_then_start_a_hub)
    found = plain_world.processes()
    assert plain_world.hub() in found


def test_no_agent_is_within_reach_until_the_test_installs_it(world):
    for shell in ("-c", "-lc"):
        found = world.run("bash", shell, "command -v claude codex dsh opencode gemini npm", check=False)
        assert found.stdout == ""


def test_the_model_drives_a_real_agent_with_and_without_a_terminal(world):
    claude = world.agent("claude")
    first = claude.run("Write it", Write("a.txt", "one\n"), Edit("a.txt", "one", "two"))
    assert world.read("a.txt") == "two\n"

    session = claude.start(resume=first)
    session.prompt("Add to it", Shell("echo three >> a.txt; cat a.txt"), Say("Added."))
    assert session.id == first
    assert "two\nthree" in claude.author.last.news

    session.begin("Think hard", hold := Hold())
    hold.wait()
    session.interrupt()
    session.wait_for("Think hard")
    session.wait_until_idle()
