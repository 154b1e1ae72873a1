"""What agents hand us: hook payloads, plugin messages, transcripts and patches."""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, patch

import pytest
from hypothesis import strategies as st

from handoff_review.agents import registry
from handoff_review.agents.codex.guardian.rollouts import GuardianLogs
from handoff_review.agents.interface import HookAnswer
from handoff_review.agents.shared.json_lines import Tail
from handoff_review.agents.shared.tool_calls import patched_paths
from handoff_review.hook.receiver import Receiver
from handoff_review.journal.backfill import readable_history
from handoff_review.journal.model.facts import by_rules, gather
from handoff_review.runtime.faults import BadEvent
from handoff_review.sessions.model.updates import log_line, storable
from tests.fuzz.inputs import JSON, damaged, fuzz, text_of

pytestmark = pytest.mark.slow

ARGUMENTS = {"command": "pytest", "file_path": "a", "filePath": "a", "plan": "p"}
HOOK = {
    "session_id": "s",
    "cwd": "/w",
    "source": "startup",
    "prompt": "p",
    "model": "m",
    "words": "status",
    "tool_use_id": "c",
    "tool_input": ARGUMENTS,
    "tool_response": {"stdout": "o", "llmContent": "o"},
    "duration_ms": 1,
    "last_assistant_message": "r",
    "transcript_path": "/none",
    "session_title": "t",
    "verdict": {"decision": "deny", "reason": "r"},
    "background_tasks": [{"type": "shell"}],
}
HOOK_NAMES = """
    SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PermissionDenied Stop SessionEnd
    PluginCommand PluginJudged BeforeAgent AfterAgent BeforeTool AfterTool
"""
REQUEST = (
    'ENVIRONMENT\n\n1\n\nPROJECT_INSTRUCTIONS\n\n2\n\nFILTERED_HISTORY\n\n3\n\nPENDING_ACTION\n\n{"name":"a"}'
)
MESSAGE = {
    "session": "s",
    "cwd": "/w",
    "traits": {"title": "t", "mode": "auto"},
    "resumed": False,
    "text": "t",
    "byPerson": True,
    "call": "c",
    "arguments": ARGUMENTS,
    "waiting": True,
    "output": "o",
    "ran": 1,
    "reply": "r",
    "words": "status",
    "outcome": "deny",
    "system": "p",
    "finish": {"kind": "stop"},
    "messages": [{"content": REQUEST}],
    "blocks": [{"type": "text", "text": '{"decision":"deny"}'}],
}
MESSAGE_KINDS = "start context prompt call waiting result turn command judge gate approval"
TOOLS = ["Bash", "Write", "apply_patch", "run_shell_command", "write_file", "bash", "write"]


@st.composite
def payloads(draw):
    agent, tool = draw(st.sampled_from(registry.names())), draw(st.sampled_from(TOOLS))
    if agent in ("dsh", "opencode"):
        good = MESSAGE | {"kind": draw(st.sampled_from(MESSAGE_KINDS.split())), "tool": tool}
    else:
        good = HOOK | {"hook_event_name": draw(st.sampled_from(HOOK_NAMES.split())), "tool_name": tool}
    return agent, json.dumps(draw(damaged(good))).encode()


async def take(_agent, observation, **_):
    """The part of taking an event in that reads its text."""
    for event in observation.events:
        line = log_line(storable(event) or event, None, 0)
        assert line is None or line.text.encode()
    return HookAnswer()


@fuzz(payloads(), cost=0.2)
def test_a_payload_is_answered_or_refused(payload):
    agent, data = payload
    app = SimpleNamespace(
        intake=SimpleNamespace(take=take), notifier=SimpleNamespace(take_waiting=AsyncMock(return_value=[]))
    )
    receiver = Receiver(app, SimpleNamespace(arguments=[agent], env={"HOME": "/none"}, parent_pid=1))
    with suppress(BadEvent), patch("handoff_review.commands.slash.run", AsyncMock(return_value="Done.")):
        json.dumps(asyncio.run(receiver.receive(receiver.decode(data))))


AT = {"timestamp": "2026-01-02T03:04:05Z"}
WORDS = [{"type": "text", "text": "Fix it"}]


def as_lines(rows):
    return "".join(f"{json.dumps(row, separators=',:')}\n" for row in rows)


def claude(kind, *content, **more):
    return {"type": kind, "cwd": "/w", "message": {"content": list(content)}, **AT, **more}


def codex(**payload):
    return {"type": "event_msg", "payload": payload, **AT}


def dsh(kind, **data):
    return {"type": kind, "time": 1, "data": data}


