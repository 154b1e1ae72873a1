"""Gemini CLI as the author of the work under review. Nothing reaches it but answers to its hooks."""

import contextlib
import hashlib
import os
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakValueDictionary

import psutil

from handoff_review.agents.gemini import tools, transcript
from handoff_review.agents.gemini.home import NAME, gemini_folder
from handoff_review.agents.interface import Answer, Author, Contact, Env, Handover, Observation, Payload
from handoff_review.agents.json_lines import ODD_ROW, Row, Tail, read_rows
from handoff_review.core import events
from handoff_review.core.delivery import delivery_ids_in
from handoff_review.core.events import CallKind, Event
from handoff_review.core.session import PastSession, Session, Traits
from handoff_review.core.words import _

_COMMAND = re.compile(r"\s*/handoff-review(?:\s+|$)")
_PROMPT_ROOM = 200_000
# Gemini cuts a tool's result, context included, at 40,000 characters, and context grows as it is escaped.
_RESULT_ROOM = 20_000
_ESCAPED = "In the text above, &lt; and &gt; stand for angle brackets."
_NO_REPLY = "[no response text]"
_CANCELLED = "Request cancelled."
_WHOLE_TURN = "turn"


@dataclass
class _Turn:
    """Hooks give calls no id, so each is known by what it does and by how many like it are open."""

    began: float = 0
    open_calls: Counter[events.CallStarted] = field(default_factory=Counter)

    @property
    def delegating(self) -> bool:
        return any(call.tool == "invoke_agent" for call in self.open_calls.elements())

    def call(self, payload: Payload, *, ending: bool) -> events.CallStarted:
        given = payload.get("tool_input")
        tool = str(payload.get("tool_name"))
        call = tools.call_start("", tool, given if isinstance(given, dict) else {}, payload["cwd"])
        # The newest ends first: an older one that is still open was probably refused.
        number = max(self.open_calls[call] - ending, 0)
        self.open_calls[call] = number + (not ending)
        return replace(call, call=f"{hashlib.sha256(ascii(call).encode()).hexdigest()[:12]}-{number}")


class GeminiAuthor(Author):
    def __init__(self) -> None:
        # Each lives while its session is followed.
        self._turns: WeakValueDictionary[str, _Turn] = WeakValueDictionary()

    def parse(self, payload: Payload, env: Env, parent_pid: int) -> Observation | None:
        turn = self._turns.get(payload["session_id"]) or _Turn()
        if not (happened := list(_events_of(payload, turn))):
            return None
        hook = payload["hook_event_name"]
        words, has_terminal = _describe(parent_pid)
        in_editor = not {"--acp", "--experimental-acp"}.isdisjoint(words)
        if in_editor:
            happened = [event for each in happened for event in _with_whole_turn(each)]
        headless = any(word == "-p" or word.partition("=")[0] == "--prompt" for word in words)
        traits = Traits(
            attended=in_editor or (has_terminal and not headless) if words else None,
            # As a session is resumed, it names a file that it is about to throw away.
            transcript=None if payload.get("source") == "resume" else payload.get("transcript_path") or None,
            pid=parent_pid if words else None,
        )
        speaks = bool(traits.attended) and hook in ("BeforeAgent", "AfterTool", "AfterAgent")
        room = 0 if isinstance(happened[0], events.CommandTyped) else _room_in(payload, turn)
        return Observation(payload["session_id"], payload["cwd"], tuple(happened), traits, room, speaks)

    def format_answer(self, payload: Payload, answer: Answer) -> Payload | None:
        if answer.command_output is not None:
            # Stopping the turn instead would leave the command in the model's history.
            aside = _("(Gemini CLI calls this a failed request only because no model was asked.)")
            return {"decision": "deny", "reason": "\n".join([*answer.notices, answer.command_output, aside])}
        output: dict[str, object] = {"systemMessage": "\n".join(answer.notices)} if answer.notices else {}
        if context := "\n\n".join(answer.context):
            note = f"\n{_ESCAPED}" if re.search("[<>]", context) else ""
            output["hookSpecificOutput"] = {"additionalContext": context + note}
        return output or None

    async def deliver(self, contact: Contact, text: str) -> Handover:
        return Handover(
            False, _("Gemini CLI can't be woken. It gets this with your next prompt or its next tool call.")
        )

    def follow(self, contact: Contact) -> AsyncIterator[Observation] | None:
        session = contact.session
        if not session.traits.transcript:
            return None
        turn = self._turns[session.id] = _Turn()
        tail = Tail.from_end(
            Path(session.traits.transcript), (_CANCELLED, "<hook_context>", "toolCalls", "summary")
        )
        return _follow(session, tail, turn)

    def has_received(self, contact: Contact, delivery: str) -> bool:
        path = contact.session.traits.transcript
        return bool(
            path and any(delivery in transcript.context_in(row) for row in read_rows(Path(path), delivery))
        )

    def was_deleted(self, contact: Contact) -> bool:
        path = contact.session.traits.transcript
        return bool(path and not os.path.exists(path))

    def resume_command(self, session: Session) -> list[str]:
        return [NAME, "--resume", session.id]

    def history(self, env: Env) -> Iterator[PastSession]:
        return transcript.past_sessions(gemini_folder(env))


