import pytest

from tests.reviews.scenario import ENDLESS, FIXED, RENAME
from tests.support.steps import Fail, Hold, Report

BOTH = ("--reviewer", "first", "--reviewer", "second")


@pytest.fixture(autouse=True)
def _two_reviewers(world):
    names = ("first", "second", "third")
    world.configure(reviewers={name: {"agent": "claude", "instructions": f"I am {name}."} for name in names})


def test_they_run_at_once_and_no_finding_is_merged_away(world, scenario):
    scenario.work()
    first, second = Hold(), Hold()
    scenario.reviewer.will(first, Report(ENDLESS, RENAME), when="I am first.")
    scenario.reviewer.will(
        second, Report(ENDLESS | {"line": 1, "end_line": 2, "quote": ""}), when="I am second."
    )
    world.handoff("review", *BOTH, "--detach")
    first.wait(), second.wait()
    first.release()
    assert scenario.status_when(lambda review: review["findings"])["state"] == "reviewing"
    second.release()
    review = scenario.status_when(lambda review: review["state"] == "feedback_ready")
    raised = [(each["id"], each["reviewer"], each["group"]) for each in review["findings"]]
    assert raised == [("F1", "first", "F3"), ("F2", "first", "F2"), ("F3", "second", "F3")]
    assert "same lines as above" in world.run("handoff", "show").stdout

    world.write("upload.py", FIXED)
    everything_fixed = [{"id": f"F{n}", "status": "fixed"} for n in (1, 2, 3)]
    scenario.reviewer.will(Report(earlier=everything_fixed), when="I am first.")
    scenario.reviewer.will(Report(outcome="request_changes"), when="I am second.")
    revised = world.handoff("revision")["review"]
    assert [each["session"] for each in revised["reviewers"]] == [
        each["session"] for each in review["reviewers"]
    ]
    assert [each["status"] == "fixed" for each in revised["findings"]] == [True, True, False]
    assert revised["outcome"] == "request_changes"


def test_one_failing_keeps_the_others_findings_and_is_no_approval(world, scenario):
    scenario.work()
    scenario.reviewer.will(Report(RENAME, outcome="approve"), when="I am first.")
    scenario.reviewer.will(Fail(400, forever=True), when="I am second.")
    assert world.refusal("review", *BOTH, "--fail-on", "blocker")["code"] == "REVIEW_FAILED"
    review = scenario.status()
    assert (review["state"], review["outcome"], len(review["findings"])) == ("feedback_ready", None, 1)

    scenario.reviewer.will(Report(), when="I am third.")
    review = world.handoff("retry", "--reviewer", "third")["review"]
    assert (review["outcome"], [each["name"] for each in review["reviewers"]]) == (
        "approve",
        ["first", "third"],
    )
    assert len(scenario.reviewer.received("I am first.")) == 1
