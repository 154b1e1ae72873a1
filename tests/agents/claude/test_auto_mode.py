"""Auto mode's verdicts become records, and watching them changes nothing."""

import pytest

from tests.support.dialect import Reply, ToolCall
from tests.support.records import records_of
from tests.support.steps import Say, Shell, Together


@pytest.fixture
def claude(world):
    driver = world.agent("claude", connect=True)
    driver.verdicts = {"denied": "It deletes the backups", "unjudged": None}
    return driver


def record_of(world, action: str, *outcomes: str) -> dict:
    (record,) = records_of(world, action, *outcomes)
    return record


def with_verdict(command: str, status) -> Reply:
    call = ToolCall("Bash", {"command": command})
    results = [{"type": "dangerous_tool_use", "status": status(call.id)}]
    return Reply(calls=(call,), extra={"safeguard_results": results})


def test_every_kind_of_verdict_is_recorded_with_what_came_of_it(world, claude):
    session = claude.start(flags=("--permission-mode", "auto"))

    # The record doesn't wait for the call to end.
    long = "until test -e ../gate; do sleep 0.1; done"
    session.begin("Wait", Shell(long), Say("Waited."))
    allowed = record_of(world, long)
    assert (allowed["decision"], allowed["tool"], allowed["session"]) == ("allow", "Bash", session.id)
    assert (allowed["risk"], allowed["judge"]) == (None, "Claude Code 2.1.358")
    (world.root / "gate").touch()
    session.wait_for("Waited.")

    session.prompt(
        "Try things",
        Shell("touch ../denied"),
        Together(Shell("touch ../twin"), Shell("touch ../twin")),
        with_verdict(
            "touch ../garbled", lambda call: {"type": "available", "tool_uses": {call: {"type": "?"}}}
        ),
        with_verdict("touch ../broken", lambda call: {"type": "unavailable", "reason": "timeout"}),
        Shell("touch ../fine"),
    )
    denied = record_of(world, "touch ../denied", "blocked")
    assert (denied["decision"], denied["reason"]) == ("deny", "It deletes the backups")
    for name in ("garbled", "broken"):
        assert record_of(world, f"touch ../{name}", "blocked")["decision"] == "failed"
    assert len({twin["call"] for twin in records_of(world, "touch ../twin", count=2)}) == 2

    # The third denial in a row goes to the person.
    session.begin("Insist", *(Shell(f"touch ../denied-{number}") for number in range(3)), Say("Insisted."))
    session.answer("Enter")
    assert record_of(world, "touch ../denied-2", "asked", "approved")["decision"] == "deny"
    session.wait_for("Insisted.")

    session.begin("Once more", Shell("touch ../unjudged"))
    session.answer("Enter")  # here it starts on "No"
    assert record_of(world, "touch ../unjudged", "asked", "declined")["decision"] == "failed"
    session.wait_until_idle()
    session.begin("Never mind", Shell(endless := "touch ../began; sleep 600"))
    world.wait_until((world.root / "began").exists, "the command to start")
    session.interrupt()
    record_of(world, endless, "cancelled")
    assert len(world.handoff("records")["records"]) == 12


def test_a_denial_by_a_built_in_safety_check_is_recorded(world, claude):
    folder = world.folder("project/scratch")
    removal = f"rm -rf {folder}"  # Claude Code guards its working folder.
    steps = Shell(removal), Shell("touch ../denied"), Shell("until test -e gate; do sleep 0.1; done")
    claude.author.will(*steps, Say("Done."), when="Clean up")
    agent = world.spawn("claude", "-p", "--permission-mode", "auto", "Clean up", cwd=folder)
    agent.stdin.close()
    record = record_of(world, removal, "blocked")
    assert (record["decision"], record["tool"], record["mode"]) == ("deny", "Bash", "safety check")
    assert record["reason"].startswith("Dangerous rm operation")
    record_of(world, "touch ../denied", "blocked")  # The classifier's denial has one record, not two.
    (folder / "gate").touch()
    assert agent.wait(60) == 0


@pytest.mark.parametrize("hub", ["dead", "hung"])
def test_calls_end_as_they_would_without_us(world, claude, hub):
    session = claude.start(flags=("--permission-mode", "auto"))
    world.wait_for_session(session.id)
    if hub == "dead":
        world.kill_hub()
        (world.handoff_home / "store.db").write_text("no hub can start on this")
    else:
        world.hub().suspend()

    session.prompt("Try things", Shell("touch ../allowed"), Shell("touch ../denied"))

    assert ((world.root / "allowed").exists(), (world.root / "denied").exists()) == (True, False)
    assert "It deletes the backups" in claude.author.last.news
    assert "hook error" not in session.screen().lower()
