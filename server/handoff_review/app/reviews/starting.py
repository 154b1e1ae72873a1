"""Starting a review, a revision or a retry."""

import time
from typing import Annotated

from pydantic import Field

from handoff_review.app import models
from handoff_review.app.command import Call, Positional, Result
from handoff_review.app.reviews import packing
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.lifecycle import check_author, end_review, withdraw_unsent
from handoff_review.app.reviews.paths import workspace_paths
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.runner import Runner, author_is_busy
from handoff_review.app.reviews.scope import OfChanges, Subject, choose_subject, several_sessions
from handoff_review.app.reviews.turns import instructions_for
from handoff_review.app.sessions.callers import calling_session
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.report import Severity
from handoff_review.core.review import prompts, rounds
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import CHECKS, AutoLoop, Review, Seat
from handoff_review.core.review.standing import Standing
from handoff_review.core.session import Session
from handoff_review.core.words import _

_DETACH = Field(False, description="don't wait for the report")
_NOW = Field(False, description="don't wait for the author's turn to end")
_DRY_RUN = Field(False, description="print the brief and start nothing")


class Start(OfChanges):
    focus: Annotated[list[str], Positional("FOCUS")] = Field([], description="what to look at most")
    reviewer: list[str] = Field([], title="NAME[:MODEL]", description="who reviews; may be repeated")
    new: bool = Field(False, description="close the open review and start afresh")
    now: bool = _NOW
    detach: bool = _DETACH
    auto: bool = Field(False, description="send feedback and revisions until the loop ends")
    fail_on: Severity | None = Field(None, description="exit 1 if a finding this bad or worse is open")
    dry_run: bool = _DRY_RUN


class Revise(OfReview):
    force: bool = Field(False, description="go past max_rounds, or on without new changes")
    now: bool = _NOW
    detach: bool = _DETACH
    dry_run: bool = _DRY_RUN


class Retry(OfReview):
    reviewer: list[str] = Field([], title="NAME[:MODEL]", description="take the failed reviewer's place")
    detach: bool = _DETACH


class BriefResult(Result):
    brief: str

    def sentence(self) -> str:
        return self.brief


async def start(call: Call, asked: Start) -> Result:
    app, book = call.app, call.app.service(Book)
    if call.session and app.service(Sessions).log.claimed_by(call.session) is not None:
        raise Refusal(
            Code.WRONG_SESSION,
            _("A reviewer's session can't start a review."),
            _("Start it from the author's session, your editor or a terminal."),
        )
    subject = await choose_subject(call, asked, prefer_unreviewed=not asked.new)
    review = await _draft(call, asked, subject)
    if asked.dry_run:
        packing.require_changes(review, subject.changes, forced=False)
        brief = (await packing.pack(app, review, subject.changes)).brief.text
        instructions = instructions_for(app, review.seats[0] if review.seats else None)
        return BriefResult(brief=prompts.round_prompt(instructions, [brief], [], ""))
    earlier = _review_to_replace(book, review, new=asked.new)
    waits = _must_wait(call, review, now=asked.now)
    if not waits:
        packing.require_changes(review, subject.changes, forced=False)
        packed = await packing.pack(app, review, subject.changes)
        book.texts.add(packed.texts)
        review.round.packet = packed.packet
    if earlier:
        await end_review(app, earlier, replaced=True)
    # Another request may have got ahead while this one waited.
    _review_to_replace(book, review, new=False)
    review.id = book.next_id()
    book.add(review)
    app.service(Runner).start_round(review.id, call.env, None if waits else subject.changes)
    names = ", ".join(seat.name for seat in review.seats) or CHECKS
    message = _("Handed to {names}.", names=names)
    if earlier:
        message += " " + _("It replaces review {id}, which is closed.", id=earlier.id)
    return await result_for(app, review.id, message)


async def _draft(call: Call, asked: Start, subject: Subject) -> Review:
    author, workspace = subject.author, subject.changes.workspace
    here, focus = await call.workspace(), clean(" ".join(asked.focus))
    if subject.changes.empty and focus and author and not (asked.session or asked.base or call.session):
        alike = [each for each in call.app.service(Sessions).in_workspace(here) if each.live == author.live]
        if len(alike) > 1:
            raise several_sessions(alike)
    seats = _seats(call, asked.reviewer, author)
    if asked.fail_on and not seats and CHECKS not in asked.reviewer:
        raise Refusal(
            Code.NO_AGENT,
            _("--fail-on needs a reviewer, and none is set up."),
            _("Add --reviewer AGENT, or make do with --reviewer checks."),
        )
    if asked.auto and not author:
        raise Refusal(
            Code.NO_SESSION, _("--auto needs an author's session."), _("Name one with --session ID.")
        )
    now = time.time()
    return Review(
        id=call.app.service(Book).next_id(),
        workspace=workspace,
        created=now,
        session=author.id if author else None,
        recipient=author.id if author else None,
        seats=seats,
        rounds=[rounds.new_round(1, seats, now)],
        focus=focus,
        base=asked.base,
        base_commit=await call.app.timelines.resolve(workspace, asked.base) if asked.base else None,
        since=subject.scope.since,
        skip_merged=subject.scope.skip_merged,
        include=list(workspace_paths(call, here, asked.include)),
        exclude=list(workspace_paths(call, here, asked.exclude)),
        auto=AutoLoop() if asked.auto else None,
    )


