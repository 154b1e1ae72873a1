"""A review's state and outcome."""

from dataclasses import replace

import pytest

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import CHECKS
from handoff_review.reviews.model.status import UnreviewedFile, rounds_since_pass, status_of
from handoff_review.reviews.model.transitions import rounds, verdicts
from handoff_review.sessions.model.delivery import Delivery
from tests.reviews.model.builders import ended, found, reported, revised, started


def outcome(review, unreviewed=()):
    return status_of(review, None).checked(unreviewed).outcome


@pytest.mark.parametrize(
    ("ends", "state", "expected"),
    [
        ((), "feedback_ready", None),
        (("starting",), "creating", None),
        (("running",), "reviewing", None),
        (("approve", "starting"), "reviewing", None),
        (("approve",), "feedback_ready", "approve"),
        (("approve", "request_changes"), "feedback_ready", "request_changes"),
        (("approve", Code.REVIEW_FAILED), "feedback_ready", None),
        (("request_changes", Code.NO_AGENT), "feedback_ready", "request_changes"),
        ((Code.REVIEW_FAILED,), "failed", None),
        ((Code.STALE,), "stale", None),
    ],
)
def test_state_and_outcome_follow_from_the_runs(ends, state, expected):
    review = ended(*ends)
    assert (status_of(review, None).state, outcome(review)) == (state, expected)


@pytest.mark.parametrize(
    ("facts", "delivery", "state"),
    [
        ({}, "queued", "feedback_ready"),
        ({}, "withdrawn", "feedback_ready"),
        ({}, "delivered", "feedback_sent"),
        ({"closed_at": 1}, "delivered", "closed"),
        ({"reopened_at": 1}, "delivered", "open"),
        ({"author_gone": True}, "queued", "stale"),
    ],
)
def test_state_after_the_report(facts, delivery, state):
    sent = Delivery("d", "s", "reviews", "R1", "", 0, state=delivery)
    assert status_of(replace(ended("request_changes"), **facts), sent).state == state


@pytest.mark.parametrize("unreviewed", [(UnreviewedFile("a.py", 1),), None])
def test_an_approval_needs_files_that_are_known_to_be_unchanged(unreviewed):
    status = status_of(ended("approve"), None).checked(unreviewed)
    assert (status.outcome, status.outdated_pass) == (None, "approve")


def test_checks_outweigh_an_approval_until_the_person_rejects_them():
    review = reported(started(checks=[found("A skipped test", by=CHECKS, severity="minor")]))
    assert outcome(review) == "request_changes"
    assert outcome(verdicts.decide(review, ["F1"], "reject", "", 0)) == "approve"


@pytest.mark.parametrize(("severity", "expected"), [("major", "request_changes"), ("minor", "approve")])
def test_an_approval_that_passes_over_an_open_finding(severity, expected):
    assert outcome(reported(revised(reported(started(), found("x", severity=severity))))) == expected


def test_the_person_clears_a_round_only_by_setting_every_finding_aside():
    review = reported(started(), found("Spins"), found("Odd name", 2, severity="nit"))
    review = verdicts.decide(review, ["F1"], "reject", "", 0)
    assert outcome(review) == "request_changes"
    assert outcome(verdicts.decide(review, ["F2"], "defer", "", 0)) == "cleared"


def test_a_pass_ends_the_count_of_rounds():
    review = reported(revised(reported(started(), found("x"))), F1="fixed")
    assert rounds_since_pass(review) == 0
    review = reported(revised(review), found("y"))
    with pytest.raises(Refusal) as refused:
        rounds.open_round(review, 1, 0, force=False)
    assert refused.value.code is Code.MAX_ROUNDS
    assert rounds.open_round(review, 2, 0, force=False).round.number == 4


def test_a_revision_waits_for_the_reviewer():
    with pytest.raises(Refusal) as refused:
        rounds.open_round(ended("running"), 3, 0, force=True)
    assert refused.value.code is Code.BUSY
