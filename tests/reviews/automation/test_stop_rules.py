"""When `--auto` stops."""

import pytest

from handoff_review.refusal import Code
from handoff_review.reviews.automation import stop_rules
from handoff_review.reviews.model.review import SentFeedback
from handoff_review.reviews.model.status import UnreviewedFile, status_of
from handoff_review.reviews.model.transitions import conversation, rounds
from handoff_review.settings import ReviewSettings
from handoff_review.usage import Usage
from tests.reviews.model.builders import ended, found, reported, revised, started


def after_rounds(number, severity="major", tokens=0, outcome="request_changes"):
    review = reported(started(), found("x", severity=severity), outcome=outcome)
    for _later in range(number - 1):
        review = conversation.send_feedback(review, SentFeedback("d", ("F1",), ""), "s")
        review = reported(revised(review), outcome="request_changes", F1="open")
    return rounds.add_usage(review, None, Usage(tokens))


@pytest.mark.parametrize(
    ("review", "unreviewed", "reason"),
    [
        (after_rounds(1, "minor"), (), None),
        (after_rounds(1, "minor", outcome="approve"), (), "approved"),
        (ended("approve"), (UnreviewedFile("a.py", 1),), "not for the files as they are now"),
        (ended(Code.REVIEW_FAILED), (), "failed"),
        (after_rounds(1, "nit"), (), "nits"),
        (after_rounds(3), (), "3 rounds"),
        (after_rounds(1, tokens=100), (), "budget"),
        (after_rounds(2), (), "No progress"),
    ],
)
def test_why_the_loop_stops_after_a_report(review, unreviewed, reason):
    status = status_of(review, None).checked(unreviewed)
    why = stop_rules.stop_after_report(status, ReviewSettings(max_auto_tokens=100))
    assert (reason in why) if reason else why is None


def test_saying_fixed_again_is_no_progress():
    review, reasons = reported(started(), found("x"), found("y", 2)), []
    for _round in range(2):
        review = conversation.send_feedback(review, SentFeedback("d", ("F1", "F2"), ""), "s")
        review = reported(revised(review), outcome="request_changes", F1="fixed", F2="open")
        reasons.append(
            stop_rules.stop_after_report(status_of(review, None).checked(()), ReviewSettings(max_rounds=9))
        )
    assert reasons == [None, "No progress: the last round settled no finding."]


@pytest.mark.parametrize(("after", "undoes"), [("a\nb\n", True), ("a\nb\nc\n", True), ("a\nB2\n", False)])
def test_a_change_that_undoes_an_earlier_round_is_noticed(after, undoes):
    why = stop_rules.stop_before_revision({"f": ("a\nB\n", after)}, [(2, {"f": ("a\nb\n", "a\nB\n")})])
    assert bool(why) == undoes
