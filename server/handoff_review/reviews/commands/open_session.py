"""Resuming the author or a reviewer in its own agent."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from handoff_review import places
from handoff_review.agents import registry
from handoff_review.agents.interface import REVIEWER_MARK, Assignment, Opening
from handoff_review.connection import Connection
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.ask import WHICH_REVIEWER, reviewer_to_talk_to
from handoff_review.reviews.commands.lifecycle import check_author, stop_loop
from handoff_review.reviews.messages import prompts
from handoff_review.reviews.model.review import Question
from handoff_review.reviews.model.transitions.conversation import ask
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSession
from handoff_review.reviews.pipeline.runner import failure_from
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional, Result
from handoff_review.sessions import reviewer_launcher
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.repository import has_exited
from handoff_review.text.i18n import _


class OpenSession(OfReview):
    who: Annotated[Literal["author", "reviewer"], Positional("author|reviewer")] = Field(
        "reviewer", description="the reviewer unless you say"
    )
    reviewer: str | None = WHICH_REVIEWER


class Opened(Result):
    """An editor runs `command` in a terminal of its own."""

    review: str
    who: str
    reviewer: str | None = None
    session: str
    command: list[str]
    cwd: str


async def open_session(services: ReviewServices, caller: Caller, asked: OpenSession) -> Opened:
    review = await choose_review(services, caller, asked)
    if asked.who == "reviewer":
        reviewer = reviewer_to_talk_to(review, asked.reviewer)
        services.runner.require_free(review)
        words = "open", "--review", review.id, "--reviewer", reviewer.name
        return Opened(
            review=review.id,
            who=asked.who,
            reviewer=reviewer.name,
            session=reviewer.session or "",
            command=[sys.executable, "-P", "-m", "handoff_review", *words],
            cwd=review.workspace,
        )
    review = await check_author(services, review, refuse=True)
    author = services.sessions.get(review.recipient)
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
            _(
                "The author's session is already open in {agent}: {title}.",
                agent=agent.title,
                title=author.title,
            ),
            _("Switch to its window."),
        )
    command = agent.author.resume_command(author)
    return Opened(review=review.id, who=asked.who, session=author.id, command=command, cwd=author.cwd)


async def chat(
    services: ReviewServices, caller: Caller, connection: Connection, review_id: str, reviewer: str
) -> bool:
    """Runs the reviewer in the caller's terminal, then asks it for an updated report. False if cancelled."""
    runner, review = services.runner, services.reviews.get(review_id)
    session = ReviewerSession(services.reviewer_sessions, review_id, reviewer, caller.env, aside=True)
    runner.require_free(review)
    stop_loop(services, review_id, _("You opened the reviewer."), announce=False)
    with runner.chatting(review_id, connection.stop_program) as held:
        async with session.with_lab(await session.assignment()) as assignment:
            opening = await _opening(session, assignment, services.reviewer_sessions.folder)
            if not held.cancelled:
                await connection.run_in_terminal(opening.command, str(assignment.workspace), opening.env)
        review = await services.watcher.catch_up(review_id)
    if not held.cancelled and not review.closed and review.round.run_of(reviewer).state == "done":
        runner.launch(review_id, _update_report(services.reviews, session), "settled")
    return not held.cancelled


async def _opening(session: ReviewerSession, assignment: Assignment, folder: Path) -> Opening:
    """`/handoff-review` must work in the chat, so the launcher and the socket stay in sight."""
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
        name: value for name, value in session.asker.items() if name.startswith(("TERM", "COLORTERM"))
    }
    assignment = replace(
        assignment,
        hidden=tuple(hidden),
        launcher=Path(places.launcher()),
        env={**assignment.env, **terminal, REVIEWER_MARK: "chat"},
    )
    return await reviewer_launcher.reviewer_for(assignment.spec).opening(assignment)


async def _update_report(reviews: ReviewRepository, session: ReviewerSession) -> None:
    """If this fails, the report that the round already has still stands."""
    try:
        await session.request_report(prompts.update_prompt())
    except Refusal as refusal:
        failed = Question(
            session.name,
            None,
            _("Update your report after our chat."),
            time.time(),
            failure=failure_from(refusal),
        )
        reviews.update(session.review_id, ask, failed)
