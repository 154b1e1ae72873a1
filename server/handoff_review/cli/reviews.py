"""The review commands in a terminal: those that wait for a reviewer do it here."""

import asyncio
from contextlib import suppress
from typing import Any

from handoff_review.cli import draw_lists, draw_review
from handoff_review.cli.terminal import Flow, Interrupted, Terminal, drawn_by
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands import open_session
from handoff_review.reviews.commands.diff import DiffResult
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.status import ReviewState
from handoff_review.text.i18n import _
from handoff_review.text.markup import printable
from handoff_review.views.reviews.results import ReviewResult, result_for

_CONFIRMATION_SECONDS = 3
# Causes that say more than "the review failed", and so keep their code.
_OWN_CODES = (Code.NO_AGENT, Code.NO_SANDBOX, Code.NO_CHANGES, Code.STALE, Code.BUSY)


async def _wait_for_reviewer(terminal: Terminal, review_id: str) -> ReviewResult:
    """Ctrl-C cancels. A terminal that merely closes leaves the review running."""
    review_repo, runner = terminal.app.reviews.reviews, terminal.app.reviews.runner

    def done() -> bool:
        return not runner.is_busy(review_id) and not review_repo.get(review_id).looping

    try:
        await terminal.wait(done, lambda: draw_review.progress(review_repo, review_repo.get(review_id)))
    except Interrupted:
        if not terminal.connection.interrupted.is_set():
            raise
        if not done():
            await terminal.run("cancel", {"review": review_id})
    return await result_for(terminal.app.reviews, review_id)


async def _round(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    if given.get("detach") and given.get("fail_on"):
        raise Refusal(
            Code.INVALID,
            _("--fail-on needs the report, and --detach doesn't wait for it."),
            _("Drop one of them."),
        )
    started = await terminal.run(name, given)
    if not isinstance(started, ReviewResult) or given.get("detach"):
        return terminal.show(started, lambda: [terminal.out(started.sentence().rstrip("\n"))])
    result = await _wait_for_reviewer(terminal, started.review.id)
    review, limit = result.review, given.get("fail_on")
    failed = review.failure and (review.state in (ReviewState.FAILED, ReviewState.STALE) or limit)
    if not terminal.as_json:
        terminal.print(
            *await asyncio.to_thread(draw_review.report, terminal.out, review, with_next=not failed)
        )
    if failed and review.failure:
        code = review.failure.code if review.failure.code in _OWN_CODES else Code.REVIEW_FAILED
        return terminal.refuse(Refusal(code, review.failure.message, review.failure.next_step), result)
    terminal.show(result, list)
    return int(
        bool(limit) and any(f.kept and f.severity.rank <= Severity(limit or "").rank for f in review.findings)
    )


async def _ask(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result = await terminal.run(name, given)
    if given.get("detach"):
        return terminal.show(result, lambda: terminal.out.prose(result.message))
    index = len(result.review.questions) - 1
    result = await _wait_for_reviewer(terminal, result.review.id)
    question = result.review.questions[index]
    if question.failure:
        raise question.failure.as_refusal()
    if terminal.as_json:
        terminal.print_json(result.as_json() | {"answer": question.answer})
        return 0
    return terminal.show(result, lambda: draw_review.answer(terminal.out, result.review, question))


async def _feedback(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result = await terminal.run(name, given)
    if given.get("print"):
        return terminal.show(result, lambda: [terminal.out(result.text)])
    review_repo, key = terminal.app.reviews.reviews, result.review.id

    def settled() -> bool:
        delivery = review_repo.standing(review_repo.get(key)).delivery
        return not delivery or delivery.state != "queued" or not delivery.handed_over

    with suppress(TimeoutError):
        await asyncio.wait_for(terminal.app.events.until(settled), _CONFIRMATION_SECONDS)
    result.review = (await result_for(terminal.app.reviews, key)).review
    return terminal.show(result, lambda: draw_review.outcome(terminal.out, result))


async def _open(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    opened, connection = await terminal.run(name, given), terminal.connection
    if terminal.as_json:
        return terminal.show(opened, list)
    if opened.who == "author":
        return await connection.run_in_terminal(opened.command, opened.cwd, connection.env)
    async with open_session.chat(
        terminal.app.reviews, terminal.caller, opened.review, opened.reviewer
    ) as chat:
        await connection.run_in_terminal(chat.command, opened.cwd, chat.env)
    if terminal.app.reviews.runner.is_busy(opened.review):
        terminal.print(
            *draw_review.report(terminal.out, (await _wait_for_reviewer(terminal, opened.review)).review)
        )
    return 0


async def _diff(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result: DiffResult = await terminal.run(name, given)
    if terminal.as_json:
        return terminal.show(result, list)
    if terminal.out.width is None:  # Even under FORCE_COLOR, a patch has to apply.
        terminal.connection.write(result.patch)
    else:
        terminal.print(*await asyncio.to_thread(draw_lists.diff, terminal.out, result))
    terminal.warn(
        *draw_lists.diff_notes(terminal.err, result, await terminal.caller.workspace(terminal.app.timelines))
    )
    return 0


async def _status(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result = await terminal.run(name, given)
    if given.get("short"):
        return terminal.show(result, lambda: [terminal.out(result.review.headline)])
    return terminal.show(result, lambda: draw_review.status(terminal.out, result.review))


async def _show(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result = await terminal.run(name, given)
    if terminal.as_json:
        return terminal.show(result, list)
    if result.text is not None:
        terminal.print(printable(result.text.rstrip("\n")))
    else:
        terminal.print(*await asyncio.to_thread(draw_review.report, terminal.out, result.review))
    return 0


FLOWS: dict[str, Flow] = {
    **dict.fromkeys(("review", "revision", "retry"), _round),
    **dict.fromkeys(
        ("accept", "reject", "edit", "comment", "auto", "stop", "cancel", "close", "reopen"),
        drawn_by(draw_review.outcome),
    ),
    **dict.fromkeys(("rejections.list", "rejections.forget"), drawn_by(draw_lists.rejections)),
    "ask": _ask,
    "feedback": _feedback,
    "open": _open,
    "diff": _diff,
    "status": _status,
    "show": _show,
    "apply": drawn_by(draw_review.fix),
    "sessions": drawn_by(draw_lists.sessions),
    "reviews": drawn_by(draw_lists.reviews),
    "config.show": drawn_by(draw_lists.configuration),
}
