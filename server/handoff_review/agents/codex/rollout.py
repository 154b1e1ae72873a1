"""The rows of a rollout, which is Codex's transcript of one session."""

import shlex
from typing import Any

from handoff_review.agents.shared.json_lines import Row
from handoff_review.sessions.model.events import CallEnded

_UNTIMED_SECONDS = 0.5  # Codex starts a command's clock a little after the command


def unpack(row: Row) -> tuple[str, dict[str, Any]]:
    """A row's kind and content. A finished item goes by the item's own type, such as "UserMessage"."""
    payload = row.get("payload")
    if not isinstance(payload, dict):
        return "", {}
    if payload.get("type") == "item_completed":
        payload = payload["item"]
    return payload.get("type") or row.get("type", ""), payload


def marks(*kinds: str) -> tuple[str, ...]:
    """Texts that pick out these kinds of row before they are parsed."""
    return tuple(f'"type":"{kind}"' for kind in kinds)


def text_of(content: str | list[Row] | None) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def script_of(command: str | list[str]) -> str:
    """A command as the model wrote it, without the shell that Codex puts around it."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        return str(command)
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def call_end(item: Row) -> CallEnded:
    """From a "CommandExecution", "FileChange" or "McpToolCall" item."""
    succeeded = item.get("status") == "completed" and not item.get("exit_code")
    ran = item.get("duration")
    seconds = ran["secs"] + ran["nanos"] / 1e9 + _UNTIMED_SECONDS if isinstance(ran, dict) else None
    return CallEnded(item["id"], succeeded, item.get("aggregated_output") or "", seconds)
