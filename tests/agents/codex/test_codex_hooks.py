"""Payloads and rollout rows that the real agent can't be made to produce on demand."""

import json

import pytest

from handoff_review.agents.codex.author import CodexAuthor
from handoff_review.agents.codex.hooks import subcommand
from handoff_review.agents.interface import Contact
from handoff_review.sessions.model.events import CallEnded, CommandTyped, Prompted
from handoff_review.sessions.model.session import Session, Traits

NO_PROCESS = 2**22 + 1


def events(author, hook: str, **fields):
    payload = {"session_id": "s", "cwd": "/project", "hook_event_name": hook, **fields}
    return author.parse(payload, {}, NO_PROCESS).events


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("$handoff-review", ""),
        (" /handoff-review status", "status"),
        ("[$handoff-review](/home/a/SKILL.md) mind\nthe loop ", "mind\nthe loop"),
        ("$handoff-reviewer", None),
        ("handoff-review is broken, fix it", None),
        ("What does $handoff-review do?", None),
    ],
)
def test_only_a_prompt_that_starts_with_the_command_is_one(prompt, words):
    expected = Prompted(prompt) if words is None else CommandTyped(words)
    assert events(CodexAuthor(), "UserPromptSubmit", prompt=prompt) == (expected,)


@pytest.mark.parametrize(
    ("line", "expected"),
    [("-m x exec --json", "exec"), ("--search e", "e"), ("-p review", None), ("resume review", "resume")],
)
def test_a_profile_or_a_session_named_review_is_no_unattended_run(line, expected):
    assert subcommand(line.split()) == expected


def test_a_row_of_an_unknown_shape_costs_nothing_else(tmp_path):
    rollout = tmp_path / "sessions/2027/01/02/rollout.jsonl"
    rollout.parent.mkdir(parents=True)
    traits = Traits(transcript=str(rollout), address={"home": str(tmp_path)})
    author = CodexAuthor()
    following = author.follow(Contact(Session("s", "codex", "/project", "/project", 0, 0, traits=traits)))
    events(author, "PreToolUse", tool_name="Bash", tool_use_id="c", tool_input={"command": "false"})
    items = [{"type": "CommandExecution"}, {"type": "CommandExecution", "id": "c", "exit_code": 1}]
    rows = [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}} for item in items]
    rollout.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))

    assert following
    assert events(author, "PostToolUse", tool_use_id="c") == (CallEnded("c", False),)
