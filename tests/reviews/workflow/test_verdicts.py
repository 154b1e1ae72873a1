"""Only a person undoes a person's decision, and their newest one holds."""

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, RENAME, UPLOAD
from tests.reviews.workflow.flow import earlier, rows, said, turn
from tests.support.steps import Report

WITH_FIX = ENDLESS | {"suggestion": "    for _ in range(3):"}
DECISIONS = pytest.mark.parametrize(
    "decision", [("accept", "F1"), ("edit", "F1", "--title", "Bound the loop")], ids=["accept", "edit"]
)


@DECISIONS
def test_a_reviewer_cannot_withdraw_what_the_person_kept_but_can_see_it_fixed(world, flow, decision):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff(*decision, "--note", "Before the release")

    review = flow.revision("--force", earlier=[{"id": "F1", "status": "withdrawn", "note": "I was wrong."}])

    assert (review["outcome"], rows(review, "status")) == ("request_changes", [("open",)])
    assert "I was wrong." in said(review["findings"][0], "scripted")
    assert "Before the release" in flow.feedback_text()

    turn(author, {"upload.py": FIXED})
    assert flow.revision(earlier=earlier(F1="fixed"))["outcome"] == "approve"


@DECISIONS
def test_keeping_a_withdrawn_finding_reopens_it(world, flow, decision):
    flow.author()
    flow.review(ENDLESS)
    world.handoff("reject", "F1")
    assert rows(flow.revision("--force", earlier=earlier(F1="withdrawn")), "status") == [("withdrawn",)]

    review = world.handoff(*decision)["review"]

    assert (review["outcome"], rows(review, "status")) == ("request_changes", [("open",)])
    assert ENDLESS["detail"] in flow.feedback_text()


def test_notes_are_a_thread_and_all_reach_the_author(world, flow):
    flow.author()
    flow.review(ENDLESS)

    world.handoff("accept", "F1", "--note", "Three tries will do")
    world.handoff("accept", "F1", "--note", "And log the last error")
    world.handoff("accept", "F1")
    world.kill_hub()

    found = flow.finding("F1")
    assert said(found, "person") == ["Three tries will do", "And log the last error"]
    assert found["thread"][0]["at"] < found["thread"][1]["at"]
    assert found["note"] == "And log the last error"
    text = flow.feedback_text()
    assert text.index("Three tries will do") < text.index("And log the last error")


def test_a_deferred_finding_is_neither_sent_nor_remembered_as_rejected(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME)

    review = world.handoff("defer", "F1")["review"]

    assert rows(review, "verdict") == [("defer",), ("pending",)]
    assert ENDLESS["title"] not in flow.feedback_text()
    assert flow.rejections() == []
    assert ("reject",) not in rows(flow.review("--new", ENDLESS), "verdict")


def test_undecide_takes_back_any_verdict_and_its_remembered_rejection(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME, {"title": "No timeout", "severity": "minor"})
    for verdict, key in {"reject": "F1", "accept": "F2", "defer": "F3"}.items():
        world.handoff(verdict, key)
    assert flow.rejections() == ["R1.F1"]

    review = world.handoff("undecide", "F1", "F2", "F3")["review"]

    assert rows(review, "verdict") == [("pending",)] * 3
    assert flow.rejections() == []
    world.handoff("reject", "F1")
    world.handoff("defer", "F1")
    assert flow.rejections() == []


def test_a_verdict_on_several_findings_is_given_to_all_or_to_none(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME)
    world.handoff("accept", "F2")

    for verdict in ("reject", "defer", "undecide"):
        assert world.refusal(verdict, "F1", "F2", "F9")["code"] == "NOT_FOUND"

    assert rows(flow.status(), "verdict") == [("pending",), ("accept",)]
    assert flow.rejections() == []


