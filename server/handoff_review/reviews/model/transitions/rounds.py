"""Opening, running, failing and repeating rounds."""

from collections.abc import Sequence
from dataclasses import replace

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.changed_files.parts import for_part
from handoff_review.reviews.model.review import (
    CHECKS,
    AssignedReviewer,
    Failure,
    Review,
    Round,
    Run,
    Selection,
    Snapshot,
)
from handoff_review.reviews.model.status import rounds_since_pass
from handoff_review.reviews.model.transitions.edits import (
    require_at_rest,
    with_reviewer,
    with_round,
    with_run,
)
from handoff_review.sandbox.protection import Protection
from handoff_review.text.i18n import _
from handoff_review.usage import Usage


def new_round(
    number: int, reviewers: Sequence[AssignedReviewer], now: float, *, forced: bool = False
) -> Round:
    return Round(number, now, (Run(CHECKS), *map(_new_run, reviewers)), forced=forced)


def _new_run(reviewer: AssignedReviewer) -> Run:
    return Run(reviewer.name, part=reviewer.part)


def open_round(review: Review, max_rounds: int, now: float, *, force: bool) -> Review:
    """A round that never reached a reviewer is replaced, and keeps the feedback that was sent in it."""
    require_at_rest(review)
    if rounds_since_pass(review) >= max_rounds and not force:
        raise Refusal(
            Code.MAX_ROUNDS,
            _("This review has had its {n} rounds.", n=max_rounds),
            _("Close it, or send the revision with --force."),
        )
    earlier, opened = review.rounds, new_round(len(review.snapshots) + 1, review.reviewers, now, forced=force)
    if not review.round.snapshot:
        earlier, opened = earlier[:-1], replace(opened, sent=review.round.sent)
    return replace(review, rounds=(*earlier, opened), reopened_at=None)


def move_to(review: Review, taken: Selection) -> Review:
    """Takes over the ends of its range, as they are now."""
    selection = replace(review.selection, base_commit=taken.base_commit, revision=taken.revision)
    return replace(review, selection=selection)


def drop_unbriefed_round(review: Review) -> Review:
    """Undoes `open_round`, unless there is no round to go back to that had today's reviewers."""
    if not review.snapshots:
        return review
    *earlier, last, dropped = review.rounds
    if {run.reviewer for run in last.runs} != {run.reviewer for run in dropped.runs}:
        return review
    last = replace(last, sent=(*last.sent, *dropped.sent), other_usage=last.other_usage + dropped.usage)
    return replace(review, rounds=(*earlier, last))


def set_snapshot(review: Review, snapshot: Snapshot) -> Review:
    """A new part gets the first one's reviewers. A part that gets no brief sleeps through the round."""
    assert review.round.snapshot is None
    firsts = [each for each in review.reviewers if each.part == 1]
    new_parts = [each.number for each in snapshot.parts if each.number > review.part_count]
    added = [for_part(each, number) for number in new_parts for each in firsts]
    reported = {run.reviewer: run for each in review.rounds[-2:-1] for run in each.model_runs}

    def run_now(run: Run) -> Run:
        last = reported.get(run.reviewer)
        if not last or last.state != "done" or snapshot.brief_of(run.part):
            return run
        return replace(run, state="done", outcome=last.outcome, still_open=last.still_open, asleep=True)

    runs = (*map(run_now, review.round.runs), *map(_new_run, added))
    review = replace(review, reviewers=(*review.reviewers, *added))
    return with_round(review, replace(review.round, snapshot=snapshot, runs=runs))


def reviewer_started(
    review: Review, name: str, session: str, protection: Protection, store: str | None = None
) -> Review:
    reviewer = replace(review.reviewer(name), session=session, protection=protection, store=store, gone=False)
    review = with_reviewer(review, reviewer)
    run = review.round.run_of(name)
    return with_run(review, replace(run, state="running")) if run.state == "starting" else review


def forget_session(review: Review, name: str) -> Review:
    """The reviewer gets a new session, and every brief again."""
    return with_reviewer(review, replace(review.reviewer(name), session=None, reported_round=0, gone=False))


def add_usage(review: Review, name: str | None, usage: Usage) -> Review:
    """With no name it was spent outside the round's runs."""
    if name is None:
        return with_round(review, replace(review.round, other_usage=review.round.other_usage + usage))
    run = review.round.run_of(name)
    return with_run(review, replace(run, usage=run.usage + usage))


def keep_raw_reply(review: Review, name: str, reply: str) -> Review:
    run = review.round.run_of(name)
    return with_run(review, replace(run, raw=f"{run.raw}\n\n{reply}".strip()))


def fail_run(review: Review, name: str, failure: Failure) -> Review:
    run = review.round.run_of(name)
    if not run.unfinished:
        return review
    if failure.code is Code.STALE and name != CHECKS:
        review = with_reviewer(review, replace(review.reviewer(name), reported_round=0))
    return with_run(review, replace(run, state="failed", failure=failure))


def fail_unfinished(review: Review, failure: Failure) -> Review:
    runs = tuple(
        replace(run, state="failed", failure=failure) if run.unfinished else run for run in review.round.runs
    )
    questions = tuple(replace(each, failure=failure) if each.waiting else each for each in review.questions)
    return replace(with_round(review, replace(review.round, runs=runs)), questions=questions)


def retry(review: Review, replacements: Sequence[AssignedReviewer], now: float) -> Review:
    """Makes the failed runs ready to go again, with other reviewers if any are given.

    A reviewer whose session is gone goes again too, in a new session.
    """
    require_at_rest(review)
    for name in [each.name for each in review.reviewers if each.gone]:
        review = with_run(forget_session(review, name), replace(review.round.run_of(name), state="failed"))
    current = review.round
    if not any(run.state == "failed" for run in current.runs):
        raise Refusal(
            Code.INVALID,
            _("Nothing failed in round {n}.", n=current.number),
            _("Send a revision, or start afresh with `handoff review --new`."),
        )
    if replacements:
        review = _replace_failed_reviewers(review, replacements)
    runs = tuple(
        Run(run.reviewer, usage=run.usage, part=run.part) if run.state == "failed" else run
        for run in review.round.runs
    )
    again = replace(review.round, runs=runs, retried=(*current.retried, now))
    return replace(with_round(review, again), reopened_at=None)


def _replace_failed_reviewers(review: Review, replacements: Sequence[AssignedReviewer]) -> Review:
    current, known = review.round, {each.name: each for each in review.reviewers}
    done = [each for each in review.reviewers if current.run_of(each.name).state == "done"]
    failed = sorted({each.part for each in review.reviewers if each not in done}) or [1]
    wanted = [for_part(each, part) for part in failed for each in replacements]
    for each in wanted:
        if known.get(each.name) in done:
            raise Refusal(
                Code.INVALID,
                _("{name} has already reported in round {n}.", name=each.name, n=current.number),
                _("Name another reviewer, or run `handoff retry` alone."),
            )
    again = [
        replace(known[each.name], spec=each.spec, follows_author=each.follows_author)
        if each.name in known
        else each
        for each in wanted
    ]
    staying = {CHECKS, *(each.name for each in (*done, *again))}
    runs = [run for run in current.runs if run.reviewer in staying]
    runs += [_new_run(each) for each in again if each.name not in known]
    spent = sum((run.usage for run in current.runs if run.reviewer not in staying), current.other_usage)
    return replace(
        with_round(review, replace(current, runs=tuple(runs), other_usage=spent)), reviewers=(*done, *again)
    )
