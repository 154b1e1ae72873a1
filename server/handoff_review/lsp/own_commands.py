"""The table of commands that only an editor has."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic

from handoff_review.app.command import A
from handoff_review.core.words import N_
from handoff_review.lsp.own import choosing, comparing, marking, moving
from handoff_review.lsp.talk import Talk


@dataclass(frozen=True)
class Own(Generic[A]):
    title: str
    arguments: type[A]
    run: Callable[[Talk, A], Awaitable[None]]


OWN: dict[str, Own[Any]] = {
    "editor.menu": Own(N_("Choose what to do next"), choosing.Menu, choosing.menu),
    "editor.run": Own(N_("Run a typed command"), choosing.Typed, choosing.run_typed),
    "editor.next": Own(N_("Next finding"), moving.OfReview, moving.next_finding),
    "editor.previous": Own(N_("Previous finding"), moving.OfReview, moving.previous_finding),
    "editor.pin": Own(N_("Pin a session"), choosing.OfSession, choosing.pin),
    "editor.filter": Own(N_("Filter a view"), choosing.OfView, choosing.filter_view),
    "editor.open": Own(N_("Open"), moving.Open, moving.open_document),
    "editor.compare": Own(N_("Show diff"), comparing.Compare, comparing.compare),
    "editor.overview": Own(N_("Show the overview"), choosing.Overview, choosing.show_overview),
    "editor.sheet": Own(N_("Open a batch's sheet"), marking.OfItem, marking.open_sheet),
    "editor.mark": Own(N_("Set a verdict on the sheet"), marking.Marking, marking.mark_sheet),
    "editor.submit": Own(N_("Submit the sheet"), marking.Submit, marking.submit),
}
