"""How `handoff records` looks in a terminal."""

from collections.abc import Sequence

from handoff_review.records.results import RecordList, RecordRow
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.records import pages, wording
from handoff_review.views.terminal.paint import Painter, cell_len, clip, set_cell_size

_COLOURS = {"good": "green", "warning": "yellow", "bad": "bold red"}
_INDENT = 10  # under the id, past the time


def record(paint: Painter, row: RecordRow, with_session: bool) -> list[str]:
    colour = _COLOURS[wording.tone(row.decision, row.risk)]
    owner = row.session[:13] if row.session else _("not linked")
    widest = max(cell_len(wording.decision(each)) for each in wording.DECISIONS)
    parts = [
        (wording.clock(row.at), "dim"),
        (row.id, "bold"),
        (set_cell_size(wording.decision(row.decision), widest), colour),
        (one_line(wording.risk(row.risk), 20), colour),
        (one_line(wording.tool(row.tool, row.mode), 40), "cyan"),
        (owner if with_session or not row.session else "", "dim"),
    ]
    head = "  ".join(paint(text, style) for text, style in parts if text)
    room = max(paint.width - _INDENT, 20) if paint.width else 500
    lines = [head, *paint.prose(clip(one_line(row.action, 500), room), indent=_INDENT)]
    if row.reason or row.decision != "allow":
        lines += paint.prose(one_line(wording.reason(row.reason, row.decision), 500), "italic", _INDENT)
    if row.outcome and row.decision != "allow":
        lines += paint.prose(f"→ {wording.outcome(row.outcome)}", "dim", _INDENT)
    return lines


def records(paint: Painter, result: RecordList) -> list[str]:
    if result.empty:
        return [*paint.prose(result.empty.message), *paint.prose(result.empty.next, "dim")]
    several = of_several_sessions(result)
    return [line for row in result.records for line in record(paint, row, several)]


def of_several_sessions(result: RecordList) -> bool:
    return len({row.session for row in result.records} - {None}) > 1


def outcome(paint: Painter, row: RecordRow) -> list[str]:
    """For a record that was printed before its outcome was known."""
    if not row.outcome or row.decision == "allow":
        return []
    return paint.prose(f"{row.id}  → {wording.outcome(row.outcome)}", "dim", _INDENT)


def page(paint: Painter, sections: Sequence[pages.Section]) -> list[str]:
    lines = []
    for section in sections:
        lines += ["", paint(one_line(section.title), "bold")]
        lines += [f"  {line}" for line in paint(section.code).split("\n") if section.code]
        lines += paint.prose(section.prose, indent=2)
        lines += paint.table([*section.facts.items()], ["dim", ""], indent=2)
        for label, text in section.texts:
            lines.append(f"  {paint(one_line(label), 'cyan')}")
            lines += [f"    {line}" for line in paint(text.removesuffix("\n")).split("\n")]
        lines += paint.prose(section.note, "dim", indent=2)
    return lines[1:]
