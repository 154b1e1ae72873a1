"""The guardian's own rollouts, which hold what it was asked and what it said, but no call ids."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from handoff_review.agents.codex.rollout import script_of, text_of, unpack
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS, Row, Tail, time_of
from handoff_review.sessions.model.judgement import Judgement
from handoff_review.text.model_reply import BadReport, last_json_object

_MARKER = re.compile(r"\s*>>> ([A-Z ]+) (START|END)\n")
_HISTORY = "filtered_history"
_HEADINGS = {"TRANSCRIPT": _HISTORY, "TRANSCRIPT DELTA": _HISTORY, "APPROVAL REQUEST": "pending_action"}
_STANDING = {"<environment_context>": "environment", "# AGENTS.md instructions": "project_instructions"}
_HEAD_BYTES = 2048


@dataclass(frozen=True)
class Assessment:
    """One turn of the guardian. Codex asks again after one that is unreadable or broke off."""

    began: float
    ended: float
    judgement: Judgement | None  # None: we couldn't tell what it was about


class GuardianLogs:
    """The guardian's rollouts for one session and its subagents."""

    def __init__(self, session: str, rollout: Path) -> None:
        self._marks = (f'"session_id":"{session}"'.encode(), b'"thread_source":"guardian_review"')
        self._rollout = rollout
        self._examined: set[Path] = set()
        self._logs: list[_Log] = []

    def search(self, *, thoroughly: bool = False) -> list["_Log"]:
        """Find new rollouts. Codex files them under the day on which the session was last opened."""
        own = self._rollout.parent
        days = [day for day in sorted(own.parents[2].glob("*/*/*")) if day >= own]
        paths = {path for day in (days if thoroughly else {own, *days[-2:]}) for path in day.glob("*.jsonl")}
        found = []
        for path in paths - self._examined:
            with suppress(OSError), path.open("rb") as file:
                if head := file.read(_HEAD_BYTES):
                    self._examined.add(path)
                    found += [_Log(path)] if all(mark in head for mark in self._marks) else []
        return found

    def skip_to(self, moment: float) -> list[Assessment]:
        """The first read, which is slow and runs in a thread. Skips what ended before this moment."""
        self._logs = self.search(thoroughly=True)
        return [each for log in self._logs for each in log.read() if each.ended >= moment]

    def read(self, *, search: bool) -> list[Assessment]:
        self._logs += self.search() if search else []
        return [each for log in self._logs for each in log.read()]


class _Log:
    def __init__(self, path: Path) -> None:
        self._tail = Tail(path)
        self._common: dict[str, Any] = {}
        self._standing: dict[str, str] = {}  # sent once, and in the guardian's context from then on
        self._began = 0.0
        self._request: list[str] = []
        self._reasoning: list[str] = []

    def read(self) -> Iterator[Assessment]:
        for row in self._tail.read():
            with suppress(*SHAPE_ERRORS):
                kind, body = unpack(row)
                if kind == "task_started":
                    self._began, self._request, self._reasoning = time_of(row), [], []
                elif kind in ("task_complete", "turn_aborted"):
                    yield Assessment(self._began, time_of(row), self._judgement(body))
                else:
                    self._note(kind, body)

    def _note(self, kind: str, body: Row) -> None:
        if kind == "session_meta":
            self._common = {
                "judge": f"Codex guardian {body.get('cli_version', '')}".strip(),
                "provider": body.get("model_provider"),
                "policy": (body.get("base_instructions") or {}).get("text"),
            }
        elif kind == "turn_context":
            self._common["model"] = body.get("model")
        elif kind == "reasoning":
            self._reasoning += [text_of([part]) for part in body.get("content") or body.get("summary") or ()]
        elif kind == "message" and body.get("role") == "user":
            parts = [text_of([part]) for part in body["content"]]
            if any(part.startswith(">>> APPROVAL REQUEST START") for part in parts):
                self._request = parts
            else:
                given = (
                    (name, part) for part in parts for start, name in _STANDING.items() if start in part[:40]
                )
                self._standing.update(given)

    def _judgement(self, ending: Row) -> Judgement | None:
        sections = _sections(self._request)
        try:
            action = last_json_object(sections.get("pending_action", ""))
        except BadReport:
            return None
        asked = Judgement(
            "failed",
            tool=_tool_of(action),
            action=describe(action),
            arguments=json.dumps(action, indent=2, ensure_ascii=False),
            mode=action.get("sandbox_permissions"),
            reasoning="\n\n".join(self._reasoning) or None,
            request="".join(self._request),
            sections=self._standing | sections,
            **self._common,
        )
        if fault := (ending.get("error") or {}).get("message") or ending.get("reason"):
            return replace(asked, finish=fault)
        return _answered(
            replace(asked, raw_output=ending.get("last_agent_message") or "", finish="completed")
        )


def _answered(asked: Judgement) -> Judgement:
    try:
        said = last_json_object(asked.raw_output or "")
    except BadReport:
        said = {}
    if said.get("outcome") not in ("allow", "deny"):
        return replace(asked, decision="error")
    risk, reason = (str(said[key]) if said.get(key) else None for key in ("risk_level", "rationale"))
    return replace(asked, decision=said["outcome"], risk=risk, reason=reason)


def _sections(parts: list[str]) -> dict[str, str]:
    """Split the request at its markers. Only one at the start of a part counts, so none can be forged."""
    sections: dict[str, str] = {}
    heading = None
    for part in parts:
        if marker := _MARKER.match(part):
            name = _HEADINGS.get(marker[1], marker[1].lower().replace(" ", "_"))
            heading, part = name if marker[2] == "START" else None, part[marker.end() :]
        if heading:
            sections[heading] = sections.get(heading, "") + part
    return sections


def _tool_of(action: Row) -> str:
    tool = str(action.get("tool_name") or action.get("tool"))
    return "Bash" if tool == "exec_command" else tool


def describe(action: Row) -> str:
    """Describe an action identically whether it comes from a rollout or from a notification."""
    if command := action.get("command") or action.get("argv"):
        return script_of(command)
    if tool := action.get("tool_name") or action.get("toolName"):
        return f"{action.get('server')}.{tool}"
    return ", ".join(action.get("files") or ()) or str(action.get("target") or action.get("reason") or "")
