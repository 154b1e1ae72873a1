"""How `handoff journal` looks in a terminal."""

from itertools import groupby
from typing import Any

from handoff_review.cli.paint import Painter, ago
from handoff_review.cli.terminal import Flow, Interrupted, Terminal, drawn_by
from handoff_review.journal import results
from handoff_review.journal.markdown import labelled
from handoff_review.journal.model.entry import Fields
from handoff_review.text.i18n import _


def _entries(paint: Painter, result: results.EntryList) -> list[str]:
    lines = []
    for entry in result.entries:
        about = f"{entry.agent or _('note')} · {ago(entry.updated)} · {entry.id}"
        lines += ["", f"{paint(entry.title, 'bold')}  {paint(about, 'dim')}"]
        for label, text in labelled(Fields("", entry.done, entry.result, entry.next)):
            lines += paint.prose(f"{label}: {text}", indent=2)
    return lines[1:] or paint.prose(result.sentence())


def _journals(paint: Painter, result: results.JournalList) -> list[str]:
    rows = [
        [results.count_of(each.entries), ago(each.updated) if each.updated else "", each.workspace]
        for each in result.workspaces
    ]
    return paint.table(rows, ["bold", "dim", ""])


def _added(paint: Painter, result: results.Backfilled) -> list[str]:
    lines = []
    for workspace, entries in groupby(result.entries, lambda entry: entry.workspace):
        rows = [[entry.agent or "", ago(entry.updated), entry.title] for entry in entries]
        lines += [paint(workspace, "bold"), *paint.table(rows, ["", "dim", ""], indent=2)]
    return [*lines, *(paint(fault, "yellow") for fault in result.faults), *paint.prose(result.sentence())]


async def _backfill(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    await terminal.run(name, given)
    run = terminal.app.journal.backfill.run
    assert run is not None
    try:
        await terminal.wait(lambda: run.finished, lambda: run.progress)
    except Interrupted:
        run.cancel()
        raise
    result = results.backfilled(run)
    return terminal.show(result, lambda: _added(terminal.out, result))


async def _flush(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result: results.ChangedEntries = await terminal.run(name, given)
    writer, stored = terminal.app.journal.writer, terminal.app.journal.journals.stored
    sessions = [entry.session for entry in result.entries if entry.session]
    await terminal.wait(lambda: not writer.is_summarizing(sessions), lambda: _("Waiting for the summarizer"))
    result.entries = [results.view_of(entry) for view in result.entries if (entry := stored.get(view.id))]
    return terminal.show(result, lambda: terminal.out.prose(result.sentence()))


FLOWS: dict[str, Flow] = {
    "journal.read": drawn_by(_entries),
    "journal.list": drawn_by(_journals),
    "journal.backfill": _backfill,
    "journal.flush": _flush,
}
