"""What an editor does around a person's command: an edit before it, and something to look at after."""

import json
import shlex
from typing import Any

from handoff_review.commands.config import Configuration
from handoff_review.journal import repository
from handoff_review.journal.results import Backfilled, EntryList, backfilled
from handoff_review.lsp.commands import compare, menu, navigate, sheet
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.commands.typed import setting_value
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc import to_lsp
from handoff_review.records.commands import ListRecords, list_records
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.diff import DiffResult
from handoff_review.reviews.commands.feedback import FeedbackResult
from handoff_review.reviews.commands.open_session import Opened
from handoff_review.reviews.commands.start import BriefResult
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import refuse_if_agent
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line, printable
from handoff_review.views.editor import addresses
from handoff_review.views.editor.documents import quoted_page
from handoff_review.views.elements import Address, Choice, Notice, Place, Prompt
from handoff_review.views.records.wording import decision
from handoff_review.views.reviews.queries import Shown
from handoff_review.views.reviews.results import ReviewResult

# Their results are rows of a tree, which the overview shows in any editor.
_LISTS = ("sessions", "reviews", "rejections.list", "items.list", "records.list", "journal.list")


async def prepare(context: CommandContext, name: str, given: dict[str, Any]) -> None:
    """Completes the other jobs' commands, as `Filling` does a review's."""
    batch = context.sheets.batch_in(context.place.document) if context.place else None
    if name.startswith("items.") and name != "items.list" and batch:
        given.setdefault("batch", batch.id)
    elif name == "journal.append" and not given.keys() & {"text", "title", "done", "result", "next"}:
        given["text"] = await context.ask(
            Prompt(_("Add to the journal"), _("What the next session should know"))
        )
    elif name == "config.set" and "key" not in given:
        given["key"] = await context.ask(
            Prompt(_("Change a setting"), _("Its name, such as review.max_rounds"))
        )
        hint = _("Its value. Leave it empty for the default.")
        given["value"] = setting_value(await context.ask(Prompt(given["key"], hint)))
    elif name == "records.show" and "id" not in given:
        given["id"] = await _pick_record(context)


async def _pick_record(context: CommandContext) -> Any:
    listed = await list_records(context.editor.app.records, context.caller, ListRecords())
    if listed.empty:
        raise Refusal(Code.NOT_FOUND, listed.empty.message, listed.empty.next)
    choices = (
        Choice(each.id, one_line(f"{each.tool}: {each.action}", 100), decision(each.decision))
        for each in reversed(listed.records)
    )
    return await context.ask(Prompt(_("Show an auto-review record"), choices=tuple(choices)))


async def fix_in_buffer(context: CommandContext, key: str) -> bool:
    """Writing the file instead would clash with unsaved text, and couldn't be undone in the editor."""
    editor, client = context.editor, context.editor.client
    mark = await editor.window.mark(key)
    buffer = editor.buffers.by_document.get(mark.document)
    if not buffer or mark.finding.suggestion is None:
        return False
    refuse_if_agent(context.editor.app.sessions, context.caller)
    context.hand_back()
    lines = buffer.lines[mark.line - 1 : mark.end_line]
    current = mark.can_apply and (*lines[:1], *lines[-1:]) == mark.edges
    edit = client.workspace_edit(buffer, [to_lsp.fix(mark, buffer, client.columns)])
    if not current or not await client.apply_edit(edit):
        raise Refusal(
            Code.STALE,
            _("The lines of {id} have changed since the review.", id=mark.finding.id),
            _("Make the fix yourself, or send the finding as feedback."),
        )
    return True


