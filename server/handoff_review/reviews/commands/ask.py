"""Putting a question to a reviewer."""

import re
import time
from typing import Annotated

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.messages import prompts
from handoff_review.reviews.model.review import AssignedReviewer, Question, Review
from handoff_review.reviews.model.rounds import require_at_rest
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSession
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean
from handoff_review.views.reviews.results import ReviewResult, result_for

FINDING_ID = re.compile(r"(R\d+\.)?F\d+", re.IGNORECASE)
WHICH_REVIEWER = Field(None, title="NAME", description="which reviewer, where there are several")


class Ask(OfReview):
    text: Annotated[list[str], Positional("[ID] TEXT")] = Field(
        description="a finding's id, if it is about one, and the question"
    )
    id: str | None = None
    reviewer: str | None = WHICH_REVIEWER
    detach: bool = Field(False, description="don't wait for the answer")


def can_talk(standing: ReviewStatus) -> bool:
    return standing.at_rest and any(seat.session for seat in standing.review.seats)


def seat_to_talk_to(review: Review, name: str | None, otherwise: str | None = None) -> AssignedReviewer:
    if not review.seats:
        raise Refusal(
            Code.NO_AGENT,
            _("Only the built-in checks ran in review {id}.", id=review.id),
            _("Start one with a model: `handoff review --new --reviewer AGENT`."),
        )
    seats = {seat.name: seat for seat in review.seats if seat.session}
    if seat := seats.get(name or otherwise or ""):
        return seat
    if seats and not name:
        return next(iter(seats.values()))
    raise Refusal(
        Code.NO_AGENT,
        _("Review {id} has no such reviewer's session.", id=review.id),
        _("Run `handoff status` for its reviewers."),
    )


async def ask(services: ReviewServices, caller: Caller, asked: Ask) -> ReviewResult:
    words, key = asked.text, asked.id
    if not key and words and FINDING_ID.fullmatch(words[0]):
        key, *words = words
    if not (text := clean(" ".join(words))):
        raise Refusal(Code.INVALID, _("The question is empty."), _("Run `handoff ask [ID] TEXT`."))
    runner = services.runner
    review = await choose_review(services, caller, asked, can_talk, [key] if key else [])
    with services.reviews.editing(review.id) as review:
        require_at_rest(review)
        runner.require_free(review)
        finding = review.finding(key) if key else None
        seat = seat_to_talk_to(review, asked.reviewer, finding.reviewer if finding else None)
        review.questions.append(Question(seat.name, finding.id if finding else None, text, time.time()))
    conversation = ReviewerSession(services, review.id, seat.name, caller.env, aside=True)
    runner.launch(review.id, _answer(conversation, prompts.question_prompt(text, finding)), "answered")
    return await result_for(services, review.id, _("Asked {name}.", name=seat.name))


async def _answer(conversation: ReviewerSession, prompt: str) -> None:
    answer = clean((await conversation.say(prompt, wants_report=False)).text)
    if not answer:
        raise Refusal(Code.REVIEW_FAILED, _("The reviewer gave no answer."), _("Ask again."))
    with conversation.services.reviews.editing(conversation.review_id) as review:
        review.questions[-1].answer = answer
