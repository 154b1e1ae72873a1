"""Past sessions, read from Codex's rollouts."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from handoff_review.agents.codex.home import Home
from handoff_review.agents.codex.rollout import call_end, marks, script_of, text_of, unpack
from handoff_review.agents.shared.json_lines import (
    HISTORY_OUTPUT_CHARS,
    Row,
    read_rows,
    read_sessions,
    time_of,
)
from handoff_review.sessions.model.session import LogKind, LogLine, PastSession

_KINDS = marks("session_meta", "UserMessage", "task_complete", "CommandExecution", "FileChange")


def past_sessions(home: Home) -> Iterator[PastSession]:
    titles = {row.get("id", ""): row.get("thread_name") for row in read_rows(home.titles)}
    yield from read_sessions(home.sessions.glob("*/*/*/rollout-*.jsonl"), partial(_read, titles=titles))


def _read(path: Path, changed: float, titles: Row) -> PastSession | None:
    rows = read_rows(path, *_KINDS)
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
