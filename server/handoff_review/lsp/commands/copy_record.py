"""Copying the command of an auto-review record, exactly as the agent gave it."""

from handoff_review.commands.rows.records import record_picker
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line, printable, well_formed
from handoff_review.views.elements import Notice
from handoff_review.views.records import pages


class CopyRecord(Arguments):
    record: str | None = None


async def copy(context: CommandContext, asked: CopyRecord) -> None:
    editor, place = context.editor, context.place
    key = asked.record or (place and pages.record_in(place.document))
    key = key or await context.ask(await record_picker(editor.app, context.caller, _("Copy the command")))
    text = editor.app.records.collector.named(key).judgement.action
    if not text:
        raise Refusal(Code.NOT_FOUND, _("This record has no command."), _("Open it to see its arguments."))
    context.respond()
    client = editor.client
    if client.is_plugin and await client.result_of(client.send("handoff/copy", {"text": well_formed(text)})):
        editor.say(Notice(_("Copied: {text}", text=one_line(text, 80))), routine=True)
    else:  # LSP has no clipboard.
        await editor.show_text("command.txt", printable(text))
