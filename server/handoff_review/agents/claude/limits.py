"""The command line and sandbox that keep Claude Code read-only. Nothing of this survives a resume."""

import asyncio
import json
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from handoff_review.agents.claude import folders
from handoff_review.agents.claude.names import PROGRAM, TITLE
from handoff_review.agents.interface import Assignment, Env
from handoff_review.agents.process import Launch, confine
from handoff_review.agents.sandbox import Bubblewrap, Confinement, NoSandbox, find_sandbox, runs_inside
from handoff_review.core.protection import Protection
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _

# `--restricted` drops the user's and the workspace's settings, with their hooks, plugins and allowed
# commands. These few of the user's come back, since they pick the account and the model.
_KEPT_SETTINGS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "effortLevel", "language"),
    "cleanupPeriodDays",  # or it would prune the user's transcripts by the default
)
_PROVIDERS = {name: f"CLAUDE_CODE_USE_{name.upper()}" for name in ("bedrock", "vertex", "foundry")}
# Live sessions run the scripts in these, and the reviewer's shell wants to write its own.
_SHELL_FOLDERS = ("shell-snapshots", "session-env")
_MAX_DENY_RULES = 300  # they travel in one argument


@dataclass(frozen=True)
class Limited:
    launch: Launch
    protection: Protection


async def limited(assignment: Assignment, arguments: list[str], *, chat: bool = False) -> Limited:
    spec, config = assignment.spec, folders.config(assignment.env)
    users, shell_sandbox, needs = await asyncio.to_thread(_survey, assignment, config)
    settings = {key: users[key] for key in _KEPT_SETTINGS if key in users}
    settings["permissions"] = {"deny": _denied_reads(assignment, users)}
    if shell_sandbox:
        settings["sandbox"] = shell_sandbox
    tools = "Read,Grep,Glob,Bash" if shell_sandbox else "Read,Grep,Glob"

    command = [PROGRAM, *arguments, "--restricted", "--strict-mcp-config", "--no-chrome", "--tools", tools]
    command += ["--allowedTools", "Bash"] if shell_sandbox else []
    command += ["--add-dir", str(assignment.scratch)]
    command += ["--permission-mode", "dontAsk", f"--name={assignment.title}"]
    command += [
        f"--{flag}={value}" for flag, value in (("model", spec.model), ("effort", spec.effort)) if value
    ]
    if chat and (plugin := folders.plugin(assignment.env)).exists():
        command += ["--plugin-dir", str(plugin)]
    else:
        settings["disableAllHooks"] = True
    command += ["--settings", json.dumps(settings)]

    # An "@path" in a diff would pull that file in, unredacted.
    env = {**_environment(assignment, users), "CLAUDE_CODE_DISABLE_ATTACHMENTS": "" if chat else "1"}
    launch = await confine(assignment, TITLE, command, needs, env=env)
    return Limited(launch, Protection(True, launch.sandbox, shell=bool(shell_sandbox)))


def _survey(
    assignment: Assignment, config: Path
) -> tuple[dict[str, Any], dict[str, Any] | None, Confinement]:
    shell_sandbox = _shell_sandbox(assignment.env, assignment.workspace)
    blank = [config / name for name in _SHELL_FOLDERS] if shell_sandbox else []
    return folders.read_json(config / "settings.json"), shell_sandbox, _needs(config, blank)


def _needs(config: Path, blank: list[Path]) -> Confinement:
    sessions, login = config / "projects", config / ".credentials.json"
    if not login.exists():
        return Confinement(disposable=[config], writable=[sessions], blank=blank)
    # A renewed subscription login replaces this file, and one that isn't saved logs the person out.
    others = [entry for entry in config.iterdir() if entry not in (sessions, login, *blank)]
    frozen = [entry for entry in others if entry.suffix != ".lock"]
    return Confinement(writable=[config, sessions], read_only=frozen, blank=blank)


def _denied_reads(assignment: Assignment, users: dict[str, Any]) -> list[str]:
    """The user's own denials, and ours for where there is no sandbox to hide the files."""
    permissions = users.get("permissions")
    own = permissions.get("deny", []) if isinstance(permissions, dict) else []
    secrets = [path for path in assignment.hidden if path.is_relative_to(assignment.workspace)]
    files = [path for path in secrets if not assignment.scratch.is_relative_to(path)]
    return [*own, *(f"Read(/{path})" for path in files[:_MAX_DENY_RULES])]


def _environment(assignment: Assignment, users: dict[str, Any]) -> Env:
    given = users.get("env") if isinstance(users.get("env"), dict) else {}
    env = {name: str(value) for name, value in (given or {}).items() if name != "CLAUDE_CODE_PLUGIN_DIRS"}
    # An author's environment already has these, and may have better ones.
    env = {name: value for name, value in env.items() if name not in assignment.env}
    env |= {
        "CLAUDE_CODE_TMPDIR": str(assignment.scratch),
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    provider = assignment.spec.provider
    if assignment.spec.preset or provider not in (None, "anthropic", *_PROVIDERS):
        raise Refusal(
            Code.INVALID,
            _("Claude Code has no presets, and its providers are anthropic, bedrock, vertex and foundry."),
            _("Change this reviewer in config.toml."),
        )
    if provider:
        env |= {variable: "1" if name == provider else "" for name, variable in _PROVIDERS.items()}
    return env


def _shell_sandbox(env: Env, workspace: Path) -> dict[str, Any] | None:
    """Claude Code's own sandbox for commands, where it can run inside ours. It needs socat."""
    try:
        ours = find_sandbox(env)
    except NoSandbox:
        return None
    if not isinstance(ours, Bubblewrap) or not shutil.which("socat", path=env.get("PATH")):
        return None
    if (shares_proc := _nesting(ours)) is None:
        return None
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "enableWeakerNestedSandbox": shares_proc,
        "filesystem": {"denyWrite": [str(workspace)]},
    }


@cache
def _nesting(ours: Bubblewrap) -> bool | None:
    """Whether the inner sandbox must share our /proc, as it must for root. None if it can't run at all."""
    inner = [ours.program, "--ro-bind", "/", "/", "--unshare-user", "--unshare-pid", "--unshare-net"]
    for shares_proc, mount in ((False, ["--proc", "/proc"]), (True, [])):
        if runs_inside(ours, [*inner, *mount, "/bin/sh", "-c", ":"]):
            return shares_proc
    return None
