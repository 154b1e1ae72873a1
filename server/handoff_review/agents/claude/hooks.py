"""Hook payloads as our events. Events named `Plugin…` come from plugin.js, in the same format."""

import json
import os
import re
from collections.abc import Callable, Iterable

from handoff_review.agents.claude import tools
from handoff_review.agents.claude.home import PROBE_ANSWER, PROBE_SESSION, TITLE
from handoff_review.agents.interface import Env, HookAnswer, Observation, Payload
from handoff_review.agents.shared.hooks import hook_output
from handoff_review.agents.shared.questions import answered
from handoff_review.sessions.model import events
from handoff_review.sessions.model.events import CallKind, Event
from handoff_review.sessions.model.judgement import GateDecision, Judgement
from handoff_review.sessions.model.session import Traits

# Past 10,000 UTF-16 units, Claude Code shows the model only a preview, and says nothing.
# The margin is for characters that take two.
CONTEXT_ROOM = 9000

# The plugin adds each prompt's origin. Without the plugin, we recognise injected prompts by their text.
_PERSONS = ("composer", "bridge", "sdk", "slack-ping", "user")
_INJECTED = re.compile(r"\s*<(?:task-notification|cross-session-message|teammate-message|channel)\b")
# "ask" means that the classifier gave no verdict. Its reason says whether its output was unreadable.
_DECISIONS: dict[str, GateDecision] = {"allow": "allow", "deny": "deny", "ask": "failed"}
_UNREADABLE = "could not evaluate this action"


def _session_started(payload: Payload) -> Iterable[Event]:
    if payload.get("source") != "compact":  # that comes in the middle of a turn
        yield events.SessionStarted(resumed=payload.get("source") == "resume")
    if (source := payload.get("source")) in ("clear", "fork"):
        yield events.Continued(source)


def _prompted(payload: Payload) -> Iterable[Event]:
    text = payload["prompt"]
    yield events.Prompted(text, payload.get("source", "user") in _PERSONS and not _INJECTED.match(text))


def _call_started(payload: Payload) -> Iterable[Event]:
    tool, arguments = payload["tool_name"], payload.get("tool_input") or {}
    kind = tools.kind_of(tool)
    path = tools.path_in(arguments, payload["cwd"]) if kind is CallKind.EDIT else None
    command = tools.command_in(tool, arguments)
    yield events.CallStarted(payload["tool_use_id"], tool, kind, (path,) if path else (), command)


def _call_ended(payload: Payload) -> Iterable[Event]:
    response = payload.get("tool_response")
    response = response if isinstance(response, dict) else {}
    output = "\n".join(str(text) for key in ("stdout", "stderr") if (text := response.get(key)))
    in_background = bool(response.get("backgroundTaskId"))
    succeeded = None if in_background else not response.get("interrupted")
    yield events.CallEnded(payload["tool_use_id"], succeeded, output, _seconds(payload), in_background)
    if payload.get("tool_name") == "ExitPlanMode" and response.get("plan"):
        yield events.PlanApproved(response["plan"])
    if payload.get("tool_name") == "AskUserQuestion":
        asked, notes = response.get("questions") or (), response.get("annotations") or {}
        texts = (each["question"] for each in asked)
        yield from answered(
            asked, ([response["answers"].get(text), notes.get(text, {}).get("notes")] for text in texts)
        )


def _call_failed(payload: Payload) -> Iterable[Event]:
    yield events.CallEnded(payload["tool_use_id"], False, str(payload.get("error", "")), _seconds(payload))


def _seconds(payload: Payload) -> float | None:
    return payload["duration_ms"] / 1000 if "duration_ms" in payload else None


def _call_denied(payload: Payload) -> Iterable[Event]:
    call, reason = payload["tool_use_id"], payload.get("reason", "")
    yield events.HostActed(call, "blocked", reason)
    yield events.CallEnded(call, False, reason, ran_seconds=0)


def _stopped(payload: Payload) -> Iterable[Event]:
    # A background subagent is still this session's work, and its end starts another turn.
    tasks = payload.get("background_tasks") or []
    if not any((task.get("type"), task.get("status")) == ("subagent", "running") for task in tasks):
        has_jobs = (
            any(task.get("status") == "running" for task in tasks) if "background_tasks" in payload else None
        )
        yield events.TurnEnded(payload.get("last_assistant_message") or "", has_jobs=has_jobs)


def _decision(verdict: Payload) -> GateDecision:
    decision = _DECISIONS.get(verdict.get("decision", ""), "error")
    return "error" if decision == "failed" and _UNREADABLE in str(verdict.get("reason")) else decision


