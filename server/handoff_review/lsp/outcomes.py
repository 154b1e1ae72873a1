"""What an editor does around a person's command: an edit before it, and something to look at after."""

import json
import shlex
from typing import Any

from handoff_review.app.command import Result
from handoff_review.app.configuration import Configuration
from handoff_review.app.journal import journals
from handoff_review.app.journal.backfill import Backfill
from handoff_review.app.journal.results import Backfilled, Entries, backfilled
from handoff_review.app.records.reading import Listing, list_records
from handoff_review.app.records.wording import decision
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.diffs import DiffResult
from handoff_review.app.reviews.editor import addresses
from handoff_review.app.reviews.editor.documents import quoted_page
from handoff_review.app.reviews.opening import Opened
from handoff_review.app.reviews.reading import Shown
from handoff_review.app.reviews.results import ReviewResult
from handoff_review.app.reviews.sending import FeedbackResult
from handoff_review.app.reviews.starting import BriefResult
from handoff_review.app.sessions.callers import refuse_if_agent
from handoff_review.app.views import Address, Choice, Notice, Place, Prompt
from handoff_review.core.markup import one_line, printable
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _
from handoff_review.lsp import to_lsp
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.own import choosing, comparing, marking, moving
from handoff_review.lsp.talk import Talk
from handoff_review.lsp.typed import setting_value

# Their results are rows of a tree, which the overview shows in any editor.
_LISTS = ("sessions", "reviews", "rejections.list", "items.list", "records.list", "journal.list")


async def prepare(talk: Talk, name: str, given: dict[str, Any]) -> None:
    """Completes the other jobs' commands, as `Filling` does a review's."""
    batch = talk.sheets.batch_in(talk.place.document) if talk.place else None
    if name.startswith("items.") and name != "items.list" and batch:
        given.setdefault("batch", batch.id)
    elif name == "journal.append" and not given.keys() & {"text", "title", "done", "result", "next"}:
        given["text"] = await talk.ask(
            Prompt(_("Add to the journal"), _("What the next session should know"))
        )
    elif name == "config.set" and "key" not in given:
        given["key"] = await talk.ask(Prompt(_("Change a setting"), _("Its name, such as review.max_rounds")))
        hint = _("Its value. Leave it empty for the default.")
        given["value"] = setting_value(await talk.ask(Prompt(given["key"], hint)))
    elif name == "records.show" and "id" not in given:
        given["id"] = await _pick_record(talk)


async def _pick_record(talk: Talk) -> Any:
    listed = await list_records(talk.call, Listing())
    if listed.empty:
        raise Refusal(Code.NOT_FOUND, listed.empty.message, listed.empty.next)
    choices = (
        Choice(each.id, one_line(f"{each.tool}: {each.action}", 100), decision(each.decision))
        for each in reversed(listed.records)
    )
    return await talk.ask(Prompt(_("Show an auto-review record"), choices=tuple(choices)))


async def fix_in_buffer(talk: Talk, key: str) -> bool:
    """Writing the file instead would clash with unsaved text, and couldn't be undone in the editor."""
    editor, client = talk.editor, talk.editor.client
    mark = await editor.window.mark(key)
    buffer = editor.buffers.by_document.get(mark.document)
    if not buffer or mark.finding.suggestion is None:
        return False
    refuse_if_agent(talk.call)
    talk.hand_back()
    lines = buffer.lines[mark.line - 1 : mark.end_line]
    current = mark.can_apply and (*lines[:1], *lines[-1:]) == mark.edges
    edit = client.edit_of(buffer, [to_lsp.fix(mark, buffer, client.units)])
    if not current or not await client.apply(edit):
        raise Refusal(
            Code.STALE,
            _("The lines of {id} have changed since the review.", id=mark.finding.id),
            _("Make the fix yourself, or send the finding as feedback."),
        )
    return True


async def present(talk: Talk, name: str, given: dict[str, Any], result: Result) -> None:
    editor = talk.editor
    if name in _LISTS:
        await choosing.show_overview(talk, choosing.Overview())
    elif isinstance(result, DiffResult):
        await _diff(talk, given, result)
    elif isinstance(result, Opened):
        _terminal(talk, result)
    elif isinstance(result, BriefResult):
        await editor.show_text("brief.md", quoted_page(_("Brief"), result.brief))
    elif isinstance(result, ReviewResult):
        await _review(talk, given, result)
    elif isinstance(result, Configuration) and name == "config.show":
        await editor.show(Place(result.path))
    elif name == "items.show" or (name == "items.decide" and given.keys() <= {"batch", "session"}):
        await marking.open_sheet(talk, marking.OfItem(batch=result.as_json()["batch"]["id"]))
    elif name == "apply" and given.get("in_editor"):
        editor.say(Notice(f"{result.sentence()} {_('Save the file to keep it.')}"), routine=True)
    elif page := _page_of(name, result):
        await editor.show(Place(page))
    else:
        await _other(talk, name, result)
    if talk.extras.advance:
        await moving.advance(talk)


def _page_of(name: str, result: Result) -> Address | None:
    if isinstance(result, Entries) and result.entries:
        return ("journal", journals.key_of(result.workspace), "journal.md")
    if name == "records.show":
        return ("records", f"{result.as_json()['record']['id']}.md")
    return ("records", "about.md") if name == "records.about" else None


async def _report_backfill(editor: Editor) -> None:
    run = editor.app.service(Backfill).run
    assert run
    await editor.app.news.until(lambda: run.finished)
    editor.say(Notice(backfilled(run).sentence()))


async def _other(talk: Talk, name: str, result: Result) -> None:
    if isinstance(result, Backfilled) and result.running:
        talk.editor.client.spawn("a notice", _report_backfill(talk.editor))
    text = result.sentence() or json.dumps(result.as_json(), indent=2, ensure_ascii=False)
    if "\n" in text:
        await talk.editor.show_text(f"{name}.txt", printable(text) + "\n")
    else:
        talk.editor.say(Notice(text), routine=name in ("apply", "include", "exclude", "items.decide"))


async def _review(talk: Talk, given: dict[str, Any], result: ReviewResult) -> None:
    editor, review = talk.editor, result.review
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


async def _diff(talk: Talk, given: dict[str, Any], result: DiffResult) -> None:
    """A round and a session's plain changes have an address. Any other choice is shown as its patch."""
    if not result.files:
        talk.editor.say(Notice(_("No changes to review")))
    elif "review" in given:
        review = talk.editor.app.service(Book).get(given["review"])
        changes = addresses.of_round(review.id, int(given.get("round") or review.round.number))
        await comparing.compare(talk, comparing.Compare(changes=changes))
    elif result.session and given.keys() <= {"session"}:
        changes = addresses.of_session(result.session, result.workspace)
        await comparing.compare(talk, comparing.Compare(changes=changes))
    else:
        await talk.editor.show_text("changes.diff", "".join(file.patch for file in result.files))


def _terminal(talk: Talk, opened: Opened) -> None:
    if talk.editor.client.is_plugin:
        title = f"{opened.review} · {opened.reviewer or _('the author')}"
        talk.editor.client.send(
            "handoff/runInTerminal", {"title": title, "command": opened.command, "cwd": opened.cwd}
        )
    else:
        words = shlex.join(["handoff", "open", opened.who, "--review", opened.review])
        talk.editor.say(Notice(_("Run this in a terminal: {command}", command=words)))
