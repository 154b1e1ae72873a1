"""Gemini's hook payloads as our events."""

import contextlib
import hashlib
import itertools
import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import psutil

from handoff_review.agents.gemini import tools
from handoff_review.agents.interface import Observation, Payload
from handoff_review.agents.shared.questions import answered
from handoff_review.sessions.model import events
from handoff_review.sessions.model.events import CallKind, Event
from handoff_review.sessions.model.session import Traits

_COMMAND = re.compile(r"\s*/handoff-review(?:\s+|$)")
_PROMPT_ROOM = 200_000
# Gemini cuts a tool's result, context included, at 40,000 characters, and context grows as it is escaped.
_RESULT_ROOM = 20_000
_NO_REPLY = "[no response text]"
_WHOLE_TURN = "turn"


@dataclass
class Turn:
    """Hooks give calls no id, so we make one from a call's content and the count of identical open calls."""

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


def observe(payload: Payload, turn: Turn, pid: int) -> Observation | None:
    if not (happened := list(_events_of(payload, turn))):
        return None
    words, attended = [], None
    with contextlib.suppress(psutil.Error, OSError):
        words = [word.partition("=")[0] for word in psutil.Process(pid).cmdline()]
        attended = _reads_a_terminal(pid) and {"-p", "--prompt"}.isdisjoint(words) if words else None
    if not {"--acp", "--experimental-acp"}.isdisjoint(words):
        attended = True
        happened = [event for each in happened for event in _with_whole_turn(each)]
    traits = Traits(
        attended=attended,
        # On resume, the payload names a file that Gemini is about to delete.
        transcript=None if payload.get("source") == "resume" else payload.get("transcript_path") or None,
        pid=pid if words else None,
    )
    speaks = bool(attended) and payload["hook_event_name"] in ("BeforeAgent", "AfterTool", "AfterAgent")
    room = 0 if isinstance(happened[0], events.CommandTyped) else _room_in(payload, turn)
    return Observation(payload["session_id"], payload["cwd"], tuple(happened), traits, room, speaks)


def _reads_a_terminal(pid: int) -> bool:
    """Not through psutil, which caches the list of terminals at its first call."""
    return sys.platform != "linux" or os.readlink(f"/proc/{pid}/fd/0").startswith(("/dev/pts/", "/dev/tty"))


def _events_of(payload: Payload, turn: Turn) -> Iterator[Event]:
    match payload["hook_event_name"]:
        case "SessionStart":
            yield events.SessionStarted(resumed=payload.get("source") == "resume")
            if payload.get("source") == "clear":
                yield events.Continued("clear")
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
            if call.tool == "ask_user":
                asked = payload["tool_input"].get("questions") or ()
                yield from answered(
                    asked, (json.loads(told)["answers"].get(str(n)) for n in itertools.count())
                )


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


def _room_in(payload: Payload, turn: Turn) -> int:
    if payload["hook_event_name"] == "BeforeAgent":
        return _PROMPT_ROOM
    if payload["hook_event_name"] != "AfterTool" or payload.get("mcp_context"):
        return 0
    # A subagent's calls look like its parent's, and the result of a cancelled call may be dropped.
    told = _told(payload)
    if turn.delegating or not told or tools.was_cancelled(told) or payload["tool_response"].get("error"):
        return 0
    return max(_RESULT_ROOM - len(told), 0)
