"""The command line and sandbox that keep Claude Code read-only. None of it survives a resume by itself."""

import asyncio
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from handoff_review.agents.claude import folders, login, shell
from handoff_review.agents.claude.names import PROGRAM, TITLE
from handoff_review.agents.interface import Assignment
from handoff_review.agents.process import Launch, confine
from handoff_review.agents.sandbox import Confinement
from handoff_review.agents.settings_files import read_settings
from handoff_review.core.protection import Protection

_MAX_DENY_RULES = 300  # they travel in one argument
_A_CENTURY_IN_DAYS = 36_500


@dataclass(frozen=True)
class Limited:
    launch: Launch
    protection: Protection


@dataclass(frozen=True)
class _Plan:
    flags: list[str]
    env: dict[str, str]
    needs: Confinement
    shell: bool


async def limited(assignment: Assignment, arguments: list[str], *, chat: bool = False) -> Limited:
    plan = await asyncio.to_thread(_plan, assignment, chat)
    command = [PROGRAM, *arguments, *plan.flags]
    launch = await confine(replace(assignment, env=plan.env), TITLE, command, plan.needs)
    return Limited(launch, Protection(True, launch.sandbox, plan.shell))


def _plan(assignment: Assignment, chat: bool) -> _Plan:
    spec, config = assignment.spec, folders.config(assignment.env)
    users = read_settings(folders.settings(assignment.env))
    sandbox = shell.sandbox_settings(assignment)
    settings = login.kept_settings(users) | {
        "permissions": {"deny": _users_denials(users) + ([] if sandbox else _secret_denials(assignment))},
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
    blank = [config / name for name in shell.SCRIPT_FOLDERS] if sandbox else []
    return _Plan([*flags, "--settings", json.dumps(settings)], env, _needs(config, blank), bool(sandbox))


def _needs(config: Path, blank: list[Path]) -> Confinement:
    sessions, credentials = config / "projects", config / ".credentials.json"
    if not credentials.exists():
        return Confinement(disposable=[config], writable=[sessions], blank=blank)
    # A renewed subscription login replaces this file, and one that isn't saved logs the person out.
    others = [entry for entry in config.iterdir() if entry not in (sessions, credentials, *blank)]
    frozen = [entry for entry in others if entry.suffix != ".lock"]
    return Confinement(writable=[config, sessions], read_only=frozen, blank=blank)


def _users_denials(users: dict[str, Any]) -> list[str]:
    permissions = users.get("permissions")
    return list(permissions.get("deny", [])) if isinstance(permissions, dict) else []


def _secret_denials(assignment: Assignment) -> list[str]:
    """For where no sandbox hides these files."""
    secrets = [path for path in assignment.hidden if path.is_relative_to(assignment.workspace)]
    files = [path for path in secrets if not assignment.scratch.is_relative_to(path)]
    return [f"Read(/{path})" for path in files[:_MAX_DENY_RULES]]
