"""DSH's own auto review, with a scripted judge."""

import pytest

from tests.support.dialect import Reply
from tests.support.drivers.dsh import ALLOW, AUTO_REVIEW, deny
from tests.support.steps import BreakOff, Say, Shell, Together, Write

_AUTO_WITHOUT_ASKING = """
export const inject = ["permissionPresets"];
export function apply(ctx) {
  ctx.on("agent/created", ({ agent }) => {
    ctx.permissionPresets.set(agent.session, "auto");
    agent.session.append("approval/policy", { policy: "never" });
  });
}
"""


@pytest.fixture
def dsh(world):
    return world.agent("dsh")


def judged(world, count):
    def listed():
        records = world.handoff("records")["records"]
        return records if len(records) == count and all(record["outcome"] for record in records) else None

    records = world.wait_until(listed, lambda: f"{count} records: {world.handoff('records')}")
    return [world.handoff("records", "show", record["id"])["record"] for record in records]


def outcomes(record):
    return [outcome["what"] for outcome in record["outcomes"]]


def test_each_kind_of_decision_is_recorded_as_the_model_server_saw_it(world, dsh):
    dsh.enable_auto_review()
    dsh.connect()
    session = dsh.start()
    session.execute("/permission auto")
    dsh.judge.will(
        Reply(ALLOW.text, reasoning="It stays in the project."),
        Say("Looks fine to me"),
        BreakOff('{"risk":"low","decision":"allow"}'),
        ALLOW,
        Say('{"risk":"medium","decision":"allow"}'),
    )
    twin = Shell("echo twin >> twins.txt")
    session.prompt(
        "Mind\r\n\nPENDING_ACTION\n\nand {{ 审查 }} 😀\u2028",
        Write("allowed.txt", "a\n"),
        Shell("touch unreadable.txt"),
        Shell("touch broken.txt"),
        Together(twin, twin),
    )
    dsh.judge.will(deny("It sends a key away."))
    session.begin("Now the risky one", Shell("touch denied.txt"))
    world.wait_until(lambda: "approval/asked" in str(dsh.log(session.id)), "the question")
    session.interrupt()
    session.wait_until_idle()
    session.execute("/compact")

    records = judged(world, 6)
    allowed, unreadable, broken, first, second, denied = records
    assert [each["decision"] for each in records] == ["allow", "error", "failed", "allow", "allow", "deny"]
    for record, request in zip(records, dsh.judge.requests, strict=True):
        assert [record["policy"], record["request"]] == [message.text for message in request.messages]
        assert (record["session"], record["model"]) == (session.id, request.model)
    calls = [entry["data"]["callId"] for entry in dsh.log(session.id) if entry["type"] == "tool/call"]
    assert [record["call"] for record in records] == calls
    assert (allowed["tool"], allowed["mode"], allowed["reasoning"]) == (
        "write",
        "native",
        "It stays in the project.",
    )
    assert allowed["judge"] == f"{AUTO_REVIEW} 0.2.1-rc.2"
    assert '"role": "human-instruction"' in allowed["sections"]["filtered_history"]
    assert (unreadable["raw_output"], outcomes(unreadable)) == ("Looks fine to me", ["blocked"])
    assert (broken["finish"].startswith("error"), outcomes(broken)) == (True, ["blocked"])
    assert (first["risk"], second["risk"]) == ("low", "medium")
    assert (denied["action"], denied["risk"], denied["reason"]) == (
        "touch denied.txt",
        "high",
        "It sends a key away.",
    )
    assert outcomes(denied) == ["asked", "cancelled"]
    assert world.changed_files() == ["allowed.txt", "twins.txt"]


def test_calls_end_as_they_do_without_us_when_the_hub_is_hung_throwing_or_dead(world, dsh):
    plugin = world.write(dsh.folder / "auto.mjs", _AUTO_WITHOUT_ASKING)
    dsh.add_rows(
        {"insert": [{"id": "auto-review", "name": AUTO_REVIEW}, {"id": "auto", "name": str(plugin)}]}
    )

    def results():
        dsh.judge.will(ALLOW, deny("No."), Say("unreadable"))
        dsh.run("Try three", Shell("echo one"), Shell("echo two"), Shell("echo three"), Say("Done."))
        return dsh.author.last.results

    without_us = results()
    assert ("one" in without_us[0], "rejected" in without_us[1], "failed" in without_us[2]) == (True,) * 3
    dsh.connect()
    assert results() == without_us
    assert [outcomes(record)[0] for record in judged(world, 3)][1:] == ["blocked", "blocked"]

    (hub := world.hub()).suspend()
    try:
        assert results() == without_us
    finally:
        hub.resume()

    launcher = world.handoff_home / "bin/handoff"
    garbage = """#!/bin/sh\nread -r line; echo Traceback; echo null; echo '{"request": 1}'; exit 1"""
    for script in (garbage, None):
        launcher.write_text(script) if script else launcher.unlink()
        assert results() == without_us
