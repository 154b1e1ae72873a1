"""Closing and reopening a review, its loop, and corrections to its scope."""

from collections.abc import Collection
from dataclasses import replace

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.proof import Obstacle
from handoff_review.reviews.model.review import AutoLoop, Failure, Review
from handoff_review.reviews.model.transitions import proofs
from handoff_review.reviews.model.transitions.edits import require_open
from handoff_review.reviews.model.transitions.rounds import fail_unfinished
from handoff_review.text.i18n import _


def close(review: Review, now: float, *, left_unreviewed: bool, replaced: bool = False) -> Review:
    require_open(review)
    cause = _("The review was closed.")
    review = fail_unfinished(
        stop_loop(review, cause),
        Failure(Code.REVIEW_FAILED, cause, _("Run `handoff retry`."), cancelled=True),
    )
    review = proofs.stop(review, Obstacle.INTERRUPTED)
    return replace(review, closed_at=now, left_unreviewed=left_unreviewed, replaced=replaced)


def reopen(review: Review, now: float) -> Review:
    return replace(review, closed_at=None, left_unreviewed=False, replaced=False, reopened_at=now)


def start_loop(review: Review) -> Review:
    require_open(review)
    if not review.recipient:
        raise Refusal(
            Code.NO_SESSION,
            _("--auto needs an author's session."),
            _("Send the feedback to one with --to SESSION."),
        )
    return replace(review, auto=AutoLoop())


def stop_loop(review: Review, because: str, *, interrupted: bool = False) -> Review:
    if not review.looping:
        return review
    text = _("The loop stopped. {reason}", reason=because)
    return replace(review, auto=AutoLoop(text, review.round.number if interrupted else None))


def charge_to(review: Review, agent: str | None) -> Review:
    return replace(review, agents=(*review.agents, agent)) if agent and agent not in review.agents else review


def set_author_gone(review: Review, gone: bool) -> Review:
    return replace(review, author_gone=gone)


def drop_path_options(review: Review, paths: Collection[str], *, included: bool) -> Review:
    """The person has counted these paths in or out, which beats the review's own option to the contrary."""
    selection = review.selection
    if included:
        selection = replace(selection, exclude=tuple(each for each in selection.exclude if each not in paths))
    else:
        selection = replace(selection, include=tuple(each for each in selection.include if each not in paths))
    return replace(review, selection=selection)


def follow(review: Review, session: str | None, recipient: str | None) -> Review:
    """Its tasks have gone on in these sessions."""
    without = tuple(each for each in review.selection.without if each != session)
    return replace(
        review,
        session=session,
        recipient=recipient,
        selection=replace(review.selection, without=without),
        author_gone=review.author_gone and recipient == review.recipient,
    )