SHELL_CALL = {"name": "run_shell_command", "args": ARGUMENTS, "status": "success"}
TRANSCRIPTS = {
    ("claude", ".claude/projects/w/{}.jsonl"): [
        claude("user", *WORDS, origin={"kind": "human"}),
        claude("assistant", *WORDS, {"type": "tool_use", "id": "c", "name": "Bash", "input": ARGUMENTS}),
        claude("user", {"type": "tool_result", "tool_use_id": "c", "content": "ok"}),
        {"type": "ai-title", "aiTitle": "Title"},
    ],
    ("codex", ".codex/sessions/1/2/3/rollout-{}.jsonl"): [
        {"type": "session_meta", "payload": {"id": "s", "cwd": "/w"}},
        codex(type="UserMessage", content=WORDS),
        codex(type="CommandExecution", id="c", command=["sh", "-c", "pytest"], aggregated_output="ok"),
        codex(type="FileChange", status="completed", changes={"a": {"move_path": "b"}}),
        codex(type="task_complete", last_agent_message="Done"),
    ],
    ("gemini", ".gemini/tmp/w/chats/session-{}.jsonl"): [
        {"sessionId": "s", "summary": "Title"},
        {"id": "1", "type": "user", "content": WORDS, **AT},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": [SHELL_CALL], **AT},
        {"id": "3", "type": "gemini", "model": "m", "content": "Done", **AT},
    ],
    ("dsh", ".dsh/sessions/w/{}/session.jsonl"): [
        {"type": "session", "id": "s", "cwd": "/w"},
        dsh("session/title", title="Title"),
        dsh("user/message", source={"kind": "user"}, content=WORDS),
        dsh("tool/call", callId="c", name="bash", arguments=json.dumps(ARGUMENTS)),
        dsh("tool/result", message={"toolCallId": "c", "content": WORDS}),
    ],
}


@pytest.mark.parametrize(("agent", "place"), TRANSCRIPTS, ids=[agent for agent, _ in TRANSCRIPTS])
@fuzz(st.data())
def test_a_damaged_transcript_hides_no_other_from_the_journal(agent, place, data):
    good = TRANSCRIPTS[agent, place]
    at = data.draw(st.integers(0, len(good) - 1))
    bad = [*good[:at], data.draw(damaged(good[at])), *good[at + 1 :]]
    with tempfile.TemporaryDirectory() as home:
        for name, rows in (("good", good), ("bad", bad)):
            (file := Path(home, place.format(name))).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(as_lines(rows))
        (file.parents[1] / ".project_root").write_text("/w")
        sessions = list(readable_history(registry.load(agent), {"HOME": home}))
    entries = [by_rules(gather(past.title, past.log, past.files)) for past in sessions]
    assert any("Fix it" in f"{entry.title} {entry.done}" for entry in entries)
    assert all(b"\0" not in (past.id + past.cwd).encode() for past in sessions)


PARTS = [
    {"type": "text", "text": "Fix it"},
    {"type": "tool", "tool": "bash", "state": {"status": "completed", "input": ARGUMENTS, "metadata": {}}},
    {"type": "tool", "tool": "write", "state": {"status": "completed", "input": ARGUMENTS}},
]


@fuzz(st.sampled_from(PARTS).flatmap(damaged))
def test_a_damaged_part_in_opencodes_store_hides_no_other_session(part):
    with tempfile.NamedTemporaryFile() as file, closing(sqlite3.connect(file.name)) as store:
        store.execute("CREATE TABLE session (id, directory, time_updated, title, parent_id, agent)")
        store.execute("CREATE TABLE message (id, session_id, time_created, data)")
        store.execute("CREATE TABLE part (id, message_id, time_created, data)")
        for at, (name, data) in enumerate([("good", PARTS[0]), ("bad", part)]):
            store.execute("INSERT INTO session VALUES (?, '/w', ?, 'Title', NULL, NULL)", (name, at))
            store.execute("INSERT INTO message VALUES (?, ?, 0, ?)", (name, name, '{"role":"user"}'))
            store.execute("INSERT INTO part VALUES (0, ?, 0, ?)", (name, json.dumps(data)))
        store.commit()
        sessions = readable_history(registry.load("opencode"), {"HOME": "/none", "OPENCODE_DB": file.name})
        assert "Fix it" in [by_rules(gather("", past.log, past.files)).title for past in sessions]


APPROVAL = [
    ">>> APPROVAL REQUEST START\n",
    '{"tool":"exec_command","command":["ls"]}',
    ">>> APPROVAL REQUEST END",
]
GUARDIAN_TURN = [
    codex(type="task_started"),
    codex(type="message", role="user", content=[{"text": text} for text in APPROVAL]),
    codex(type="reasoning", summary=WORDS),
    codex(type="task_complete", last_agent_message='{"outcome":"deny","rationale":"No"}'),
]


@fuzz(damaged(GUARDIAN_TURN).filter(lambda rows: isinstance(rows, list)))
def test_a_damaged_turn_of_codexs_guardian_hides_no_later_one(turn):
    rows = [{"session_id": "s", "thread_source": "guardian_review"}, *turn, *GUARDIAN_TURN]
    with tempfile.TemporaryDirectory() as home:
        (file := Path(home, "1/2/3/guardian.jsonl")).parent.mkdir(parents=True)
        file.write_text(as_lines(rows))
        *_, last = GuardianLogs("s", file.with_name("own.jsonl")).read(search=True)
    assert (last.judgement.decision, last.judgement.action) == ("deny", "ls")


@fuzz(st.lists(st.binary() | JSON.map(json.dumps).map(str.encode), max_size=4), st.integers(0, 40))
def test_a_growing_transcript_reads_the_same_wherever_it_is_cut(lines, cut):
    content = b"\n".join([*lines, b'{"last":1}\n'])
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        tail, rows = Tail(Path(file.name)), []
        for part in (content[:cut], content[cut:]):
            file.write(part)
            rows += tail.read()
        assert repr(rows) == repr(list(Tail(Path(file.name)).read()))
    assert rows[-1] == {"last": 1}


@fuzz(text_of("*** Add File: ", "*** Move to: ", "\n", "\r\n", " ", "../", "a", "+"))
def test_a_patch_names_absolute_paths(patch):
    assert all(path.startswith("/") and "\n" not in path for path in patched_paths(patch, "/w"))
