"""The commands that only an editor has, and running any command from its typed words."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic

from pydantic import Field

from handoff_review.commands.command import A, EditorState, RawArguments, always
from handoff_review.commands.parser import find_command, members_of, read_editor_words
from handoff_review.lsp.commands import compare, copy_record, menu, navigate, sheet
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import one_line
from handoff_review.views.elements import Action


@dataclass(frozen=True)
class EditorCommand(Generic[A]):
    name: str
    title: str
    arguments: type[A]
    run: Callable[[CommandContext, A], Awaitable[None]]
    applies: Callable[[EditorState], bool] = always
    typed: bool = True  # a person can type it, as in `:Handoff next`
    positional: str | None = None  # the argument that a word typed after it sets


class RunTyped(Arguments):
    words: list[str] = Field([])


def read_typed(words: list[str]) -> tuple[str, RawArguments]:
    first, *rest = words or ["menu"]
    if own := TYPED.get(first):
        return own.name, {own.positional: rest[0]} if own.positional and rest else {}
    if found := find_command([*first.split("."), *rest]):
        return found[0].name, read_editor_words(*found)
    unknown = one_line(" ".join(words[:2]) if members_of(first) else first, 60)
    raise Refusal(Code.INVALID, _("There is no command {name}.", name=unknown), _("Press Tab to see them."))


async def _run_typed(context: CommandContext, asked: RunTyped) -> None:
    name, given = read_typed(asked.words)
    context.respond(await context.editor.perform(Action("", name, context.location | given)))


def _has_findings(state: EditorState) -> bool:
    return state.has_findings


def _has_batches(state: EditorState) -> bool:
    return state.has_batches


_ROWS = (
    EditorCommand("editor.menu", N_("Choose what to do next"), menu.ShowMenu, menu.menu),
    EditorCommand("editor.run", N_("Run a typed command"), RunTyped, _run_typed, typed=False),
    EditorCommand(
        "editor.next", N_("Next finding"), navigate.GoToFinding, navigate.next_finding, _has_findings
    ),
    EditorCommand(
        "editor.previous",
        N_("Previous finding"),
        navigate.GoToFinding,
        navigate.previous_finding,
        _has_findings,
    ),
    EditorCommand(
        "editor.pin",
        N_("Pin a session"),
        menu.PinSession,
        menu.pin,
        lambda state: state.has_session,
        positional="session",
    ),
    EditorCommand("editor.filter", N_("Filter a view"), menu.FilterView, menu.filter_view, positional="view"),
    EditorCommand("editor.open", N_("Open"), navigate.OpenDocument, navigate.open_document, typed=False),
    EditorCommand("editor.compare", N_("Show diff"), compare.CompareChanges, compare.compare, typed=False),
    EditorCommand(
        "editor.copy", N_("Copy the command"), copy_record.CopyRecord, copy_record.copy, positional="record"
    ),
    EditorCommand("editor.overview", N_("Show the overview"), menu.ShowOverview, menu.show_overview),
    EditorCommand(
        "editor.sheet",
        N_("Open a batch's sheet"),
        sheet.OpenSheet,
        sheet.open_sheet,
        _has_batches,
        positional="batch",
    ),
    EditorCommand(
        "editor.mark",
        N_("Set a verdict on the sheet"),
        sheet.MarkSheet,
        sheet.mark_sheet,
        _has_batches,
        typed=False,
    ),
    EditorCommand("editor.submit", N_("Submit the sheet"), sheet.SubmitDocument, sheet.submit, _has_batches),
)
EDITOR_COMMANDS = {each.name: each for each in list[EditorCommand[Any]](_ROWS)}
TYPED = {name.removeprefix("editor."): each for name, each in EDITOR_COMMANDS.items() if each.typed}
