"""The menu, typed commands, the pinned session, filters and the overview."""

from pydantic import Field

from handoff_review.app.command import Arguments
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.editor.lenses import finding_choices, review_choices
from handoff_review.app.reviews.editor.picks import session_choices
from handoff_review.app.sessions.registry import Sessions
from handoff_review.app.views import Action, Choice, Notice, Place, Prompt
from handoff_review.core.markup import one_line
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _
from handoff_review.lsp import sheets, trees
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.talk import Talk
from handoff_review.lsp.typed import command_in


class OfSession(Arguments):
    session: str | None = None


class Menu(OfSession):
    finding: str | None = None


class OfView(Arguments):
    view: str = "records"


class Overview(Arguments):
    toggle: str | None = None


class Typed(Arguments):
    words: list[str] = Field([])


async def general_choices(
    editor: Editor, open_sheets: sheets.Sheets, place: Place | None, session: str | None = None
) -> list[Action]:
    choices = [*editor.offers, *map(sheets.open_sheet, await open_sheets.waiting())]
    choices += await review_choices(editor.window, place, session)
    return list({(each.command, each.title): each for each in choices}.values())


async def menu(talk: Talk, asked: Menu) -> None:
    editor, place, book = talk.editor, talk.place, talk.editor.app.service(Book)
    if asked.finding:
        marks = [await editor.window.mark(asked.finding)]
    else:
        marks = await editor.window.marks_at(place, await talk.lines()) if place and not asked.session else []
    choices = [each for mark in marks for each in finding_choices(book.standing(book.get(mark.review)), mark)]
    if place and (batch := talk.sheets.batch_in(place.document)):
        choices += talk.sheets.choices(batch, place.line or 1)
    choices += await general_choices(editor, talk.sheets, place, asked.session)
    listed = tuple(Choice(str(number), each.title) for number, each in enumerate(choices))
    chosen = choices[int(await talk.ask(Prompt(_("Handoff Review"), choices=listed)))]
    await editor.perform(Action(chosen.title, chosen.command, {**talk.whereabouts, **chosen.arguments}))


async def run_typed(talk: Talk, asked: Typed) -> None:
    name, given = command_in(asked.words)
    talk.hand_back(await talk.editor.perform(Action("", name, talk.whereabouts | given)))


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
        raise Refusal(Code.INVALID, _("That view has no filters."), _("Use the Auto-review view."))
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
    copy = await trees.overview(editor)
    line = next((n for n, (view, node) in copy.rows.items() if f"{view}/{node.id}" == asked.toggle), None)
    editor.show_uri(
        editor.uri_of(copy.address if editor.client.reads_virtual else editor.shelf.put(copy)), line
    )
    editor.outlook_changed()
