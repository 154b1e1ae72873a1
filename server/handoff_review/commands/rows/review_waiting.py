"""Review commands that keep the terminal until a reviewer or an author has answered."""

import asyncio
from contextlib import suppress
from typing import TypeVar

from handoff_review.commands.front_ends import Interrupted, TerminalUI
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview
from handoff_review.reviews.commands import lifecycle, open_session
from handoff_review.reviews.commands.ask import Ask
from handoff_review.reviews.commands.draft import Start
from handoff_review.reviews.commands.feedback import Feedback
from handoff_review.reviews.commands.prove import Prove
from handoff_review.reviews.commands.revise import Retry, Revise
from handoff_review.reviews.export.parts import first_few, size_of_round
from handoff_review.reviews.export.terms import line_count
from handoff_review.reviews.model.status import ReviewState
from handoff_review.reviews.model.transitions.proofs import chosen
from handoff_review.reviews.pipeline.build_brief import nothing_to_revise
from handoff_review.reviews.results import BriefResult
from handoff_review.runtime.arguments import Result
from handoff_review.text.i18n import _
from handoff_review.views.reviews.results import FeedbackResult, ReviewResult, result_for
from handoff_review.views.terminal import review as draw

_StartOrRevise = TypeVar("_StartOrRevise", Start, Revise)

_CONFIRMATION_SECONDS = 3
# These say more than REVIEW_FAILED does, so a failed round keeps them.
_SPECIFIC_CODES = (Code.NO_AGENT, Code.NO_SANDBOX, Code.NO_CHANGES, Code.STALE, Code.BUSY)


async def _wait_for_reviewer(
    terminal: TerminalUI, review_id: str, question: int | None = None
) -> ReviewResult:
    """Until the question is answered, or the round or loop ends. Only Ctrl-C cancels the work."""
    services = terminal.app.reviews
    review_repo = services.reviews

    def done() -> bool:
        if question is not None:
            return not review_repo.get(review_id).questions[question].waiting
        return not services.runner.is_busy(review_id) and not review_repo.get(review_id).looping

    try:
        await terminal.wait(done, lambda: draw.progress(services, review_repo.get(review_id)))
    except Interrupted:
        if not terminal.connection.interrupted.is_set():
            raise
        if not done():
            await lifecycle.cancel(services, terminal.caller, OfReview(review=review_id))
    return await result_for(services, review_id)


async def require_waiting(_terminal: TerminalUI, asked: _StartOrRevise) -> _StartOrRevise:
    if asked.detach and asked.fail_on:
        raise Refusal(
            Code.INVALID,
            _("--fail-on needs the report, and --detach doesn't wait for it."),
            _("Drop one of them."),
        )
    return asked


async def wait_for_report(terminal: TerminalUI, asked: Start | Revise | Retry, started: Result) -> int:
    if isinstance(started, BriefResult) and started.size and not terminal.as_json:
        terminal.warn(*terminal.err.prose(started.size))
    if not isinstance(started, ReviewResult) or asked.detach:
        return terminal.show(started, lambda: [terminal.out(started.sentence().rstrip("\n"))])
    snapshot = terminal.app.reviews.reviews.get(started.review.id).round.snapshot
    if snapshot and not terminal.as_json and (size := size_of_round(snapshot)):
        terminal.warn(*terminal.err.prose(size))
    result = await _wait_for_reviewer(terminal, started.review.id)
    review, limit = result.review, None if isinstance(asked, Retry) else asked.fail_on
    if review.round < started.review.round and not limit:
        raise nothing_to_revise(terminal.app.reviews.reviews.get(review.id))
    failure = review.failure if limit or review.state in (ReviewState.FAILED, ReviewState.STALE) else None
    is_met = limit and any(f.kept and f.severity.rank <= limit.rank for f in review.findings)
    refusal = None
    if failure:
        code = failure.code if failure.code in _SPECIFIC_CODES else Code.REVIEW_FAILED
        refusal = Refusal(code, failure.message, failure.next_step)
    elif limit and not is_met:
        refusal = await _not_covered(terminal, review.id)
    if not terminal.as_json:
        terminal.print(*await asyncio.to_thread(draw.report, terminal.out, review, with_next=not refusal))
    if refusal:
        return terminal.refuse(refusal, result)
    terminal.show(result)
    return 1 if is_met else 0


