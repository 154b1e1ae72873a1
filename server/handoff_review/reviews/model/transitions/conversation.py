"""Feedback to the author, the author's replies, and questions to a reviewer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from handoff_review.reviews.model.review import AUTHOR, Question, Remark, Review, SentFeedback
from handoff_review.reviews.model.transitions.edits import (
    require_at_rest,
    with_findings,
    with_remark,
    with_round,
)


class AuthorReply(NamedTuple):
    text: str
    disputes: bool


def send_feedback(review: Review, sent: SentFeedback, recipient: str) -> Review:
    """A new recipient's changes are under review from the last brief on."""
    require_at_rest(review)
    selection = review.selection
    if recipient != review.session and recipient not in dict(selection.heirs):
        since = review.snapshots[-1].taken_at if review.snapshots else review.created
        selection = replace(selection, heirs=(*selection.heirs, (recipient, since)))
    review = with_round(review, replace(review.round, sent=(*review.round.sent, sent)))
    return replace(review, selection=selection, recipient=recipient, author_gone=False, reopened_at=None)


def end_author_turn(
    review: Review, delivery: str, replies: Mapping[str, AuthorReply], now: float, *, has_read: bool
) -> Review:
    """The session that was sent that delivery has ended a turn, with these replies by finding."""

    def noted(sent: SentFeedback) -> SentFeedback:
        return (
            replace(sent, turn_ended=True, answered=sent.answered or has_read)
            if sent.delivery == delivery
            else sent
        )

    rounds = tuple(replace(each, sent=tuple(map(noted, each.sent))) for each in review.rounds)
    answered = (
        replace(
            with_remark(review.finding(key), Remark(AUTHOR, reply.text, now)), author_disputes=reply.disputes
        )
        for key, reply in replies.items()
    )
    return with_findings(replace(review, rounds=rounds), *answered)


def ask(review: Review, question: Question) -> Review:
    if question.waiting:
        require_at_rest(review)
    return replace(review, questions=(*review.questions, question))


def answer(review: Review, text: str) -> Review:
    return replace(
        review,
        questions=tuple(replace(each, answer=text) if each.waiting else each for each in review.questions),
    )
