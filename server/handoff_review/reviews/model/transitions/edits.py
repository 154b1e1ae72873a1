"""Guards, and copies of a review with one part replaced, for the transitions to build on."""

from dataclasses import replace

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import AssignedReviewer, Finding, Remark, Review, Round, Run
from handoff_review.text.i18n import _


def require_open(review: Review) -> None:
    if review.closed:
        raise Refusal(
            Code.INVALID,
            _("Review {review} is closed.", review=review.id),
            _("Run `handoff reopen`, or start a new one with `handoff review`."),
        )


def require_at_rest(review: Review) -> None:
    require_open(review)
    if review.round.unfinished:
        raise Refusal(
            Code.BUSY,
            _("The reviewer is still on round {n}.", n=review.round.number),
            _("Wait for its report, or run `handoff cancel`."),
        )


def with_round(review: Review, current: Round) -> Review:
    return replace(review, rounds=(*review.rounds[:-1], current))


def with_run(review: Review, run: Run) -> Review:
    runs = tuple(run if each.reviewer == run.reviewer else each for each in review.round.runs)
    return with_round(review, replace(review.round, runs=runs))


def with_reviewer(review: Review, reviewer: AssignedReviewer) -> Review:
    return replace(
        review, reviewers=tuple(reviewer if each.name == reviewer.name else each for each in review.reviewers)
    )


def with_findings(review: Review, *changed: Finding) -> Review:
    by_id = {finding.id: finding for finding in changed}
    return replace(review, findings=tuple(by_id.get(each.id, each) for each in review.findings))


def with_new_findings(review: Review, *drafts: Finding) -> Review:
    """Gives each its id and round."""
    added = (
        replace(draft, id=f"F{number}", round=review.briefed_round)
        for number, draft in enumerate(drafts, len(review.findings) + 1)
    )
    return replace(review, findings=(*review.findings, *added))


def with_remark(finding: Finding, remark: Remark) -> Finding:
    return replace(finding, remarks=(*finding.remarks, remark)) if remark.text else finding
