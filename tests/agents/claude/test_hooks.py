"""Payloads that the live tests can't easily bring about."""

import pytest

from handoff_review.agents.claude import AGENT
from handoff_review.sessions.model import events
from handoff_review.sessions.model.events import CallKind
from handoff_review.sessions.model.session import Session, Traits

OWN = {"CLAUDE_CODE_SESSION_ID": "s1", "CLAUDE_PID": "41", "CLAUDE_CODE_MESSAGING_SOCKET": "/run/41.sock"}


def parse(name, env=OWN, **fields):
    return AGENT.author.parse({"hook_event_name": name, "session_id": "s1", "cwd": "/w", **fields}, env, 7)


def call(tool, **arguments):
    return {"tool_name": tool, "tool_use_id": "c", "tool_input": arguments}


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("SessionStart", {"source": "compact"}, []),
        (
            "UserPromptSubmit",
            {"prompt": "<task-notification>done"},
            [events.Prompted("<task-notification>done", by_person=False)],
        ),
        (
            "PreToolUse",
            call("NotebookEdit", notebook_path="a.ipynb"),
            [events.CallStarted("c", "NotebookEdit", CallKind.EDIT, ("/w/a.ipynb",))],
        ),
        (
            "PreToolUse",
            call("mcp__files__write", file_path="/w/a", command="not a shell's"),
            [events.CallStarted("c", "mcp__files__write", CallKind.COMMAND)],
        ),
        (
            "PostToolUse",
            call("Bash") | {"tool_response": {"stdout": "", "backgroundTaskId": "b1"}},
            [events.CallEnded("c", succeeded=None, in_background=True)],
        ),
        ("PostToolUse", call("mcp__a__b") | {"tool_response": [{}]}, [events.CallEnded("c", succeeded=True)]),
        (
            "Stop",
            {
                "last_assistant_message": "Serving.",
                "background_tasks": [{"type": "shell", "status": "running"}],
            },
            [events.TurnEnded("Serving.", has_jobs=True)],
        ),
        ("PluginJudged", call("Bash") | {"verdict": {"decision": "deny", "plugin": "guard"}}, []),
    ],
)
def test_payloads_become_events(name, fields, expected):
    assert list(parse(name, **fields).events) == expected


@pytest.mark.parametrize(
    ("reason", "decision"),
    [
        ("Auto mode could not evaluate this action and is blocking it for safety", "error"),
        ("Classifier unavailable - blocking for safety", "failed"),
    ],
)
def test_an_unreadable_verdict_is_told_from_a_missing_one(reason, decision):
    judged, _waiting = parse(
        "PluginJudged", verdict={"decision": "ask", "reason": reason}, **call("Bash")
    ).events
    assert judged.judgement.decision == decision


def test_a_payload_that_says_nothing_to_us_is_passed_over():
    assert parse("Notification") is None


def test_another_sessions_variables_never_become_this_ones_address():
    assert parse("Stop").traits == Traits(pid=41, address={"inbox": "/run/41.sock"})
    assert parse("Stop", OWN | {"CLAUDE_CODE_SESSION_ID": "outer"}).traits == Traits()


def test_a_subagent_gets_no_feedback_and_lends_the_session_no_model():
    observation = parse("PostToolUse", agent_id="a1", model="haiku", **call("Bash"))
    assert (observation.session, observation.context_room, observation.traits) == ("s1", 0, Traits())


@pytest.mark.parametrize(
    ("had", "gets"),
    [("plan", "plan"), ("default", "manual"), ("bypassPermissions", "manual"), (None, "manual")],
)
def test_a_session_is_reopened_with_no_more_permissions_than_it_had(had, gets):
    session = Session("s1", "claude", "/w", "/w", 0, 0, traits=Traits(mode=had))
    assert AGENT.author.resume_command(session) == ["claude", "--resume", "s1", "--permission-mode", gets]
