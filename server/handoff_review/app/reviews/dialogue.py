"""Talking with a reviewer: a question from here, or a chat in its own agent."""

import re
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from handoff_review import places
from handoff_review.agents import registry
from handoff_review.agents.interface import REVIEWER_MARK, Opening
from handoff_review.app import models
from handoff_review.app.command import Call, Positional, Result
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.lifecycle import check_author, stop_loop
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.runner import Runner, failure_from
from handoff_review.app.reviews.turns import Conversation, take_report
from handoff_review.app.sessions.registry import Sessions, has_exited
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.review import prompts
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import Question, Review, Seat
from handoff_review.core.review.rounds import require_at_rest
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _

FINDING_ID = re.compile(r"(R\d+\.)?F\d+", re.IGNORECASE)
_WHICH = Field(None, title="NAME", description="which reviewer, where there are several")


class Ask(OfReview):
    text: Annotated[list[str], Positional("[ID] TEXT")] = Field(
        description="a finding's id, if it is about one, and the question"
    )
    id: str | None = None
    reviewer: str | None = _WHICH
    detach: bool = Field(False, description="don't wait for the answer")


class Open(OfReview):
    who: Annotated[Literal["author", "reviewer"], Positional("author|reviewer")] = Field(
        "reviewer", description="the reviewer unless you say"
    )
    reviewer: str | None = _WHICH


class Opened(Result):
    """An editor runs `command` in a terminal of its own."""

    review: str
    who: str
    reviewer: str | None = None
    session: str
    command: list[str]
    cwd: str


def can_talk(standing: Standing) -> bool:
    return standing.at_rest and any(seat.session for seat in standing.review.seats)


def _seat(review: Review, name: str | None, otherwise: str | None = None) -> Seat:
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
        seat = _seat(review, asked.reviewer, finding.reviewer if finding else None)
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


async def open_session(call: Call, asked: Open) -> Opened:
    review = await choose_review(call, asked)
    if asked.who == "reviewer":
        seat = _seat(review, asked.reviewer)
        call.app.service(Runner).require_free(review)
        return Opened(
            review=review.id,
            who=asked.who,
            reviewer=seat.name,
            session=seat.session or "",
            command=[
                sys.executable,
                "-P",
                "-m",
                "handoff_review",
                "open",
                "--review",
                review.id,
                "--reviewer",
                seat.name,
            ],
            cwd=review.workspace,
        )
    review = await check_author(call.app, review, refuse=True)
    author = call.app.service(Sessions).get(review.recipient)
    if not author:
        raise Refusal(
            Code.NO_SESSION,
            _("Review {id} has no author's session.", id=review.id),
            _("Run `handoff sessions`."),
        )
    agent = registry.load(author.agent)
    if author.live and not has_exited(author):
        raise Refusal(
            Code.ALREADY_ACTIVE,
            _("The author's session is already open in {agent}.", agent=agent.title),
            _("Switch to its window: {title}", title=author.title),
        )
    command = agent.author.resume_command(author)
    return Opened(review=review.id, who=asked.who, session=author.id, command=command, cwd=author.cwd)


@asynccontextmanager
async def chat(call: Call, review_id: str, reviewer: str) -> AsyncIterator[Opening]:
    """Holds the reviewer for the person. Afterwards it is asked for an updated report."""
    app, runner = call.app, call.app.service(Runner)
    conversation = Conversation(app, review_id, reviewer, call.env, aside=True)
    runner.require_free(app.service(Book).get(review_id))
    stop_loop(app, review_id, _("You opened the reviewer."), by_person=True)
    runner.chats.add(review_id)
    try:
        yield await _opening(conversation)
    finally:
        runner.chats.discard(review_id)
    review = app.service(Book).get(review_id)
    if not review.closed and review.round.run_of(reviewer).state == "done":
        runner.launch(review_id, _update_report(conversation), "settled")


async def _opening(conversation: Conversation) -> Opening:
    """`/handoff-review` must work in the chat, so the launcher and the socket stay in sight."""
    assignment, folder = await conversation.assignment(), conversation.app.folder
    needed = {
        Path(places.run_folder()),
        Path(places.launcher()).parent,
        Path(places.plugin_folder("")),
        assignment.scratch.parent,
    }
    hidden = [
        path for path in (*assignment.hidden, *folder.iterdir()) if path != folder and path not in needed
    ]
    # The terminal is the asker's, whoever's login the reviewer has.
    terminal = {
        name: value for name, value in conversation.asker.items() if name.startswith(("TERM", "COLORTERM"))
    }
    assignment = replace(
        assignment,
        hidden=tuple(hidden),
        launcher=Path(places.launcher()),
        env={**assignment.env, **terminal, REVIEWER_MARK: "chat"},
    )
    return await models.reviewer_for(assignment.spec).opening(assignment)


async def _update_report(conversation: Conversation) -> None:
    """If this fails, the report that the round already has still stands."""
    try:
        report = await conversation.get_report(prompts.update_prompt())
        await take_report(conversation.app, conversation.review_id, conversation.reviewer, report)
    except Refusal as refusal:
        with conversation.app.service(Book).editing(conversation.review_id) as review:
            asked = _("Update your report after our chat.")
            review.questions.append(
                Question(conversation.reviewer, None, asked, time.time(), failure=failure_from(refusal))
            )
