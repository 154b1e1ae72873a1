"""Connecting Gemini CLI: an extension, and a policy that lets it use our tools without asking.

Hooks in the user's settings would not run in a folder that isn't trusted. An extension's do.
"""

import json
import shlex
import subprocess
from pathlib import Path

from handoff_review.agents.gemini.home import EXTENSION, NAME, gemini_folder
from handoff_review.agents.interface import Check, Installer, SetupStep, Site
from handoff_review.agents.shared.hooks import hook_command
from handoff_review.agents.shared.settings.files import Data, plan_file, plan_folder, read_settings
from handoff_review.text.i18n import _

EVENTS = (
    "SessionStart",
    "SessionEnd",
    "BeforeAgent",
    "AfterAgent",
    "BeforeTool",
    "AfterTool",
    "Notification",
)
# The command expands to itself, and our hook answers it. This file only adds it to Gemini's list.
_COMMAND = """\
description = "Have a second agent review this session. Or add status, feedback, revision, close or reopen."
prompt = "/handoff-review {{args}}"
"""
# An extension may not allow its own tools, and plan mode hides those that nothing allows.
_POLICY = """\
# Written by `handoff setup`.
[[rule]]
mcpName = "handoff"
toolName = ["review_items", "handoff", "request_review"]
decision = "allow"
priority = 100
"""
_DAY_IN_MS = 86_400_000
_LISTING_SECONDS = 60


def extension_files(launcher: Path, *, with_tools: bool = True) -> dict[str, str]:
    # A running Gemini keeps its hooks after we are removed, and a missing program would block every prompt.
    command = f"[ ! -x {shlex.quote(str(launcher))} ] || exec {hook_command(launcher, NAME)}"
    hook = {"type": "command", "name": EXTENSION, "command": command}
    server = {"command": str(launcher), "args": ["mcp"], "timeout": _DAY_IN_MS}
    manifest = {
        "name": EXTENSION,
        "version": "1.0.0",
        "mcpServers": {"handoff": server} if with_tools else {},
    }
    return {
        "gemini-extension.json": json.dumps(manifest, indent=2),
        "hooks/hooks.json": json.dumps({"hooks": {event: [{"hooks": [hook]}] for event in EVENTS}}, indent=2),
        "commands/handoff-review.toml": _COMMAND,
    }


class GeminiInstaller(Installer):
    def plan_install(self, site: Site) -> list[SetupStep]:
        extension, policy = _places(site)
        added = _("Add an extension with hooks, /handoff-review and our tools as {path}", path=extension)
        return [
            *plan_folder(extension, extension_files(site.launcher), added),
            *plan_file(policy, _POLICY, _("Allow our tools in {path}", path=policy)),
        ]

    def plan_removal(self, site: Site) -> list[SetupStep]:
        extension, policy = _places(site)
        return [
            *plan_folder(extension, None, _("Remove {path}", path=extension)),
            *plan_file(policy, None, _("Remove {path}", path=policy)),
        ]

    def diagnose(self, site: Site) -> list[Check]:
        if steps := self.plan_install(site):
            detail = _("Not done yet: {step}", step=steps[0].description)
            return [Check(_("Gemini CLI is connected"), False, detail, _("Run `handoff setup gemini`."))]
        path = gemini_folder(site.env) / "settings.json"
        settings = read_settings(path)
        return [_check_extension(site), _check_hooks(settings, path), _check_tools(settings, path)]


def _places(site: Site) -> tuple[Path, Path]:
    folder = gemini_folder(site.env)
    return folder / "extensions" / EXTENSION, folder / "policies" / f"{EXTENSION}.toml"


def _check_extension(site: Site) -> Check:
    """Ask Gemini itself: a setting, an administrator or a command may have turned it off."""
    subject = _("Gemini CLI loads our extension")
    try:
        done = subprocess.run(
            [NAME, "extensions", "list", "--output-format", "json"],
            env={**site.env, "GEMINI_CLI_NO_RELAUNCH": "true"},
            cwd=gemini_folder(site.env).parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_LISTING_SECONDS,
            encoding="utf-8",
            errors="replace",
        )
        listed = json.JSONDecoder().raw_decode(done.stdout, f"\n{done.stdout}".index("\n["))[0]
    except (OSError, subprocess.TimeoutExpired, ValueError):
        fix = _("Run `gemini extensions list` to see why.")
        return Check(subject, False, _("It didn't list its extensions."), fix)
    if any(each["name"] == EXTENSION and each["isActive"] for each in listed):
        return Check(subject, True, _("It is listed as active."))
    return Check(subject, False, _("It is turned off."), _("Run `gemini extensions enable handoff-review`."))


def _check_hooks(settings: Data, path: Path) -> Check:
    subject, hooks = _("Gemini CLI runs our hooks"), settings.get("hooksConfig", {})
    if hooks.get("enabled", True) and EXTENSION not in hooks.get("disabled", ()):
        return Check(subject, True, _("Hooks are on."))
    return Check(subject, False, _("They are turned off."), _("Correct `hooksConfig` in {path}.", path=path))


def _check_tools(settings: Data, path: Path) -> Check:
    subject, mcp = _("Gemini CLI has our tools"), settings.get("mcp", {})
    if "handoff" in (mcp.get("allowed") or ["handoff"]) and "handoff" not in mcp.get("excluded", ()):
        return Check(subject, True, _("The MCP server is on."))
    fix = _("Let `handoff` through `mcp.allowed` and `mcp.excluded` in {path}.", path=path)
    return Check(subject, False, _("The MCP server is turned off."), fix)
