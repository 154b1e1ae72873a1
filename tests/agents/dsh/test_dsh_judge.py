"""Telling an auto review from other streams, and reading it."""

import json

import pytest

from handoff_review.agents.dsh import AGENT
from handoff_review.sessions.model.events import Judged, JudgeMissed, PlanApproved

ACTION = {"mode": "native", "name": "bash", "arguments": {"command": "ls"}}
SECTIONS = {"ENVIRONMENT": {}, "PROJECT_INSTRUCTIONS": [], "FILTERED_HISTORY": [], "PENDING_ACTION": ACTION}
GATE = {"call": "c1", "tool": "bash", "arguments": {"command": "ls"}}


def events_of(sections=SECTIONS, output='{"risk":"low","decision":"allow"}', finish="stop", **fields):
    text = "\n\n".join(f"{heading}\n\n{json.dumps(body, indent=2)}" for heading, body in sections.items())
    stream = {
        "kind": "judge",
        "system": "REVIEW_POLICY\nBe careful.",
        "messages": [{"role": "user", "content": [{"type": "text", "text": text}]}],
        "blocks": [None, {"type": "text", "text": output}],
        "finish": finish and {"kind": finish},
    }
    return AGENT.author.parse(stream | fields, {}, 1).events


@pytest.mark.parametrize(
    ("output", "finish", "decision"),
    [
        ('{"risk":"medium","decision":"deny"}', "stop", "deny"),
        ('{"risk":"low","decision":"allow","confidence":0.9}', "stop", "allow"),
        ('{"risk":"high","decision":"allow"}', "stop", "error"),
        ('{"risk":"low","decision":"deny"}', "stop", "error"),
        ('{"risk":"low","decision":"allow","reason":"Fine"}', "stop", "error"),
        ('{"risk":["low"],"decision":{}}', "stop", "error"),
        ('```json\n{"risk":"low","decision":"allow"}\n```', "stop", "error"),
        ("[]", "stop", "error"),
        ('{"risk":"low","decision":"allow"}', "max-tokens", "failed"),
        ('{"risk":"low","decision":"allow"}', None, "failed"),
    ],
)
def test_the_decision_is_the_one_that_dsh_would_read(output, finish, decision):
    (event,) = events_of(output=output, finish=finish)

    assert (event.judgement.decision, event.judgement.raw_output) == (decision, output)


def test_a_forks_own_policy_sections_and_fields_survive():
    sections = {"TEAM_RULES": ["No deploys"]} | SECTIONS | {"PENDING_ACTION": ACTION | {"cost": 3}}

    (event,) = events_of(sections, system="Our own policy")

    assert "No deploys" in event.judgement.sections["team_rules"]
    assert '"cost": 3' in event.judgement.sections["pending_action"]


def test_a_near_miss_is_only_counted_and_other_streams_are_nothing():
    title = [{"role": "user", "content": "Name this chat about PENDING_ACTION"}]

    assert events_of({"PENDING_ACTION": ACTION}) == (JudgeMissed(),)
    assert events_of(SECTIONS | {"PENDING_ACTION": "ls"}) == (JudgeMissed(),)
    assert events_of(system="Write a title.", messages=title) == ()


@pytest.mark.parametrize(
    ("gate", "call"), [(GATE, "c1"), (None, None), (GATE | {"arguments": {"command": "rm"}}, None)]
)
def test_a_record_names_its_call_only_when_sure(gate, call):
    (event,) = events_of(gate=gate)

    assert isinstance(event, Judged)
    assert event.judgement.call == call


@pytest.mark.parametrize("approved", [True, False])
def test_a_plan_counts_once_the_person_approves_it(approved):
    result = {"kind": "result", "call": "c1", "tool": "exit_plan_mode", "arguments": {"plan": "# Plan"}}

    events = AGENT.author.parse(result | {"approved": approved}, {}, 1).events

    assert (PlanApproved("# Plan") in events) == approved
