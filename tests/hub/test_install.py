"""The product as a stranger gets it: installed by a tool, far from this checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, Scenario
from tests.support.programs import REPOSITORY, Program, PyPI
from tests.support.steps import Hold, Report, Say, Write

UV = Path(sys.executable).with_name("uv")
PIPX = Program("pipx", PyPI("pipx==1.8.0"))


def wheel(world):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", world.root, REPOSITORY], check=True)
    return str(next(world.root.glob("*.whl")))


def git_url(world):
    return f"git+file://localhost{REPOSITORY}@{world.git('rev-parse', 'HEAD', cwd=REPOSITORY).strip()}"


def tool(world, name, *arguments):
    """The installer keeps this machine's environment, which tells it where packages come from."""
    folder, programs = str(world.root / "tools with spaces"), str(world.bin)
    places = {
        "UV_TOOL_DIR": folder,
        "UV_TOOL_BIN_DIR": programs,
        "PIPX_HOME": folder,
        "PIPX_BIN_DIR": programs,
    }
    command = [UV, "tool"] if name == "uv" else [PIPX.path]
    subprocess.run([*command, *arguments], env=os.environ | places, check=True, cwd=world.root)


@pytest.mark.parametrize(
    ("installer", "source"),
    [
        ("uv", wheel),
        pytest.param("uv", git_url, marks=pytest.mark.soak),
        pytest.param("pipx", wheel, marks=pytest.mark.soak),
        # pipx builds a git URL twice for each install, and every build runs npm.
        pytest.param("pipx", git_url, marks=[pytest.mark.soak, pytest.mark.timeout(900)]),
    ],
)
def test_the_loop_runs_from_an_install_through_an_upgrade_and_an_uninstall(world, installer, source):
    (world.bin / "handoff").unlink()
    install = ("install", "--force", "--python", sys.executable, source(world))
    tool(world, installer, *install)
    scenario = Scenario(world)
    session = scenario.live()
    assert str(REPOSITORY) not in (world.handoff_home / "bin/handoff").read_text()
    (package,) = world.root.glob("tools with spaces/**/site-packages/handoff_review")
    assert all(list(package.rglob(pattern)) for pattern in ("*.vsix", "*.mjs", "*.lua", "handoff.txt"))

    scenario.reviewer.will(hold := Hold(), Report(ENDLESS))
    world.handoff("review", "--detach")
    hold.wait()
    old_hub = world.handoff("hub", "status")["pid"]
    tool(
        world, installer, *install, *(["--reinstall-package", "handoff-review"] if installer == "uv" else [])
    )
    hold.release()
    world.wait_until(lambda: world.handoff("hub", "status")["pid"] != old_hub, "the old hub's exit")
    assert scenario.status()["state"] == "feedback_ready"
    assert "审查" in world.run("handoff", "status", "--short", env={"LANG": "zh_CN.UTF-8"}).stdout

    scenario.author.will(Write("upload.py", FIXED), Say("F1: bounded."))
    world.handoff("feedback")
    session.wait_for("F1: bounded.")
    scenario.reviewer.will(Report(earlier=[{"id": "F1", "status": "fixed"}]))
    assert world.handoff("revision")["review"]["outcome"] == "approve"

    tool(world, installer, "uninstall", "handoff-review")
    session.prompt("Carry on without it", Write("after.py", "after = 1\n"))
    assert world.read("after.py") == "after = 1\n"
    assert "hook error" not in session.screen()
