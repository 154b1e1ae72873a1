"""Opening, failing and repeating rounds, and the guards on each."""

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import CHECKS, AssignedReviewer, Failure, Review, Round, Run
from handoff_review.text.i18n import _


def new_round(number: int, seats: list[AssignedReviewer], now: float, *, forced: bool = False) -> Round:
    return Round(number, now, [Run(CHECKS), *(Run(seat.name) for seat in seats)], forced=forced)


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


def next_round(review: Review, max_rounds: int, now: float, *, force: bool) -> Round:
    """The round that a revision would open. One that never reached a reviewer is replaced."""
    require_at_rest(review)
    number = len(review.packets) + 1
    if number > max_rounds and not force:
        raise Refusal(
            Code.MAX_ROUNDS,
            _("This review has had its {n} rounds.", n=max_rounds),
            _("Close it, or send the revision with --force."),
        )
    return new_round(number, review.seats, now, forced=force)


def fail_unfinished(review: Review, failure: Failure) -> None:
    for run in review.round.runs:
        if run.unfinished:
            run.state, run.failure = "failed", failure
    for question in review.questions:
        if question.waiting:
            question.failure = failure


def reopen_failed_runs(review: Review, replacements: list[AssignedReviewer]) -> None:
    """Make the failed runs ready to go again, with other reviewers if any are given."""
    require_at_rest(review)
    current = review.round
    failed = [run for run in current.runs if run.state == "failed"]
    if not failed:
        raise Refusal(
            Code.INVALID,
            _("Nothing failed in round {n}.", n=current.number),
            _("Send a revision, or start afresh with `handoff review --new`."),
        )
    if replacements:
        wanted = {seat.name for seat in replacements}
        dropped = [run for run in failed if run.reviewer not in (*wanted, CHECKS)]
        current.other_usage = sum((run.usage for run in dropped), current.other_usage)
        current.runs = [run for run in current.runs if run not in dropped]
        review.seats = [seat for seat in review.seats if all(seat.name != run.reviewer for run in dropped)]
        for seat in replacements:
            if all(seat.name != seated.name for seated in review.seats):
                review.seats.append(seat)
                current.runs.append(Run(seat.name))
            elif current.run_of(seat.name).state == "failed":
                review.seat(seat.name).spec, review.seat(seat.name).follows_author = seat.spec, False
    for run in failed:
        run.state, run.failure, run.raw = "starting", None, ""
