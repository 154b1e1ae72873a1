"""Putting a question to a reviewer."""

import re
import time
from typing import Annotated

from pydantic import Field

from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.messages import prompts
from handoff_review.reviews.model.changed_files.parts import part_by_path
from handoff_review.reviews.model.review import AssignedReviewer, Finding, Question, Review, without_part
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.model.transitions import conversation
from handoff_review.reviews.model.transitions.edits import require_at_rest
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSession
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.results import ReviewChanged
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean

FINDING_ID = re.compile(r"(R\d+\.)?F\d+", re.IGNORECASE)
WHICH_REVIEWER = Field(None, title="NAME", description="which reviewer, where there are several")


class Ask(OfReview):
    text: Annotated[list[str], Positional("[ID] TEXT")] = Field(
        description="a finding's id, if it is about one, and the question"
    )
    id: str | None = None
    reviewer: str | None = WHICH_REVIEWER
    detach: bool = Field(False, description="don't wait for the answer")


def can_talk(status: ReviewStatus) -> bool:
    return status.at_rest and any(each.session for each in status.review.reviewers)


def reviewer_to_talk_to(
    review: Review, name: str | None, otherwise: str | None = None, *, or_first: bool = False
) -> AssignedReviewer:
    if not review.reviewers:
        raise Refusal(
            Code.NO_AGENT,
            _("Only the built-in checks ran in review {id}.", id=review.id),
            _("Start one with a model: `handoff review --new --reviewer AGENT`."),
        )
    started = {each.name: each for each in review.reviewers if each.session}
    if reviewer := started.get(name or otherwise or ""):
        return reviewer
    if len(started) > 1 and not name and not or_first:
        raise Ambiguous(
            _("Review {id} has several reviewers: {names}.", id=review.id, names=", ".join(started)),
            _("Choose one with --reviewer NAME."),
            "reviewer",
            {each: each for each in started},
        )
    if started and not name:
        return next(iter(started.values()))
    raise Refusal(
        Code.NO_AGENT,
        _("Review {id} has no such reviewer's session.", id=review.id),
        _("Run `handoff status` for its reviewers."),
    )


async def ask(services: ReviewServices, caller: Caller, asked: Ask) -> ReviewChanged:
    words, key = asked.text, asked.id
    if not key and words and FINDING_ID.fullmatch(words[0]):
        key, *words = words
    if not (text := clean(" ".join(words))):
        raise Refusal(Code.INVALID, _("The question is empty."), _("Run `handoff ask [ID] TEXT`."))
    review = await choose_review(services, caller, asked, can_talk, [key] if key else [])
    require_at_rest(review)
    services.runner.require_free(review)
    finding = review.finding(key) if key else None
    named, otherwise = _who_knows(review, finding, asked.reviewer) if finding else (asked.reviewer, None)
    name = reviewer_to_talk_to(review, named, otherwise, or_first=caller.via != "lsp").name
    services.reviews.update(
        review.id,
        conversation.ask,
        Question(name, finding.id if finding else None, text, time.time(), asked_in=caller.session),
    )
    session = ReviewerSession(services.reviewer_sessions, review.id, name, caller.env, aside=True)
    services.runner.launch(
        review.id, _answer(services.reviews, session, prompts.question_prompt(text, finding)), "answered"
    )
    return ReviewChanged(review.id, _("Asked {name}.", name=name))


def _who_knows(review: Review, finding: Finding, name: str | None) -> tuple[str | None, str | None]:
    """The named reviewer's session for the finding's part, and whom to ask if none is named."""
    raised = next((each.part for each in review.reviewers if each.name == finding.reviewer), None)
    part = raised or part_by_path(review.snapshots).get(finding.path or "")
    there = {without_part(each.name): each.name for each in review.reviewers if each.part == part}
    only = next(iter(there.values())) if len(there) == 1 else None
    return there.get(name or "", name), finding.reviewer if raised else only


async def _answer(reviews: ReviewRepository, session: ReviewerSession, prompt: str) -> None:
    answer = clean((await session.say(prompt, wants_report=False)).text)
    if not answer:
        raise Refusal(Code.REVIEW_FAILED, _("The reviewer gave no answer."), _("Ask again."))
    reviews.update(session.review_id, conversation.answer, answer)
