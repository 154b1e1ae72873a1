"""The table of commands that only an editor has."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic

from handoff_review.commands.command import A
from handoff_review.lsp.commands import compare, menu, navigate, sheet
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.text.i18n import N_


@dataclass(frozen=True)
class Own(Generic[A]):
    title: str
    arguments: type[A]
    run: Callable[[CommandContext, A], Awaitable[None]]


OWN: dict[str, Own[Any]] = {
    "editor.menu": Own(N_("Choose what to do next"), menu.Menu, menu.menu),
    "editor.run": Own(N_("Run a typed command"), menu.Typed, menu.run_typed),
    "editor.next": Own(N_("Next finding"), navigate.OfReview, navigate.next_finding),
    "editor.previous": Own(N_("Previous finding"), navigate.OfReview, navigate.previous_finding),
    "editor.pin": Own(N_("Pin a session"), menu.OfSession, menu.pin),
    "editor.filter": Own(N_("Filter a view"), menu.OfView, menu.filter_view),
    "editor.open": Own(N_("Open"), navigate.Open, navigate.open_document),
    "editor.compare": Own(N_("Show diff"), compare.Compare, compare.compare),
    "editor.overview": Own(N_("Show the overview"), menu.Overview, menu.show_overview),
    "editor.sheet": Own(N_("Open a batch's sheet"), sheet.OfItem, sheet.open_sheet),
    "editor.mark": Own(N_("Set a verdict on the sheet"), sheet.Marking, sheet.mark_sheet),
    "editor.submit": Own(N_("Submit the sheet"), sheet.Submit, sheet.submit),
}
