"""A journal as Markdown, for its file and for editors."""

import os
from collections.abc import Sequence

from handoff_review.journal.model.entry import JournalEntry
from handoff_review.journal.model.fields import UNDETERMINED, Fields
from handoff_review.journal.model.notes import stamp
from handoff_review.text.i18n import _
from handoff_review.text.markup import code_span, markdown_text, one_line


def journal_markdown(repository: str, entries: Sequence[JournalEntry]) -> str:
    name = markdown_text(one_line(os.path.basename(repository)))
    lines = [f"# {_('Journal of {name}', name=name)}", "", code_span(repository), ""]
    for entry in entries:
        fields = entry.translated
        lines += [f"## {markdown_text(fields.title)}", "", markdown_text(byline(entry)), ""]
        lines += [
            f"- {_('**{label}:** {text}', label=label, text=markdown_text(text))}"
            for label, text in labelled(fields)
        ]
        lines.append("")
    return "\n".join(lines if entries else [*lines, how_to_fill(), ""])


def line_of(entry: str, repository: str, entries: Sequence[JournalEntry]) -> int | None:
    """Of that entry's heading, from 1."""
    lines = journal_markdown(repository, entries).split("\n")
    headings = [number for number, line in enumerate(lines, 1) if line.startswith("## ")]
    return next((line for each, line in zip(entries, headings, strict=True) if each.id == entry), None)


def labelled(fields: Fields) -> list[tuple[str, str]]:
    result = _("undetermined") if fields.result == UNDETERMINED else fields.result
    pairs = ((_("Done"), fields.done), (_("Result"), result), (_("Next"), fields.next))
    return [(label, text) for label, text in pairs if text]


def with_label(label: str, text: str) -> str:
    return _("{label}: {text}", label=label, text=text)


def byline(entry: JournalEntry) -> str:
    return f"{entry.agent or _('note')} · {stamp(entry)}"


def how_to_fill() -> str:
    return _("No entries yet. Each session adds one; `handoff journal backfill` adds earlier sessions.")