def _judged(payload: Payload) -> Iterable[Event]:
    verdict, arguments, call = payload["verdict"], payload.get("tool_input") or {}, payload["tool_use_id"]
    if verdict.get("plugin"):
        return  # another plugin decided, in the classifier's place
    yield events.Judged(
        Judgement(
            _decision(verdict),
            payload["tool_name"],
            call,
            action=tools.subject_of(arguments),
            arguments=json.dumps(arguments, indent=2, ensure_ascii=False),
            mode="auto",
            reason=verdict.get("reason"),
            raw_output=json.dumps(verdict, ensure_ascii=False),
            judge=f"{TITLE} {payload.get('version', '')}".strip(),
        )
    )
    if verdict.get("decision") == "ask":  # the prompt that follows fires no hook
        yield events.CallWaiting(call)


_EVENTS: dict[str, Callable[[Payload], Iterable[Event]]] = {
    "SessionStart": _session_started,
    "UserPromptSubmit": _prompted,
    "PreToolUse": _call_started,
    "PermissionRequest": lambda payload: [events.CallWaiting()],
    "PermissionDenied": _call_denied,
    "PostToolUse": _call_ended,
    "PostToolUseFailure": _call_failed,
    "Stop": _stopped,
    "StopFailure": lambda payload: [events.TurnEnded(interrupted=True)],
    "SessionEnd": lambda payload: [events.SessionEnded()],
    "PluginCommand": lambda payload: [events.CommandTyped(payload["words"])],
    "PluginTurnStarted": lambda payload: [events.Prompted("", by_person=False)],
    "PluginTurnAbandoned": lambda payload: [events.TurnEnded(interrupted=True)],
    "PluginJudged": _judged,
}
KNOWN_EVENTS = _EVENTS.keys()
HOOKED = [name for name in _EVENTS if not name.startswith("Plugin")]


def parse(payload: Payload, env: Env) -> Observation | None:
    name, session, cwd = (payload[key] for key in ("hook_event_name", "session_id", "cwd"))
    if name not in _EVENTS:
        return None
    if session == PROBE_SESSION:
        return Observation("", cwd)
    return Observation(
        session,
        cwd,
        tuple(_EVENTS[name](payload)),
        _traits(payload, env),
        context_room=CONTEXT_ROOM if _takes_context(payload) else 0,
        shows_notices=name in ("UserPromptSubmit", "Stop"),
    )


def _takes_context(payload: Payload) -> bool:
    # Not on resume: context would stay unread until the next prompt, whereas the inbox wakes the session.
    if payload["hook_event_name"] == "SessionStart":
        return payload.get("source") in ("startup", "clear")
    return payload["hook_event_name"] in ("UserPromptSubmit", "PostToolUse") and "agent_id" not in payload


def _traits(payload: Payload, env: Env) -> Traits:
    if "agent_id" in payload:
        return Traits()  # a subagent has a model and a mode of its own
    # A session that another one started may still carry that one's variables.
    own = env if env.get("CLAUDE_CODE_SESSION_ID") == payload["session_id"] else {}
    pid, inbox = own.get("CLAUDE_PID", ""), own.get("CLAUDE_CODE_MESSAGING_SOCKET")
    mode = payload.get("permission_mode")
    # Until the next hook replaces the address, the mode that we know is the one from before the resume.
    resumed = {"resumed": "yes"} if payload.get("source") == "resume" else {}
    return Traits(
        title=payload.get("session_title"),
        model=payload.get("model"),
        mode=mode,
        auto_review=mode == "auto" if mode else None,
        attended={"0": False, "1": True}.get(own.get("CLAUDE_CODE_SESSION_ATTENDED", "")),
        transcript=_transcript(payload),
        pid=int(pid) if pid.isdigit() else None,
        address=({"inbox": inbox, **resumed} if inbox else {}) if own else None,
    )


def _transcript(payload: Payload) -> str | None:
    """Empty if the session ends with no transcript file, so that it isn't later taken for deleted."""
    path = payload.get("transcript_path")
    return "" if path and payload["hook_event_name"] == "SessionEnd" and not os.path.exists(path) else path


def format_answer(payload: Payload, answer: HookAnswer) -> Payload | None:
    name = payload["hook_event_name"]
    if payload["session_id"] == PROBE_SESSION:
        return {"systemMessage": PROBE_ANSWER}
    if name == "PluginCommand":
        return {"text": answer.command_output or ""}
    return hook_output(name, answer)
