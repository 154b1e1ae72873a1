"""Commands about a review as a whole."""

import asyncio
import shlex
from dataclasses import dataclass

from handoff_review.commands.command import (
    A,
    Command,
    InEditor,
    InTerminal,
    RawArguments,
    always,
    any_review,
    drawn_by,
    show_overview,
    using,
)
from handoff_review.commands.front_ends import EditorUI, TerminalUI
from handoff_review.commands.rows import review_waiting, reviewer_offer
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, is_open
from handoff_review.reviews.commands import (
    draft,
    feedback,
    lifecycle,
    open_session,
    preview,
    revise,
    sessions,
    start,
)
from handoff_review.runtime.arguments import Arguments, Result
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import one_line, printable
from handoff_review.views.editor import addresses, names, notices
from handoff_review.views.editor.documents import quoted_page
from handoff_review.views.elements import Choice, Notice, Place, Prompt
from handoff_review.views.reviews import queries
from handoff_review.views.reviews.results import (
    FeedbackResult,
    ReviewResult,
    send_feedback,
    with_review,
    with_review_or_brief,
)
from handoff_review.views.terminal import lists
from handoff_review.views.terminal import review as draw
from handoff_review.views.terminal.paint import Painter

run = using(lambda app: app.reviews)
_print_outcome = drawn_by(draw.outcome)


def _outcome(editor: EditorUI, result: ReviewResult, message: str) -> Notice:
    services = editor.app.reviews
    review = services.reviews.get(result.review.id)
    return Notice(names.heading(services, review), advice=message, about=notices.about(review))


async def _say_outcome(editor: EditorUI, _asked: Arguments, result: ReviewResult) -> None:
    services = editor.app.reviews
    if result.message:
        editor.say(_outcome(editor, result, result.message), routine=True)
    else:
        editor.say(await notices.standing(services, services.reviews.get(result.review.id)))


@dataclass(frozen=True, eq=False, kw_only=True)
class ReviewCommand(Command[A, ReviewResult]):
    """By default, it shows what it did and where the review now stands."""

    in_terminal: InTerminal[A, ReviewResult] = _print_outcome
    in_editor: InEditor[A, ReviewResult] = _say_outcome


async def _say_started(editor: EditorUI, asked: Arguments, result: Result) -> None:
    if isinstance(result, ReviewResult):
        await _say_outcome(editor, asked, result)
    else:  # --dry-run
        await editor.show_text("brief.md", quoted_page(_("Brief"), result.sentence()))


async def _print_status(terminal: TerminalUI, asked: queries.ShowStatus, result: ReviewResult) -> int:
    if asked.short:
        return terminal.show(result, lambda: [terminal.out(result.review.headline)])
    return terminal.show(result, lambda: draw.status(terminal.out, result.review))


async def _print_report(terminal: TerminalUI, _asked: queries.Show, result: queries.ShownReport) -> int:
    if terminal.as_json:
        return terminal.show(result)
    terminal.print(*await asyncio.to_thread(_draw_shown, terminal.out, result))
    return 0


def _draw_shown(paint: Painter, result: queries.ShownReport) -> list[str]:
    if result.text is not None:
        return [printable(result.text.rstrip("\n"))]
    return draw.finding(paint, result.finding) if result.finding else draw.report(paint, result.review)


async def _show_report(editor: EditorUI, asked: queries.Show, result: queries.ShownReport) -> None:
    if extension := {"sarif": "sarif", "markdown": "md", "summary": "md"}.get(asked.format or ""):
        await editor.show_text(f"{result.review.id}.{extension}", result.text or "")
    elif result.finding:
        await editor.show(Place(addresses.finding(result.review.id, result.finding.id)))
    else:
        await editor.show(Place(addresses.report(result.review.id, result.review.round)))


async def _require_saved_fixes(editor: EditorUI, given: RawArguments) -> None:
    """Agents read files. They would make an unsaved fix again, and the next save would clash."""
    if given.get("withdraw"):
        return
    services = editor.app.reviews
    for mark in await editor.window.marks():
        if mark.placed.applied and mark.finding.kept and given.get("review") in (None, mark.review):
            saved = await services.saved_marks.of(services.reviews.get(mark.review))
            if not any(each.key == mark.key and each.placed.applied for each in saved):
                raise Refusal(
                    Code.INVALID,
                    _("The fix for {id} isn't saved yet.", id=mark.finding.id),
                    _("Save {path}, then try again.", path=one_line(mark.placed.path or "")),
                )


async def _say_feedback(editor: EditorUI, asked: feedback.Feedback, result: FeedbackResult) -> None:
    review = result.review
    if asked.print and not asked.withdraw:
        await editor.show_text("feedback.txt", printable(result.text) + "\n")
    elif review.delivery == "queued" and review.delivery_note:
        editor.say(_outcome(editor, result, f"{result.message} {review.delivery_note}"))
    else:
        await _say_outcome(editor, asked, result)


async def _open_terminal(
    editor: EditorUI, _asked: open_session.OpenSession, opened: open_session.Opened
) -> None:
    title = f"{opened.review} · {opened.reviewer or _('the author')}"
    if not editor.run_in_terminal(title, opened.command, opened.cwd):
        which = ["--reviewer", opened.reviewer] if opened.reviewer else []
        words = shlex.join(["handoff", "open", opened.who, "--review", opened.review, *which])
        editor.say(Notice(_("Run this in a terminal: {command}", command=words)))


async def _choose_loop(editor: EditorUI, given: RawArguments) -> None:
    """Whichever file is active, it is a running loop that the person means to stop."""
    looping = [each for each in editor.window.reviews() if each.looping]
    if given.keys() & {"review", "session"} or not looping:
        return
    choices = tuple(Choice(each.id, names.of_review(editor.app.reviews, each), each.id) for each in looping)
    question = Prompt(_("Which review?"), choices=choices)
    given["review"] = await editor.ask(question) if len(choices) > 1 else choices[0].id


