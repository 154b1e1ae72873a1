"""A finding that resembles an earlier one. The resemblance is a hint, and never makes a finding vanish."""

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, RENAME, UPLOAD
from tests.reviews.workflow.flow import earlier, rows, turn
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding

USERS = "def get_user(user_id):\n    return users[user_id]\n"
SWALLOW = "def {name}():\n    try:\n        {name}_now()\n    except Exception:\n        pass\n"


def on_the_lookup(title, severity):
    return finding(title, "users.py", 2, quote="return users[user_id]", severity=severity)


def swallowed(title, line, severity):
    return finding(title, "jobs.py", line, quote="except Exception:", severity=severity)


@pytest.mark.parametrize(
    ("rejected", "raised"),
    [
        ("Missing type check for user_id in get_user", "Missing authorization check for user_id in get_user"),
        ("The lookup is unchecked", "The lookup is unchecked"),
    ],
    ids=["similar words", "the same words"],
)
def test_a_rejected_nit_does_not_hide_a_blocker_on_its_line_in_the_next_round(world, flow, rejected, raised):
    author = flow.author({"users.py": USERS})
    flow.review(on_the_lookup(rejected, "nit"))
    world.handoff("reject", "F1")
    turn(author, {"other.py": "other = 1\n"})

    review = flow.revision(on_the_lookup(raised, "blocker"))

    assert rows(review, "title", "severity", "verdict", "status") == [
        (rejected, "nit", "reject", "open"),
        (raised, "blocker", "pending", "open"),
    ]
    assert review["outcome"] == "request_changes"
    assert flow.finding("F2")["like"].endswith("F1")


def test_a_rejected_nit_does_not_hide_a_blocker_on_its_line_in_the_next_review(world, flow):
    flow.author({"users.py": USERS})
    flow.review(on_the_lookup("Missing check that the user is logged in", "nit"))
    world.handoff("reject", "F1", "--note", "The router does that")

    flow.reviewer.will(Report(on_the_lookup("Missing check that the user is admin", "blocker")))
    assert flow.exit_code("review", "--new", "--fail-on", "blocker") == 1

    assert rows(flow.status(), "verdict", "note", "like") == [("pending", "", "R1.F1")]


def test_a_fixed_nit_does_not_take_in_a_like_blocker_on_new_lines(world, flow):
    author = flow.author({"jobs.py": SWALLOW.format(name="tidy")})
    flow.review(swallowed("Exception is swallowed", 4, "nit"))
    turn(author, {"jobs.py": "def tidy():\n    tidy_now()\n\n\n" + SWALLOW.format(name="charge")})

    review = flow.revision(
        swallowed("Exception is swallowed in charge", 8, "blocker"), earlier=earlier(F1="fixed")
    )

    assert rows(review, "severity", "status", "round") == [("nit", "fixed", 1), ("blocker", "open", 2)]


@pytest.mark.parametrize("severity", ["blocker", "nit"])
def test_a_rejection_does_not_spread_to_another_line_with_the_same_text(world, flow, severity):
    first = flow.author({"jobs.py": SWALLOW.format(name="tidy")})
    flow.review(swallowed("Exception is swallowed", 4, "nit"))
    world.handoff("reject", "F1")
    world.handoff("close")
    first.end()
    flow.author({"jobs.py": world.read("jobs.py") + "\n\n" + SWALLOW.format(name="charge")})

    flow.reviewer.will(Report(swallowed("Exception is swallowed", 11, severity)))
    assert flow.exit_code("review", "--fail-on", severity) == 1

    assert rows(flow.status(), "line", "verdict") == [(11, "pending")]


@pytest.mark.parametrize("line", ["a = run(x)  # one", "a = run(x,\tx)"], ids=["two spaces", "a tab"])
def test_a_rejection_on_an_oddly_spaced_line_holds_there_and_only_there(world, flow, line):
    flow.author({"calls.py": f"{line}\nb = run(y)\n"})
    rejected = finding("Result is unchecked", "calls.py", 1, quote=line)
    flow.review(rejected)
    world.handoff("reject", "F1")

    review = flow.review("--new", finding("Result is unchecked", "calls.py", 2, quote="b = run(y)"), rejected)

    assert sorted(rows(review, "line", "verdict")) == [(1, "reject"), (2, "pending")]