def _seats(call: Call, named: list[str], author: Session | None) -> list[Seat]:
    settings = call.app.config.current()
    choices = named or (settings.review.reviewers if author else settings.review.base_reviewers)
    if author and not choices:
        models.environment_for(call.app, author, call.env, follows_author=True)
        bare = settings.model_copy(update={"reviewers": {}})
        return [Seat(author.agent, models.spec_named(author.agent, bare, author), follows_author=True)]
    choices = [choice for choice in dict.fromkeys(choices) if choice != CHECKS]
    names = [choice.partition(":")[0] for choice in choices]
    return [
        Seat(name if names.count(name) == 1 else choice, models.spec_named(choice, settings, author))
        for name, choice in zip(names, choices, strict=True)
    ]


def _review_to_replace(book: Book, review: Review, *, new: bool) -> Review | None:
    earlier = book.open_for(review.workspace, review.session, review.base)
    if not earlier or new or _holds_nothing(earlier):
        return earlier
    raise Refusal(
        Code.ALREADY_ACTIVE,
        _("Review {id} is already open for these changes.", id=earlier.id),
        _("Send what is new with `handoff revision`, or start afresh with --new."),
    )


def _holds_nothing(review: Review) -> bool:
    """No model's report and no word of the person's would be left behind by starting again."""
    return (
        not review.round.unfinished
        and not any(seat.reported_round for seat in review.seats)
        and (bool(review.seats) or not review.session)
        and all(finding.verdict == "pending" for finding in review.findings)
        and len(review.rounds) == 1
    )


def _must_wait(call: Call, review: Review, *, now: bool) -> bool:
    """An author that asks from its own tool call would wait for itself."""
    if now or not author_is_busy(call.app, review):
        return False
    caller = calling_session(call)
    return not caller or caller.id != review.recipient


def can_revise(standing: Standing) -> bool:
    return standing.at_rest


async def revise(call: Call, asked: Revise) -> Result:
    app, book, runner = call.app, call.app.service(Book), call.app.service(Runner)
    review = await check_author(app, await choose_review(call, asked, can_revise), refuse=True)
    max_rounds = app.config.current().review.max_rounds
    opened = rounds.next_round(review, max_rounds, time.time(), force=asked.force)
    runner.require_free(review)
    if asked.dry_run or not _must_wait(call, review, now=asked.now):
        changes = await packing.new_changes(app, review)
        packing.require_changes(review, changes, forced=asked.force)
        packed = await packing.pack(app, review, changes)
        if asked.dry_run:
            return BriefResult(brief=prompts.round_prompt("", [packed.brief.text], [], ""))
        book.texts.add(packed.texts)
        opened.packet = packed.packet
    with book.editing(review.id) as review:
        runner.require_free(review)
        if rounds.next_round(review, max_rounds, opened.opened, force=asked.force).number != opened.number:
            raise Refusal(Code.DUPLICATE, _("That revision was just sent."), _("Run `handoff status`."))
        review.rounds[opened.number - 1 :] = [opened]
        review.reopened_at = None
    withdraw_unsent(app, review)
    runner.start_round(review.id, call.env)
    return await result_for(app, review.id, _("The revision is on its way to the reviewer."))


def can_retry(standing: Standing) -> bool:
    return standing.at_rest and any(run.state == "failed" for run in standing.review.round.runs)


async def retry(call: Call, asked: Retry) -> ReviewResult:
    book, runner = call.app.service(Book), call.app.service(Runner)
    review = await choose_review(call, asked, can_retry)
    seats = _seats(call, asked.reviewer, book.author_of(review)) if asked.reviewer else []
    with book.editing(review.id) as review:
        rounds.reopen_failed_runs(review, seats)
        runner.require_free(review)
        review.reopened_at = None
    runner.start_round(review.id, call.env)
    return await result_for(call.app, review.id, _("Trying round {n} again.", n=review.round.number))
