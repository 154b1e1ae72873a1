"""Connecting Claude Code: hooks and permissions in its settings, our MCP server, and the plugin."""

import json
from functools import partial
from pathlib import Path

from handoff_review.agents.claude import delivery, home, probe, tools
from handoff_review.agents.claude.home import MCP_SERVER, NAME, OUR_TOOLS
from handoff_review.agents.claude.hooks import HOOKED
from handoff_review.agents.interface import Check, Installer, SetupOffer, SetupStep, Site
from handoff_review.agents.shared.hooks import is_ours, set_hooks
from handoff_review.agents.shared.settings.files import (
    Data,
    discard,
    plan_edit,
    plan_folder,
    read_settings,
    table,
)
from handoff_review.text.i18n import _

_HOOK_SECONDS = 15  # a hook gives up on the hub well before this
_WATCHED = f"^(?!({'|'.join(tools.UNWATCHED)})$)"
_DAY_IN_MS = 86_400_000
_BACKGROUND_AFTER = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
_MANIFEST = {
    "name": "handoff",
    "version": "1.0.0",
    "description": "Connects Claude Code to Handoff Review",
    "author": {"name": "Handoff Review"},
}


class ClaudeInstaller(Installer):
    def plan_install(self, site: Site) -> list[SetupStep]:
        settings, state = home.settings(site.env), home.state_file(site.env)
        return [
            *plan_edit(
                settings,
                partial(_connect, site.launcher),
                _("Add our hooks to {path}, and allow our tools there", path=settings),
            ),
            *plan_edit(
                state, partial(_add_server, site.launcher), _("Add our MCP server to {path}", path=state)
            ),
            *_plan_plugin(site),
        ]

    def plan_removal(self, site: Site) -> list[SetupStep]:
        settings, state = home.settings(site.env), home.state_file(site.env)
        steps = [
            *plan_edit(
                settings,
                partial(_disconnect, site.launcher),
                _("Remove our hooks and permissions from {path}", path=settings),
            ),
            *plan_edit(state, _remove_server, _("Remove our MCP server from {path}", path=state)),
        ]
        plugin = home.plugin(site.env)
        return steps + plan_folder(plugin, None, _("Remove the plugin {path}", path=plugin))

    def offers(self, site: Site) -> list[SetupOffer]:
        settings = home.settings(site.env)
        why = _(
            "After two minutes Claude Code moves a waiting call to the background. Your verdicts on its "
            "items then arrive in a notice that the model is told not to take as approval. A setting keeps "
            "calls in front, for every MCP server."
        )
        what = _("Set {name} to 0 under `env` in {path}", name=_BACKGROUND_AFTER, path=settings)
        return [SetupOffer(why, step) for step in plan_edit(settings, _keep_calls_in_front, what)]

    def diagnose(self, site: Site) -> list[Check]:
        if missing := self.plan_install(site):
            detail = _("Still to do: {steps}.", steps="; ".join(step.description for step in missing))
            return [Check(_("settings"), False, detail, _("Run `handoff setup claude`."))]
        if obstacle := self.obstacle(site):
            return [obstacle]
        return [Check(_("settings"), True, str(home.settings(site.env))), *probe.check(site.env)]

    def obstacle(self, site: Site) -> Check | None:
        settings = home.settings(site.env)
        if home.read_json(settings) or not read_settings(settings):
            return None
        detail = _("Claude Code ignores {path}, and our hooks with it: it isn't plain JSON.", path=settings)
        return Check(_("settings"), False, detail, _("Remove its comments and trailing commas."))

    def has_auto_review(self, site: Site) -> bool:
        settings = home.read_json(home.settings(site.env))
        places = (settings, settings.get("permissions"))
        return not any(isinstance(each, dict) and each.get("disableAutoMode") == "disable" for each in places)


def _connect(launcher: Path, settings: Data) -> None:
    set_hooks(settings, launcher, NAME, {event: {"timeout": _HOOK_SECONDS} for event in HOOKED})
    for event in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        for group in settings["hooks"][event]:
            if group.get("hooks") and all(is_ours(handler, NAME) for handler in group["hooks"]):
                group["matcher"] = _WATCHED
    allowed = table(settings, "permissions").setdefault("allow", [])
    allowed.extend([tool for tool in OUR_TOOLS if tool not in allowed])


def _disconnect(launcher: Path, settings: Data) -> None:
    set_hooks(settings, launcher, NAME, {})
    allowed = settings.get("permissions", {}).get("allow", [])
    if any(tool in allowed for tool in OUR_TOOLS):
        allowed[:] = [rule for rule in allowed if rule not in OUR_TOOLS]
        if not allowed:
            discard(settings, "permissions", "allow")


def _keep_calls_in_front(settings: Data) -> None:
    table(settings, "env").setdefault(_BACKGROUND_AFTER, "0")


def _add_server(launcher: Path, state: Data) -> None:
    # `review_items` waits for a person, and without `alwaysLoad` the model would have to search for it.
    table(state, "mcpServers", MCP_SERVER).update(
        type="stdio", command=str(launcher), args=["mcp"], timeout=_DAY_IN_MS, alwaysLoad=True
    )


def _remove_server(state: Data) -> None:
    discard(state, "mcpServers", MCP_SERVER)


def _plan_plugin(site: Site) -> list[SetupStep]:
    folder = home.plugin(site.env)
    module = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    module = module.replace("__LAUNCHER__", json.dumps(str(site.launcher)))
    module = module.replace("__NOTICES__", json.dumps(str(delivery.notices_folder(site.folder))))
    # The manifest goes last: a running session loads the plugin as soon as that is there.
    files = {
        "hooks/plugin.js": module,
        "hooks/hooks.json": json.dumps({"modules": ["./plugin.js"]}) + "\n",
        ".claude-plugin/plugin.json": json.dumps(_MANIFEST, indent=2) + "\n",
    }
    return plan_folder(folder, files, _("Write the plugin for /handoff-review to {path}", path=folder))
