"""The menu, the pinned session, filters and the overview."""

from handoff_review.lsp import sheets, trees
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.editor import Editor
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor.lenses import finding_choices, review_choices
from handoff_review.views.editor.pickers import session_choices
from handoff_review.views.elements import Action, Choice, Notice, Place, Prompt


class PinSession(Arguments):
    session: str | None = None


class ShowMenu(PinSession):
    finding: str | None = None


class FilterView(Arguments):
    view: str = "records"


class ShowOverview(Arguments):
    toggle: str | None = None


async def general_choices(
    editor: Editor, open_sheets: sheets.Sheets, place: Place | None, session: str | None = None
) -> list[Action]:
    choices = [*editor.offers, *map(sheets.open_sheet, await open_sheets.waiting())]
    choices += await review_choices(editor.window, place, session)
    return list({(each.command, each.title): each for each in choices}.values())


async def menu(context: CommandContext, asked: ShowMenu) -> None:
    editor, place, review_repo = context.editor, context.place, context.editor.app.reviews.reviews
    if asked.finding:
        marks = [await editor.window.mark(asked.finding)]
    else:
        marks = (
            await editor.window.marks_at(place, await context.lines()) if place and not asked.session else []
        )
    choices = [
        each
        for mark in marks
        for each in finding_choices(review_repo.status_of(review_repo.get(mark.review)), mark)
    ]
    if place and (batch := context.sheets.batch_in(place.document)):
        choices += context.sheets.choices(batch, place.line or 1)
    choices += await general_choices(editor, context.sheets, place, asked.session)
    listed = tuple(Choice(str(number), each.title) for number, each in enumerate(choices))
    chosen = choices[int(await context.ask(Prompt(_("Handoff Review"), choices=listed)))]
    await editor.perform(Action(chosen.title, chosen.command, {**context.location, **chosen.arguments}))


async def pin(context: CommandContext, asked: PinSession) -> None:
    window, name = context.editor.window, asked.session
    if name is None:
        follow = Choice("", _("Follow the active file"), picked=not window.pinned)
        choices = session_choices(window, window.workspace_at(context.place), window.pinned)
        name = await context.ask(Prompt(_("Which session?"), choices=(follow, *choices)))
    session = window.services.sessions.named(name) if name else None
    window.pinned = session.id if session else None
    context.editor.refresh_views()
    text = _("Pinned: {title}", title=one_line(session.title, 80)) if session else _("Follow the active file")
    context.editor.say(Notice(text), routine=True)


async def filter_view(context: CommandContext, asked: FilterView) -> None:
    editor = context.editor
    if not (choices := trees.filter_choices(editor, asked.view)):
        raise Refusal(Code.INVALID, _("That view has no filters."), _("Use the Auto-review view."))
    picked = await context.ask(Prompt(_("Show only"), choices=choices, many=True))
    filters: dict[str, list[str]] = {}
    for name, _colon, value in (each.partition(":") for each in picked):
        filters.setdefault(name, []).append(value)
    editor.filters[asked.view] = filters
    editor.refresh_views()
    if not editor.client.is_plugin:
        await show_overview(context, ShowOverview())


async def show_overview(context: CommandContext, asked: ShowOverview) -> None:
    editor = context.editor
    editor.toggled_rows ^= {asked.toggle} if asked.toggle else set()
    copy = await trees.overview(editor)
    line = next((n for n, (view, node) in copy.rows.items() if f"{view}/{node.id}" == asked.toggle), None)
    editor.show_uri(
        editor.uri_of(copy.address if editor.client.reads_virtual else editor.temp_files.put(copy)), line
    )
    editor.refresh_views()