async def present(context: CommandContext, name: str, given: dict[str, Any], result: Result) -> None:
    editor = context.editor
    if name in _LISTS:
        await menu.show_overview(context, menu.Overview())
    elif isinstance(result, DiffResult):
        await _diff(context, given, result)
    elif isinstance(result, Opened):
        _terminal(context, result)
    elif isinstance(result, BriefResult):
        await editor.show_text("brief.md", quoted_page(_("Brief"), result.brief))
    elif isinstance(result, ReviewResult):
        await _review(context, given, result)
    elif isinstance(result, Configuration) and name == "config.show":
        await editor.show(Place(result.path))
    elif name == "items.show" or (name == "items.decide" and given.keys() <= {"batch", "session"}):
        await sheet.open_sheet(context, sheet.OfItem(batch=result.as_json()["batch"]["id"]))
    elif name == "apply" and given.get("in_editor"):
        editor.say(Notice(f"{result.sentence()} {_('Save the file to keep it.')}"), routine=True)
    elif page := _page_of(name, result):
        await editor.show(Place(page))
    else:
        await _other(context, name, result)
    if context.extras.advance:
        await navigate.advance(context)


def _page_of(name: str, result: Result) -> Address | None:
    if isinstance(result, EntryList) and result.entries:
        return ("journal", repository.key_of(result.workspace), "journal.md")
    if name == "records.show":
        return ("records", f"{result.as_json()['record']['id']}.md")
    return ("records", "about.md") if name == "records.about" else None


async def _report_backfill(editor: Editor) -> None:
    run = editor.app.journal.backfill.run
    assert run
    await editor.app.events.until(lambda: run.finished)
    editor.say(Notice(backfilled(run).sentence()))


async def _other(context: CommandContext, name: str, result: Result) -> None:
    if isinstance(result, Backfilled) and result.running:
        context.editor.client.spawn("a notice", _report_backfill(context.editor))
    text = result.sentence() or json.dumps(result.as_json(), indent=2, ensure_ascii=False)
    if "\n" in text:
        await context.editor.show_text(f"{name}.txt", printable(text) + "\n")
    else:
        context.editor.say(Notice(text), routine=name in ("apply", "include", "exclude", "items.decide"))


async def _review(context: CommandContext, given: dict[str, Any], result: ReviewResult) -> None:
    editor, review = context.editor, result.review
    if isinstance(result, Shown):
        if given.get("format") == "sarif":
            await editor.show_text(f"{review.id}.sarif", result.text or "")
        else:
            await editor.show(Place(addresses.report(review.id, review.round)))
    elif isinstance(result, FeedbackResult) and given.get("print"):
        await editor.show_text("feedback.txt", printable(result.text) + "\n")
    elif isinstance(result, FeedbackResult) and review.delivery == "queued" and review.delivery_note:
        editor.say(Notice(f"{result.message} {review.delivery_note}"))
    elif result.message:
        editor.say(Notice(result.message), routine=True)
    else:
        editor.say(Notice(" ".join(filter(None, (review.headline + ".", review.error, review.auto_stopped)))))


async def _diff(context: CommandContext, given: dict[str, Any], result: DiffResult) -> None:
    """A round and a session's plain changes have an address. Any other choice is shown as its patch."""
    if not result.files:
        context.editor.say(Notice(_("No changes to review")))
    elif "review" in given:
        review = context.editor.app.reviews.reviews.get(given["review"])
        changes = addresses.of_round(review.id, int(given.get("round") or review.round.number))
        await compare.compare(context, compare.Compare(changes=changes))
    elif result.session and given.keys() <= {"session"}:
        changes = addresses.of_session(result.session, result.workspace)
        await compare.compare(context, compare.Compare(changes=changes))
    else:
        await context.editor.show_text("changes.diff", "".join(file.patch for file in result.files))


def _terminal(context: CommandContext, opened: Opened) -> None:
    if context.editor.client.is_plugin:
        title = f"{opened.review} · {opened.reviewer or _('the author')}"
        context.editor.client.send(
            "handoff/runInTerminal", {"title": title, "command": opened.command, "cwd": opened.cwd}
        )
    else:
        words = shlex.join(["handoff", "open", opened.who, "--review", opened.review])
        context.editor.say(Notice(_("Run this in a terminal: {command}", command=words)))