ROWS = (
    Command(
        "review",
        N_("Hand off for review"),
        draft.Start,
        run(with_review_or_brief(start.start)),
        description=N_(
            "Have a reviewer look at a session's changes, or at a git range. "
            "It waits for the report, unless you --detach."
        ),
        example="review --reviewer codex the retry logic",
        people_only=lambda asked: (
            asked.auto or asked.new or asked.run or bool(asked.exclude or asked.parts or asked.pr)
        ),
        slash="default",
        prepare_in_terminal=reviewer_offer.prepare_review,
        in_terminal=review_waiting.wait_for_report,
        from_cursor=("session",),
        prompts={
            "focus": lambda _id: Prompt(_("Review focus"), _("What to look at most. You may leave it empty."))
        },
        in_editor=_say_started,
        size=run(preview.describe_size),
    ),
    ReviewCommand(
        "status",
        N_("Show status"),
        queries.ShowStatus,
        run(queries.status),
        description=N_("Show where the review stands, and what to do next."),
        example="status --short",
        slash="named",
        in_terminal=_print_status,
        applies=any_review(),
    ),
    Command(
        "reviews",
        N_("List reviews"),
        sessions.Everywhere,
        run(queries.list_reviews),
        description=N_("List this workspace's reviews, open and closed."),
        example="reviews",
        in_terminal=drawn_by(lists.reviews),
        in_editor=show_overview,
    ),
    Command(
        "show",
        N_("Show report"),
        queries.Show,
        run(queries.show),
        description=N_(
            "Print the review's full report. Each finding has its code, suggested fix and discussion."
        ),
        example="show --format markdown",
        slash="named",
        in_agent=_draw_shown,
        in_terminal=_print_report,
        applies=any_review(),
        in_editor=_show_report,
    ),
    Command(
        "feedback",
        N_("Send feedback"),
        feedback.Feedback,
        run(send_feedback),
        description=N_(
            "Send the open findings to the author's session. Rejected and deferred ones stay out."
        ),
        example='feedback --note "Keep the public API as it is"',
        people_only=always,
        slash="named",
        prose="note",
        in_terminal=review_waiting.wait_for_delivery,
        applies=any_review(feedback.can_send),
        prompts={"note": lambda _id: Prompt(_("Send feedback"), _("A note for the author"))},
        prepare_in_editor=_require_saved_fixes,
        in_editor=_say_feedback,
    ),
    Command(
        "revision",
        N_("Send revision"),
        revise.Revise,
        run(with_review_or_brief(revise.revise)),
        description=N_(
            "Start the next round, and wait for its report. "
            "The same reviewer gets the new changes, your verdicts and the author's replies."
        ),
        example="revision --now",
        people_only=lambda asked: asked.run or (asked.force and not asked.dry_run),
        slash="named",
        prepare_in_terminal=review_waiting.require_waiting,
        in_terminal=review_waiting.wait_for_report,
        applies=any_review(revise.can_revise),
        prepare_in_editor=_require_saved_fixes,
        in_editor=_say_started,
    ),
    ReviewCommand(
        "auto",
        N_("Loop until done"),
        OfReview,
        run(with_review(lifecycle.start_loop)),
        description=N_(
            "Send feedback and revisions automatically until approval. "
            "The loop also stops at a limit, or when it makes no progress."
        ),
        example="auto --review R3",
        slash="alone",
        people_only=always,
        applies=any_review(lifecycle.can_loop),
    ),
    ReviewCommand(
        "stop",
        N_("Stop the loop"),
        OfReview,
        run(with_review(lifecycle.stop)),
        description=N_("Stop the automatic loop. A reviewer that is running finishes its round."),
        example="stop",
        slash="alone",
        applies=any_review(lifecycle.can_stop),
        from_cursor=(),
        prepare_in_editor=_choose_loop,
    ),
    ReviewCommand(
        "cancel",
        N_("Cancel"),
        OfReview,
        run(with_review(lifecycle.cancel)),
        description=N_(
            "Stop running reviewers, a chat with one, and the automatic loop. The review stays open."
        ),
        example="cancel",
        slash="alone",
        applies=any_review(lifecycle.can_cancel),
    ),
    ReviewCommand(
        "retry",
        N_("Retry"),
        revise.Retry,
        run(with_review(revise.retry)),
        description=N_("Run this round's failed reviewers again, or try others instead."),
        example="retry --reviewer claude",
        slash="alone",
        in_terminal=review_waiting.wait_for_report,
        applies=any_review(revise.can_retry),
    ),
    ReviewCommand(
        "close",
        N_("Close review"),
        OfReview,
        run(with_review(lifecycle.close)),
        description=N_("Close the review, and keep its history."),
        example="close --review R3",
        people_only=always,
        slash="named",
        applies=any_review(is_open),
    ),
    ReviewCommand(
        "reopen",
        N_("Reopen review"),
        OfReview,
        run(with_review(lifecycle.reopen)),
        description=N_("Reopen a closed review, with its findings and your verdicts."),
        example="reopen --review R3",
        slash="named",
        applies=any_review(lifecycle.can_reopen),
        from_cursor=(),
    ),
    Command(
        "open",
        N_("Open the reviewer or the author"),
        open_session.OpenSession,
        run(open_session.open_session),
        description=N_(
            "Resume the reviewer's or the author's session in its own agent. "
            "The reviewer stays read-only, and updates its report when you leave."
        ),
        example="open reviewer",
        people_only=always,
        in_terminal=review_waiting.run_agent,
        applies=any_review(),
        in_editor=_open_terminal,
    ),
)
