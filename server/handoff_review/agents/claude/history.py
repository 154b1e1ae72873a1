"""Stored sessions, for the journal's backfill."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handoff_review.agents.claude import tools
from handoff_review.agents.claude.transcript import TITLE_ROWS, Title, blocks, blocks_in
from handoff_review.agents.shared.json_lines import (
    HISTORY_OUTPUT_CHARS,
    SHAPE_ERRORS,
    Row,
    read_rows,
    read_sessions,
    time_of,
)
from handoff_review.sessions.model.events import CallKind
from handoff_review.sessions.model.session import LogKind, LogLine, PastSession

_WANTED = ('"type":"user"', '"type":"assistant"', '"queued_command"', *TITLE_ROWS)
_SLASH_COMMAND = re.compile(r"<command-name>(.*?)</command-name>.*?<command-args>(.*?)</command-args>", re.S)


def past_sessions(config: Path) -> Iterator[PastSession]:
    yield from read_sessions(config.glob("projects/*/*.jsonl"), _read)


def _read(path: Path, modified: float) -> PastSession | None:
    reader = _Reader()
    for row in read_rows(path, *_WANTED):
        reader.take(row)
    for subagent in path.with_suffix("").glob("subagents/*.jsonl"):
        for row in read_rows(subagent, *_WANTED):
            reader.take(row | {"isSidechain": True})
    if not (reader.cwd and reader.log):
        return None
    log = sorted(reader.log, key=lambda line: line.at)
    title = reader.title.text or ""
    return PastSession(path.stem, reader.cwd, log[-1].at or modified, title, tuple(reader.files), tuple(log))


class _Reader:
    def __init__(self) -> None:
        self.cwd = ""
        self.title = Title()
        self.files: dict[str, None] = {}
        self.log: list[LogLine] = []
        self._calls: dict[str, Row] = {}

    def take(self, row: Row) -> None:
        with suppress(*SHAPE_ERRORS):
            self.title.note(row)
            self.cwd = self.cwd or row.get("cwd", "")
            at = time_of(row)
            self._calls |= {call["id"]: call for call in blocks(row, "tool_use")}
            for result in blocks(row, "tool_result"):
                self._note_result(self._calls.pop(result["tool_use_id"]), result, row, at)
            if not row.get("isSidechain"):
                self._note_words(row, at)

    def _note_words(self, row: Row, at: float) -> None:
        if prompt := _prompt_in(row):
            self.log.append(LogLine(at, LogKind.PROMPT, prompt))
        reply = _text(blocks(row, "text")) if row["type"] == "assistant" else ""
        if reply and not row.get("isApiErrorMessage"):
            self.log.append(LogLine(at, LogKind.REPLY, reply))

    def _note_result(self, call: Row, result: Row, row: Row, at: float) -> None:
        succeeded = not result.get("is_error")
        if row.get("toolDenialKind"):
            return
        if command := tools.command_in(call["name"], call["input"]):
            output = _text(blocks_in(result.get("content"), "text"))[-HISTORY_OUTPUT_CHARS:]
            known = None if call["input"].get("run_in_background") else succeeded
            self.log.append(LogLine(at, LogKind.COMMAND, command, known, output))
        path = tools.path_in(call["input"], self.cwd)
        if path and succeeded and tools.kind_of(call["name"]) is CallKind.EDIT:
            self.files[path] = None


def _text(found: list[Row]) -> str:
    return "\n".join(block["text"] for block in found).strip()


def _prompt_in(row: Row) -> str:
    """The row's prompt, if the person wrote it. A prompt given with `-p` has no origin."""
    attachment = row.get("attachment") or {}
    origin = ((attachment or row).get("origin") or {}).get("kind")
    if origin != "human" and not (origin is None and row.get("promptSource") == "sdk"):
        return ""
    text = _text(blocks_in(attachment.get("prompt"), "text") if attachment else blocks(row, "text"))
    command = _SLASH_COMMAND.search(text) if text.startswith("<command-") else None
    return " ".join(command.groups()).strip() if command else text
