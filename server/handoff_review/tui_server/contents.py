"""The editors' views of a review, a session's work and a batch, as the interface's JSON."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from pygments.lexers import find_lexer_class_for_filename

from handoff_review.changes.model.change_set import FileChange
from handoff_review.commands.advice import with_buttons
from handoff_review.commands.table import COMMANDS
from handoff_review.items.results import view_of
from handoff_review.items.services import ItemServices
from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.excerpts import redacted_lines
from handoff_review.reviews.model.review import Review, RoundFile
from handoff_review.reviews.model.status import CheckedStatus
from handoff_review.text.i18n import _
from handoff_review.text.line_diff import hunks
from handoff_review.text.markup import markdown_text, one_line, printable
from handoff_review.text.safe_markdown import safe_markdown
from handoff_review.views.editor import actions, notices, status_bar, threads
from handoff_review.views.editor.marks import Mark, is_undecided
from handoff_review.views.editor.order import in_order
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.elements import Action
from handoff_review.views.reviews import wording
from handoff_review.views.trees.files import size
from handoff_review.views.trees.items import DECISIONS

Json = dict[str, Any]


def buttons(offered: Iterable[Action]) -> list[Json]:
    """Without those that only an editor has, and `diff`, which is already on the screen."""
    return [asdict(each) for each in offered if each.command in COMMANDS and each.command != "diff"]


def urgency(of: Review) -> tuple[bool, int]:
    """Lowest for the review with the worst undecided finding."""
    undecided = [each.priority for each in of.findings if is_undecided(each)]
    return not undecided, min(undecided, default=0)


def _files_of(of: Review) -> dict[str, RoundFile]:
    """Each as the first round that had it did, so that its diff is the whole change."""
    files: dict[str, RoundFile] = {}
    for snapshot in of.snapshots:
        for each in snapshot.files:
            files.setdefault(each.path, each)
    return files


async def _file_rows(
    services: EditorServices,
    workspace: str,
    files: Iterable[FileChange | RoundFile],
    more: Iterable[str] = (),
) -> list[tuple[str, str, bool]]:
    sizes = {each.path: size(each) for each in files}
    sizes |= {path: "" for path in more if path not in sizes}
    viewed = set(await services.viewed.paths_in(workspace, sizes))
    return [(path, each, path in viewed) for path, each in sizes.items()]


async def review(services: EditorServices, key: str) -> Json:
    shown = services.reviews.get(key)
    status = await services.cache.status(shown)
    marks = in_order(await services.saved_marks.of(shown))
    cards = [_card(status, mark) for mark in marks if not mark.deleted]
    advice, remedies = with_buttons(status.failure.next_step if status.failure else "", notices.about(shown))
    running = [
        f"{run.reviewer}: {wording.activity(services.reviewer_sessions, shown, run)}"
        for run in shown.round.runs
        if run.unfinished
    ]
    paths = (each["path"] for each in cards)
    return {
        "title": one_line(services.reviews.title_of(shown)),
        "state": wording.headline(status),
        "tone": status_bar.look(status)[1],
        "alert": " ".join(filter(None, (*running, *notices.causes(status), advice))),
        "cards": cards,
        "files": await _file_rows(services, shown.workspace, _files_of(shown).values(), paths),
        "actions": buttons([*remedies, *actions.next_steps(status), *actions.other_steps(status)]),
    }


def _card(status: CheckedStatus, mark: Mark) -> Json:
    finding, said = mark.finding, threads.comments(status.review, mark)
    return {
        "key": mark.key,
        "id": finding.id,
        "title": one_line(mark.title, 300),
        "label": f"{term(finding.severity)} · {threads.state(mark)} · {term(finding.reviewer)}",
        "severity": finding.severity,
        "verdict": finding.verdict if finding.status == "open" else "settled",
        "undecided": mark.undecided,
        "rank": finding.priority,
        "path": mark.placed.path or "",  # "" holds the findings on the whole change
        "line": mark.placed.line or 0,
        "end": mark.placed.end_line or 0,
        "body": "\n\n".join(
            each.body
            if each.id in ("finding", "detail")
            else f"---\n\n**{markdown_text(each.author)}:**\n\n{each.body}"
            for each in said
        ),
        "wording": printable(f"{finding.title}\n\n{finding.detail}".strip()),
        "actions": buttons(each for each in actions.finding_steps(status, mark) if each.command != "edit"),
    }


async def unreviewed(services: EditorServices, name: str, workspace: str) -> Json:
    session = services.sessions.named(name)
    changes = await services.cache.changes_on_disk(session, workspace)
    return {
        "title": one_line(session.title),
        "state": f"{session.agent} · {_('not reviewed')} · {size(*changes.files)}",
        "tone": "",
        "alert": "",
        "cards": [],
        "files": await _file_rows(services, changes.workspace, changes.files),
        "actions": buttons([actions.hand_off(session.id)]),
    }


async def file(services: EditorServices, kind: str, key: str, workspace: str, path: str) -> Json:
    """A review's after side is where its findings are placed: today's file, or the reviewed commit's."""
    before = after = None
    if kind != "review":
        changes = await services.cache.changes(services.sessions.named(key), workspace)
        if changed := next((each for each in changes.files if each.path == path), None):
            before, after = changed.before, changed.after
    elif path:
        shown = services.reviews.get(key)
        in_commit = await services.cache.in_revision(shown, path)
        _name, after = in_commit or await services.cache.today(workspace, path)
        before = after
        if stored := _files_of(shown).get(path):
            before = services.reviews.texts.get(stored.before) if stored.before else None
    return await asyncio.to_thread(compared, path, before or "", after or "")


