"""Commands about the records of agents' own auto-review."""

import asyncio

from handoff_review.commands.application import Application
from handoff_review.commands.command import Command, RawArguments, drawn_by, show_overview, using
from handoff_review.commands.front_ends import EditorUI, TerminalUI
from handoff_review.records import commands, results
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import one_line
from handoff_review.views.elements import Choice, Place, Prompt
from handoff_review.views.records import pages, wording
from handoff_review.views.terminal import records as draw


def filters() -> dict[str, tuple[str, dict[str, str]]]:
    """What the tree can be filtered by: each name's title, and its values with their labels."""
    risks = {risk: wording.risk(risk) for risk in wording.RISKS} | {
        commands.NO_RISK_GIVEN: _("no risk given")
    }
    decisions = {decision: wording.decision(decision) for decision in wording.DECISIONS}
    return {"risk": (_("Risk"), risks), "decision": (_("Decision"), decisions)}


run = using(lambda app: app.records)


async def _print_records(
    terminal: TerminalUI, asked: commands.ListRecords, result: results.RecordList
) -> int:
    if not asked.follow:
        return terminal.show(result, lambda: draw.records(terminal.out, result))
    if result.empty and not terminal.as_json:
        terminal.warn(*draw.records(terminal.err, result))
    return await _follow(terminal, asked)


async def _follow(terminal: TerminalUI, asked: commands.ListRecords) -> int:
    """With --json, print a line for each record, and another whenever its outcome changes."""
    changed = asyncio.Event()
    shown: dict[str, str | None] = {}
    with terminal.app.events.subscribed(lambda change: changed.set() if change.view == "records" else None):
        while True:
            changed.clear()
            result = await commands.list_records(terminal.app.records, terminal.caller, asked)
            several = draw.of_several_sessions(result)
            for row in result.records:
                if row.id in shown and shown[row.id] == row.outcome:
                    continue
                if terminal.as_json:
                    terminal.print_json(row.as_json())
                elif row.id in shown:
                    terminal.print(*draw.outcome(terminal.out, row))
                else:
                    terminal.print(*draw.record(terminal.out, row, several))
            shown = {row.id: row.outcome for row in result.records}
            await terminal.unless_interrupted(changed.wait())


async def record_picker(app: Application, caller: Caller, title: str) -> Prompt:
    listed = await commands.list_records(app.records, caller, commands.ListRecords())
    if listed.empty:
        raise Refusal(Code.NOT_FOUND, listed.empty.message, listed.empty.next)
    choices = tuple(
        Choice(each.id, one_line(f"{each.tool}: {each.action}", 100), wording.decision(each.decision))
        for each in reversed(listed.records)
    )
    return Prompt(title, choices=choices)


async def _ask_for_record(editor: EditorUI, given: RawArguments) -> None:
    if "id" not in given:
        given["id"] = await editor.ask(
            await record_picker(editor.app, editor.caller, _("Show an auto-review record"))
        )


async def _show_record(editor: EditorUI, asked: commands.OfRecord, _result: results.RecordDetails) -> None:
    await editor.show(Place(pages.address_of(editor.app.records.collector.named(asked.id))))


async def _print_record(terminal: TerminalUI, _asked: Arguments, result: results.RecordDetails) -> int:
    record = terminal.app.records.collector.named(result.record["id"])
    return terminal.show(result, lambda: draw.page(terminal.out, pages.record_page(record)))


ROWS = (
    Command(
        "records.list",
        N_("List auto-review records"),
        commands.ListRecords,
        run(commands.list_records),
        description=N_(
            "List the tool calls that agents' own auto-review has judged. "
            "Each shows its risk, the decision and the reason."
        ),
        example="records list --decision deny --follow",
        default=True,
        in_terminal=_print_records,
        in_editor=show_overview,
    ),
    Command(
        "records.show",
        N_("Show an auto-review record"),
        commands.OfRecord,
        run(commands.show),
        description=N_(
            "Print one record in full. It has the tool call, what its reviewer saw, and the reasoning."
        ),
        example="records show 9c41e0",
        in_terminal=_print_record,
        prepare_in_editor=_ask_for_record,
        in_editor=_show_record,
    ),
    Command(
        "records.about",
        N_("Show the auto-review policy"),
        Arguments,
        run(commands.about),
        description=N_("Show the model and policy of each agent's auto-review."),
        example="records about",
        in_terminal=drawn_by(lambda paint, result: draw.page(paint, pages.about_page(result))),
        in_editor=lambda editor, _asked, _result: editor.show(Place(pages.ABOUT)),
    ),
)
