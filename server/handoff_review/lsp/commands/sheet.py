"""Opening, marking and submitting sheets and forms."""

from handoff_review.commands.rows import items
from handoff_review.items.model.batch import Decision
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.commands.navigate import step
from handoff_review.lsp.sheets import no_sheet
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import refuse_if_agent
from handoff_review.text.i18n import _
from handoff_review.views.elements import Action, Notice, Place
from handoff_review.views.trees.items import sheet_address


class OpenSheet(Arguments):
    batch: str | None = None
    item: str | None = None


class MarkSheet(OpenSheet):
    decision: Decision
    here: bool = False


class SubmitDocument(Arguments):
    form: str | None = None
    choice: str | None = None


def _in_front(context: CommandContext) -> str:
    if name := context.batch:
        return name
    raise no_sheet()


async def open_sheet(context: CommandContext, asked: OpenSheet) -> None:
    _asked, shown = await context.run(items.SHOW, {"batch": asked.batch})
    batch = context.sheets.batches.get(shown.batch.id)
    blocks = context.sheets.read(batch).blocks
    line = next((block.line + 1 for block in blocks if asked.item in (None, block.item.id)), None)
    if batch.waiting:
        context.editor.notices.offers = ()
        context.editor.show_uri(context.sheets.uri_of(batch), line)
    else:
        await context.editor.show(Place(sheet_address(batch.id), line))


async def mark_sheet(context: CommandContext, asked: MarkSheet) -> None:
    refuse_if_agent(context.editor.app.sessions, context.caller)
    batch, item = context.sheets.batches.get_waiting(asked.batch or _in_front(context)), asked.item
    if asked.here:
        block = context.sheets.read(batch).block_at(((context.place and context.place.line) or 1) - 1)
        if not block:
            raise Refusal(Code.NOT_FOUND, _("The cursor isn't on an item."), _("Move it to one."))
        item = block.item.id
    if item is None and not context.sheets.batches.sheet(batch).untouched:
        context.editor.say(Notice(_("No item is pending. Change a verdict on its own line.")))
        return
    context.sheets.mark(batch, asked.decision, item)
    if asked.decision is Decision.EDIT:
        await open_sheet(context, OpenSheet(batch=batch.id, item=item))
    elif asked.here:
        await step(context, None, backwards=False)


async def submit(context: CommandContext, asked: SubmitDocument) -> None:
    editor = context.editor
    file = asked.form or (context.place.document if context.place else None)
    if form := editor.forms.open.get(file) if isinstance(file, str) else None:
        buffer = editor.buffers.by_document.get(form.file)
        if asked.choice is None:
            form.submit(buffer.text if buffer else form.saved)
        else:
            form.settle([asked.choice] if form.prompt.many else asked.choice)
    elif asked.form:
        raise Refusal(Code.DUPLICATE, _("That form was already sent."), _("Close it."))
    else:
        refuse_if_agent(editor.app.sessions, context.caller)
        context.respond(await editor.perform(Action("", "items.submit", {"batch": _in_front(context)})))
