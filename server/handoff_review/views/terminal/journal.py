"""How `handoff journal` looks in a terminal."""

from itertools import groupby

from handoff_review.journal import results
from handoff_review.journal.markdown import labelled, with_label
from handoff_review.journal.model.fields import Fields
from handoff_review.text.i18n import _
from handoff_review.views.terminal.paint import Painter, ago


def entries(paint: Painter, result: results.EntryList) -> list[str]:
    lines = []
    for entry in result.entries:
        about = f"{entry.agent or _('note')} · {ago(entry.updated)} · {entry.id}"
        lines += ["", f"{paint(entry.title, 'bold')}  {paint(about, 'dim')}"]
        for label, text in labelled(Fields("", entry.done, entry.result, entry.next)):
            lines += paint.prose(with_label(label, text), indent=2)
    return lines[1:] or paint.prose(result.sentence())


def journals(paint: Painter, result: results.JournalList) -> list[str]:
    rows = [
        [results.count_of(each.entries), ago(each.updated) if each.updated else "", each.workspace, ""]
        for each in result.workspaces
    ]
    return paint.table(rows, ["bold", "dim", ""])


def backfilled(paint: Painter, result: results.Backfilled) -> list[str]:
    lines = []
    for workspace, added in groupby(result.entries, lambda entry: entry.workspace):
        rows = [[entry.agent or "", ago(entry.updated), entry.title] for entry in added]
        lines += [paint(workspace, "bold"), *paint.table(rows, ["", "dim", ""], indent=2)]
    return [*lines, *(paint(fault, "yellow") for fault in result.faults), *paint.prose(result.sentence())]
