"""Connecting Codex: hooks, an MCP server, and a skill that stands in for a slash command.

Not a plugin: Codex would ask for hook trust again whenever a plugin's version changed.
"""

import asyncio
import os
import re
from pathlib import Path

from handoff_review.agents import registry
from handoff_review.agents.codex.app_server import ServerError, ask_private_server
from handoff_review.agents.codex.home import NAME, TITLE, Home
from handoff_review.agents.interface import Check, Installer, SetupStep, Site
from handoff_review.agents.shared.hooks import is_ours, set_hooks
from handoff_review.agents.shared.process import Launch
from handoff_review.agents.shared.programs import find_agent
from handoff_review.agents.shared.settings.files import (
    Data,
    discard,
    edit,
    plan_edit,
    plan_folder,
    read_settings,
    table,
)
from handoff_review.text.i18n import _

_WITH_CONTEXT = {"timeout": 30, "additionalContextLimit": 0}
# Codex trusts a hash of each entry, so changing one makes it ask every user again.
HOOKS: dict[str, Data] = {
    "SessionStart": _WITH_CONTEXT,
    "UserPromptSubmit": _WITH_CONTEXT,
    "PreToolUse": {"timeout": 30},
    "PermissionRequest": {"timeout": 30},
    "PostToolUse": _WITH_CONTEXT,
    "Stop": {"timeout": 30},
    "Interrupt": {"timeout": 3},
    "SessionEnd": {"timeout": 3},
}
_SERVER = {
    "args": ["mcp"],
    "env_vars": ["HANDOFF_HOME"],
    "tool_timeout_sec": 86400,
    "default_tools_approval_mode": "approve",
    # From inside a script, a call that waits for a person is left behind after 30 seconds.
    "omit_tools_from": ["code_mode", "deferred"],
}
# Our hook answers the command, so a model reads this only where that hook didn't run.
_SKILL = {
    "SKILL.md": """\
---
name: handoff-review
description: Have a second agent review this session. Or add status, feedback, revision, close or reopen.
---
Handoff Review's hook did not run, so this command did nothing. Tell the user to run `handoff doctor`
in a terminal, and do nothing else.
""",
    "agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
}
_ASKING_SECONDS = 30


class CodexInstaller(Installer):
    def plan_install(self, site: Site) -> list[SetupStep]:
        home = Home.named_by(site.env)
        server = {"command": str(site.launcher), **_SERVER}
        hooks = _("Add hooks to {path}. Codex will ask you to trust them.", path=home.hooks)
        tools = _("Add the MCP server `handoff` to {path}", path=home.config)
        skill = _skill_folder(home)
        return [
            *_plan_hooks(home, site, HOOKS, hooks),
            *plan_edit(
                home.config, lambda config: table(config, "mcp_servers", "handoff").update(server), tools
            ),
            *plan_folder(skill, _SKILL, _("Add the command $handoff-review as {path}", path=skill)),
        ]

    def plan_removal(self, site: Site) -> list[SetupStep]:
        home = Home.named_by(site.env)
        tools = _("Remove the MCP server `handoff` from {path}", path=home.config)
        skill = _skill_folder(home)
        return [
            *_plan_hooks(home, site, {}, _("Remove our hooks from {path}", path=home.hooks)),
            *plan_edit(home.config, lambda config: discard(config, "mcp_servers", "handoff"), tools),
            *plan_folder(skill, None, _("Remove {path}", path=skill)),
        ]

    def diagnose(self, site: Site) -> list[Check]:
        home = Home.named_by(site.env)
        if steps := self.plan_install(site):
            detail = _("Not done yet: {step}", step=steps[0].description)
            return [Check(_("Codex is connected"), False, detail, _("Run `handoff setup codex`."))]
        enabled = read_settings(home.config)["mcp_servers"]["handoff"].get("enabled", True)
        detail = _("The MCP server is on.") if enabled else _("The MCP server is turned off.")
        fix = "" if enabled else _("Remove `enabled = false` from it in {path}.", path=home.config)
        return [_check_hooks(site, home), Check(_("Codex has our tools"), enabled, detail, fix)]

    def has_auto_review(self, site: Site) -> bool:
        features = read_settings(Home.named_by(site.env).config).get("features", {})
        return bool(features.get("guardian_approval", True))


