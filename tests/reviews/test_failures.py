"""Nothing short of a valid report passes, and nothing is lost when a part dies."""

import os
import signal

import psutil

from tests.reviews.scenario import ENDLESS, FIXED, GOAL, RENAME, UPLOAD, by_title
from tests.support.drivers.claude import UNASKED
from tests.support.steps import Fail, Hold, Report, Say, Write


def reviewer_processes(world):
    return [process for process in world.processes() if "--json-schema" in _command(process)]


def _command(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def keep_saying(text):
    return [Say(text)] * 12


def test_every_bad_report_fails_with_its_cause_and_can_be_retried(world, scenario):
    scenario.work()
    cases = [
        (keep_saying("All is well. I approve."), "no JSON object"),
        (keep_saying('{"outcome": "approve", "findings": [{"title": "cut'), "cut off"),
        ([Report(outcome="could_not_review", summary="The diff was hidden.")], "The diff was hidden."),
        ([Fail(400, "The model is on strike.", forever=True)], "on strike"),
    ]
    for number, (steps, cause) in enumerate(cases):
        scenario.reviewer.clear()
        scenario.reviewer.will(*steps)
        refusal = world.refusal("retry" if number else "review")
        review = scenario.status()
        assert (refusal["code"], review["state"], review["outcome"]) == ("REVIEW_FAILED", "failed", None)
        assert cause in refusal["message"]
        assert cause in review["error"]
        if not number:
            assert "All is well." in world.run("handoff", "show").stdout

    scenario.reviewer.clear()
    scenario.reviewer.will(Report(ENDLESS))
    review = world.handoff("retry")["review"]
    assert (review["state"], review["round"], review["error"]) == ("feedback_ready", 1, None)
    assert "+    while True:" in scenario.reviewer.last.text


def test_one_repair_turn_can_save_a_report(world, scenario):
    scenario.work()
    scenario.reviewer.will(Report(ENDLESS), when="can't be used as a report")
    scenario.reviewer.will(*keep_saying("The loop is endless."))
    assert list(by_title(world.handoff("review")["review"], "id")) == ["The retries never stop"]


def test_a_hang_a_crash_and_a_cancel_each_end_the_reviewer(world, scenario):
    scenario.work()

    def stuck(start, *command):
        scenario.reviewer.will(hold := Hold())
        started = start(*command)
        hold.wait()
        assert reviewer_processes(world)
        return started

    def cause():
        review = scenario.status_when(lambda review: review["state"] == "failed")
        world.wait_until(lambda: not reviewer_processes(world), "the reviewer's end")
        return review["error"]

    stuck(world.handoff, "review", "--detach")
    for process in reviewer_processes(world):
        if process.name().startswith("claude"):
            process.kill()
    assert "Claude Code" in cause()

    stuck(world.handoff, "retry", "--detach")
    world.handoff("cancel")
    assert "cancelled" in cause()

    terminal = stuck(world.terminal, "handoff", "retry")
    terminal.wait_for("round 1 · claude")
    terminal.press("C-c")
    assert terminal.wait_for_exit() == 2
    assert "cancelled" in cause()

    world.configure(review={"timeout_seconds": 1})
    scenario.reviewer.will(Hold(), Hold())
    assert world.refusal("retry")["code"] == "REVIEW_FAILED"
    assert "timed out" in cause()


def test_killing_the_hub_mid_review_loses_nothing(world, scenario):
    author = scenario.work()
    first = scenario.review(ENDLESS, RENAME)
    world.handoff("reject", "F2", "--note", "It is public API")
    world.write("upload.py", FIXED)
    scenario.reviewer.will(hold := Hold())
    waiting = world.spawn("handoff", "revision", "--json")
    hold.wait()

    os.kill(world.handoff("hub", "status")["pid"], signal.SIGKILL)
    assert "NO_HUB" in waiting.communicate()[0]
    world.wait_until(lambda: not reviewer_processes(world), "the reviewer's end")
    review = scenario.status()
    assert (review["state"], review["round"], "hub stopped" in review["error"]) == ("failed", 2, True)
    assert by_title(review, "note")["Rename send"] == "It is public API"
    assert world.handoff("diff")["session"] == author

    # The author's environment went with the hub, so another account must not be used in its place.
    assert world.refusal("retry", env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})["code"] == "NO_AGENT"
    scenario.reviewer.will(Report(earlier=[{"id": "F1", "status": "fixed"}]))
    review = world.handoff("retry")["review"]
    assert (review["outcome"], review["reviewers"][0]["session"]) == (
        "approve",
        first["reviewers"][0]["session"],
    )


def test_a_deleted_session_makes_the_review_stale(world, scenario):
    author = scenario.work()
    reviewer = scenario.review(ENDLESS)["reviewers"][0]["session"]
    scenario.claude.delete_session(reviewer)
    world.write("upload.py", FIXED)
    assert world.refusal("revision")["code"] == "STALE"
    assert scenario.status()["state"] == "stale"

    scenario.reviewer.will(Report(outcome="request_changes"))
    assert world.handoff("retry")["review"]["reviewers"][0]["session"] != reviewer
    assert all(text in scenario.reviewer.last.text for text in ("# Handoff", "# Revision", ENDLESS["title"]))

    scenario.claude.delete_session(author)
    assert scenario.status()["state"] == "stale"
    assert world.refusal("feedback")["code"] == "STALE"
    heir = scenario.work(Say("Hello."), goal="Take over")
    review = world.handoff("feedback", "--to", heir)["review"]
    assert (review["state"], review["delivery"]) == ("feedback_ready", "queued")


def test_a_session_that_was_never_saved_isnt_taken_for_a_deleted_one(world, scenario):
    scenario.work(Say("Saved."), goal="Another session")
    scenario.claude.run(GOAL, Write("upload.py", UPLOAD), flags=(*UNASKED, "--no-session-persistence"))
    scenario.review(ENDLESS)
    assert scenario.status()["state"] == "feedback_ready"