async def _not_covered(terminal: TerminalUI, review_id: str) -> Refusal | None:
    """A script takes exit status 0 for a pass of the files as they are, and they can change in a round."""
    services = terminal.app.reviews
    work = await services.unreviewed.since_last_brief(services.reviews.get(review_id), terminal.caller.env)
    if work.changes.empty:
        return None
    return Refusal(
        Code.STALE,
        _(
            "This is no pass: the round didn't cover {size} in {paths}.",
            size=line_count(sum(each.lines for each in work.sizes)),
            paths=first_few([each.path for each in work.sizes]),
        ),
        _("Send what is new with `handoff revision --review {id}`.", id=review_id),
    )


async def wait_for_answer(terminal: TerminalUI, asked: Ask, sent: ReviewResult) -> int:
    if asked.detach:
        return terminal.show(sent, lambda: terminal.out.prose(sent.message))
    index = len(sent.review.questions) - 1
    result = await _wait_for_reviewer(terminal, sent.review.id, index)
    question = result.review.questions[index]
    if question.failure:
        raise question.failure.as_refusal()
    if terminal.as_json:
        terminal.print_json(result.as_json() | {"answer": question.answer})
    else:
        terminal.print(*draw.answer(terminal.out, result.review, question))
    return 0


async def wait_for_proofs(terminal: TerminalUI, asked: Prove, started: ReviewResult) -> int:
    services, review_id = terminal.app.reviews, started.review.id
    ids = {each.id for each in chosen(services.reviews.get(review_id), asked.ids)}
    try:
        await terminal.wait(
            lambda: ids.isdisjoint(each.id for each in services.reviews.get(review_id).proving),
            lambda: draw.progress(services, services.reviews.get(review_id)),
        )
    except Interrupted:
        if not terminal.connection.interrupted.is_set():
            raise
        await services.prover.stop(review_id)
    result = await result_for(services, review_id)
    return terminal.show(
        result, lambda: draw.proofs(terminal.out, [f for f in result.review.findings if f.id in ids])
    )


async def wait_for_delivery(terminal: TerminalUI, asked: Feedback, result: FeedbackResult) -> int:
    if asked.print and not asked.withdraw:
        return terminal.show(result, lambda: [terminal.out(result.text)])
    review_repo, review_id = terminal.app.reviews.reviews, result.review.id

    def settled() -> bool:
        delivery = review_repo.status_of(review_repo.get(review_id)).delivery
        return not delivery or delivery.state != "queued" or not delivery.handed_over

    with suppress(TimeoutError):
        await asyncio.wait_for(terminal.app.events.until(settled), _CONFIRMATION_SECONDS)
    result.review = (await result_for(terminal.app.reviews, review_id)).review
    return terminal.show(result, lambda: draw.outcome(terminal.out, result))


async def run_agent(
    terminal: TerminalUI, _asked: open_session.OpenSession, opened: open_session.Opened
) -> int:
    services, connection = terminal.app.reviews, terminal.connection
    if terminal.as_json:
        return terminal.show(opened)
    if opened.who == "author":
        return await connection.run_in_terminal(opened.command, opened.cwd, connection.env)
    if not await open_session.chat(
        services, terminal.caller, connection, opened.review, opened.reviewer or ""
    ):
        terminal.print(*terminal.out.prose(_("The chat was cancelled.")))
    elif services.runner.is_busy(opened.review):
        result = await _wait_for_reviewer(terminal, opened.review)
        terminal.print(*draw.report(terminal.out, result.review))
    return 0
