"""Putting a question to a reviewer."""

import re
import time
from typing import Annotated

from pydantic import Field

from handoff_review.app.command import Call, Positional
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.runner import Runner
from handoff_review.app.reviews.turns import Conversation
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.review import prompts
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import Question, Review, Seat
from handoff_review.core.review.rounds import require_at_rest
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _

FINDING_ID = re.compile(r"(R\d+\.)?F\d+", re.IGNORECASE)
WHICH_REVIEWER = Field(None, title="NAME", description="which reviewer, where there are several")


class Ask(OfReview):
    text: Annotated[list[str], Positional("[ID] TEXT")] = Field(
        description="a finding's id, if it is about one, and the question"
    )
    id: str | None = None
    reviewer: str | None = WHICH_REVIEWER
    detach: bool = Field(False, description="don't wait for the answer")


def can_talk(standing: Standing) -> bool:
    return standing.at_rest and any(seat.session for seat in standing.review.seats)


def seat_to_talk_to(review: Review, name: str | None, otherwise: str | None = None) -> Seat:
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


async def ask(call: Call, asked: Ask) -> ReviewResult:
    words, key = asked.text, asked.id
    if not key and words and FINDING_ID.fullmatch(words[0]):
        key, *words = words
    if not (text := clean(" ".join(words))):
        raise Refusal(Code.INVALID, _("The question is empty."), _("Run `handoff ask [ID] TEXT`."))
    runner = call.app.service(Runner)
    review = await choose_review(call, asked, can_talk, [key] if key else [])
    with call.app.service(Book).editing(review.id) as review:
        require_at_rest(review)
        runner.require_free(review)
        finding = review.finding(key) if key else None
        seat = seat_to_talk_to(review, asked.reviewer, finding.reviewer if finding else None)
        review.questions.append(Question(seat.name, finding.id if finding else None, text, time.time()))
    conversation = Conversation(call.app, review.id, seat.name, call.env, aside=True)
    runner.launch(review.id, _answer(conversation, prompts.question_prompt(text, finding)), "answered")
    return await result_for(call.app, review.id, _("Asked {name}.", name=seat.name))


async def _answer(conversation: Conversation, prompt: str) -> None:
    answer = clean((await conversation.say(prompt, wants_report=False)).text)
    if not answer:
        raise Refusal(Code.REVIEW_FAILED, _("The reviewer gave no answer."), _("Ask again."))
    with conversation.app.service(Book).editing(conversation.review_id) as review:
        review.questions[-1].answer = answer
