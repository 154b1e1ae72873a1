"""Short orders of events that once broke an invariant. Random steps reach them only now and then."""

from dataclasses import replace

import pytest

from handoff_review.reviews.model.status import round_outcome
from handoff_review.reviews.model.transitions import verdicts
from tests.reviews.model.builders import found, reported, revised, started


@pytest.mark.parametrize("order", [("m0", "m1"), ("m1", "m0")])
@pytest.mark.parametrize("owner", ["m0", "person"])
def test_a_finding_stays_open_while_one_reviewer_calls_it_open(order, owner):
    review = reported(reported(started(2), found("Rename it", severity="nit")), by="m1")
    review = verdicts.decide(review, ["F1"], "reject", "", 0)
    blocker = found("The lock is never released", 2, by=owner, severity="blocker")
    review = revised(verdicts.add_own_finding(review, blocker))
    words = {"m0": {"F2": "fixed"}, "m1": {"F2": "open", "outcome": "request_changes"}}

    for name in order:
        review = reported(review, by=name, **words[name])

    assert [each.id for each in review.kept] == ["F2"]
    assert round_outcome(review, review.round) == "request_changes"

    review = reported(reported(revised(review), F2="fixed"), by="m1")
    assert round_outcome(review, review.round) == "approve"


def test_a_request_for_changes_that_rests_on_a_fixed_checks_finding_is_not_cleared():
    review = reported(
        started(checks=[found("Debug code", by="checks")]), found("Rename it", 2, severity="nit")
    )
    review = revised(verdicts.decide(review, ["F2"], "reject", "", 0))

    review = reported(review, outcome="request_changes", summary="The debug code has only moved", F1="open")

    assert [each.title for each in review.kept] == ["The debug code has only moved"]


def test_a_repeat_with_no_suggestion_leaves_the_earlier_one_in_the_thread():
    first = found("The lock is never released", suggestion="release()")

    review = reported(revised(reported(started(), first)), replace(first, suggestion=None))

    (finding,) = review.findings
    assert [each.text for each in review.thread(finding)] == ["Suggested:\nrelease()"]
