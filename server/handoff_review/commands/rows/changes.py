"""Commands about sessions and what they changed."""

import asyncio

from handoff_review.commands.command import Command, always, drawn_by, say_in_passing, show_overview
from handoff_review.commands.front_ends import EditorUI, TerminalUI
from handoff_review.commands.rows.reviews import run
from handoff_review.reviews.commands import corrections, diff, sessions
from handoff_review.reviews.gate.command import Gate, GateResult, gate
from handoff_review.text.i18n import N_, _
from handoff_review.views.editor import addresses
from handoff_review.views.elements import Notice
from handoff_review.views.terminal import lists
from handoff_review.views.terminal.gate import gate as draw_gate
from handoff_review.views.terminal.paint import Painter


async def _note_pipe(terminal: TerminalUI, asked: diff.Diff) -> diff.Diff:
    """A piped patch has to apply, even under FORCE_COLOR."""
    is_piped = terminal.out.width is None and not (terminal.as_json or asked.stat)
    return asked.model_copy(update={"patch_only": is_piped})


async def _print_diff(terminal: TerminalUI, asked: diff.Diff, result: diff.DiffResult) -> int:
    if terminal.as_json:
        return terminal.show(result)
    if asked.patch_only:
        terminal.connection.write(result.patch)
    else:
        terminal.print(
            *await asyncio.to_thread(lists.diff_stat if asked.stat else lists.diff, terminal.out, result)
        )
    here = await terminal.caller.workspace(terminal.app.timelines)
    terminal.warn(*lists.diff_notes(terminal.err, result, here))
    return 0


async def _show_diff(editor: EditorUI, asked: diff.Diff, result: diff.DiffResult) -> None:
    """Only a round or a session's own changes have an address, so any other choice is shown as a patch."""
    if not result.files:
        editor.say(Notice(result.why_empty or _("No changes to review")))
    elif asked.stat:
        await editor.show_text("changes.txt", "\n".join(lists.diff_stat(Painter.of({}, None), result)))
    elif asked.review:
        review = editor.app.reviews.reviews.get(asked.review)
        await editor.show_changes(addresses.of_round(review.id, asked.round or review.round.number))
    elif result.session and asked.model_fields_set <= {"session"}:
        await editor.show_changes(addresses.of_session(result.session, result.workspace))
    else:
        await editor.show_text("changes.diff", "".join(file.patch for file in result.files))


async def _print_gate(terminal: TerminalUI, _asked: Gate, result: GateResult) -> int:
    terminal.show(result, lambda: draw_gate(terminal.out, result))
    return 0 if result.passed else 1


async def _show_gate(editor: EditorUI, _asked: Gate, result: GateResult) -> None:
    await editor.tell("\n".join(draw_gate(Painter.of({}, None), result)))


ROWS = (
    Command(
        "sessions",
        N_("List sessions"),
        sessions.Everywhere,
        run(sessions.list_sessions),
        description=N_(
            "List the agents' sessions in this workspace. Each shows how many files it has changed."
        ),
        example="sessions",
        in_terminal=drawn_by(lists.sessions),
        in_editor=show_overview,
    ),
    Command(
        "diff",
        N_("Show a session's changes"),
        diff.Diff,
        run(diff.diff),
        description=N_(
            "Print a session's changes as a patch. Your own edits and other sessions' are left out."
        ),
        example="diff --since turn",
        people_only=lambda asked: bool(asked.exclude or asked.pr),
        prepare_in_terminal=_note_pipe,
        in_terminal=_print_diff,
        applies=lambda state: state.has_session,
        from_cursor=("session", "review"),
        in_editor=_show_diff,
    ),
    Command(
        "include",
        N_("Count as the session's"),
        corrections.Correct,
        run(corrections.include),
        description=N_("Count changes to these files as the session's, whoever made them."),
        example="include src/generated",
        people_only=always,
        from_cursor=("session", "paths"),
        in_editor=say_in_passing,
    ),
    Command(
        "exclude",
        N_("Leave out of the review"),
        corrections.Correct,
        run(corrections.exclude),
        description=N_("Keep these files out of diffs and reviews. `handoff include` brings them back."),
        example="exclude notes.md 'fixtures/*.json'",
        people_only=always,
        from_cursor=("session", "paths"),
        in_editor=say_in_passing,
    ),
    Command(
        "gate",
        N_("Check that everything is reviewed"),
        Gate,
        run(gate),
        description=N_(
            "Check that all you are about to push has been reviewed. "
            "It exits 1 unless every line changed since the base is reviewed or excluded, and no serious "
            "finding is open on it. It calls no model, and suits a pre-push hook."
        ),
        example="gate --head HEAD",
        in_terminal=_print_gate,
        in_editor=_show_gate,
    ),
)
