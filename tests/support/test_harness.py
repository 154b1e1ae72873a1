"""The harness keeps its promises: nothing of the machine gets in, and nothing is left running."""

import psutil
import pytest

from tests.support.steps import Edit, Hold, Say, Shell, Write
from tests.support.world import World


def test_a_world_ends_even_the_processes_that_detached():
    with World() as world:
        pid = int(world.run("sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!").stdout)
        sleeper = psutil.Process(pid)
        assert sleeper in world.processes()
    world.wait_until(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)
    assert not world.root.exists()


def test_no_agent_is_within_reach_until_the_test_installs_it(world):
    for shell in ("-c", "-lc"):
        found = world.run("bash", shell, "command -v claude codex dsh opencode gemini npm", check=False)
        assert found.stdout == ""


@pytest.mark.slow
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
