"""The flags, settings and sandbox that keep Claude Code read-only. A resumed session needs them again."""

import asyncio
import glob
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from handoff_review.agents.claude import home, login
from handoff_review.agents.claude.home import PROGRAM, TITLE
from handoff_review.agents.interface import Assignment, Env, user_home
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.agents.shared.settings.files import read_settings
from handoff_review.agents.shared.tools import offer
from handoff_review.agents.shared.tools.command import tools_command
from handoff_review.files import write_atomically
from handoff_review.sandbox.policy import Confinement

_A_CENTURY_IN_DAYS = 36_500
_READ_RULE = re.compile(r"Read\((//|~/|\.?/|)(.+)\)")


async def confined(assignment: Assignment, arguments: list[str], *, chat: bool = False) -> Launch:
    flags, env, needs = await asyncio.to_thread(_prepare, assignment, chat)
    return await confine(replace(assignment, env=env), TITLE, [PROGRAM, *arguments, *flags], needs)


def _prepare(assignment: Assignment, chat: bool) -> tuple[list[str], dict[str, str], Confinement]:
    """Write the settings file. Returns the flags, the environment and the folders that it needs."""
    spec = assignment.spec
    users = read_settings(home.settings(assignment.env))
    settings, env = login.settings_and_environment(assignment, users)
    denials = _users_denials(users)
    settings |= {
        "permissions": {"deny": denials},
        "cleanupPeriodDays": _A_CENTURY_IN_DAYS,  # or it would prune the user's transcripts by its default
    }
    # Without `--restricted`, `-p` obeys the workspace's settings unasked, and they can name programs.
    flags = ["--restricted", "--strict-mcp-config", "--no-chrome", "--permission-mode", "dontAsk"]
    flags += [f"--name={assignment.title}"]
    flags += [
        f"--{flag}={value}" for flag, value in (("model", spec.model), ("effort", spec.effort)) if value
    ]

    program, *words = tools_command(assignment, list(_denied_paths(denials, assignment)))
    server = {"command": program, "args": words, "alwaysLoad": True, "timeout": offer.CALL_SECONDS * 1000}
    flags += ["--tools", "", "--mcp-config", json.dumps({"mcpServers": {offer.SERVER: server}})]
    flags += ["--allowedTools", f"mcp__{offer.SERVER}"]
    if chat and (plugin := home.plugin(assignment.env)).exists():
        flags += ["--plugin-dir", str(plugin)]
    else:
        settings["disableAllHooks"] = True

    env |= {
        "CLAUDE_CODE_TMPDIR": str(assignment.scratch),
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "" if chat else "1",  # "@path" in a diff would pull the file in
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
        "DISABLE_AUTOUPDATER": "1",
    }
    file = assignment.beside_scratch("claude") / ("chat.json" if chat else "round.json")
    write_atomically(file, json.dumps(settings).encode())
    needs = _needs(assignment.env)
    needs = replace(needs, read_only=[*needs.read_only, file.parent])
    return [*flags, "--settings", str(file)], env, needs


def _needs(env: Env) -> Confinement:
    """The credentials stay writable: if a renewed login can't be saved, the person is logged out."""
    config = home.config(env)
    sessions, credentials = config / "projects", config / ".credentials.json"
    if not credentials.exists():
        return Confinement(disposable=[config], writable=[sessions])
    others = [entry for entry in config.iterdir() if entry not in (sessions, credentials)]
    frozen = [entry for entry in others if entry.suffix != ".lock"]
    return Confinement(writable=[config, sessions], read_only=frozen)


def _users_denials(users: dict[str, Any]) -> list[str]:
    permissions = users.get("permissions")
    return list(permissions.get("deny", [])) if isinstance(permissions, dict) else []


def _denied_paths(denials: list[str], assignment: Assignment) -> Iterator[str]:
    """The `Read(…)` rules as globs. Claude Code applies them only to its own tools."""
    roots = {"//": "", "~/": user_home(assignment.env).resolve()}
    for rule in filter(None, (_READ_RULE.fullmatch(str(each)) for each in denials)):
        start, pattern = rule[1], rule[2].rstrip("/")
        root = glob.escape(str(roots.get(start, assignment.project.resolve())))
        yield f"{root}/{pattern.replace('**/', '')}"
        yield f"{root}/{pattern}" if start in roots else f"{root}/*/{pattern.removeprefix('**/')}"
