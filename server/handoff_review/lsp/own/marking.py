"""Opening, marking and submitting sheets and forms."""

from handoff_review.app.command import Arguments
from handoff_review.app.items.views import sheet_address
from handoff_review.app.sessions.callers import refuse_if_agent
from handoff_review.app.views import Action, Place
from handoff_review.core.items.batch import Batch, Decision
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _
from handoff_review.lsp.own.moving import step
from handoff_review.lsp.talk import Talk


class OfItem(Arguments):
    batch: str | None = None
    item: str | None = None


class Marking(OfItem):
    decision: Decision
    here: bool = False


class Submit(Arguments):
    form: str | None = None
    choice: str | None = None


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
        await step(talk, None, backwards=False)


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
