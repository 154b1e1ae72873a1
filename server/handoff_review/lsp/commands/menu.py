"""The menu, the pinned session, filters and the overview."""

from handoff_review.lsp import sheets, trees
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.editor import Editor
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.runtime.event_bus import Update
from handoff_review.text.i18n import _
from handoff_review.views.editor import names
from handoff_review.views.editor.lenses import finding_choices, review_choices
from handoff_review.views.editor.pickers import session_choices
from handoff_review.views.editor.services import Pin
from handoff_review.views.editor.status_bar import stop_loop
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
    choices = [*editor.notices.offers, *map(sheets.open_sheet, await open_sheets.waiting())]
    choices += await review_choices(editor.window, place, session)
    stopped = [each.arguments.get("review") for each in choices if each.command == "stop"]
    loops = (each for each in editor.window.reviews() if each.looping and each.id not in stopped)
    choices += [stop_loop(editor.app.reviews, each) for each in loops]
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
    session = (await editor.window.current(place, asked.session)).session
    title = " · ".join(
        [_("Handoff Review"), *([names.of_session(editor.app.reviews, session)] if session else [])]
    )
    chosen = choices[int(await context.ask(Prompt(title, choices=listed)))]
    await editor.perform(Action(chosen.title, chosen.command, {**context.location, **chosen.arguments}))


async def pin(context: CommandContext, asked: PinSession) -> None:
    """Each workspace has its own, which every editor shares."""
    window, name = context.editor.window, asked.session
    services, workspace = window.services, await context.caller.workspace(context.editor.app.timelines)
    if name is None:
        pinned, current = window.pinned(workspace), (await window.current(context.place)).session
        choices = session_choices(window, workspace, pinned or (current.id if current else None))
        unpin = Choice("", _("Follow the active file"))  # last, so that Enter alone never unpins
        name = await context.ask(Prompt(_("Which session?"), choices=(*choices, unpin)))
    if name:
        session = services.sessions.named(name)
        workspace = workspace if session.works_in(workspace) else session.workspace
        services.pins.put(Pin(workspace, session.id))
        text = _("Pinned: {title}", title=names.of_session(services, session))
    else:
        services.pins.delete([workspace])
        text = _("Follow the active file")
    services.events.publish(Update("reviews", workspace, event="pinned"))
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
