import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from handoff_review.agents import registry
from tests.support.programs import Npm, Program
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Fail, Report, finding


def doctor(world, *names):
    """What isn't plainly well, by target and subject."""
    done = world.run("handoff", "doctor", "--json", *names, check=False)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    assert report["ok"] == all(check["ok"] for check in report["checks"])
    unwell = {
        (check["target"], check["subject"]): check for check in report["checks"] if check["level"] != "ok"
    }
    assert all(check["fix"] for check in unwell.values())
    return unwell


def levels(unwell):
    return {key[1]: check["level"] for key, check in unwell.items()}


def test_each_fault_of_our_side_comes_with_its_fix(plain_world):
    world = plain_world
    assert doctor(world) == {}
    said = world.run("handoff", "doctor", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "used and" in said
    assert "With no agent" in said

    world.configure(review={"reviewers": ["nobody", "codex", "checks"]})
    (world.bin / "bwrap").unlink(missing_ok=True)
    (world.bin / "sandbox-exec").unlink(missing_ok=True)
    world.write(world.handoff_home / "store.db.damaged-1", "")
    assert levels(doctor(world, "claude")) == {
        "reviewer nobody": "fault",
        "reviewer codex": "fault",
        "program": "fault",
        "sandbox": "note",
        "store": "note",
    }

    world.write(world.handoff_home / "config.toml", "[review]\nmax_round = 2\n")
    assert "line 2, `review.max_round`" in doctor(world)["handoff", "config"]["detail"]


def test_damage_deep_in_the_store_is_found(plain_world):
    plain_world.handoff("sessions")
    plain_world.handoff("hub", "stop")
    path = plain_world.handoff_home / "store.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE last AS SELECT 1")
    path.write_bytes(path.read_bytes()[:-4096] + b"?" * 4096)
    assert levels(doctor(plain_world)) == {"store": "fault"}
    plain_world.wait_until(lambda: levels(doctor(plain_world)) == {"store": "note"}, "it to be set aside")


@pytest.mark.soak
def test_a_hung_hub_is_named(plain_world):
    plain_world.handoff("sessions")
    pid = plain_world.handoff("hub", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert "handoff hub stop" in doctor(plain_world)["handoff", "hub"]["fix"]
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("name", registry.names())
def test_a_real_agent_from_unconnected_to_well_to_broken(world, name):
    agent = world.agent(name)
    assert levels(doctor(world)) == {"setup": "note"}
    agent.connect()
    assert levels(doctor(world)) == {"last event": "note"}
    assert "✓ reviewer" in world.run("handoff", "doctor").stdout
    assert not world.model.requests
    assert world.read(world.handoff_home / "hub.log") == ""
    (world.handoff_home / "bin/handoff").unlink()
    assert levels(doctor(world))["launcher"] == "fault"


@pytest.mark.parametrize("name", ["claude", "codex", "dsh", "gemini"])
def test_a_reviewer_with_no_login_is_a_fault(world, name):
    world.agent(name)
    world.configure(review={"base_reviewers": [name]})
    assert f"reviewer {name}" not in levels(doctor(world))
    world.env = {variable: value for variable, value in world.env.items() if not variable.endswith("_KEY")}
    fault = doctor(world)["handoff", f"reviewer {name}"]
    assert (fault["level"], "isn't logged in" in fault["detail"]) == ("fault", True), fault
    assert not world.model.requests


def test_live_asks_and_then_reports_each_step(world):
    claude = world.agent("claude")
    assert "--yes" in world.refusal("doctor", "--live")["next"]
    declined = world.terminal("handoff", "doctor", "--live")
    declined.wait_for("Do that now?")
    declined.press("Enter")
    assert declined.wait_for_exit() == 0
    assert not world.model.requests

    claude.reviewer.will(Report(finding("It divides by one too few", "average.py", 3)))
    checks = world.handoff("doctor", "--live", "--yes")["checks"]
    steps = {each["subject"]: each for each in checks if each["target"] == "live:claude"}
    assert levels({(0, name): each for name, each in steps.items()}) == dict.fromkeys(
        ("start", "lab", "report", "planted bug", "tokens"), "ok"
    )
    assert " in, " in steps["tokens"]["detail"]
    assert claude.reviewer.received("len(numbers) - 1")

    scripted = ScriptedReviewer(world)
    scripted.will(Report(), Fail(401, "Bad key"))
    assert levels(doctor(world, "--live", "--yes"))["planted bug"] == "fault"
    fault = doctor(world, "--live", "--yes")["live:scripted", "report"]
    assert "isn't logged in" in fault["detail"]
    assert "handoff retry" not in fault["fix"]
    assert not list(world.tmp.glob("handoff-doctor-*"))


def test_too_old_an_agent_is_named_by_setup_doctor_and_a_failed_round(world):
    gemini = world.agent("gemini")
    world.add_program(Program("gemini", Npm("@google/gemini-cli@0.61.0")))
    old = "Gemini CLI 0.61.0 is older than 0.72.0"
    assert old in world.handoff("setup", "gemini")["targets"][1]["note"]
    assert old in doctor(world)["gemini", "version"]["detail"]
    world.write("a.py", "a = 1\n")
    gemini.reviewer.will(Fail(400, "No"))
    error = world.refusal("review", "--base", "HEAD", "--reviewer", "gemini")
    assert old in error["message"]
    assert error["next"].startswith("Update Gemini CLI.")


def test_unknown_events_are_counted_by_name_and_outlast_the_hub(world):
    event = {"hook_event_name": "Teleport", "session_id": "s", "cwd": str(world.project), "to": "private"}
    for payload in (event, event, event | {"hook_event_name": "UserPromptSubmit"}, ["private"]):
        world.run("handoff", "hook", "claude", input=json.dumps(payload))
    world.handoff("hub", "stop")
    detail = doctor(world)["handoff", "unknown shapes"]["detail"]
    assert all(
        each in detail for each in ("Claude Code", "2 × Teleport", "1 × UserPromptSubmit", "1 × an event")
    )
    assert "private" not in world.read(world.handoff_home / "unknown-shapes.json")
    assert "Nothing is broken" not in world.run("handoff", "doctor").stdout


def test_a_login_that_only_a_prompt_can_try_is_never_called_whole(world):
    reviewer = ScriptedReviewer(world)
    said = world.run("handoff", "doctor").stdout
    assert "can try the login of scripted" in said
    assert "Nothing is broken" not in said

    world.write("a.py", "a = 1\n")
    reviewer.will(Fail(500, "Your access token could not be refreshed"), Report())
    assert world.refusal("review", "--base", "HEAD")["code"] == "NO_AGENT"
    assert "could not be refreshed" in doctor(world)["handoff", "scripted in review R1"]["detail"]
    world.handoff("retry")
    assert doctor(world) == {}
