"""Starting a reviewer's Codex: with our tools in place of its shell, and none of the user's extensions."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path

from handoff_review.agents.codex.home import NAME, TITLE, Home
from handoff_review.agents.interface import Assignment
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.agents.shared.settings.files import Data, read_settings
from handoff_review.agents.shared.tools import offer
from handoff_review.agents.shared.tools.command import tools_command
from handoff_review.sandbox.policy import Confinement

_PROFILE = "handoff_review"
_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "memories", "goals", "multi_agent", "image_generation"),
    *("browser_use", "computer_use", "shell_snapshot", "unbounded_connection_retries"),
    *("shell_tool", "unified_exec", "view_image"),  # each could read any file
)
_USERS_OWN = ("config.toml", "hooks.json", "AGENTS.md", "rules", "plugins", "packages")


async def launch(assignment: Assignment, words: Sequence[str], loosened: Data | None = None) -> Launch:
    """`words` follow `codex`. Every setting is given at each start, whatever a resumed session had."""
    home = Home.named_by(assignment.env)
    settings = await asyncio.to_thread(_settings, assignment, home)
    command = [NAME, words[0], *_overrides(settings | (loosened or {})), *words[1:]]
    users_own = [*(home.folder / name for name in _USERS_OWN), *home.folder.glob("*.config.toml")]
    needs = Confinement(writable=[home.folder], read_only=[*users_own, schema_file(assignment).parent])
    return await confine(assignment, TITLE, command, needs)


def schema_file(assignment: Assignment) -> Path:
    return assignment.beside_scratch(NAME) / "report-schema.json"


def _settings(assignment: Assignment, home: Home) -> Data:
    spec = assignment.spec
    chosen = {"model": spec.model, "model_provider": spec.provider, "model_reasoning_effort": spec.effort}
    return {
        # For `apply_patch`, which can't be turned off. Plain `codex resume` refuses a profile that it lacks.
        f"permissions.{_PROFILE}": {"filesystem": {":root": "read"}},
        "default_permissions": _PROFILE,
        "project_doc_max_bytes": 0,  # AGENTS.md could be a link to any file
        # The workspace's own settings could name servers.
        "projects": {str(assignment.workspace): {"trust_level": "untrusted"}},
        "approval_policy": "never",
        "approvals_reviewer": "user",
        "web_search": "disabled",
        "agents.enabled": False,
        "notify": [],
        "mcp_servers": _with_ours(_servers_off(assignment, home), assignment),
        **{f"features.{name}": False for name in _FEATURES_OFF},
        **{key: value for key, value in chosen.items() if value},
    }


def _with_ours(servers: Data, assignment: Assignment) -> Data:
    command = tools_command(assignment)
    ours = {
        "command": command[0],
        "args": command[1:],
        "required": True,
        "startup_timeout_sec": 60,
        "tool_timeout_sec": offer.CALL_SECONDS,
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["code_mode", "deferred"],  # a script stops waiting for a call after 30 seconds
    }
    # Codex would merge ours into a server of the user's with the same name.
    return servers | {f"handoff_{offer.SERVER}" if offer.SERVER in servers else offer.SERVER: ours}


def _servers_off(assignment: Assignment, home: Home) -> Data:
    """Disable each MCP server by name. Codex exits if an entry has no address, so each gets a dummy."""
    files = [Path("/etc/codex/config.toml"), home.config]
    files += [home.folder / f"{assignment.spec.preset}.config.toml"] if assignment.spec.preset else []
    servers = {}
    for file in filter(Path.is_file, files):
        for name, server in read_settings(file).get("mcp_servers", {}).items():
            if "url" in server or "command" in server:
                address = {"url": "http://localhost"} if "url" in server else {"command": "false"}
                servers[name] = address | {"enabled": False}
    return servers


def _overrides(settings: Data) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_as_toml(value)}")]


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_toml(key)}={_as_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
