import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import handoff_review
from handoff_review.agents import registry
from tests.support.steps import Write

OWN_SETTINGS = '{\n  "theme": "dark"\n}\n'


def files(folder):
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def steps(result):
    return [step for target in result["targets"] for step in target["steps"]]


def test_setup_can_be_previewed_repeated_and_undone(plain_world):
    world = plain_world
    world.write(world.home / ".claude/settings.json", OWN_SETTINGS)
    world.configure(review={"max_rounds": 2})
    before = files(world.home), files(world.handoff_home)

    planned = steps(world.handoff("setup", "claude", "codex", "--dry-run"))
    assert (files(world.home), files(world.handoff_home)) == before
    assert steps(world.handoff("setup", "claude", "codex")) == planned != []
    assert steps(world.handoff("setup", "Claude", "codex")) == []

    world.handoff("setup", "--remove", "codex")
    assert (world.handoff_home / "bin/handoff").exists()
    world.handoff("setup", "--remove")
    assert files(world.handoff_home) == before[1]
    assert world.read(world.home / ".claude/settings.json") == OWN_SETTINGS
    assert not [path for path, content in files(world.home).items() if b"handoff" in content]


def test_settings_that_claude_code_ignores_keep_their_comment_and_arent_called_connected(plain_world):
    world = plain_world
    settings = world.write(world.home / ".claude/settings.json", f"// mine\n{OWN_SETTINGS}")
    said = world.run("handoff", "setup", "claude").stdout
    assert ("trailing commas" in said, "Connected" in said) == (True, False)
    assert settings.read_text().startswith("// mine\n")


def test_unreadable_settings_are_left_alone_and_stop_no_other_agent(plain_world):
    world = plain_world
    broken = world.write(world.home / ".claude/settings.json", '{"theme": ')
    error = world.refusal("setup", "claude", "codex")
    assert str(broken) in error["message"]
    assert broken.read_text() == '{"theme": '
    assert "handoff" in world.read(world.home / ".codex/hooks.json")


@pytest.mark.parametrize(
    ("arguments", "code"), [((), "NO_AGENT"), (("clod",), "INVALID"), (("--remoov",), "INVALID")]
)
def test_refusals_change_nothing(plain_world, arguments, code):
    assert plain_world.refusal("setup", *arguments)["code"] == code
    assert files(plain_world.handoff_home) == {}


def test_a_terminal_is_shown_the_plan_and_offered_models(world):
    claude = world.agent("claude")
    declining = world.terminal("handoff", "setup")
    assert "~/.claude/settings.json" in declining.wait_for("Go ahead?")
    declining.enter("n")
    assert declining.wait_for_exit() == 0
    assert not claude.settings.exists()

    terminal = world.terminal("handoff", "setup")
    terminal.wait_for("Go ahead?")
    terminal.press("Enter")
    terminal.wait_for("1.  claude Which one?")
    terminal.enter("1")
    terminal.wait_for("claude:haiku Which one?")
    terminal.press("Enter")
    terminal.wait_for("Do that now?")
    terminal.press("Enter")
    assert terminal.wait_for_exit() == 0
    assert "BACKGROUND" not in claude.settings.read_text()
    assert tomllib.loads(world.read(world.handoff_home / "config.toml")) == {
        "review": {"base_reviewers": ["claude"]}
    }


def lose(world, *paths):
    """Make the launcher find nothing at these paths of the install."""
    launcher = world.handoff_home / "bin/handoff"
    text = launcher.read_text()
    for path in paths:
        assert str(path) in text
        text = text.replace(str(path), "/gone")
    launcher.write_text(text)
    return launcher


def test_the_launcher_outlives_an_upgrade_that_moves_the_package(plain_world):
    plain_world.handoff("setup", "claude")
    launcher = lose(plain_world, Path(handoff_review.__file__).parent)
    assert handoff_review.__version__ in plain_world.run(launcher, "--version").stdout


def test_once_we_are_uninstalled_the_launcher_answers_for_us(plain_world):
    plain_world.handoff("setup", "claude")
    launcher = lose(plain_world, sys.executable)
    hook = plain_world.run(launcher, "hook", "claude", input="x" * 200_000)
    assert hook.stdout + hook.stderr == ""
    requests = [
        {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}},
        {"method": "notifications/initialized"},
        {"method": "tools/list", "id": "two"},
        {"id": 3, "method": "tools/call"},
    ]
    said = plain_world.run(launcher, "mcp", input="".join(f"{json.dumps(each)}\n" for each in requests))
    hello, tools, call = map(json.loads, said.stdout.splitlines())
    assert (hello["id"], hello["result"]["protocolVersion"]) == (0, "2025-06-18")
    assert (tools["id"], tools["result"]) == ("two", {"tools": []})
    assert call["error"]["code"] == -32601


@pytest.mark.parametrize("name", registry.names())
def test_an_agent_goes_on_quietly_after_an_uninstall(world, name):
    agent = world.agent(name, connect=True)
    world.handoff("hub", "stop")
    lose(world, sys.executable)
    shutil.rmtree(world.handoff_home / "run", ignore_errors=True)

    session = agent.start()
    session.prompt("Write a note", Write("note.txt", "hello\n"))

    assert world.read("note.txt") == "hello\n"
    assert not [line for line in session.screen().lower().splitlines() if "error" in line or "fail" in line]
    assert not world.handoff("hub", "status")["running"]
