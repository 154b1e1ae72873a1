"""Reading a live session's transcript. Its format is undocumented, so unknown rows are skipped."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Iterator
from pathlib import Path

from handoff_review.agents.claude import tools
from handoff_review.agents.claude.home import TITLE
from handoff_review.agents.interface import Observation
from handoff_review.agents.shared import unknown_shapes
from handoff_review.agents.shared.json_lines import Row, Tail, read_rows, time_of
from handoff_review.sessions.model.events import Answered, Continued, Event, HostActed, Judged, PlanApproved
from handoff_review.sessions.model.judgement import Judgement
from handoff_review.sessions.model.session import Session, Traits

TITLE_ROWS = ('"custom-title"', '"ai-title"')
_PERSONS_ANSWERS = ('"user-rejected"', '"source":"user_')
_SAFETY_CHECK = "safetyCheck"
_FLAGGED = "What was flagged: "  # before it, the message only tells the model what not to do
_EARLY_SECONDS = 5  # a row may be dated before we hear of its session


class Title:
    """The person's own name for a session wins over the model's, whichever came later."""

    def __init__(self) -> None:
        self._by_type: dict[str, str] = {}

    def note(self, row: Row) -> None:
        if isinstance(text := row.get("customTitle") or row.get("aiTitle"), str):
            self._by_type[row.get("type", "")] = text

    @property
    def text(self) -> str | None:
        return self._by_type.get("custom-title") or self._by_type.get("ai-title")


def blocks(row: Row, kind: str) -> list[Row]:
    message = row.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    return blocks_in(content, kind)


def blocks_in(content: object, kind: str) -> list[Row]:
    found = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if not isinstance(found, list):
        return []
    return [block for block in found if isinstance(block, dict) and block.get("type") == kind]


async def follow(session: Session, path: Path) -> AsyncIterator[Observation]:
    """Titles, answers to permission prompts, safety checks' denials, and a plan that began the session."""
    wanted = (*TITLE_ROWS, *_PERSONS_ANSWERS, f'"{_SAFETY_CHECK}"', '"planContent"')
    tail, title = Tail(path, holding=wanted), Title()
    for row in await asyncio.to_thread(list, tail.read()):
        title.note(row)
        with unknown_shapes.skipping(TITLE, "transcript"):
            if not session.last_used and (plan := tuple(_plan(row, session))):
                yield Observation(session.id, "", plan)
    told = title.text
    if told not in (None, session.traits.title):
        yield Observation(session.id, "", traits=Traits(title=told))
    async for row in tail.follow():
        with unknown_shapes.skipping(TITLE, "transcript"):
            title.note(row)
            denial = await asyncio.to_thread(list, _denial(row, path)) if _is_unsafe(row) else ()
            if (answers := (*_answers(row), *denial, *_plan(row, session))) or title.text != told:
                told = title.text
                yield Observation(session.id, "", answers, Traits(title=told))


def _plan(row: Row, session: Session) -> Iterator[Event]:
    """No hook fires for a plan that is accepted with a cleared context. A fork has an older copy of it."""
    if isinstance(plan := row.get("planContent"), str) and time_of(row) > session.started - _EARLY_SECONDS:
        yield Continued("plan")
        yield PlanApproved(plan)
        if remark := row.get("planFeedback"):
            yield Answered("Go ahead with the plan?", str(remark))


def _answers(row: Row) -> Iterator[HostActed]:
    decision = row.get("permissionDecision") or {}
    if str(decision.get("source")).startswith("user_") and decision.get("decision") == "accept":
        outcomes = ["asked", "approved"]
    elif row.get("toolDenialKind") == "user-rejected":
        outcomes = ["asked", "declined"] if row.get("toolDenialByPerson") else ["cancelled"]
    else:
        return
    for result in blocks(row, "tool_result"):
        yield from (HostActed(result["tool_use_id"], outcome) for outcome in outcomes)


def _is_unsafe(row: Row) -> bool:
    decision = row.get("permissionDecision") or {}
    facts = decision.get("decision"), decision.get("source"), decision.get("reasonType")
    return facts == ("reject", "config", _SAFETY_CHECK)


def _denial(row: Row, path: Path) -> Iterator[Event]:
    """No hook or plugin hears of it. The call itself is in an earlier row."""
    for result in blocks(row, "tool_result"):
        key = result["tool_use_id"]
        said = "\n".join(each["text"] for each in blocks_in(result["content"], "text"))
        calls = (each for earlier in read_rows(path, key) for each in blocks(earlier, "tool_use"))
        if call := next((each for each in calls if each["id"] == key), None):
            yield Judged(
                Judgement(
                    "deny",
                    call["name"],
                    key,
                    action=tools.subject_of(call["input"]),
                    arguments=json.dumps(call["input"], indent=2, ensure_ascii=False),
                    mode="safety check",
                    reason=said.partition(_FLAGGED)[2] or said,
                    raw_output=json.dumps(row["permissionDecision"], ensure_ascii=False),
                    judge=f"{TITLE} {row.get('version', '')}".strip(),
                )
            )
            yield HostActed(key, "blocked", said)


def has_received(path: Path, delivery: str) -> bool:
    return any(delivery in json.dumps(part) for row in read_rows(path, delivery) for part in _taken_in(row))


def _taken_in(row: Row) -> Iterable[object]:
    """The parts that were sent to the model as input: not queue entries, nor a tool's output."""
    attachment = row.get("attachment") or {}
    if attachment.get("type") in ("queued_command", "hook_additional_context"):
        return [attachment]
    return blocks(row, "text") if row.get("type") == "user" and row.get("origin") else []
