"""Opening, marking and submitting sheets and forms."""

from handoff_review.commands.rows import items
from handoff_review.items.model.batch import Batch, Decision
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.commands.navigate import step
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import refuse_if_agent
from handoff_review.text.i18n import _
from handoff_review.views.elements import Action, Place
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


async def _batch(context: CommandContext, name: str | None) -> Batch:
    if not name and context.place and (batch := context.sheets.batch_in(context.place.document)):
        return batch
    if not name:
        _asked, shown = await context.run(items.SHOW, {})
        name = shown.batch.id
    return context.sheets.batches.get(name)


async def open_sheet(context: CommandContext, asked: OpenSheet) -> None:
    batch = await _batch(context, asked.batch)
    blocks = context.sheets.read(batch).blocks
    line = next((block.line + 1 for block in blocks if asked.item in (None, block.item.id)), None)
    if batch.waiting:
        context.editor.offers = ()
        context.editor.show_uri(context.sheets.uri_of(batch), line)
    else:
        await context.editor.show(Place(sheet_address(batch.id), line))


async def mark_sheet(context: CommandContext, asked: MarkSheet) -> None:
    refuse_if_agent(context.editor.app.sessions, context.caller)
    batch, item = context.sheets.batches.get_waiting((await _batch(context, asked.batch)).id), asked.item
    if asked.here:
        block = context.sheets.read(batch).block_at(((context.place and context.place.line) or 1) - 1)
        if not block:
            raise Refusal(Code.NOT_FOUND, _("The cursor isn't on an item."), _("Move it to one."))
        item = block.item.id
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
        batch = context.sheets.batch_in(file)
        context.respond(
            await editor.perform(Action("", "items.submit", {"batch": batch.id} if batch else {}))
        )