def compared(path: str, before: str, after: str) -> Json:
    old, new = (
        "".join(f"{line}\n" for line in redacted_lines(text.removesuffix("\n"))) if text else ""
        for text in (before, after)
    )
    changed = hunks(f"{old}\0", f"{new}\0")  # An empty last line could be matched with an earlier one.
    lexer = find_lexer_class_for_filename(path)
    return {
        "old": printable(old).expandtabs(4),
        "new": printable(new).expandtabs(4),
        "hunks": [(each.old.start, each.old.stop, each.new.start, each.new.stop) for each in changed],
        "language": lexer.aliases[0] if lexer and lexer.aliases else "text",
    }


def batch(services: ItemServices, key: str) -> Json:
    view = view_of(services, services.batches.get(key))
    dismiss = Action(_("Dismiss"), "items.dismiss", {"batch": view.id})
    return {
        "title": one_line(view.title),
        "state": f"{view.id} · {view.status}",
        "tone": "warning" if view.undecided else "good",
        "alert": "",
        "cards": [_item_card(item) for item in view.items],
        "actions": buttons([dismiss]),
    }


def _item_card(item: Json) -> Json:
    """It shows the person's wording whatever the decision, since accepting would send that."""
    title, detail = item.get("finalTitle") or item["title"], item.get("finalDetail", item.get("detail")) or ""
    edited = item if item["decision"] == "edit" else {}  # Any other decision is sent without it.
    sent_title = title if edited else item["title"]
    label = _(DECISIONS[item["decision"]][0])
    own_words = filter(None, (edited.get("finalDetail"), item.get("annotation")))
    note = item.get("annotation") and f"---\n\n{safe_markdown(item['annotation'])}"
    return {
        "key": item["id"],
        "id": one_line(item["id"], 24),
        "title": one_line(title, 300),
        "label": label,
        "severity": "",
        "verdict": item["decision"],
        "undecided": item["decision"] == "pending",
        "rank": 0,
        "body": "\n\n".join(filter(None, (f"**{markdown_text(title)}**", safe_markdown(detail), note))),
        "wording": printable(f"{title}\n\n{detail}".strip()),
        "edit": edited and {"final_title": item.get("finalTitle"), "final_detail": item.get("finalDetail")},
        "sent": "\n".join([f"{label} · {sent_title}", *own_words]).replace("\n", "\n    "),
        "actions": [],
    }
