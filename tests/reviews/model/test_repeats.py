"""What a later report does to earlier findings."""

import pytest

from handoff_review.reviews.model.repeats import Point, Rejection
from handoff_review.reviews.model.review import CHECKS, PERSON
from handoff_review.reviews.model.transitions import verdicts
from tests.reviews.model.builders import found, reported, revised, started

TITLE = "The retries never stop"


@pytest.mark.parametrize(
    ("again", "expected"),
    [
        (found(TITLE), []),
        (found("Retries still never stop."), []),
        (found(TITLE, 2, version="v2"), []),
        (found(TITLE, severity="nit"), []),
        (found(TITLE, by="m1"), [("reject", "F1")]),
        (found(TITLE, severity="blocker"), [("pending", "F1")]),
        (found(TITLE, None), [("pending", "F1")]),
        (found(TITLE, 3), [("pending", "F1")]),
        (found(TITLE, version="v3"), [("pending", "F1")]),
        (found("The retries never stop or log"), [("pending", "F1")]),
        (found("Stop never retries"), [("pending", "F1")]),
        (found("No backoff"), [("pending", None)]),
    ],
)
def test_a_rejection_sticks_to_its_point_and_to_no_other(again, expected):
    review = reported(reported(started(2), found(TITLE)), by="m1")
    review = verdicts.decide(review, ["F1"], "reject", "By design", 0)
    rejection = Rejection("R1.F1", "/w", Point.of(review.findings[0]), "By design", 0)
    first, *new = reported(revised(review), again, by=again.reviewer, rejections=[rejection]).findings
    assert (first.verdict, first.severity) == ("reject", "major")
    assert [(each.verdict, each.like) for each in new] == expected


def test_a_repeat_keeps_the_worse_severity_and_all_the_evidence():
    review = reported(started(), found(TITLE, severity="nit", detail="It looks odd."))
    review = reported(revised(review), found(TITLE, severity="blocker", detail="It hung for an hour."))
    (finding,) = reported(revised(review), found(TITLE, severity="minor")).findings
    assert (finding.severity, finding.detail) == ("blocker", "It hung for an hour.")
    assert [each.text for each in finding.remarks] == ["It looks odd."]


@pytest.mark.parametrize(
    ("raised_by", "verdict", "word", "status"),
    [
        ("m0", "pending", "fixed", "fixed"),
        ("m0", "pending", "withdrawn", "withdrawn"),
        ("m0", "accept", "withdrawn", "open"),
        ("m0", "accept", "fixed", "fixed"),
        ("m1", "pending", "fixed", "open"),
        (CHECKS, "pending", "fixed", "open"),
        (PERSON, "accept", "fixed", "fixed"),
        (PERSON, "accept", "withdrawn", "open"),
    ],
)
def test_who_may_settle_a_finding(raised_by, verdict, word, status):
    draft = found("x", by=raised_by)
    checks = [draft] if raised_by == CHECKS else []
    review = started(2, checks)
    for model in ("m0", "m1"):
        review = reported(review, *[draft] * (model == raised_by), by=model)
    review = verdicts.add_own_finding(review, draft) if raised_by == PERSON else review
    review = revised(verdicts.decide(review, ["F1"], verdict, "", 0), checks)
    assert [each.status for each in reported(review, f1=word, F9=word).findings] == [status]


def test_a_reviewer_cant_settle_a_comment_that_it_never_saw():
    review = verdicts.add_own_finding(started(), found("Log it", by=PERSON))
    assert reported(review, F1="fixed").findings[0].status == "open"


def test_an_unmentioned_finding_stays_open_unless_checks_no_longer_see_it():
    review = reported(started(checks=[found("y", by=CHECKS)]), found("x"))
    assert [each.status for each in reported(revised(review)).findings] == ["fixed", "open"]


def test_an_updated_report_cant_call_fixed_what_its_round_raised():
    review = verdicts.decide(reported(started(), found("x"), found("y", 2)), ["F1"], "accept", "", 0)
    updated = reported(review, F1="fixed", F2="withdrawn")
    assert [each.status for each in updated.findings] == ["open", "withdrawn"]


def test_withdrawing_an_original_does_not_withdraw_another_reviewers_duplicate():
    review = reported(reported(started(2), found(TITLE)), found(TITLE, by="m1"), by="m1")
    review = verdicts.reject_as_duplicate(review, ["F2"], "F1", "", 0)
    assert [each.id for each in reported(review, F1="withdrawn").kept] == ["F1"]
    assert reported(reported(review, by="m1", F2="withdrawn"), F1="withdrawn").kept == []
