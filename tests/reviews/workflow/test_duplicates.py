"""A finding that is rejected as a duplicate is still real: its original stands for all of it."""

import pytest

from tests.reviews.scenario import ENDLESS, FIXED
from tests.reviews.workflow.flow import earlier, rows, turn
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report

BOTH = ("--reviewer", "scripted", "--reviewer", "second")


def test_the_original_takes_a_duplicates_worse_severity(world, flow):
    second = ScriptedReviewer(world, "second", default=False)
    flow.author()
    second.will(Report(ENDLESS | {"severity": "blocker"}))
    review = flow.review(*BOTH, ENDLESS | {"severity": "minor"})
    ids = dict(rows(review, "severity", "id"))

    world.handoff("reject", ids["blocker"], "--duplicate-of", ids["minor"])

    assert flow.gate("--base", "HEAD")["findings"] == [f"R1.{ids['minor']}"]


@pytest.mark.parametrize("repeats", [False, True], ids=["called open", "raised again"])
def test_a_fixed_original_does_not_clear_a_duplicate_that_its_reviewer_still_sees(world, flow, repeats):
    second = ScriptedReviewer(world, "second", default=False)
    author = flow.author()
    second.will(Report(ENDLESS))
    ids = dict(rows(flow.review(*BOTH, ENDLESS), "reviewer", "id"))
    world.handoff("reject", ids["second"], "--duplicate-of", ids["scripted"])
    turn(author, {"upload.py": "LIMIT = 3\n" + world.read("upload.py")})

    second.will(
        Report(ENDLESS | {"line": 3})
        if repeats
        else Report(outcome="request_changes", earlier=earlier(**{ids["second"]: "open"}))
    )
    review = flow.revision(earlier=earlier(**{ids["scripted"]: "fixed"}))

    assert review["outcome"] == "request_changes"
    assert not flow.gate("--base", "HEAD")["passed"]

    turn(author, {"upload.py": FIXED})
    fixed = earlier(**dict.fromkeys((each["id"] for each in review["findings"]), "fixed"))
    second.will(Report(earlier=fixed))
    assert flow.revision(earlier=fixed)["outcome"] == "approve"
