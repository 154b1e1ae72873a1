"""Gemini's transcripts. A message is written again, under the same id, each time that it changes."""

import json
from collections.abc import Iterator
from pathlib import Path

from handoff_review.agents.gemini.home import transcripts
from handoff_review.agents.gemini.tools import call_end, call_start
from handoff_review.agents.shared.json_lines import (
    HISTORY_OUTPUT_CHARS,
    Row,
    read_rows,
    read_sessions,
    time_of,
)
from handoff_review.sessions.model.session import LogKind, LogLine, PastSession
from handoff_review.usage import Usage

_NOT_TYPED = ("/", "<session_context>", "<hook_context>", "I ran the following shell command:")


def title_in(row: Row) -> str | None:
    summary: str | None = row.get("$set", row).get("summary")
    return summary


def context_in(message: Row) -> str:
    """What hooks added to a prompt or to a tool's result."""
    if message.get("type") != "user":
        return ""
    return json.dumps(message.get("content")).partition("<hook_context>")[2]


def set_title(path: Path, title: str) -> None:
    with path.open("a") as file:
        file.write(json.dumps({"$set": {"summary": title}}) + "\n")


def spent_since(path: Path, since: float) -> Usage:
    counted = {
        row["id"]: row["tokens"] for row in read_rows(path) if row.get("tokens") and time_of(row) >= since
    }
    each = (
        Usage(used["input"] + used["tool"], used["output"] + used["thoughts"]) for used in counted.values()
    )
    return sum(each, Usage())


def past_sessions(folder: Path) -> Iterator[PastSession]:
    yield from read_sessions(transcripts(folder), _read)


def _read(path: Path, changed: float) -> PastSession | None:
    cwd = (path.parents[1] / ".project_root").read_text().strip()
    rows = read_rows(path)
    head = next(rows, {})
    title = title_in(head)
    lines: dict[str, list[LogLine]] = {}
    files: dict[str, None] = {}
    for row in rows:
        title = title_in(row) or title
        if "id" in row:
            lines[row["id"]] = list(_lines(row, cwd))
        for call in row.get("toolCalls", ()):
            if call["status"] == "success":
                files |= dict.fromkeys(call_start("", call["name"], call["args"], cwd).paths)
    log = tuple(line for some in lines.values() for line in some)
    return PastSession(head["sessionId"], cwd, changed, title or "", tuple(files), log) if log else None


def _lines(message: Row, cwd: str) -> Iterator[LogLine]:
    content, calls = message.get("displayContent") or message["content"], message.get("toolCalls", ())
    if message["type"] == "user":
        typed = content if isinstance(content, str) else content[0].get("text", "") if content else ""
        if typed and not typed.startswith(_NOT_TYPED):
            yield LogLine(time_of(message), LogKind.PROMPT, typed)
    elif (
        message["type"] == "gemini"
        and message.get("model")
        and isinstance(content, str)
        and content
        and not calls
    ):
        yield LogLine(time_of(message), LogKind.REPLY, content)
    for call in calls:
        if command := call_start("", call["name"], call["args"], cwd).command:
            results = (
                part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or ()
            )
            told = "".join(result.get("output", "") for result in results).partition("\n\n<hook_context>")[0]
            ended = call_end("", call["name"], told, call["status"] == "error")
            yield LogLine(
                time_of(message),
                LogKind.COMMAND,
                command,
                ended.succeeded,
                ended.output[-HISTORY_OUTPUT_CHARS:],
            )