def _skill_folder(home: Home) -> Path:
    return home.folder / "skills" / "handoff-review"


def _plan_hooks(home: Home, site: Site, events: dict[str, Data], description: str) -> list[SetupStep]:
    def change(settings: Data) -> None:
        set_hooks(settings, site.launcher, NAME, events)

    def apply() -> None:
        settings = read_settings(home.hooks)
        before = _places(settings)
        change(settings)
        edit(home.hooks, change)
        edit(home.config, lambda config: _move_trust(config, home, before, _places(settings)))

    return [SetupStep(description, apply)] if plan_edit(home.hooks, change, description) else []


def _places(settings: Data) -> dict[str, Data]:
    """Each handler by the key that Codex stores its trust under, such as "pre_tool_use:1:0"."""
    return {
        f"{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{number}:{index}": handler
        for event, groups in settings.get("hooks", {}).items()
        for number, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict)
        for index, handler in enumerate(group.get("hooks", []))
    }


def _move_trust(config: Data, home: Home, before: dict[str, Data], after: dict[str, Data]) -> None:
    """Trust is stored by position, so move it with the user's hooks when removing ours shifts them."""
    moved: Data = {}
    for key, trust in list(config.get("hooks", {}).get("state", {}).items()):
        source, *where = key.rsplit(":", 3)
        handler = before.get(place := ":".join(where))
        if (
            handler
            and after.get(place) != handler
            and os.path.realpath(source) == os.path.realpath(home.hooks)
        ):
            discard(config, "hooks", "state", key)
            moved |= {f"{source}:{new}": trust for new, other in after.items() if other is handler}
    if moved:
        table(config, "hooks", "state").update(moved)


def _check_hooks(site: Site, home: Home) -> Check:
    """Ask Codex itself, since it silently skips an untrusted hook."""
    subject = _("Codex runs our hooks")
    program = find_agent(registry.load(NAME), site.env)
    if program is None:
        return Check(subject, False, _("`codex` isn't on PATH."), _("Install Codex."))
    launch = Launch(TITLE, [program, "app-server", "--disable", "plugins"], site.env, home.folder, None)
    try:
        listed = asyncio.run(asyncio.wait_for(list_hooks(launch), _ASKING_SECONDS))
    except (ServerError, TimeoutError) as error:
        detail = _("Codex didn't list its hooks: {said}", said=str(error) or _("it gave no answer."))
        return Check(subject, False, detail, _("Run `codex doctor`."))
    ours = [hook for hook in listed if is_ours(hook, NAME)]
    if len(ours) < len(HOOKS):
        fix = _(
            "In {path}, don't set `features.hooks` to false; `codex doctor` may say more.", path=home.config
        )
        return Check(subject, False, _("Codex doesn't load them."), fix)
    if any(hook["trustStatus"] not in ("trusted", "managed") for hook in ours):
        fix = _("Start `codex` and trust them when it asks, or under /hooks.")
        return Check(subject, False, _("They aren't trusted yet, so Codex skips them."), fix)
    if not all(hook["enabled"] for hook in ours):
        return Check(subject, False, _("Some are turned off."), _("Turn them on in Codex, under /hooks."))
    return Check(subject, True, _("All {count} are trusted and on.", count=len(ours)))


async def list_hooks(launch: Launch) -> list[Data]:
    listed = await ask_private_server(launch, "hooks/list", cwds=[str(launch.cwd)])
    return [hook for folder in listed["data"] for hook in folder["hooks"]]
