"""What the author is sent, and what is made of its answers."""

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, RENAME
from tests.reviews.workflow.flow import by_id, earlier, rows, said, turn
from tests.support.steps import Fail, Report, Say


def entry(feedback, key):
    """One finding's part of the feedback."""
    return next(
        part for part in feedback.replace("```text", "\n").split("\n\n") if part.lstrip().startswith(key)
    )


def test_feedback_says_which_findings_the_person_accepted_and_what_the_reviewer_thinks(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME, summary="The loop is the main risk.")
    world.handoff("accept", "F1")

    text = flow.feedback_text()

    assert ["accepted" in entry(text, key) for key in ("F1", "F2")] == [True, False]
    assert "The loop is the main risk." in text


def test_an_edited_finding_keeps_its_fix_and_only_the_persons_words_are_called_theirs(world, flow):
    flow.author()
    flow.review(ENDLESS | {"suggestion": "    for _ in range(3):"})

    world.handoff("edit", "F1", "--title", "Bound the loop")

    text = entry(flow.feedback_text(), "F1")
    assert all(part in text for part in ("Bound the loop", "It spins.", "for _ in range(3):"))
    assert "(written by the person)" not in text
    world.handoff("edit", "F1", "--title", "Bound the loop", "--detail", "Three tries.")
    assert "written by the person" in entry(flow.feedback_text(), "F1")


def test_a_request_for_changes_with_only_a_summary_is_a_finding_on_the_whole_change(world, flow):
    author = flow.author()

    review = flow.review(outcome="request_changes", summary="The whole approach is wrong.")

    assert rows(review, "severity", "path", "status") == [("major", None, "open")]
    assert flow.exit_code("review", "--fail-on", "major") == 1
    world.handoff("feedback")
    assert "The whole approach is wrong." in author.take_feedback()


def test_feedback_after_a_failed_round_is_a_duplicate(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("feedback")
    author.take_feedback()
    author.write("other.py", "other = 1\n")
    author.end_turn()
    flow.reviewer.will(Fail(500))
    assert flow.exit_code("revision") == 2

    assert world.refusal("feedback")["code"] == "DUPLICATE"

    assert author.prompt("Anything new?") == ""


@pytest.mark.parametrize(
    "answer", ["F2: won't fix, it is public API.", "**F2** - I disagree: callers use it."]
)
def test_a_finding_that_the_author_disputes_is_marked_and_shown_first(world, flow, answer):
    author = flow.author()
    flow.review(ENDLESS, RENAME)
    world.handoff("accept", "F1", "F2")
    world.handoff("feedback")
    author.take_feedback()

    author.write("upload.py", FIXED)
    author.end_turn(f"F1: fixed, it stops after three tries.\n{answer}")

    review = flow.status()
    assert [(each["id"], each["disputed"]) for each in review["findings"]] == [("F2", True), ("F1", False)]
    for command in (["status"], ["show"], ["show", "--format", "markdown"]):
        text = flow.output(*command)
        assert text.index(RENAME["title"]) < text.index(ENDLESS["title"]), command
        assert "disputed" in text, command


def test_the_authors_answers_survive_a_revision_that_is_asked_for_in_mid_turn(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("feedback")
    author.take_feedback()
    author.write("upload.py", FIXED)
    flow.reviewer.will(Report(earlier=earlier(F1="fixed")))
    assert world.handoff("revision", "--detach")["review"]["state"] == "creating"

    author.end_turn("F1: it gives up after three tries.")

    review = flow.status_when(round=2, state="feedback_ready")
    assert said(by_id(review)["F1"], "author") == ["F1: it gives up after three tries."]
    assert "the author's reply: F1: it gives up" in flow.reviewer.last_prompt


def test_only_a_turn_that_took_the_feedback_in_answers_a_finding(world, flow):
    author, other = flow.author(), flow.author({}, "Train the model")
    flow.review("--session", author.id, ENDLESS)
    world.handoff("feedback")
    world.handoff("feedback", "--withdraw")
    turn(author, {}, reply="F1 score is 0.93 on the test set.")
    assert said(flow.finding("F1"), "author") == []

    world.handoff("feedback")
    author.take_feedback()
    turn(other, {}, reply="F1: 0.95 now.")
    author.end_turn("I looked at F1 and bounded the loop.")
    turn(author, {}, reply="Pressing F1 now opens the help.")

    assert said(flow.finding("F1"), "author") == ["I looked at F1 and bounded the loop."]


@pytest.mark.parametrize("ending", [["stop"], ["hub", "stop"]], ids=["stop", "a hub restart"])
def test_the_end_of_the_loop_leaves_the_persons_own_feedback_queued(world, flow, ending):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("feedback", "--note", "My own words")
    world.handoff("auto")

    world.handoff(*ending)

    review = flow.status_when(auto=False)
    assert review["delivery"] == "queued"
    assert "My own words" in author.take_feedback()


def test_a_question_is_answered_while_the_loop_waits_for_the_author(world, flow):
    flow.author().prompt("Go on")
    flow.review(ENDLESS, "--auto", "--now", "--detach")
    flow.status_when(state="feedback_ready")
    flow.reviewer.will(Say("It does."))

    assert world.handoff("ask", "F1", "Does it spin?", timeout=20)["answer"] == "It does."
    assert "The loop runs by itself" in flow.output("status")
