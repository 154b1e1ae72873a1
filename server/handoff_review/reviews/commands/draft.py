"""What `review` asks for, as a review that isn't stored yet: whose changes, and who reviews them."""

import time
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import CHECKS, AssignedReviewer, AutoLoop, Review
from handoff_review.reviews.model.transitions import rounds
from handoff_review.reviews.pipeline.runner import author_is_busy
from handoff_review.reviews.scope.revisions import require_alone
from handoff_review.reviews.scope.subject import OfChanges, Subject, several_sessions
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional
from handoff_review.sessions.callers import Caller, calling_agent, calling_session, is_person
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.sessions.reviewer_launcher import require_configured, spec_named
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean

DETACH = Field(False, description="don't wait for the report")
NOW = Field(False, description="don't wait for the author's turn to end")
RUN = Field(False, description="let the lab run a pull request's or other people's code")
DRY_RUN = Field(False, description="print the brief and start nothing")
FAIL_ON = Field(None, description="exit 1 if a finding this bad or worse is open")


class Start(OfChanges):
    focus: Annotated[list[str], Positional("FOCUS")] = Field([], description="what to look at most")
    reviewer: list[str] = Field([], title="NAME[:MODEL]", description="who reviews; may be repeated")
    no_author: bool = Field(False, description="with --base: take no session for its author")
    parts: int | None = Field(
        None, ge=1, le=16, title="N", description="split the change into this many parts"
    )
    run: bool = RUN
    new: bool = Field(False, description="close the open review and start afresh")
    now: bool = NOW
    detach: bool = DETACH
    auto: bool = Field(False, description="send feedback and revisions until the loop ends")
    fail_on: Severity | None = FAIL_ON
    dry_run: bool = DRY_RUN


async def choose_subject(services: ReviewServices, caller: Caller, asked: Start) -> Subject:
    if caller.session and services.sessions.log.claimed_by(caller.session) is not None:
        raise Refusal(
            Code.WRONG_SESSION,
            _("A reviewer's session can't start a review."),
            _("Start it from the author's session, your editor or a terminal."),
        )
    if asked.no_author and (asked.session or not asked.git_options):
        raise Refusal(
            Code.INVALID, _("--no-author goes with --base, and without --session."), _("Drop one of them.")
        )
    require_alone(asked, {"--auto": asked.auto})
    subjects = services.subjects
    if not asked.new or asked.git_options or asked.since or asked.unreviewed or len(asked.session) > 1:
        return await subjects.choose(
            caller, asked, "again" if asked.new else "next", no_author=asked.no_author
        )
    # `--new` keeps the scope of the review that it replaces.
    earlier = await _review_in_sight(services, caller, asked)
    if not earlier:
        subject = await subjects.choose(caller, asked, "again")
        if not (earlier := services.reviews.open_for(subject.changes.workspace, subject.target.session)):
            return subject
    return await subjects.again(caller, earlier, asked)


async def _review_in_sight(services: ReviewServices, caller: Caller, asked: Start) -> Review | None:
    """The only open review that the command can mean, unless it is an ended session's and another is live."""
    here = await caller.workspace(services.timelines)
    named = services.subjects.named_session(caller, asked.session)
    task = services.sessions.ids_in_task(named.id) if named else None
    opened = [each for each in services.reviews.open_in(here) if not task or each.session in task]
    live = {each.id for each in services.sessions.in_workspace(here) if each.live}
    return (
        opened[0] if len(opened) == 1 and (named or not live or opened[0].session in {None, *live}) else None
    )


async def has_changes_and_no_author(services: ReviewServices, caller: Caller, asked: Start) -> bool:
    subject = await choose_subject(services, caller, asked)
    return not (subject.author or subject.changes.empty)


async def draft(services: ReviewServices, caller: Caller, asked: Start, subject: Subject) -> Review:
    author, target, focus = subject.author, subject.target, clean(" ".join(asked.focus))
    is_guess = not (asked.session or target.selection.base or caller.session)
    if is_guess and author and focus and subject.changes.empty:
        # With a focus alone, no change tells which session is meant.
        here = await caller.workspace(services.timelines)
        alike = [each for each in services.sessions.in_workspace(here) if each.live == author.live]
        if len(alike) > 1:
            raise several_sessions(alike)
    reviewers = choose_reviewers(services, caller, asked.reviewer, author)
    if asked.fail_on and not reviewers and CHECKS not in asked.reviewer:
        raise Refusal(
            Code.NO_AGENT,
            _("--fail-on needs a reviewer, and none is set up."),
            _("Add --reviewer AGENT, or make do with --reviewer checks."),
        )
    if asked.auto and not author:
        raise Refusal(
            Code.NO_SESSION, _("--auto needs an author's session."), _("Name one with --session ID.")
        )
    branch, _commit = await services.timelines.head(target.checkout.workspace)
    now = time.time()
    return Review(
        id=services.reviews.next_id(),
        workspace=target.checkout.workspace,
        repository=target.checkout.repository,
        created=now,
        session=target.session,
        recipient=target.session,
        reviewers=tuple(reviewers),
        rounds=(rounds.new_round(1, reviewers, now),),
        selection=target.selection,
        focus=focus,
        branch=branch,
        parts_asked=asked.parts,
        auto=AutoLoop() if asked.auto or (author and _loops_by_default(services, caller, asked)) else None,
    )


def _loops_by_default(services: ReviewServices, caller: Caller, asked: Start) -> bool:
    """An agent never starts a loop."""
    is_wanted = services.config.current().review.auto and not (asked.base or asked.fail_on)
    return is_wanted and (caller.via == "hub" or is_person(services.sessions, caller))


def choose_reviewers(
    services: ReviewServices, caller: Caller, named: list[str], author: Session | None
) -> list[AssignedReviewer]:
    settings = services.config.current()
    asker = calling_agent(services.sessions, caller) if named else None
    if asker is not None:
        require_configured(named, settings, filter(None, (asker, author.agent if author else "")))
    choices = named or (settings.review.reviewers if author else settings.review.base_reviewers)
    if author and not choices:
        choices, settings = [author.agent], settings.model_copy(update={"reviewers": {}})
    choices = [choice for choice in dict.fromkeys(map(settings.spelled, choices)) if choice != CHECKS]
    names = [choice.partition(":")[0] for choice in choices]
    # Only a person accepts another account: by naming the reviewer now, or its provider in config.
    accepted = bool(named) and asker is None
    reviewers = []
    for name, choice in zip(names, choices, strict=True):
        spec = spec_named(choice, settings, author)
        is_own = author is not None and spec.agent == author.agent
        follows = is_own and not accepted and not spec_named(choice, settings).provider
        services.reviewer_sessions.launcher.login_for(spec, author, caller.env, follows_author=follows)
        reviewers.append(AssignedReviewer(name if names.count(name) == 1 else choice, spec, follows))
    return reviewers


async def ready_to_brief(services: ReviewServices, caller: Caller, review: Review, *, run: bool) -> Review:
    """A revision's reviewer reads all of its files, which a partial clone may lack."""
    if not (revision := review.revision):
        return review
    if is_person(services.sessions, caller):
        await services.timelines.fetch_whole(review.workspace, revision.commit)
    return rounds.move_to(
        review, replace(review.selection, revision=replace(revision, run=run or revision.run))
    )


def must_wait(sessions: SessionRepository, caller: Caller, review: Review, *, now: bool) -> bool:
    """An author that asks from its own tool call would wait for itself."""
    if now or review.revision or not author_is_busy(sessions, review):
        return False
    asker = calling_session(sessions, caller)
    return not asker or asker.id != review.recipient
