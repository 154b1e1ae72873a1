"""Claude Code's names, ours inside it, and where it keeps its files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from handoff_review.agents.interface import Env, user_home
from handoff_review.agents.shared.json_lines import parse_row

NAME = "claude"
TITLE = "Claude Code"
PROGRAM = "claude"
TESTED_VERSION = "2.1.358"

COMMAND = "handoff-review"
MCP_SERVER = "handoff"
OUR_TOOLS = tuple(f"mcp__{MCP_SERVER}__{name}" for name in ("review_items", "handoff", "request_review"))

# The session that `doctor` starts to see a hook fire. It is answered and never recorded.
PROBE_SESSION = "4a11d0ff-0000-4000-8000-000000000000"
PROBE_ANSWER = "The hub answered."


def config(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or user_home(env) / ".claude")


def settings(env: Env) -> Path:
    return config(env) / "settings.json"


def state_file(env: Env) -> Path:
    """The file with the user's MCP servers: in the home folder, or in CLAUDE_CONFIG_DIR if that is set."""
    return Path(env.get("CLAUDE_CONFIG_DIR") or user_home(env)) / ".claude.json"


def project_settings(workspace: Path) -> list[Path]:
    return [workspace / ".claude" / name for name in ("settings.json", "settings.local.json")]


def plugin(env: Env) -> Path:
    """A plugin in the skills folder loads without being registered anywhere."""
    return config(env) / "skills" / "handoff-review"


def inboxes(env: Env) -> list[Path]:
    """The folders of sessions' inbox sockets, and the list of sessions, which holds their keys."""
    bases = [env.get(name) for name in ("XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR", "TMPDIR")] + ["/tmp"]
    found = [Path(base, name) for base in bases if base for name in ("cc-socks", f"cc-socks-{os.getuid()}")]
    return [*found, config(env) / "sessions"]


def read_json(path: Path) -> dict[str, Any]:
    """Empty for a file that Claude Code couldn't use either."""
    try:
        return parse_row(path.read_bytes()) or {}
    except OSError:
        return {}


def running_sessions(config_folder: Path) -> Iterator[dict[str, Any]]:
    """A killed process leaves its entry behind, so check that each entry's process is still the same one."""
    for path in config_folder.glob("sessions/*.json"):
        entry = read_json(path)
        try:
            process = psutil.Process(entry["pid"])
            alive = process.status() != psutil.STATUS_ZOMBIE
            if alive and process.create_time() < entry["startedAt"] / 1000 + 5:
                yield entry
        except (psutil.Error, KeyError, TypeError):
            continue
