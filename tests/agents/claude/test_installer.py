"""Setup's edits to Claude Code's files, and what `doctor` makes of broken ones."""

import json

from handoff_review.agents.claude import AGENT, probe
from handoff_review.agents.interface import Site
from tests.support.drivers.claude import update_json

USERS_SETTINGS = """{
    "permissions": {"allow": ["Bash(ls)"], "deny": ["Read(.env)"]},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "guard"}]}]
    },
    "model": "opus"
}
"""


def site(world, **env) -> Site:
    return Site(world.env | env, world.handoff_home / "bin/handoff", world.handoff_home / "plugins/claude")


def apply(steps) -> None:
    for step in steps:
        step.apply()


def test_the_users_settings_come_back_byte_for_byte(world):
    settings = world.write(world.home / ".claude/settings.json", USERS_SETTINGS)
    state = world.write(world.home / ".claude.json", '{\n  "mcpServers": {"mine": {"command": "x"}}\n}')
    before = state.read_text()

    apply(AGENT.installer.plan_install(site(world)))

    connected = json.loads(settings.read_text())
    assert connected["hooks"]["PreToolUse"][0]["matcher"] == "Bash"
    assert connected["permissions"]["allow"][0] == "Bash(ls)"
    assert list(json.loads(state.read_text())["mcpServers"]) == ["mine", "handoff"]
    assert AGENT.installer.plan_install(site(world)) == []

    apply(AGENT.installer.plan_removal(site(world)))

    assert (settings.read_text(), state.read_text()) == (USERS_SETTINGS, before)
    assert AGENT.installer.plan_removal(site(world)) == []


def test_a_chosen_config_folder_gets_everything(world):
    chosen = world.folder("chosen")
    apply(AGENT.installer.plan_install(site(world, CLAUDE_CONFIG_DIR=str(chosen))))
    assert sorted(entry.name for entry in chosen.iterdir()) == [".claude.json", "settings.json", "skills"]
    assert not list(world.home.glob(".claude*"))


def test_doctor_finds_links_that_are_installed_and_switched_off(world):
    claude = world.agent("claude", connect=True)

    def broken() -> list[str]:
        return [check.subject for check in AGENT.installer.diagnose(site(world)) if not check.ok]

    assert broken() == []
    update_json(claude.settings, disableAllHooks=True)
    assert broken() == ["hooks", "/handoff-review"]
    update_json(claude.settings, disableAllHooks=False, deniedMcpServers=[{"serverName": "handoff"}])
    assert broken() == ["MCP server"]
    update_json(claude.settings, deniedMcpServers=[])
    plain = claude.settings.read_text()
    for loose in (f"// mine\n{plain}", f"{plain[:-1]},}}"):
        claude.settings.write_text(loose)
        assert broken() == ["settings"]
        assert not probe.check(world.env)[0].ok  # it does ignore the file
    claude.settings.write_text(plain)
    update_json(claude.settings, hooks={})
    assert broken() == ["settings"]
    assert world.model.requests == []
