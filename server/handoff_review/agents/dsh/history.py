"""Reading DSH's stored sessions and their tool calls."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from handoff_review.agents.dsh.home import log_file, read_log, text_of
from handoff_review.agents.interface import Payload, StoredTurn
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS, Row, read_sessions
from handoff_review.agents.shared.tool_calls import named_path, shell_command
from handoff_review.sessions.model.session import LogKind, LogLine, PastSession

REVIEWER_PRESET = "handoff-reviewer"  # as in shared.mjs

_KINDS = (
    *("session", "permission/preset", "session/title", "working-directory/change"),
    *("user/message", "assistant/message", "tool/call", "tool/result", "turn/end"),
)
_FAILED_COMMAND = re.compile(r"^\[(?:exit code: (?!0\])|killed by|timed out)", re.MULTILINE)
_PATH_ARGUMENTS = {"write": "file_path", "edit": "file_path", "str_replace_editor": "path"}


def past_sessions(home: Path) -> Iterator[PastSession]:
    yield from read_sessions(filter(None, map(log_file, home.glob("sessions/*/*/"))), _read)


def stored_turns(file: Path) -> Iterator[StoredTurn]:
    turn = None
    for record in read_log(file, "user/message", "assistant/message", "turn/end"):
        with suppress(*SHAPE_ERRORS):
            data, at = record["data"], record["time"] / 1000
            if record["type"] == "user/message" and data["source"]["kind"] == "user":
                if turn:  # its process was killed, or the person spoke again in mid-turn
                    yield replace(turn, reply="")
                # Only the web page gives its prompts an `rpcId`.
                turn = StoredTurn(at, text_of(data["content"]), "", "rpcId" in data["source"])
            elif turn and record["type"] == "assistant/message":
                turn = replace(turn, reply=text_of(data["message"]["content"]) or turn.reply)
            elif turn and record["type"] == "turn/end":
                yield replace(turn, at=at, reply=turn.reply if data["reason"]["kind"] == "completed" else "")
                turn = None


def _read(file: Path, changed: float) -> PastSession | None:
    """None for a subagent, a reviewer and a session that was never used."""
    records = read_log(file, *_KINDS)
    header = next(records, {})
    if header.get("origin") == "subagent" or not (header.get("id") and header.get("cwd")):
        return None
    reader = _SessionReader(header["cwd"])
    for record in records:
        with suppress(*SHAPE_ERRORS):
            if record["data"].get("preset") == REVIEWER_PRESET:
                return None
            reader.add(record["type"], record["data"], record["time"] / 1000)
    if not reader.log:
        return None
    return PastSession(
        header["id"], header["cwd"], changed, reader.title, tuple(reader.files), tuple(reader.log)
    )


@dataclass
class _SessionReader:
    cwd: str
    title: str = ""
    reply: str = ""
    files: dict[str, None] = field(default_factory=dict)
    log: list[LogLine] = field(default_factory=list)
    calls: dict[str, Row] = field(default_factory=dict)

    def add(self, kind: str, data: Row, at: float) -> None:
        match kind:
            case "session/title":
                self.title = data["title"]
            case "working-directory/change":
                self.cwd = data["cwd"]
            case "user/message" if data["source"]["kind"] == "user":
                self.log.append(LogLine(at, LogKind.PROMPT, text_of(data["content"])))
            case "assistant/message":
                self.reply = text_of(data["message"]["content"]) or self.reply
            case "turn/end" if self.reply:
                self.log.append(LogLine(at, LogKind.REPLY, self.reply))
                self.reply = ""
            case "tool/call":
                self.calls[data["callId"]] = data
            case "tool/result":
                self._add_result(self.calls.pop(data["message"]["toolCallId"]), data["message"], at)

    def _add_result(self, call: Row, result: Row, at: float) -> None:
        arguments, failed = json.loads(call["arguments"]), result.get("isError")
        if command := shell_command(call["name"], arguments):
            output = text_of(result["content"])
            succeeded = not (failed or _FAILED_COMMAND.search(output))
            self.log.append(LogLine(at, LogKind.COMMAND, command, succeeded, output))
        elif not failed:
            self.files |= dict.fromkeys(edited_paths(call["name"], arguments, self.cwd))


def edited_paths(tool: str, arguments: Payload, cwd: str) -> tuple[str, ...]:
    return named_path(arguments.get(_PATH_ARGUMENTS[tool]), cwd) if tool in _PATH_ARGUMENTS else ()
