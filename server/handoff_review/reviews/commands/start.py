"""Starting a review, a revision or a retry."""

import time
from typing import Annotated

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.lifecycle import check_author, end_review, withdraw_unsent
from handoff_review.reviews.messages import prompts
from handoff_review.reviews.model import rounds
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import CHECKS, AssignedReviewer, AutoLoop, Review
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.pipeline import build_brief
from handoff_review.reviews.pipeline.reviewer_session import instructions_for
from handoff_review.reviews.pipeline.runner import author_is_busy
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.paths import workspace_paths
from handoff_review.reviews.scope.subject import OfChanges, Subject, choose_subject, several_sessions
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional, Result
from handoff_review.sessions import reviewer_launcher
from handoff_review.sessions.callers import Caller, calling_session
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean
from handoff_review.views.reviews.results import ReviewResult, result_for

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


async def start(services: ReviewServices, caller: Caller, asked: Start) -> Result:
    review_repo = services.reviews
    if caller.session and services.sessions.log.claimed_by(caller.session) is not None:
        raise Refusal(
            Code.WRONG_SESSION,
            _("A reviewer's session can't start a review."),
            _("Start it from the author's session, your editor or a terminal."),
        )
    subject = await choose_subject(services, caller, asked, prefer_unreviewed=not asked.new)
    review = await _draft(services, caller, asked, subject)
    if asked.dry_run:
        build_brief.require_changes(review, subject.changes, forced=False)
        brief = (await build_brief.pack(services, review, subject.changes)).brief.text
        instructions = instructions_for(services, review.seats[0] if review.seats else None)
        return BriefResult(brief=prompts.round_prompt(instructions, [brief], [], ""))
    earlier = _review_to_replace(review_repo, review, new=asked.new)
    waits = _must_wait(services, caller, review, now=asked.now)
    if not waits:
        build_brief.require_changes(review, subject.changes, forced=False)
        packed = await build_brief.pack(services, review, subject.changes)
        review_repo.texts.add(packed.texts)
        review.round.packet = packed.packet
    if earlier:
        await end_review(services, earlier, replaced=True)
    # Another request may have got ahead while this one waited.
    _review_to_replace(review_repo, review, new=False)
    review.id = review_repo.next_id()
    review_repo.add(review)
    services.runner.start_round(review.id, caller.env, None if waits else subject.changes)
    names = ", ".join(seat.name for seat in review.seats) or CHECKS
    message = _("Handed to {names}.", names=names)
    if earlier:
        message += " " + _("It replaces review {id}, which is closed.", id=earlier.id)
    return await result_for(services, review.id, message)


async def _draft(services: ReviewServices, caller: Caller, asked: Start, subject: Subject) -> Review:
    author, workspace = subject.author, subject.changes.workspace
    here, focus = await caller.workspace(services.timelines), clean(" ".join(asked.focus))
    if subject.changes.empty and focus and author and not (asked.session or asked.base or caller.session):
        alike = [each for each in services.sessions.in_workspace(here) if each.live == author.live]
        if len(alike) > 1:
            raise several_sessions(alike)
    seats = _seats(services, caller, asked.reviewer, author)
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
        id=services.reviews.next_id(),
        workspace=workspace,
        created=now,
        session=author.id if author else None,
        recipient=author.id if author else None,
        seats=seats,
        rounds=[rounds.new_round(1, seats, now)],
        focus=focus,
        base=asked.base,
        base_commit=await services.timelines.resolve(workspace, asked.base) if asked.base else None,
        since=subject.scope.since,
        skip_merged=subject.scope.skip_merged,
        include=list(workspace_paths(services, caller, here, asked.include)),
        exclude=list(workspace_paths(services, caller, here, asked.exclude)),
        auto=AutoLoop() if asked.auto else None,
    )


def _seats(
    services: ReviewServices, caller: Caller, named: list[str], author: Session | None
) -> list[AssignedReviewer]:
    settings = services.config.current()
    choices = named or (settings.review.reviewers if author else settings.review.base_reviewers)
    if author and not choices:
        services.launcher.environment_for(author, caller.env, follows_author=True)
        bare = settings.model_copy(update={"reviewers": {}})
        return [
            AssignedReviewer(
                author.agent, reviewer_launcher.spec_named(author.agent, bare, author), follows_author=True
            )
        ]
    choices = [choice for choice in dict.fromkeys(choices) if choice != CHECKS]
    names = [choice.partition(":")[0] for choice in choices]
    return [
        AssignedReviewer(
            name if names.count(name) == 1 else choice, reviewer_launcher.spec_named(choice, settings, author)
        )
        for name, choice in zip(names, choices, strict=True)
    ]


def _review_to_replace(review_repo: ReviewRepository, review: Review, *, new: bool) -> Review | None:
    earlier = review_repo.open_for(review.workspace, review.session, review.base)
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


def _must_wait(services: ReviewServices, caller: Caller, review: Review, *, now: bool) -> bool:
    """An author that asks from its own tool call would wait for itself."""
    if now or not author_is_busy(services, review):
        return False
    asker = calling_session(services.sessions, caller)
    return not asker or asker.id != review.recipient


def can_revise(standing: ReviewStatus) -> bool:
    return standing.at_rest


async def revise(services: ReviewServices, caller: Caller, asked: Revise) -> Result:
    review_repo, runner = services.reviews, services.runner
    review = await check_author(
        services, await choose_review(services, caller, asked, can_revise), refuse=True
    )
    max_rounds = services.config.current().review.max_rounds
    opened = rounds.next_round(review, max_rounds, time.time(), force=asked.force)
    runner.require_free(review)
    if asked.dry_run or not _must_wait(services, caller, review, now=asked.now):
        changes = await build_brief.new_changes(services, review)
        build_brief.require_changes(review, changes, forced=asked.force)
        packed = await build_brief.pack(services, review, changes)
        if asked.dry_run:
            return BriefResult(brief=prompts.round_prompt("", [packed.brief.text], [], ""))
        review_repo.texts.add(packed.texts)
        opened.packet = packed.packet
    with review_repo.editing(review.id) as review:
        runner.require_free(review)
        if rounds.next_round(review, max_rounds, opened.opened, force=asked.force).number != opened.number:
            raise Refusal(Code.DUPLICATE, _("That revision was just sent."), _("Run `handoff status`."))
        review.rounds[opened.number - 1 :] = [opened]
        review.reopened_at = None
    withdraw_unsent(services, review)
    runner.start_round(review.id, caller.env)
    return await result_for(services, review.id, _("The revision is on its way to the reviewer."))


def can_retry(standing: ReviewStatus) -> bool:
    return standing.at_rest and any(run.state == "failed" for run in standing.review.round.runs)


async def retry(services: ReviewServices, caller: Caller, asked: Retry) -> ReviewResult:
    review_repo, runner = services.reviews, services.runner
    review = await choose_review(services, caller, asked, can_retry)
    seats = _seats(services, caller, asked.reviewer, review_repo.author_of(review)) if asked.reviewer else []
    with review_repo.editing(review.id) as review:
        rounds.reopen_failed_runs(review, seats)
        runner.require_free(review)
        review.reopened_at = None
    runner.start_round(review.id, caller.env)
    return await result_for(services, review.id, _("Trying round {n} again.", n=review.round.number))
