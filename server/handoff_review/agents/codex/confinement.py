"""Starting a reviewer's Codex: read-only in its own sandbox and ours, without the user's extensions."""

import asyncio
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from handoff_review.agents.codex.home import NAME, TITLE, Home, socket_folder
from handoff_review.agents.interface import Assignment
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.agents.shared.settings.files import Data, read_settings
from handoff_review.sandbox.policy import Confinement, as_pattern, try_sandbox

_PROFILE = "handoff_review"
_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "memories", "goals", "multi_agent", "image_generation"),
    *("browser_use", "computer_use", "shell_snapshot", "unbounded_connection_retries"),
)
_USERS_OWN = ("config.toml", "hooks.json", "AGENTS.md", "rules", "plugins", "packages")


async def launch(assignment: Assignment, words: Sequence[str], loosened: Data | None = None) -> Launch:
    """`words` follow `codex`. Every setting is given at each start, whatever a resumed session had."""
    home = Home.named_by(assignment.env)
    # Seatbelt sandboxes don't nest, and only Codex's own keeps commands from sockets.
    wrapped = sys.platform != "darwin" and await try_sandbox(assignment.env) is not None
    # Codex hides its sockets' folder from commands itself, and runs none unless that folder is private.
    hidden = tuple(path for path in assignment.hidden if path not in (socket_folder(), home.socket.parent))
    settings = await asyncio.to_thread(_settings, assignment, home, () if wrapped else hidden)
    command = [NAME, words[0], *_overrides(settings | (loosened or {})), *words[1:]]
    users_own = [*(home.folder / name for name in _USERS_OWN), *home.folder.glob("*.config.toml")]
    needs = Confinement(
        writable=[home.folder, socket_folder()],
        read_only=[*users_own, schema_file(assignment).parent],
    )
    return await confine(replace(assignment, hidden=hidden), TITLE, command, needs, sandboxed=wrapped)


def schema_file(assignment: Assignment) -> Path:
    return assignment.beside_scratch(NAME) / "report-schema.json"


def _settings(assignment: Assignment, home: Home, hidden: Sequence[Path]) -> Data:
    spec = assignment.spec
    # While any path is denied, not even a command that the user's rules allow leaves the sandbox.
    denied = {as_pattern(path): "deny" for path in (home.folder / "auth.json", *hidden)}
    files = {":root": "read", **denied, str(assignment.scratch): "write"}
    if any(assignment.workspace.is_relative_to(path) for path in hidden):
        files[str(assignment.workspace)] = "read"
    chosen = {"model": spec.model, "model_provider": spec.provider, "model_reasoning_effort": spec.effort}
    return {
        f"permissions.{_PROFILE}": {"filesystem": files},
        "default_permissions": _PROFILE,
        # The workspace's own settings could name servers, or add to the profile above.
        "projects": {str(assignment.workspace): {"trust_level": "untrusted"}},
        "approval_policy": "never",
        "approvals_reviewer": "user",
        "web_search": "disabled",
        "agents.enabled": False,
        "notify": [],
        "shell_environment_policy.ignore_default_excludes": False,  # commands see no keys or tokens
        "mcp_servers": _servers_off(assignment, home),
        **{f"features.{name}": False for name in _FEATURES_OFF},
        **{key: value for key, value in chosen.items() if value},
    }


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
