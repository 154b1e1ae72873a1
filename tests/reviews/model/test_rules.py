from dataclasses import replace

import pytest

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.automation import stop_rules
from handoff_review.reviews.messages.feedback import replies_by_finding
from handoff_review.reviews.model import findings, rounds
from handoff_review.reviews.model.drafts import StoredText
from handoff_review.reviews.model.rejections import Point, Rejection
from handoff_review.reviews.model.report import Earlier, Severity
from handoff_review.reviews.model.review import (
    CHECKS,
    PERSON,
    AssignedReviewer,
    Failure,
    Finding,
    Review,
    Sending,
)
from handoff_review.reviews.model.status import standing_of
from handoff_review.sessions.model.delivery import Delivery
from handoff_review.settings import ReviewerSpec, ReviewSettings
from handoff_review.usage import Usage

FILE = {"a.py": StoredText("v", "first()\nsecond()\n")}


def review_with(*ends, number=1):
    """One model reviewer for each end: an outcome, a failure's code, or a run's state."""
    seats = [AssignedReviewer(f"m{n}", ReviewerSpec(agent="x")) for n in range(len(ends))]
    review = Review(
        "R1", "/w", 0, "s", "s", seats, [rounds.new_round(n + 1, seats, 0) for n in range(number)]
    )
    checks, *runs = review.round.runs
    checks.state = "done"
    for run, end in zip(runs, ends, strict=True):
        if isinstance(end, Code):
            run.state, run.failure = "failed", Failure(end, "why", "next")
        elif end in ("approve", "request_changes"):
            run.state, run.outcome = "done", end
        else:
            run.state = end
    return review


def found(title, reviewer="m0", quote="first()", severity=Severity.MAJOR, **fields):
    return Finding("", reviewer, 0, severity, title, path="a.py", quote=quote, **fields)


@pytest.mark.parametrize(
    ("ends", "state", "outcome"),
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
def test_state_and_outcome_follow_from_the_runs(ends, state, outcome):
    standing = standing_of(review_with(*ends), None)
    assert (standing.state, standing.outcome) == (state, outcome)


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
    assert standing_of(replace(review_with("request_changes"), **facts), sent).state == state


def test_checks_outweigh_an_approval_until_the_person_rejects_them():
    review = review_with("approve")
    finding = findings.add(review, found("A secret", CHECKS))
    assert standing_of(review, None).outcome == "request_changes"
    finding.verdict = "reject"
    assert standing_of(review, None).outcome == "approve"


def test_a_revision_waits_for_the_reviewer():
    with pytest.raises(Refusal) as refused:
        rounds.next_round(review_with("running"), 3, 0, force=True)
    assert refused.value.code is Code.BUSY


@pytest.mark.parametrize(
    ("again", "verdicts"),
    [
        (found("The retries never stop"), ["reject"]),
        (found("Retries still never stop."), ["reject"]),
        (found("Retries never stop", quote=""), ["reject"]),
        (found("The retries never stop", "m1"), ["reject", "reject"]),
        (found("The retries never stop", quote="second()"), ["reject", "pending"]),
        (found("No backoff"), ["reject", "pending"]),
    ],
)
def test_a_rejection_sticks_to_its_point_and_to_no_other(again, verdicts):
    review = review_with("request_changes", "request_changes")
    findings.add(review, found("The retries never stop", verdict="reject"))
    findings.fold_in(review, again.reviewer, [again], [], [], FILE, 0)
    assert [finding.verdict for finding in review.findings] == verdicts


@pytest.mark.parametrize(("reviewer", "verdict"), [("m0", "reject"), (CHECKS, "pending")])
def test_an_earlier_reviews_rejection_never_hides_what_checks_find(reviewer, verdict):
    review = review_with("request_changes")
    remembered = Rejection("R0.F1", "/w", Point("a.py", "A secret", "first()"), "a dummy", 0)
    findings.fold_in(review, reviewer, [found("A secret", reviewer)], [], [remembered], FILE, 0)
    assert review.findings[0].verdict == verdict


@pytest.mark.parametrize(
    ("raised_by", "word", "status"),
    [
        ("m0", "fixed", "fixed"),
        ("m0", "withdrawn", "withdrawn"),
        ("m1", "fixed", "open"),
        (CHECKS, "fixed", "open"),
        (PERSON, "fixed", "fixed"),
        (PERSON, "withdrawn", "open"),
    ],
)
def test_who_may_settle_a_finding(raised_by, word, status):
    review = review_with("approve", "approve")
    finding = findings.add(review, found("x", raised_by))
    findings.fold_in(
        review, "m0", [], [Earlier(id="f1", status=word), Earlier(id="F9", status=word)], [], FILE, 0
    )
    assert finding.status == status


def test_an_unmentioned_finding_stays_open_unless_checks_no_longer_see_it():
    review = review_with("approve")
    model, check = findings.add(review, found("x")), findings.add(review, found("y", CHECKS))
    for reviewer in ("m0", CHECKS):
        findings.fold_in(review, reviewer, [], [], [], FILE, 0)
    assert (model.status, check.status) == ("open", "fixed")


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        ("F1: fixed.\nF2: by design.", {"F1": "F1: fixed.", "F2": "F2: by design."}),
        ("- **F1** fixed it,\n  twice.\n\nThat is all.", {"F1": "- **F1** fixed it,\n  twice."}),
        ("### F2\n\nNot a bug at all.\n\nBye.", {"F2": "### F2\n\nNot a bug at all."}),
        ("F1 and F2: done", {"F1": "F1 and F2: done", "F2": "F1 and F2: done"}),
        ("I fixed F1.\nPress F5 or use UTF8.", {"F1": "I fixed F1."}),
        ("Done.", {}),
    ],
)
def test_the_authors_reply_is_split_by_finding(reply, answers):
    assert replies_by_finding(reply, {"F1", "F2"}) == answers


@pytest.mark.parametrize(
    ("end", "severity", "number", "tokens", "reason"),
    [
        ("request_changes", Severity.MINOR, 1, 0, None),
        ("approve", Severity.MINOR, 1, 0, "approved"),
        (Code.REVIEW_FAILED, Severity.MINOR, 1, 0, "failed"),
        ("request_changes", Severity.NIT, 1, 0, "nits"),
        ("request_changes", Severity.MAJOR, 3, 0, "3 rounds"),
        ("request_changes", Severity.MAJOR, 1, 100, "budget"),
        ("request_changes", Severity.MAJOR, 2, 0, "No progress"),
    ],
)
def test_why_the_loop_stops_after_a_report(end, severity, number, tokens, reason):
    review = review_with(end, number=number)
    review.rounds[0].sent.append(Sending("d", ["F1"], ""))
    review.round.other_usage = Usage(tokens)
    findings.add(review, found("x", severity=severity))
    why = stop_rules.stop_after_report(standing_of(review, None), ReviewSettings(max_auto_tokens=100))
    assert (reason in why) if reason else why is None


@pytest.mark.parametrize(("after", "undoes"), [("a\nb\n", True), ("a\nb\nc\n", True), ("a\nB2\n", False)])
def test_a_change_that_undoes_an_earlier_round_is_noticed(after, undoes):
    why = stop_rules.stop_before_revision({"f": ("a\nB\n", after)}, [(2, {"f": ("a\nb\n", "a\nB\n")})])
    assert bool(why) == undoes
