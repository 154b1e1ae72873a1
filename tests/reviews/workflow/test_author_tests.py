"""`checks` runs the session's last passing test command, if files have changed since."""

import pytest

from tests.reviews.workflow.flow import by_id, rows, turn
from tests.reviews.workflow.test_proofs import BROKEN, CHECK, FIXED, GOOD, Hang
from tests.support.steps import Report

TESTS = "sh run_tests.sh"


def passed_then(flow, then, script=CHECK, command=TESTS):
    """A session that wrote the code and its tests, saw them pass, and then wrote more."""
    author = flow.author({"calc.sh": GOOD, "run_tests.sh": script})
    author.prompt("Test it")
    author.run(command)
    for path, text in then.items():
        author.write(path, text)
    author.end_turn()
    return author


def summary(review):
    return review["rounds"][-1]["runs"][0]["summary"]


def test_a_late_edit_that_breaks_them_is_a_finding_until_they_pass_in_a_round(flow):
    author = passed_then(flow, {})
    author.prompt("Tidy up")
    author.run("mv calc.sh sums.sh")
    author.write("calc.sh", BROKEN)
    author.end_turn()
    flow.reviewer.will(Report())
    assert flow.exit_code("review", "--fail-on", "major") == 1
    review = flow.status()
    proof = by_id(review)["F1"]["proof"]
    assert (review["outcome"], flow.gate("--base", "HEAD")["findings"]) == ("request_changes", ["R1.F1"])
    assert (proof["state"], proof["regression"], proof["command"]) == ("reproduced", True, TESTS)
    assert "wrong sum: 0" in proof["output"]

    turn(author, {"notes.txt": "Still broken\n"})
    assert rows(flow.revision(), "reviewer", "status") == [("checks", "open")]
    turn(author, {"calc.sh": FIXED})
    flow.world.wait_until(lambda: flow.finding("F1")["proof"]["state"] == "passes", "a rerun")
    assert flow.finding("F1")["status"] == "open"
    review = flow.revision()
    assert (review["outcome"], rows(review, "status")) == ("approve", [("fixed",)])


@pytest.mark.parametrize(
    ("then", "options", "said"),
    [
        ({"calc.sh": FIXED}, {}, "passes on these files"),
        ({}, {}, ""),
        (
            {"calc.sh": BROKEN},
            {"script": f"test -e ~/.profile || exit 1\n{CHECK}"},
            "also fails on the files",
        ),
        ({"calc.sh": "echo Cannot connect to the Docker daemon; exit 1"}, {}, "network or Docker"),
        ({"calc.sh": BROKEN}, {"command": f"touch built && {TESTS}"}, "more than a test run"),
    ],
)
def test_anything_else_is_no_finding(flow, then, options, said):
    passed_then(flow, then, **options)
    review = flow.review()
    assert (review["outcome"], review["findings"]) == ("approve", [])
    assert said in summary(review) if said else summary(review) == ""


def test_the_reviewer_doesnt_wait_for_them_but_an_approval_does(flow):
    hang = Hang(flow.world)
    passed_then(flow, {"calc.sh": hang.command})
    flow.reviewer.will(Report())
    flow.world.handoff("review", "--detach")
    hang.wait(running=True)
    flow.world.wait_until(lambda: flow.status()["rounds"][0]["runs"][1]["outcome"] == "approve", "the report")
    assert [flow.status()[name] for name in ("state", "outcome")] == ["reviewing", None]
    assert not flow.gate("--base", "HEAD")["passed"]
    flow.world.kill_hub()
    hang.wait(running=False)
    assert flow.gate("--base", "HEAD")["checking"] == ["R1"]
    flow.world.handoff("retry", "--detach")
    hang.wait(running=True)
    assert flow.world.handoff("cancel")["review"]["outcome"] is None
    assert not hang.is_running()

    flow.world.configure(lab={"timeout_seconds": 1})
    review = flow.world.handoff("retry")["review"]
    assert (review["outcome"], "couldn't be run here" in summary(review)) == ("approve", True)
    flow.world.configure(lab={"rerun_tests": False})
    assert summary(flow.revision("--force")) == ""


def test_an_agent_that_cancels_them_does_not_open_the_gate(flow):
    hang = Hang(flow.world)
    author = passed_then(flow, {"calc.sh": hang.command})
    flow.reviewer.will(Report())
    flow.world.handoff("review", "--detach")
    hang.wait(running=True)
    flow.world.wait_until(lambda: flow.status()["rounds"][0]["runs"][1]["outcome"] == "approve", "the report")

    author.run(f"CLAUDE_CODE_SESSION_ID={author.id} handoff cancel")

    assert not flow.gate("--base", "HEAD")["passed"]
