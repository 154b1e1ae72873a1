"""Reading OpenCode's own database of sessions and tool calls. One that can't be read counts as empty."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from handoff_review.agents.interface import Payload
from handoff_review.agents.shared.acp.reviewer import TurnAccount
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS
from handoff_review.agents.shared.tool_calls import named_path, patched_paths, shell_command
from handoff_review.sessions.model.session import LogKind, LogLine, PastSession
from handoff_review.usage import Usage

REVIEWER_AGENT = "handoff-reviewer"

_PARTS = """
    SELECT json_extract(message.data, '$.role'), part.data, part.time_created
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def _rows(database: Path, query: str, *values: object) -> Iterator[Any]:
    with suppress(sqlite3.Error):
        uri = f"{database.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            yield from connection.execute(query, values)


def is_gone(database: Path, session: str) -> bool:
    query = "SELECT count(*) FROM session WHERE id = ? AND time_archived IS NULL"
    return list(_rows(database, query, session)) == [(0,)]


def forked_from(database: Path, session: str) -> list[str]:
    """The older sessions that begin with the same message, newest first. A copy keeps its time."""
    query = """
        WITH first AS (SELECT time_created, data FROM message WHERE session_id = ?1 ORDER BY id LIMIT 1)
        SELECT session.id FROM first, session JOIN message ON message.session_id = session.id
        WHERE message.time_created = first.time_created
        AND json_extract(message.data, '$.time') = json_extract(first.data, '$.time')
        AND session.time_created < (SELECT time_created FROM session WHERE id = ?1)
        ORDER BY session.time_created DESC
    """
    return [key for (key,) in _rows(database, query, session)]


def holds_logins(database: Path) -> bool:
    """Most logins are in a file beside it, but an organisation's account is in here."""
    return any(list(_rows(database, f"SELECT 1 FROM {table} LIMIT 1")) for table in ("account", "credential"))


def was_answered(database: Path, session: str, text: str) -> bool:
    """Whether a prompt holds this text and the model has been called since."""
    query = """
        SELECT 1 FROM part JOIN message AS prompt ON prompt.id = part.message_id
        JOIN message AS later ON later.session_id = prompt.session_id AND later.id > prompt.id
        WHERE part.session_id = ? AND instr(part.data, ?)
        AND json_extract(prompt.data, '$.role') = 'user'
        AND json_extract(later.data, '$.role') = 'assistant' LIMIT 1
    """
    return bool(list(_rows(database, query, session, text)))


def account(database: Path, session: str, since: float) -> TurnAccount:
    """Over ACP, OpenCode reports only the last step of a turn."""
    usage, status = Usage(), None
    query = "SELECT data FROM message WHERE session_id = ? AND time_created >= ? ORDER BY id"
    for (data,) in _rows(database, query, session, since * 1000):
        message = json.loads(data)
        if used := message.get("tokens"):
            read = used["input"] + sum(used["cache"].values())
            usage += Usage(read, used["output"] + used["reasoning"], message.get("cost") or None)
        if error := message.get("error"):
            status = 401 if error["name"] == "ProviderAuthError" else error["data"].get("statusCode")
    return TurnAccount(usage, status)


def past_sessions(database: Path) -> Iterator[PastSession]:
    query = """
        SELECT id, directory, time_updated, title FROM session
        WHERE parent_id IS NULL AND agent IS NOT ? ORDER BY time_updated DESC
    """
    for session, cwd, changed, title in list(_rows(database, query, REVIEWER_AGENT)):
        files: dict[str, None] = {}
        log: list[LogLine] = []
        for role, data, at in _rows(database, _PARTS, session):
            with suppress(*SHAPE_ERRORS):
                part = json.loads(data)
                files |= dict.fromkeys(_edited(part, cwd))
                if line := _log_line(role, part, at / 1000):
                    # Only the model's last message in a turn is its reply.
                    if line.kind is LogKind.REPLY and log and log[-1].kind is LogKind.REPLY:
                        log.pop()
                    log.append(line)
        if log:
            named = "" if title.startswith("New session - ") else title
            yield PastSession(session, cwd, changed / 1000, named, tuple(files), tuple(log))


def _edited(part: Any, cwd: str) -> tuple[str, ...]:
    done = part["type"] == "tool" and part["state"]["status"] == "completed"
    return edited_paths(part["tool"], part["state"]["input"], cwd) if done else ()


def _log_line(role: str, part: Any, at: float) -> LogLine | None:
    if part["type"] == "text" and part["text"].strip():
        injected = part.get("synthetic") or part.get("ignored") or "handoffReview" in part.get("metadata", ())
        return (
            None
            if injected
            else LogLine(at, LogKind.PROMPT if role == "user" else LogKind.REPLY, part["text"])
        )
    if part["type"] == "tool" and (command := shell_command(part["tool"], part["state"]["input"])):
        state = part["state"]
        succeeded = state["status"] == "completed" and state["metadata"].get("exit") == 0
        return LogLine(at, LogKind.COMMAND, command, succeeded, state.get("output", ""))
    return None


def edited_paths(tool: str, arguments: Payload, cwd: str) -> tuple[str, ...]:
    if tool == "apply_patch":
        return patched_paths(str(arguments.get("patchText", "")), cwd)
    return named_path(arguments.get("filePath"), cwd) if tool in ("write", "edit") else ()
