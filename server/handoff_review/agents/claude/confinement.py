"""The flags, settings and sandboxes that keep Claude Code read-only. A resumed session needs them again."""

import asyncio
import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from handoff_review.agents.claude import home, login
from handoff_review.agents.claude.home import PROGRAM, TITLE
from handoff_review.agents.interface import Assignment, Env, user_home
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.agents.shared.settings.files import read_settings
from handoff_review.files import write_atomically
from handoff_review.sandbox.policy import (
    Bubblewrap,
    Confinement,
    Sandbox,
    as_pattern,
    runs_inside,
    try_sandbox,
)
from handoff_review.sandbox.programs import find_program
from handoff_review.sandbox.protection import Protection

_A_CENTURY_IN_DAYS = 36_500
# Folders of scripts that live sessions run. The reviewer's shell writes there too, so it gets blank ones.
_SCRIPT_FOLDERS = ("shell-snapshots", "session-env")

# Hidden only from commands: the agent itself needs some of these to log in.
_CREDENTIALS = (".ssh", ".aws", ".azure", ".gnupg", ".kube", ".netrc", ".git-credentials", ".config/gcloud")


async def confined(
    assignment: Assignment, arguments: list[str], *, chat: bool = False
) -> tuple[Launch, Protection]:
    ours = await try_sandbox(assignment.env)
    sandbox = await asyncio.to_thread(_shell_sandbox, assignment, ours)
    flags, env, needs = await asyncio.to_thread(_prepare, assignment, ours, sandbox, chat)
    launch = await confine(replace(assignment, env=env), TITLE, [PROGRAM, *arguments, *flags], needs)
    return launch, Protection(True, launch.sandbox, shell=bool(sandbox))


def _prepare(
    assignment: Assignment, ours: Sandbox | None, sandbox: dict[str, Any] | None, chat: bool
) -> tuple[list[str], dict[str, str], Confinement]:
    """Write the settings file. Returns the flags, the environment and the folders that it needs."""
    spec, config = assignment.spec, home.config(assignment.env)
    users = read_settings(home.settings(assignment.env))
    settings = login.kept_settings(users) | {
        "permissions": {"deny": _users_denials(users) + ([] if ours else _secret_denials(assignment))},
        "cleanupPeriodDays": _A_CENTURY_IN_DAYS,  # or it would prune the user's transcripts by its default
    }
    # Without `--restricted`, `-p` obeys the workspace's settings unasked, and they can name programs.
    flags = ["--restricted", "--strict-mcp-config", "--no-chrome", "--permission-mode", "dontAsk"]
    flags += ["--add-dir", str(assignment.scratch), f"--name={assignment.title}"]
    flags += [
        f"--{flag}={value}" for flag, value in (("model", spec.model), ("effort", spec.effort)) if value
    ]

    if sandbox:
        settings["sandbox"] = sandbox
        flags += ["--tools", "Read,Grep,Glob,Bash", "--allowedTools", "Bash"]
    else:
        flags += ["--tools", "Read,Grep,Glob"]
    if chat and (plugin := home.plugin(assignment.env)).exists():
        flags += ["--plugin-dir", str(plugin)]
    else:
        settings["disableAllHooks"] = True

    env = login.environment(assignment, users) | {
        "CLAUDE_CODE_TMPDIR": str(assignment.scratch),
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "" if chat else "1",  # "@path" in a diff would pull the file in
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    # In a file: the rules may be too many for an argument.
    file = assignment.beside_scratch("claude") / ("chat.json" if chat else "round.json")
    write_atomically(file, json.dumps(settings).encode())
    blank = [config / name for name in _SCRIPT_FOLDERS] if sandbox else []
    needs = _needs(assignment.env, blank)
    needs = replace(needs, read_only=[*needs.read_only, file.parent])
    return [*flags, "--settings", str(file)], env, needs


def _needs(env: Env, blank: list[Path]) -> Confinement:
    """The credentials stay writable: if a renewed login can't be saved, the person is logged out."""
    config = home.config(env)
    sessions, credentials = config / "projects", config / ".credentials.json"
    writable = [sessions, *([user_home(env) / "Library/Keychains"] if sys.platform == "darwin" else [])]
    if not credentials.exists():
        return Confinement(disposable=[config], writable=writable, blank=blank)
    others = [entry for entry in config.iterdir() if entry not in (sessions, credentials, *blank)]
    frozen = [entry for entry in others if entry.suffix != ".lock"]
    return Confinement(writable=[config, *writable], read_only=frozen, blank=blank)


def _users_denials(users: dict[str, Any]) -> list[str]:
    permissions = users.get("permissions")
    return list(permissions.get("deny", [])) if isinstance(permissions, dict) else []


def _secret_denials(assignment: Assignment) -> list[str]:
    """Deny rules for the secret files, used when no sandbox hides them."""
    secrets = [path for path in assignment.hidden if path.is_relative_to(assignment.workspace)]
    files = [path for path in secrets if not assignment.scratch.is_relative_to(path)]
    return [f"Read(/{as_pattern(path)})" for path in files]


def _shell_sandbox(assignment: Assignment, ours: Sandbox | None) -> dict[str, Any] | None:
    """Claude Code's own sandbox for commands. A reviewer has a shell only where that runs inside ours."""
    env = assignment.env
    if not isinstance(ours, Bubblewrap) or not find_program("socat", env):
        return None
    if (shares_proc := _nesting(ours)) is None:
        return None
    unread = [user_home(env) / name for name in _CREDENTIALS] + [home.state_file(env)]
    unread += [home.config(env) / name for name in (".credentials.json", "settings.json", "projects")]
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "enableWeakerNestedSandbox": shares_proc,
        "filesystem": {
            "denyWrite": [str(assignment.workspace)],
            "denyRead": [str(path) for path in unread if not assignment.workspace.is_relative_to(path)],
        },
    }


@cache
def _nesting(ours: Bubblewrap) -> bool | None:
    """Whether the inner sandbox must share our /proc, as it must for root. None if it can't run at all."""
    inner = [ours.program, "--ro-bind", "/", "/", "--unshare-user", "--unshare-pid", "--unshare-net"]
    for shares_proc, mount in ((False, ["--proc", "/proc"]), (True, [])):
        if runs_inside(ours, [*inner, *mount, "/bin/sh", "-c", ":"]):
            return shares_proc
    return None
