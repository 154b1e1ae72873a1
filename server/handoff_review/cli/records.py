"""How `handoff records` looks in a terminal."""

import asyncio
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

from handoff_review.cli.paint import Painter, clip
from handoff_review.cli.terminal import Flow, Terminal, drawn_by
from handoff_review.records.results import RecordList, RecordRow
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.records import pages, wording

_COLOURS = {"good": "green", "warning": "yellow", "bad": "bold red"}
_INDENT = 10  # under the id, past the time


def _row(paint: Painter, row: RecordRow, with_session: bool) -> list[str]:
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


def _rows(paint: Painter, result: RecordList) -> list[str]:
    if result.empty:
        return [*paint.prose(result.empty.message), *paint.prose(result.empty.next, "dim")]
    several = _of_several_sessions(result)
    return [line for row in result.records for line in _row(paint, row, several)]


def _of_several_sessions(result: RecordList) -> bool:
    return len({row.session for row in result.records} - {None}) > 1


async def _list(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    if given.get("follow"):
        return await _follow(terminal, name, given)
    return await drawn_by(_rows)(terminal, name, given)


async def _follow(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    """With --json, a line for each record, and another whenever its outcome changes."""
    changed, paint = asyncio.Event(), terminal.out
    shown: dict[str, str | None] | None = None
    with terminal.app.events.subscribed(lambda change: changed.set() if change.view == "records" else None):
        while True:
            changed.clear()
            result: RecordList = await terminal.run(name, given)
            if shown is None and result.empty and not terminal.as_json:
                terminal.warn(*_rows(terminal.err, result))
            shown = shown or {}
            several = _of_several_sessions(result)
            for row in result.records:
                if row.id in shown and shown[row.id] == row.outcome:
                    continue
                if terminal.as_json:
                    terminal.print_json(row.as_json())
                elif row.id not in shown:
                    terminal.print(*_row(paint, row, several))
                elif row.outcome and row.decision != "allow":
                    terminal.print(
                        *paint.prose(f"{row.id}  → {wording.outcome(row.outcome)}", "dim", _INDENT)
                    )
            shown = {row.id: row.outcome for row in result.records}
            await terminal.unless_interrupted(changed.wait())


def _page(paint: Painter, sections: Sequence[pages.Section]) -> list[str]:
    lines = []
    for section in sections:
        lines += ["", paint(one_line(section.title), "bold"), *paint.prose(section.prose, indent=2)]
        lines += paint.table([*section.facts.items()], ["dim", ""], indent=2)
        for label, text in section.texts:
            lines.append(f"  {paint(one_line(label), 'cyan')}")
            lines += [f"    {line}" for line in paint(text.removesuffix("\n")).split("\n")]
        lines += paint.prose(section.note, "dim", indent=2)
    return lines[1:]


async def _show(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result = await terminal.run(name, given)
    record = terminal.app.records.collector.named(result.record["id"])
    return terminal.show(result, lambda: _page(terminal.out, pages.record_page(record)))


FLOWS: dict[str, Flow] = {
    "records.list": _list,
    "records.show": _show,
    "records.about": drawn_by(lambda paint, result: _page(paint, pages.about_page(result))),
}