def test_an_agent_cannot_defer_or_undecide(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("accept", "F1")
    author.prompt("Make it pass")
    author.begin_command()

    for verdict in ("defer", "undecide"):
        assert world.refusal(verdict, "F1", env=author.env)["code"] == "WRONG_SESSION"

    assert flow.finding("F1")["verdict"] == "accept"


def test_a_rejected_findings_fix_is_applied_only_once_the_rejection_is_overruled(world, flow):
    author = flow.author()
    flow.review(WITH_FIX)
    world.handoff("reject", "F1", "--note", "Endless by design")

    assert world.refusal("apply", "F1")["code"] == "INVALID"
    assert (world.read("upload.py"), flow.finding("F1")["verdict"]) == (UPLOAD, "reject")
    world.handoff("accept", "F1")
    world.handoff("apply", "F1")

    assert (flow.finding("F1")["verdict"], flow.rejections()) == ("accept", [])
    assert "Endless by design" not in flow.feedback_text()
    turn(author, {"upload.py": UPLOAD})
    flow.reviewer.will(Report(ENDLESS))
    assert flow.exit_code("review", "--new", "--fail-on", "major") == 1


def test_a_fix_that_only_adds_lines_is_applied_once_and_sent_as_applied(world, flow):
    flow.author()
    flow.review(RENAME | {"title": "No pause", "suggestion": "        send(data)\n        sleep(1)"})

    world.handoff("apply", "F1")

    assert rows(flow.status(), "applied", "can_apply") == [(True, False)]
    assert "has applied" in flow.feedback_text()
    assert flow.exit_code("apply", "F1") == 2
    assert world.read("upload.py") == UPLOAD + "        sleep(1)\n"


def test_an_accepted_unfixed_finding_is_carried_into_the_next_review_of_its_file(world, flow):
    first = flow.author()
    flow.review(ENDLESS, RENAME, ENDLESS | {"title": "Untidy", "severity": "nit"})
    world.handoff("accept", "F1", "--note", "Before the release")
    world.handoff("reject", "F3")
    world.handoff("close")
    first.end()

    second = flow.author({"other.py": "other = 1\n"}, "Something else")
    assert flow.review()["findings"] == []
    turn(second, {"upload.py": "import os\n" + UPLOAD})
    review = flow.review()

    assert rows(review, "title", "verdict", "note", "line", "carried_from") == [
        (ENDLESS["title"], "accept", "Before the release", 3, "R1.F1")
    ]
    assert review["outcome"] == "request_changes"
    assert ENDLESS["title"] in flow.reviewer.last_prompt

    turn(second, {"upload.py": "import os\n" + FIXED})
    assert flow.revision(earlier=earlier(F1="fixed"))["outcome"] == "approve"
    turn(second, {"upload.py": "import os\n" + FIXED + "    log(data)\n"})
    assert flow.review()["findings"] == []


def test_a_finding_is_carried_once_however_many_reviews_it_outlives(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("edit", "F1", "--title", "Bound the loop")
    assert rows(flow.review("--new"), "title", "verdict") == [("Bound the loop", "edit")]
    world.handoff("close")

    turn(author, {"other.py": "other = 1\n"})
    assert flow.review()["findings"] == []
    turn(author, {"upload.py": UPLOAD + "    log(data)\n"})

    assert rows(flow.revision(), "title", "verdict") == [("Bound the loop", "edit")]


def test_one_line_views_say_how_a_finding_stands_to_others(world, flow):
    author = flow.author()
    flow.review(ENDLESS, RENAME)
    world.handoff("accept", "F1")
    world.handoff("reject", "F2", "--duplicate-of", "F1")
    for command in (["status"], ["show"], ["show", "--format", "markdown"]):
        assert "duplicate of F1" in flow.output(*command), command

    world.handoff("close")
    turn(author, {"upload.py": UPLOAD + "more = 1\n"})
    flow.review()

    assert "carried from R1.F1" in flow.output("status")
    assert "carried to R2.F1" in flow.output("status", "--review", "R1")


def test_accepting_a_carried_finding_in_its_reopened_review_beats_an_older_rejection(world, flow):
    flow.author()
    flow.review(ENDLESS)
    world.handoff("accept", "F1")
    flow.review("--new")
    world.handoff("reject", "R2.F1")
    world.handoff("close")
    world.handoff("reopen", "--review", "R1")
    assert flow.gate("--base", "HEAD")["passed"]

    world.handoff("accept", "R1.F1")

    assert flow.gate("--base", "HEAD")["findings"] == ["R1.F1"]


def test_a_review_goes_on_while_one_that_it_carried_from_is_open_again(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME)
    world.handoff("accept", "F1")
    world.handoff("close")
    second = flow.author({"upload.py": UPLOAD + "    log(data)\n"})
    flow.review()
    world.handoff("reopen", "--review", "R1")
    world.handoff("accept", "R1.F2")

    turn(second, {"upload.py": FIXED + "    log(data)\n"})

    assert rows(flow.revision("--review", "R2"), "carried_from") == [("R1.F1",)]