def test_a_rejection_follows_its_line_and_ends_when_the_line_changes(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("reject", "F1", "--note", "It is a daemon")

    turn(author, {"upload.py": "import os\n" + UPLOAD})
    moved = flow.review("--new", ENDLESS | {"line": 3})
    assert rows(moved, "verdict", "note") == [("reject", "It is a daemon")]

    turn(author, {"upload.py": "import os\n" + UPLOAD.replace("True", "data")})
    changed = flow.review("--new", ENDLESS | {"line": 3, "quote": "while data:"})
    assert rows(changed, "verdict") == [("pending",)]


def test_a_repeat_takes_the_worse_severity_and_loses_no_evidence(world, flow):
    author = flow.author()
    flow.review(ENDLESS | {"severity": "nit", "detail": "It looks untidy."})
    turn(author, {"other.py": "other = 1\n"})

    worse = flow.revision(ENDLESS | {"severity": "blocker", "detail": "It hangs on a 500."})
    assert rows(worse, "severity", "detail") == [("blocker", "It hangs on a 500.")]

    world.handoff("edit", "F1", "--title", "Bound the loop", "--detail", "Three tries.")
    milder = flow.revision("--force", ENDLESS | {"severity": "minor", "detail": "Also on a 429."})
    assert rows(milder, "severity", "title", "detail") == [("blocker", "Bound the loop", "Three tries.")]
    assert "Also on a 429." in str(milder["findings"])


def test_saying_fixed_again_does_not_move_the_round_that_fixed_it(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    turn(author, {"upload.py": FIXED})
    flow.revision(earlier=earlier(F1="fixed"))
    turn(author, {"other.py": "other = 1\n"})

    flow.revision(earlier=earlier(F1="fixed"))

    shown = [world.handoff("show", "--round", number)["review"] for number in "23"]
    assert [rows(each, "status") for each in shown] == [[("fixed",)], [("fixed",)]]


@pytest.mark.parametrize("title", ["Retries never stop", "The retries never stop at all"])
def test_accepting_a_reworded_repeat_ends_the_older_rejection(world, flow, title):
    flow.author()
    flow.review(ENDLESS)
    world.handoff("reject", "F1")
    flow.review("--new", ENDLESS | {"title": title})

    world.handoff("accept", "F1")

    assert flow.rejections() == []
    flow.reviewer.will(Report(ENDLESS))
    assert flow.exit_code("review", "--new", "--fail-on", "major") == 1
    assert ("reject",) not in rows(flow.status(), "verdict")
    assert "Rejected before" not in flow.reviewer.last_prompt


@pytest.mark.parametrize("flag", [["--duplicate-of", "F1"], []], ids=["as a duplicate", "plainly"])
def test_rejecting_the_second_report_of_an_accepted_bug_does_not_suppress_it(world, flow, flag):
    second = ScriptedReviewer(world, "second", default=False)
    author = flow.author()
    second.will(Report(ENDLESS))
    flow.review("--reviewer", "scripted", "--reviewer", "second", ENDLESS)
    world.handoff("accept", "F1")
    world.handoff("reject", "F2", *flag)
    world.handoff("close")
    turn(author, {"upload.py": UPLOAD + "    log(data)\n"})

    flow.reviewer.will(Report(ENDLESS))
    assert flow.exit_code("review", "--fail-on", "major") == 1

    assert ("accept", "open", "R1.F1") in rows(flow.status(), "verdict", "status", "carried_from")


def test_a_duplicate_names_its_original_and_is_not_remembered(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME)

    for original, code in {"F9": "NOT_FOUND", "F2": "INVALID"}.items():
        assert world.refusal("reject", "F2", "--duplicate-of", original)["code"] == code
    assert flow.finding("F2")["verdict"] == "pending"
    review = world.handoff("reject", "F2", "--duplicate-of", "F1")["review"]

    assert rows(review, "verdict", "duplicate_of") == [("pending", None), ("reject", "F1")]
    assert flow.rejections() == []
    assert RENAME["title"] not in flow.feedback_text()


def test_accepting_one_report_of_a_bug_ends_the_earlier_rejection_of_another(world, flow):
    second = ScriptedReviewer(world, "second", default=False)
    flow.author()
    second.will(Report(ENDLESS))
    flow.review("--reviewer", "scripted", "--reviewer", "second", ENDLESS)
    world.handoff("reject", "F1")
    assert flow.rejections() == ["R1.F1"]

    world.handoff("accept", "F2")

    assert flow.rejections() == []


def test_accepting_the_same_words_about_other_lines_leaves_a_rejection(world, flow):
    flow.author({"jobs.py": SWALLOW.format(name="tidy") + SWALLOW.format(name="charge")})
    flow.review(swallowed("It is swallowed", 4, "nit"), swallowed("It is swallowed", 9, "major"))
    world.handoff("reject", "F1")

    world.handoff("accept", "F2")

    assert flow.rejections() == ["R1.F1"]
