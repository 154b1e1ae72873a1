"""Starting a review, and what becomes of one that is already open."""

import time
from dataclasses import replace

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.agent_budget import require_budget
from handoff_review.reviews.commands.draft import Start, choose_subject, draft, must_wait, ready_to_brief
from handoff_review.reviews.commands.lifecycle import follow_task, withdraw_unsent
from handoff_review.reviews.commands.preview import dry_run
from handoff_review.reviews.commands.revise import Retry, Revise, can_retry, retry, revise
from handoff_review.reviews.export.parts import with_size
from handoff_review.reviews.model.review import CHECKS, Review, without_part
from handoff_review.reviews.model.status import has_passed
from handoff_review.reviews.model.transitions import lifecycle, rounds
from handoff_review.reviews.pipeline.build_brief import unchanged_since
from handoff_review.reviews.results import BriefResult, NothingToCommit, ReviewChanged
from handoff_review.reviews.scope.subject import Subject
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller, is_person
from handoff_review.text.i18n import _


async def start(
    services: ReviewServices, caller: Caller, asked: Start
) -> ReviewChanged | BriefResult | NothingToCommit:
    reviews = services.reviews
    subject = await choose_subject(services, caller, asked)
    review = await ready_to_brief(
        services, caller, await draft(services, caller, asked, subject), run=asked.run
    )
    earlier = reviews.open_for(review.workspace, review.session, review.base)
    is_replaced = earlier is not None and (asked.new or _holds_nothing(earlier))
    if asked.dry_run:
        if earlier and not is_replaced and subject.changes.empty:
            raise _already_open(earlier)
        await services.briefs.require_changes(review, subject.work, forced=False)
        return await dry_run(
            services, caller, review, await services.briefs.prepare(review, subject.work, earlier)
        )
    guards_commit = asked.staged and asked.fail_on
    if guards_commit and subject.changes.empty and not asked.unreviewed:
        # Git runs a pre-commit hook for a reworded or an empty commit too.
        why = await services.other_work.no_changes(subject.target, subject.changes)
        return NothingToCommit(message=why.message)
    waits = must_wait(services.sessions, caller, review, now=asked.now)
    if (
        earlier
        and not is_replaced
        and not (guards_commit and earlier.selection.base_commit != review.selection.base_commit)
        and not await _is_next_piece(services, earlier, review, subject, waits=waits)
    ):
        if asked.fail_on and _asks_the_same(earlier, review):
            return await _ask_again(services, caller, asked, earlier, review)
        raise _already_open(earlier)
    review = lifecycle.charge_to(review, require_budget(services, caller))
    brief = None
    if not waits:
        await services.briefs.require_changes(review, subject.work, forced=False)
        brief = await services.briefs.prepare(review, subject.work, earlier)
        brief = await services.briefs.store(review, subject.work, brief)
    # Another command may have got ahead while this one read the files.
    current = reviews.open_for(review.workspace, review.session, review.base)
    if current and (not earlier or current.id != earlier.id or (current != earlier and not asked.new)):
        raise _already_open(current)
    review = replace(review, id=reviews.next_id())
    with reviews.transaction():
        if current:
            reviews.update(
                current.id, lifecycle.close, time.time(), left_unreviewed=is_replaced, replaced=is_replaced
            )
        reviews.add(review)
        if brief:
            services.briefs.attach(review.id, brief)
    follow_task(services, review.id)
    services.runner.start_round(review.id, caller.env)
    message = _("Handed to {names}.", names=", ".join(each.name for each in review.reviewers) or CHECKS)
    message = with_size(message, brief.snapshot if brief else None)
    if current:
        withdraw_unsent(services.outbox, current, by_person=asked.new)
        await services.runner.cancel(current.id, _("The review was closed."))
        message += " " + (
            _("Review {id} had passed, and is closed.", id=current.id)
            if has_passed(current) and not is_replaced
            else _("It replaces review {id}, which is closed.", id=current.id)
        )
    return ReviewChanged(review.id, message)


def _holds_nothing(review: Review) -> bool:
    """No model's report and no word of the person's would be left behind by starting again."""
    return (
        not review.round.unfinished
        and not review.reported_snapshots
        and all(finding.verdict == "pending" and not finding.sticky for finding in review.findings)
        and not review.sent
        and len(review.rounds) == 1
    )


async def _is_next_piece(
    services: ReviewServices, earlier: Review, review: Review, subject: Subject, *, waits: bool
) -> bool:
    """A review that has passed needs no `close` before other work is reviewed."""
    if not has_passed(earlier) or services.runner.is_busy(earlier.id):
        return False
    if review.base and review.selection.base_commit == earlier.selection.base_commit:
        today = rounds.move_to(earlier, review.selection)
        return not (await services.unreviewed.of_review(today)).changes.empty
    return waits or not subject.changes.empty


def _asks_the_same(earlier: Review, review: Review) -> bool:
    return (
        _question(earlier) == _question(review)
        and review.focus in ("", earlier.focus)
        and review.parts_asked in (None, earlier.parts_asked)
    )


def _question(review: Review) -> object:
    selection, names = review.selection, {without_part(each.name) for each in review.reviewers}
    return selection.base, selection.since, selection.include, selection.exclude, selection.joined, names


async def _ask_again(
    services: ReviewServices, caller: Caller, asked: Start, earlier: Review, review: Review
) -> ReviewChanged | BriefResult:
    """A hook has only one command, so it goes on with the open review. An author's is left to its person."""
    # The base's name may mean another commit by now.
    today = rounds.move_to(earlier, review.selection)
    if (await services.unreviewed.for_next_brief(today)).changes.empty:
        if not earlier.session and can_retry(services.reviews.status_of(earlier)):
            return await retry(services, caller, Retry(review=earlier.id))
        return ReviewChanged(earlier.id, unchanged_since(earlier))
    if earlier.session or _ends(earlier) != _ends(review):
        raise _already_open(earlier)
    revision = Revise(review=earlier.id, run=asked.run)
    return await revise(services, caller, revision, has_own_limit=is_person(services.sessions, caller))


def _ends(review: Review) -> object:
    """Where its next round starts, and what it follows: `main..HEAD` is another range on each branch."""
    revision = review.revision
    return review.selection.base_commit, revision.name if revision and revision.kind != "staged" else None


def _already_open(review: Review) -> Refusal:
    return Refusal(
        Code.ALREADY_ACTIVE,
        _("Review {id} is already open for these changes.", id=review.id),
        _("Send what is new with `handoff revision`, or start afresh with --new."),
    )