def _events_of(payload: Payload, turn: _Turn) -> Iterator[Event]:
    match payload["hook_event_name"]:
        case "SessionStart":
            yield events.SessionStarted(resumed=payload.get("source") == "resume")
        case "SessionEnd":
            yield events.SessionEnded()
        case "BeforeAgent":
            turn.began, turn.open_calls = time.time(), Counter()
            prompt = str(payload.get("prompt") or "")
            typed = _COMMAND.match(prompt)
            # A headless run puts other hooks' context before its prompt.
            own = prompt.rpartition("</hook_context>")[2].lstrip() if prompt.startswith("<hook_") else prompt
            yield events.CommandTyped(prompt[typed.end() :].strip()) if typed else events.Prompted(own)
        case "AfterAgent":
            yield events.TurnEnded(str(payload.get("prompt_response") or "").removesuffix(_NO_REPLY))
        case "BeforeTool":
            yield turn.call(payload, ending=False)
        case "Notification" if payload.get("notification_type") == "ToolPermission":
            yield events.CallWaiting()
        case "AfterTool":
            call, told = turn.call(payload, ending=True), _told(payload)
            yield tools.call_end(call.call, call.tool, told, bool(payload["tool_response"].get("error")))
            if call.tool == "exit_plan_mode" and (plan := tools.approved_plan(told)):
                yield events.PlanApproved(plan)


def _told(payload: Payload) -> str:
    content = payload["tool_response"].get("llmContent")
    return content if isinstance(content, str) else ""


def _with_whole_turn(event: Event) -> Iterator[Event]:
    """Under an editor, over ACP, Gemini fires no tool hooks. The turn then counts as one command."""
    if isinstance(event, events.TurnEnded):
        yield events.CallEnded(_WHOLE_TURN)
    yield event
    if isinstance(event, events.Prompted):
        yield events.CallStarted(_WHOLE_TURN, _WHOLE_TURN, CallKind.COMMAND)


def _room_in(payload: Payload, turn: _Turn) -> int:
    if payload["hook_event_name"] == "BeforeAgent":
        return _PROMPT_ROOM
    if payload["hook_event_name"] != "AfterTool" or payload.get("mcp_context"):
        return 0
    # A subagent's calls look like its parent's, and the result of a cancelled call may be dropped.
    told = _told(payload)
    if turn.delegating or not told or tools.was_cancelled(told) or payload["tool_response"].get("error"):
        return 0
    return max(_RESULT_ROOM - len(told), 0)


def _describe(pid: int) -> tuple[list[str], bool]:
    """Gemini's command line, and whether it runs in a terminal."""
    with contextlib.suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        return process.cmdline(), process.terminal() is not None
    return [], False


async def _follow(session: Session, tail: Tail, turn: _Turn) -> AsyncIterator[Observation]:
    traits = session.traits
    async for row in tail.follow():
        with contextlib.suppress(*ODD_ROW):
            happened = tuple(_events_in(row, turn))
            title, model = transcript.title_in(row) or traits.title, _writing_model(row) or traits.model
            if happened or (title, model) != (traits.title, traits.model):
                traits = Traits(title=title, model=model)
                yield Observation(session.id, "", happened, traits)


def _events_in(message: Row, turn: _Turn) -> Iterator[Event]:
    yield from map(events.Delivered, delivery_ids_in(transcript.context_in(message)))
    # No hook fires for Esc or for a refused permission.
    cancelled = (message.get("type"), message.get("content")) == ("info", _CANCELLED)
    if cancelled and transcript.time_of(message) > turn.began:
        yield events.TurnEnded(interrupted=True)


def _writing_model(message: Row) -> str | None:
    """Gemini may pick a model for each prompt. The one that does the work is the one to review it."""
    calls = (tools.call_start("", call["name"], {}, "") for call in message.get("toolCalls", ()))
    return message.get("model") if any(call.kind is CallKind.EDIT for call in calls) else None
