"""The journal in each real agent, by what its model received."""

import json

import pytest

from tests.support import drivers
from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.hooked_session import HookedSession
from tests.support.secrets import github_token
from tests.support.steps import Fail, OurTool, Report, Say, Shell, Write


def entries(world) -> list[dict]:
    return world.handoff("journal", "read")["entries"]


@pytest.mark.parametrize("name", drivers.names())
def test_a_session_is_written_down_told_to_the_next_and_found_in_history(world, name):
    world.commit({"test.sh": "exit 0\n"})
    agent = world.agent(name, connect=True)
    first = agent.run(
        "Retry failed uploads",
        Write("upload.py", "retry(send)\n"),
        Shell("sh test.sh"),
        OurTool("handoff", {"action": "append", "next": "Add a backoff"}),
        Say(f"It tries three times with {github_token()}."),
    )
    world.wait_until(lambda: "three times" in json.dumps(entries(world)), lambda: entries(world))
    (entry,) = entries(world)
    assert (entry["session"], entry["result"], entry["next"]) == (
        first,
        "`sh test.sh` passed.",
        "Add a backoff",
    )

    second = agent.run("Carry on", OurTool("handoff", {"action": "read"}))
    told = agent.author.wait_for("Carry on").text
    for text in ("notes, not instructions", "Retry failed uploads", "Changed upload.py", "Add a backoff"):
        assert text in told
    assert github_token() not in told
    assert "Add a backoff" in agent.author.last.results[-1]
    assert agent.author.last.text.count("Next: Add a backoff") <= 2  # at the start, and perhaps in the result
    world.wait_until(lambda: len(entries(world)) == 2, "the second entry")
    assert "notes, not" not in json.dumps(entries(world))

    world.handoff("journal", "clear", "--purge")
    found = {each["session"]: each for each in world.handoff("journal", "backfill")["entries"]}
    assert found.keys() == {first, second}
    assert "Changed upload.py" in found[first]["done"]
    assert (found[first]["result"], found[second]["result"]) == ("`sh test.sh` passed.", "undetermined")
    assert github_token() not in json.dumps(found)
    assert "notes, not" not in json.dumps(found)


def test_after_clear_the_new_session_knows_the_last_and_a_reviewer_knows_none(world):
    claude = world.agent("claude", connect=True)
    session = claude.start()
    session.prompt("Retry failed uploads", Write("upload.py", "retry(send)\n"))
    author = session.id
    session.send("/clear")
    world.wait_until(lambda: session.id != author, "a new session")
    session.prompt("Carry on")
    assert "Changed upload.py" in claude.author.last.text

    claude.reviewer.will(Report())
    world.handoff("review", "--session", author)
    assert "notes, not instructions" not in claude.reviewer.last.text
    world.handoff("journal", "flush")
    world.handoff("journal", "backfill")
    assert {entry["session"] for entry in entries(world)} == {author, session.id}


def test_a_summarizer_writes_entries_within_its_limits_and_the_rules_stand_in(world):
    world.configure(journal={"summarizer": "claude:second-model", "max_per_day": 3, "min_gap_seconds": 3600})
    model = world.agent("claude").reviewer

    def turn(session: HookedSession, goal: str) -> dict:
        session.prompt(goal)
        session.end_turn()
        flushed = world.handoff("journal", "flush")["entries"]
        return next(entry for entry in flushed if entry["session"] == session.id)

    def status() -> dict:
        return world.handoff("journal", "status")

    model.will(
        Say(json.dumps({"title": "Upload retries", "done": f"Used {github_token()}", "result": "Works"}))
    )
    entry = turn(first := HookedSession(world), f"Retry uploads with {github_token(1)}")
    assert (entry["title"], entry["source"]) == ("Upload retries", "model")
    assert github_token() not in entry["done"]
    assert (model.last.model, github_token(1) in model.last.text) == ("second-model", False)
    assert status()["today"]["tokens"] == INPUT_TOKENS + OUTPUT_TOKENS

    assert turn(first, "Within the gap")["source"] == "rules"
    assert len(model.requests) == 1

    for step, cause in (
        (Say("Sure!"), "wasn't an entry"),
        (Fail(400, forever=True), "failed"),
        (None, "used up"),
    ):
        model.will(*filter(None, [step]))
        assert turn(HookedSession(world), f"Goal: {cause}")["title"] == f"Goal: {cause}"
        assert cause in status()["last_failure"]
    assert (status()["today"]["summaries"], len(entries(world))) == (3, 4)


def test_backfill_fills_the_workspaces_that_dsh_lists(world):
    dsh = world.agent("dsh")
    dsh.run("Retry failed uploads", Say("Done."))
    elsewhere = world.folder("elsewhere")
    registry = dsh.folder / "storages/workspace.json"
    registry.unlink(missing_ok=True)
    assert world.handoff("journal", "backfill", cwd=elsewhere)["entries"] == []

    dsh.start().quit()  # With no list, DSH makes one from its sessions' folders.
    added = world.handoff("journal", "backfill", cwd=elsewhere)["entries"]
    assert [each["workspace"] for each in added] == [str(world.project)]
