"""A review's next round, and trying a failed one again."""

import time

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.agent_budget import require_budget
from handoff_review.reviews.commands.draft import (
    DETACH,
    DRY_RUN,
    FAIL_ON,
    NOW,
    RUN,
    choose_reviewers,
    must_wait,
    ready_to_brief,
)
from handoff_review.reviews.commands.lifecycle import check_author, withdraw_unsent
from handoff_review.reviews.commands.preview import dry_run
from handoff_review.reviews.export.parts import with_size
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.model.transitions import lifecycle, rounds
from handoff_review.reviews.model.transitions.edits import require_at_rest
from handoff_review.reviews.pipeline.build_brief import unchanged_since
from handoff_review.reviews.results import BriefResult, ReviewChanged
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller, is_person
from handoff_review.text.i18n import _
from handoff_review.workspace.git.roots import require_folder


class Revise(OfReview):
    force: bool = Field(False, description="go past max_rounds, or on without new changes")
    run: bool = RUN
    now: bool = NOW
    detach: bool = DETACH
    fail_on: Severity | None = FAIL_ON
    dry_run: bool = DRY_RUN


class Retry(OfReview):
    reviewer: list[str] = Field([], title="NAME[:MODEL]", description="take the failed reviewer's place")
    detach: bool = DETACH


def can_revise(status: ReviewStatus) -> bool:
    return status.at_rest


async def revise(
    services: ReviewServices, caller: Caller, asked: Revise, *, has_own_limit: bool = False
) -> ReviewChanged | BriefResult:
    """`has_own_limit`: the caller counts rounds itself."""
    reviews, runner = services.reviews, services.runner
    review = await check_author(
        services, await choose_review(services, caller, asked, can_revise), refuse=True
    )
    require_at_rest(review)
    require_folder(review.workspace)
    runner.require_free(review)
    review = await services.subjects.moved_on(caller, review)
    review = await ready_to_brief(services, caller, review, run=asked.run)
    taken = review.selection
    max_rounds, brief, briefed = services.config.current().review.max_rounds, None, len(review.snapshots)
    max_rounds += briefed if has_own_limit else 0
    if asked.dry_run or not must_wait(services.sessions, caller, review, now=asked.now):
        work = await services.unreviewed.for_next_brief(review)
        if asked.fail_on and briefed and work.changes.empty and not asked.force:
            return ReviewChanged(review.id, unchanged_since(review))
        opened = rounds.open_round(reviews.get(review.id), max_rounds, time.time(), force=asked.force)
        opened = rounds.move_to(opened, taken)
        await services.briefs.require_changes(opened, work, forced=asked.force)
        brief = await services.briefs.prepare(opened, work)
        if asked.dry_run:
            return await dry_run(services, caller, opened, brief)
        brief = await services.briefs.store(opened, work, brief)
    agent = require_budget(services, caller)
    runner.require_free(review)
    if len(reviews.get(review.id).snapshots) != briefed:
        raise Refusal(Code.DUPLICATE, _("That revision was just sent."), _("Run `handoff status`."))
    with reviews.transaction():
        reviews.update(review.id, lifecycle.charge_to, agent)
        reviews.update(review.id, rounds.move_to, taken)
        review = reviews.update(review.id, rounds.open_round, max_rounds, time.time(), force=asked.force)
        if brief:
            services.briefs.attach(review.id, brief)
    runner.start_round(review.id, caller.env)
    withdraw_unsent(services.outbox, review, by_person=is_person(services.sessions, caller))
    message = _("The revision is on its way to the reviewer.")
    return ReviewChanged(review.id, with_size(message, brief.snapshot if brief else None))


def can_retry(status: ReviewStatus) -> bool:
    review = status.review
    has_failed = any(run.state == "failed" for run in review.round.runs)
    return status.at_rest and (has_failed or any(each.gone for each in review.reviewers))


async def retry(services: ReviewServices, caller: Caller, asked: Retry) -> ReviewChanged:
    review = await choose_review(services, caller, asked, can_retry)
    author = services.reviews.author_of(review)
    replacements = choose_reviewers(services, caller, asked.reviewer, author) if asked.reviewer else []
    require_at_rest(review)
    services.runner.require_free(review)
    with services.reviews.transaction():
        services.reviews.update(review.id, lifecycle.charge_to, require_budget(services, caller))
        services.reviews.update(review.id, rounds.retry, replacements, time.time())
    services.runner.start_round(review.id, caller.env)
    return ReviewChanged(review.id, _("Trying round {n} again.", n=review.round.number))
