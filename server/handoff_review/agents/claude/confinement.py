"""The command line and sandbox that keep Claude Code read-only. None of it survives a resume by itself."""

import asyncio
import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from handoff_review.agents.claude import folders, login, shell
from handoff_review.agents.claude.names import PROGRAM, TITLE
from handoff_review.agents.interface import Assignment, Env
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.agents.shared.settings.files import read_settings
from handoff_review.files import write_atomically
from handoff_review.sandbox.policy import Confinement, Sandbox, as_pattern, try_sandbox
from handoff_review.sandbox.protection import Protection

_A_CENTURY_IN_DAYS = 36_500


@dataclass(frozen=True)
class Limited:
    launch: Launch
    protection: Protection


@dataclass(frozen=True)
class _LaunchOptions:
    flags: list[str]
    env: dict[str, str]
    needs: Confinement
    shell: bool


async def limited(assignment: Assignment, arguments: list[str], *, chat: bool = False) -> Limited:
    plan = await asyncio.to_thread(_plan, assignment, await try_sandbox(assignment.env), chat)
    command = [PROGRAM, *arguments, *plan.flags]
    launch = await confine(replace(assignment, env=plan.env), TITLE, command, plan.needs)
    return Limited(launch, Protection(True, launch.sandbox, plan.shell))


def _plan(assignment: Assignment, ours: Sandbox | None, chat: bool) -> _LaunchOptions:
    spec, config = assignment.spec, folders.config(assignment.env)
    users = read_settings(folders.settings(assignment.env))
    sandbox = shell.sandbox_settings(assignment, ours)
    settings = login.kept_settings(users) | {
        "permissions": {"deny": _users_denials(users) + ([] if ours else _secret_denials(assignment))},
        "cleanupPeriodDays": _A_CENTURY_IN_DAYS,  # or it would prune the user's transcripts by its default
    }
    # Plain `-p` obeys the workspace's settings, which can name programs and a vendor, and asks no one.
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
    if chat and (plugin := folders.plugin(assignment.env)).exists():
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
    blank = [config / name for name in shell.SCRIPT_FOLDERS] if sandbox else []
    needs = _needs(assignment.env, blank)
    needs = replace(needs, read_only=[*needs.read_only, file.parent])
    return _LaunchOptions([*flags, "--settings", str(file)], env, needs, bool(sandbox))


def _needs(env: Env, blank: list[Path]) -> Confinement:
    """A renewed subscription login that can't be saved logs the person out."""
    config = folders.config(env)
    sessions, credentials = config / "projects", config / ".credentials.json"
    writable = [sessions, *([folders.home(env) / "Library/Keychains"] if sys.platform == "darwin" else [])]
    if not credentials.exists():
        return Confinement(disposable=[config], writable=writable, blank=blank)
    others = [entry for entry in config.iterdir() if entry not in (sessions, credentials, *blank)]
    frozen = [entry for entry in others if entry.suffix != ".lock"]
    return Confinement(writable=[config, *writable], read_only=frozen, blank=blank)


def _users_denials(users: dict[str, Any]) -> list[str]:
    permissions = users.get("permissions")
    return list(permissions.get("deny", [])) if isinstance(permissions, dict) else []


def _secret_denials(assignment: Assignment) -> list[str]:
    """For where no sandbox hides these files."""
    secrets = [path for path in assignment.hidden if path.is_relative_to(assignment.workspace)]
    files = [path for path in secrets if not assignment.scratch.is_relative_to(path)]
    return [f"Read(/{as_pattern(path)})" for path in files]
