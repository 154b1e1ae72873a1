"""The commands that only an editor has: moving about, comparing, choosing, and marking a sheet."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic

from pydantic import Field

from handoff_review.app.command import A, Arguments
from handoff_review.app.items.views import sheet_address
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.editor import addresses, steps, threads
from handoff_review.app.reviews.editor.comparisons import Comparison, Pair, comparison, no_document
from handoff_review.app.reviews.editor.lenses import finding_choices, review_choices
from handoff_review.app.reviews.editor.marks import Mark
from handoff_review.app.reviews.editor.picks import session_choices
from handoff_review.app.reviews.editor.window import neighbour
from handoff_review.app.sessions.callers import refuse_if_agent
from handoff_review.app.sessions.registry import Sessions
from handoff_review.app.views import Action, Address, Choice, Notice, Place, Prompt
from handoff_review.core.items.batch import Batch, Decision
from handoff_review.core.markup import one_line
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import N_, _
from handoff_review.lsp import sheets, trees
from handoff_review.lsp.client import Json
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.talk import Talk
from handoff_review.lsp.typed import command_in


class OfSession(Arguments):
    session: str | None = None


class OfReview(Arguments):
    review: str | None = None


class OfView(Arguments):
    view: str = "records"


class Open(Arguments):
    uri: str | None = None
    line: int | None = None
    document: Address | None = None
    finding: str | None = None


class Compare(Arguments):
    changes: Address
    path: str | None = None


class Overview(Arguments):
    toggle: str | None = None


class OfItem(Arguments):
    batch: str | None = None
    item: str | None = None


class Marking(OfItem):
    decision: Decision
    here: bool = False


class Typed(Arguments):
    words: list[str] = Field([])


class Submit(Arguments):
    form: str | None = None
    choice: str | None = None


async def general_choices(
    editor: Editor, open_sheets: sheets.Sheets, place: Place | None, session: str | None = None
) -> list[Action]:
    choices = [*editor.offers, *map(sheets.open_sheet, await open_sheets.waiting())]
    choices += await review_choices(editor.window, place, session)
    return list({(each.command, each.title): each for each in choices}.values())


async def menu(talk: Talk, asked: OfSession) -> None:
    editor, place, book = talk.editor, talk.place, talk.editor.app.service(Book)
    marks = await editor.window.marks_at(place, await talk.lines()) if place and not asked.session else []
    choices = [each for mark in marks for each in finding_choices(book.standing(book.get(mark.review)), mark)]
    if place and (batch := talk.sheets.batch_in(place.document)):
        choices += talk.sheets.choices(batch, place.line or 1)
    choices += await general_choices(editor, talk.sheets, place, asked.session)
    listed = tuple(Choice(str(number), each.title) for number, each in enumerate(choices))
    chosen = choices[int(await talk.ask(Prompt(_("Handoff Review"), choices=listed)))]
    await editor.perform(Action(chosen.title, chosen.command, {**talk.whereabouts, **chosen.arguments}))


async def _step(talk: Talk, review: str | None, *, backwards: bool) -> None:
    place, window = talk.place, talk.editor.window
    if place and not review and (batch := talk.sheets.batch_in(place.document)):
        lines = [block.line + 1 for block in talk.sheets.read(batch).blocks][:: -1 if backwards else 1]
        beyond = [
            line for line in lines if (line < (place.line or 1) if backwards else line > (place.line or 1))
        ]
        talk.editor.show_uri(talk.sheets.uri_of(batch), next(iter(beyond + lines), None))
        return
    kept = [mark for mark in await window.marks() if mark.finding.kept and review in (None, mark.review)]
    if not kept:
        raise Refusal(Code.NOT_FOUND, _("There are no open findings."), _("See the Reviews view."))
    start = None if review else place
    await _visit(talk, neighbour(kept, start, None if review else window.visited, backwards=backwards))


async def next_finding(talk: Talk, asked: OfReview) -> None:
    await _step(talk, asked.review, backwards=False)


async def previous_finding(talk: Talk, asked: OfReview) -> None:
    await _step(talk, asked.review, backwards=True)


async def advance(talk: Talk) -> None:
    """After a verdict: on to the next undecided finding, or to sending them."""
    window, book = talk.editor.window, talk.editor.app.service(Book)
    marks = await window.marks()
    if any(mark.undecided for mark in marks):
        await _visit(talk, neighbour(marks, talk.place, window.visited, backwards=False))
    elif review := (await window.current(talk.place)).review:
        offers = tuple(steps.next_steps(book.standing(review))[:1])
        talk.editor.say(Notice(_("Every finding has your verdict."), offers=offers))


async def _visit(talk: Talk, mark: Mark) -> None:
    talk.editor.window.visited = mark.key
    await talk.editor.show(mark.place)
    talk.editor.say(Notice(f"{threads.label(mark)}: {one_line(mark.finding.title, 100)}"), routine=True)


async def open_document(talk: Talk, asked: Open) -> None:
    editor = talk.editor
    if asked.finding:
        await _visit(talk, await editor.window.mark(asked.finding))
    elif document := asked.document or editor.document_of(asked.uri or ""):
        await editor.show(Place(document, None if asked.line is None else asked.line + 1))
    else:
        raise no_document()


async def compare(talk: Talk, asked: Compare) -> None:
    editor, address = talk.editor, asked.changes
    compared = await comparison(editor.app, address, fresh=True)
    pairs = [pair for pair in compared.pairs if asked.path in (None, pair.path)]
    if not pairs:
        raise Refusal(Code.NO_CHANGES, _("There are no changes to show."), _("See the Reviews view."))
    if editor.client.is_plugin:
        files = [_sides(editor, address, compared, pair) for pair in pairs]
        whole = {"title": compared.title, "uri": editor.uri_of(addresses.patch(address)), "files": files}
        editor.client.send("handoff/showDiff", whole)
    else:
        lines = compared.patch().split("\n")
        heads = (
            n
            for n, line in enumerate(lines, 1)
            if line.startswith("diff --git ") and line.endswith(f"/{asked.path}")
        )
        await editor.show(Place(addresses.patch(address), next(heads, None)))
    if address[0] == "reviews" and not address[2].isdecimal():
        mark = await editor.window.mark(f"{address[1]}.{address[2]}")
        if mark.can_apply:
            editor.say(Notice(compared.title, offers=(steps.apply_fix(mark.key),)))


def _sides(editor: Editor, address: Address, compared: Comparison, pair: Pair) -> Json:
    file = editor.uri_of(os.path.join(compared.workspace, pair.path))
    before, after = (editor.uri_of(addresses.side(address, side, pair.path)) for side in ("before", "after"))
    return {
        "path": pair.path,
        "uri": file,
        "before": before if pair.before else None,
        "after": None if not pair.after else file if compared.live else after,
    }


async def pin(talk: Talk, asked: OfSession) -> None:
    window, name = talk.editor.window, asked.session
    if name is None:
        follow = Choice("", _("Follow the active file"), picked=not window.pinned)
        choices = session_choices(window, window.workspace_at(talk.place), window.pinned)
        name = await talk.ask(Prompt(_("Which session?"), choices=(follow, *choices)))
    session = window.app.service(Sessions).named(name) if name else None
    window.pinned = session.id if session else None
    talk.editor.outlook_changed()
    text = _("Pinned: {title}", title=one_line(session.title, 80)) if session else _("Follow the active file")
    talk.editor.say(Notice(text), routine=True)


async def filter_view(talk: Talk, asked: OfView) -> None:
    editor = talk.editor
    if not (choices := trees.filter_choices(editor, asked.view)):
        raise Refusal(Code.INVALID, _("That view has no filters."), _("The Auto-review view has."))
    picked = await talk.ask(Prompt(_("Show only"), choices=choices, many=True))
    filters: dict[str, list[str]] = {}
    for name, _colon, value in (each.partition(":") for each in picked):
        filters.setdefault(name, []).append(value)
    editor.filters[asked.view] = filters
    editor.outlook_changed()
    if not editor.client.is_plugin:
        await show_overview(talk, Overview())


async def show_overview(talk: Talk, asked: Overview) -> None:
    editor = talk.editor
    editor.toggled ^= {asked.toggle} if asked.toggle else set()
    copy = await trees.overview(editor, editor.toggled)
    line = next((n for n, (view, node) in copy.rows.items() if f"{view}/{node.id}" == asked.toggle), None)
    editor.show_uri(editor.uri_of(editor.shelf.put(copy)), line)


async def _batch(talk: Talk, name: str | None) -> Batch:
    if not name and talk.place and (batch := talk.sheets.batch_in(talk.place.document)):
        return batch
    return talk.sheets.desk.get(name or (await talk.run("items.show", {})).as_json()["batch"]["id"])


async def open_sheet(talk: Talk, asked: OfItem) -> None:
    batch = await _batch(talk, asked.batch)
    blocks = talk.sheets.read(batch).blocks
    line = next((block.line + 1 for block in blocks if asked.item in (None, block.item.id)), None)
    if batch.waiting:
        talk.editor.offers = ()
        talk.editor.show_uri(talk.sheets.uri_of(batch), line)
    else:
        await talk.editor.show(Place(sheet_address(batch.id), line))


async def mark_sheet(talk: Talk, asked: Marking) -> None:
    refuse_if_agent(talk.call)
    batch, item = talk.sheets.desk.get_waiting((await _batch(talk, asked.batch)).id), asked.item
    if asked.here:
        block = talk.sheets.read(batch).block_at(((talk.place and talk.place.line) or 1) - 1)
        if not block:
            raise Refusal(Code.NOT_FOUND, _("The cursor isn't on an item."), _("Move it to one."))
        item = block.item.id
    talk.sheets.mark(batch, asked.decision, item)
    if asked.decision is Decision.EDIT:
        await open_sheet(talk, OfItem(batch=batch.id, item=item))
    elif asked.here:
        await _step(talk, None, backwards=False)


async def submit(talk: Talk, asked: Submit) -> None:
    editor = talk.editor
    file = asked.form or (talk.place.document if talk.place else None)
    if form := editor.forms.open.get(file) if isinstance(file, str) else None:
        buffer = editor.buffers.by_document.get(form.file)
        if asked.choice is None:
            form.submit(buffer.text if buffer else form.saved)
        else:
            form.settle([asked.choice] if form.prompt.many else asked.choice)
    elif asked.form:
        raise Refusal(Code.DUPLICATE, _("That form was already sent."), _("Close it."))
    else:
        batch = talk.sheets.batch_in(file)
        talk.hand_back(await editor.perform(Action("", "items.submit", {"batch": batch.id} if batch else {})))


async def run_typed(talk: Talk, asked: Typed) -> None:
    name, given = command_in(asked.words)
    talk.hand_back(await talk.editor.perform(Action("", name, talk.whereabouts | given)))


@dataclass(frozen=True)
class Own(Generic[A]):
    title: str
    arguments: type[A]
    run: Callable[[Talk, A], Awaitable[None]]


OWN: dict[str, Own[Any]] = {
    "editor.menu": Own(N_("Choose what to do next"), OfSession, menu),
    "editor.run": Own(N_("Run a typed command"), Typed, run_typed),
    "editor.next": Own(N_("Next finding"), OfReview, next_finding),
    "editor.previous": Own(N_("Previous finding"), OfReview, previous_finding),
    "editor.pin": Own(N_("Pin a session"), OfSession, pin),
    "editor.filter": Own(N_("Filter a view"), OfView, filter_view),
    "editor.open": Own(N_("Open"), Open, open_document),
    "editor.compare": Own(N_("Show diff"), Compare, compare),
    "editor.overview": Own(N_("Show the overview"), Overview, show_overview),
    "editor.sheet": Own(N_("Open a batch's sheet"), OfItem, open_sheet),
    "editor.mark": Own(N_("Set a verdict on the sheet"), Marking, mark_sheet),
    "editor.submit": Own(N_("Submit the sheet"), Submit, submit),
}
