"""What an editor does around a person's command: an edit before it, and something to look at after."""

import json
import shlex
from typing import Any

from handoff_review.app.command import Result
from handoff_review.app.configuration import Configuration
from handoff_review.app.reviews.changes import DiffResult
from handoff_review.app.reviews.dialogue import Opened
from handoff_review.app.reviews.editor import addresses
from handoff_review.app.reviews.editor.documents import quoted_page
from handoff_review.app.reviews.reading import Shown
from handoff_review.app.reviews.results import ReviewResult
from handoff_review.app.reviews.sending import FeedbackResult
from handoff_review.app.reviews.starting import BriefResult
from handoff_review.app.sessions.callers import refuse_if_agent
from handoff_review.app.views import Notice, Place
from handoff_review.core.markup import printable
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _
from handoff_review.lsp import own_commands, to_lsp
from handoff_review.lsp.talk import Talk

# Their results are rows of a tree, which the overview shows in any editor.
_LISTS = ("sessions", "reviews", "rejections.list", "items.list", "records.list", "journal.list")


async def prepare(talk: Talk, name: str, given: dict[str, Any]) -> None:
    batch = talk.sheets.batch_in(talk.place.document) if talk.place else None
    if name.startswith("items.") and name != "items.list" and batch:
        given.setdefault("batch", batch.id)
    if (
        name == "apply"
        and "." in str(given.get("id"))
        and not (given.get("in_editor") or given.get("dry_run"))
    ):
        given["in_editor"] = await _fix_in_buffer(talk, given["id"])


async def _fix_in_buffer(talk: Talk, key: str) -> bool:
    """Writing the file instead would clash with unsaved text, and couldn't be undone in the editor."""
    editor, client = talk.editor, talk.editor.client
    mark = await editor.window.mark(key)
    buffer = editor.buffers.by_document.get(mark.document)
    if not buffer or mark.finding.suggestion is None:
        return False
    refuse_if_agent(talk.call)
    talk.hand_back()
    current = mark.can_apply and (buffer.line(mark.line - 1), buffer.line(mark.end_line - 1)) == mark.edges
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
        await own_commands.show_overview(talk, own_commands.Overview())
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
        await own_commands.open_sheet(talk, own_commands.OfItem(batch=result.as_json()["batch"]["id"]))
    else:
        await _other(talk, name, result)
    if talk.extras.advance:
        await own_commands.advance(talk)


async def _other(talk: Talk, name: str, result: Result) -> None:
    text = result.sentence() or json.dumps(result.as_json(), indent=2, ensure_ascii=False)
    if text.count("\n") > 2:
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
    """Only a session's plain changes have an address. Any other choice of them is shown as its patch."""
    if not result.files:
        talk.editor.say(Notice(_("No changes to review")))
    elif result.session and given.keys() <= {"session"}:
        changes = addresses.of_session(result.session, result.workspace)
        await own_commands.compare(talk, own_commands.Compare(changes=changes))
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
