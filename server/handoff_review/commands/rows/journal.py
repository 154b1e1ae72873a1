"""Commands about the journal."""

from handoff_review.commands.command import (
    Command,
    RawArguments,
    drawn_by,
    print_sentence,
    say_sentence,
    show_overview,
    using,
)
from handoff_review.commands.front_ends import EditorUI, Interrupted, TerminalUI
from handoff_review.journal import commands, results
from handoff_review.journal.markdown import line_of
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import N_, _
from handoff_review.views.elements import Action, Notice, Place, Prompt
from handoff_review.views.terminal import journal as draw
from handoff_review.views.trees.journal import address_of

run = using(lambda app: app.journal)


async def _show_entries(editor: EditorUI, asked: commands.Read, result: results.EntryList) -> None:
    if result.entries:
        where, line = result.workspace, None
        if asked.entry or asked.session:
            line = line_of(result.entries[0].id, where, editor.app.journal.journals.entries(where))
        await editor.show(Place(address_of(where), line))
    else:
        await say_sentence(editor, asked, result)


async def _offer_undo(editor: EditorUI, asked: commands.Clear, result: results.ChangedEntries) -> None:
    if asked.purge or not result.entries:
        await say_sentence(editor, asked, result)
    else:
        undo = Action(_("Undo"), "journal.undo", {"workspace": result.entries[0].workspace})
        editor.say(
            Notice(_("Cleared {entries}.", entries=results.count_of(len(result.entries))), offers=(undo,))
        )


async def _ask_for_text(editor: EditorUI, given: RawArguments) -> None:
    if not given.keys() & {"text", "title", "done", "result", "next"}:
        given["text"] = await editor.ask(
            Prompt(_("Add to the journal"), _("What the next session should know"))
        )


async def _wait_for_summaries(terminal: TerminalUI, asked: Arguments, result: results.ChangedEntries) -> int:
    writer, stored = terminal.app.journal.writer, terminal.app.journal.journals.stored
    sessions = [entry.session for entry in result.entries if entry.session]
    await terminal.wait(lambda: not writer.is_summarizing(sessions), lambda: _("Waiting for the summarizer"))
    result.entries = [results.view_of(entry) for view in result.entries if (entry := stored.get(view.id))]
    return await print_sentence(terminal, asked, result)


async def _wait_for_backfill(terminal: TerminalUI, _asked: Arguments, _started: results.Backfilled) -> int:
    backfill = terminal.app.journal.backfill.run
    assert backfill
    try:
        await terminal.wait(lambda: backfill.finished, lambda: backfill.progress)
    except Interrupted:
        backfill.cancel()
        raise
    result = results.backfilled(backfill)
    return terminal.show(result, lambda: draw.backfilled(terminal.out, result))


async def _follow_backfill(editor: EditorUI, asked: Arguments, started: results.Backfilled) -> None:
    async def say_when_done() -> None:
        backfill = editor.app.journal.backfill.run
        assert backfill
        await editor.app.events.until(lambda: backfill.finished)
        editor.say(Notice(results.backfilled(backfill).sentence()))

    if started.running:
        editor.spawn(say_when_done())
    await say_sentence(editor, asked, started)


ROWS = (
    Command(
        "journal.read",
        N_("Read the journal"),
        commands.Read,
        run(commands.read),
        description=N_("Print what each session here did and left to do, newest first."),
        example="journal read --limit 3",
        default=True,
        in_terminal=drawn_by(draw.entries),
        in_editor=_show_entries,
    ),
    Command(
        "journal.list",
        N_("List every workspace's journal"),
        Arguments,
        run(commands.list_journals),
        description=N_("List every known workspace, with the size of its journal."),
        example="journal list",
        in_terminal=drawn_by(draw.journals),
        in_editor=show_overview,
    ),
    Command(
        "journal.append",
        N_("Add to the journal"),
        commands.Append,
        run(commands.append),
        description=N_("Add a note for later sessions, or add to one session's entry."),
        example='journal append "Moved uploads to a queue" --next "Delete the old worker"',
        prepare_in_editor=_ask_for_text,
    ),
    Command(
        "journal.clear",
        N_("Clear the journal"),
        commands.Clear,
        run(commands.clear),
        description=N_("Hide the journal's entries. `handoff journal undo` restores them, unless you purge."),
        example="journal clear --session 4f2a",
        people_only=lambda asked: asked.purge,
        in_editor=_offer_undo,
    ),
    Command(
        "journal.undo",
        N_("Undo the journal's last clear"),
        commands.OfJournal,
        run(commands.undo),
        description=N_("Bring back the entries that the last clear hid."),
        example="journal undo",
    ),
    Command(
        "journal.status",
        N_("Show the journal's status"),
        commands.OfJournal,
        run(commands.status),
        description=N_("Show the journal's settings, cost and file."),
        example="journal status",
    ),
    Command(
        "journal.flush",
        N_("Update the journal now"),
        commands.OfJournal,
        run(commands.flush),
        description=N_("Bring the sessions' entries up to date now. It waits for their summaries."),
        example="journal flush",
        in_terminal=_wait_for_summaries,
    ),
    Command(
        "journal.backfill",
        N_("Add earlier sessions to the journal"),
        commands.Fill,
        run(commands.backfill),
        description=N_("Write entries for sessions from before set-up. It reads the agents' own history."),
        example="journal backfill --per 2 --dry-run",
        in_terminal=_wait_for_backfill,
        in_editor=_follow_backfill,
    ),
)
