"""Reading rollouts, which are Codex's transcripts of its sessions."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from handoff_review.agents.codex.home import Home
from handoff_review.agents.shared.json_lines import (
    HISTORY_OUTPUT_CHARS,
    Row,
    read_rows,
    read_sessions,
    time_of,
)
from handoff_review.sessions.model.events import CallEnded
from handoff_review.sessions.model.session import LogKind, LogLine, PastSession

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


def past_sessions(home: Home) -> Iterator[PastSession]:
    titles = {row.get("id", ""): row.get("thread_name") for row in read_rows(home.titles)}
    yield from read_sessions(home.sessions.glob("*/*/*/rollout-*.jsonl"), partial(_read, titles=titles))


def _read(path: Path, changed: float, titles: Row) -> PastSession | None:
    rows = read_rows(
        path, *marks("session_meta", "UserMessage", "task_complete", "CommandExecution", "FileChange")
    )
    kind, meta = unpack(next(rows, {}))
    if kind != "session_meta" or isinstance(meta.get("source"), dict):  # a subagent's, or the guardian's
        return None
    log: list[LogLine] = []
    files: dict[str, None] = {}
    for row in rows:
        kind, body = unpack(row)
        if kind == "UserMessage":
            log.append(LogLine(time_of(row), LogKind.PROMPT, text_of(body["content"])))
        elif kind == "task_complete" and body.get("last_agent_message"):
            log.append(LogLine(time_of(row), LogKind.REPLY, body["last_agent_message"]))
        elif kind == "CommandExecution":
            ended, command = call_end(body), script_of(body["command"])
            log.append(
                LogLine(
                    time_of(row),
                    LogKind.COMMAND,
                    command,
                    ended.succeeded,
                    ended.output[-HISTORY_OUTPUT_CHARS:],
                )
            )
        elif kind == "FileChange" and body.get("status") == "completed":
            files |= {change.get("move_path") or name: None for name, change in body["changes"].items()}
    if not log:
        return None
    return PastSession(
        meta["id"], meta["cwd"], changed, titles.get(meta["id"]) or "", tuple(files), tuple(log)
    )
