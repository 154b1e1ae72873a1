"""Codex's hook payloads as our events, and our answers as its hook output."""

import contextlib
import itertools
import json
import re
from pathlib import Path

import psutil

from handoff_review.agents.codex.home import Home
from handoff_review.agents.interface import Env, HookAnswer, Payload
from handoff_review.agents.shared.hooks import hook_output
from handoff_review.agents.shared.questions import answered
from handoff_review.agents.shared.tool_calls import patched_paths
from handoff_review.sessions.model import events
from handoff_review.sessions.model.events import CallKind, Event
from handoff_review.sessions.model.session import Traits

# The TUI refuses slash commands that it doesn't know, so ours is a skill, which other clients send as a link.
COMMAND = re.compile(r"\s*(?:[$/]handoff-review|\[\$handoff-review\]\([^)]*\))(?:\s+|$)")

_TAKES_VALUE = re.compile(
    r"-[cmpsaCi]|--(?:config|model|profile|sandbox|ask-for-approval|cd|add-dir|(?:en|dis)able)"
)
_PLAN = re.compile(r"Read the approved plan at (/.+/approved-plan\.md) and implement it\.")
_WAITS = re.compile(r"mcp__handoff__.*|request_user_input.*|.*(?:wait|wait_agent|sleep)")
_READS = re.compile(r"view_image|update_plan|web.*|clock.*|collaboration.*|.*_agent|.*mcp_resource.*|.*_goal")


def events_of(payload: Payload) -> list[Event]:
    match payload["hook_event_name"]:
        case "PreToolUse":
            return [call_of(payload)]
        case "PermissionRequest":
            return [events.CallWaiting()]
        case "PostToolUse":
            # When a patch is piped through the shell, the parent shell call gets no hook, so end it too.
            ended = filter(None, (payload["tool_use_id"], payload.get("parent_tool_use_id")))
            output = payload.get("tool_response")
            text = output if isinstance(output, str) else ""
            return [*(events.CallEnded(one, output=text) for one in ended), *_answers(payload, text)]
    return [] if payload.get("agent_id") else _turn_events(payload)


def _turn_events(payload: Payload) -> list[Event]:
    match payload["hook_event_name"]:
        case "SessionStart" if payload.get("source") != "compact":
            source = payload.get("source")
            continued = [events.Continued(source)] if source in ("clear", "fork") else []
            return [events.SessionStarted(resumed=source == "resume"), *continued]
        case "UserPromptSubmit":
            prompt = str(payload.get("prompt") or "")
            if plan := _plan_named_in(prompt):
                return [events.Continued("plan"), events.PlanApproved(plan), events.Prompted("", False)]
            typed = COMMAND.match(prompt)
            return [events.CommandTyped(prompt[typed.end() :].strip()) if typed else events.Prompted(prompt)]
        case "Stop":
            return [events.TurnEnded(payload.get("last_assistant_message") or "")]
        case "Interrupt":
            return [events.TurnEnded(interrupted=True)]
        case "SessionEnd":
            return [events.SessionEnded()]
    return []


def _plan_named_in(prompt: str) -> str | None:
    """Codex writes this prompt when a plan is accepted with a cleared context."""
    with contextlib.suppress(OSError):
        return Path(found[1]).read_text(errors="replace") if (found := _PLAN.fullmatch(prompt)) else None
    return None


def _answers(payload: Payload, output: str) -> list[events.Answered]:
    if payload.get("tool_name") != "request_user_input":
        return []
    asked = payload["tool_input"].get("questions") or ()
    return answered(
        asked, (json.loads(output)["answers"].get(each["id"], {}).get("answers") for each in asked)
    )


def call_of(payload: Payload) -> events.CallStarted:
    call, tool = payload.get("tool_use_id", ""), payload["tool_name"]  # a request for permission has no id
    given = payload.get("tool_input")
    text = str(given.get("command") or "") if isinstance(given, dict) else ""
    if tool == "Bash":
        return events.CallStarted(call, tool, CallKind.COMMAND, command=text)
    if tool == "apply_patch":
        folder = payload.get("workspace_cwd") or payload["cwd"]
        return events.CallStarted(call, tool, CallKind.EDIT, patched_paths(text, folder))
    return events.CallStarted(call, tool, _kind_of(tool))


def _kind_of(tool: str) -> CallKind:
    if tool.startswith("mcp__") and not tool.startswith("mcp__handoff__"):
        return CallKind.COMMAND
    if _WAITS.fullmatch(tool):
        return CallKind.WAIT
    return CallKind.READ if _READS.fullmatch(tool) else CallKind.COMMAND


def traits_of(payload: Payload, env: Env, parent_pid: int) -> Traits:
    if payload.get("agent_id"):  # the transcript and the model are the subagent's
        return Traits()
    pid, words = _codex_above(parent_pid)
    # In the shared server, the process and the environment belong to no session in particular.
    shared = "app-server" in words and any(word.endswith("unix://") for word in words)
    address = {"home": str(Home.named_by(env).folder), "server": "shared" if shared else "own"}
    return Traits(
        model=payload.get("model"),
        mode=payload.get("permission_mode"),
        transcript=payload.get("transcript_path"),
        pid=pid,
        attended=subcommand(words) not in ("exec", "e", "review") if pid else None,
        address=address,
    )


def subcommand(words: list[str]) -> str | None:
    pairs = itertools.pairwise(["", *words])
    return next(
        (word for before, word in pairs if word[:1] != "-" and not _TAKES_VALUE.fullmatch(before)), None
    )


def is_shared(traits: Traits) -> bool:
    return (traits.address or {}).get("server") == "shared"


def _codex_above(pid: int) -> tuple[int | None, list[str]]:
    """The pid and arguments of the Codex that ran a hook. There may be a shell between the two."""
    with contextlib.suppress(psutil.Error):
        process: psutil.Process | None = psutil.Process(pid)
        for _level in range(3):
            if process and process.name().startswith("codex"):
                return process.pid, process.cmdline()[1:]
            process = process.parent() if process else None
    return None, []


def output_of(payload: Payload, answer: HookAnswer) -> Payload | None:
    if answer.command_output is not None:
        return {"continue": False, "stopReason": "\n".join([*answer.notices, answer.command_output])}
    return hook_output(payload["hook_event_name"], answer)
