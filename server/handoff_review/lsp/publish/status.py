"""One editor's status bar, and which commands apply now."""

import asyncio
from functools import cache
from typing import Any

from handoff_review.commands.command import EditorState
from handoff_review.commands.table import LISTED
from handoff_review.lsp import trees
from handoff_review.lsp.commands.table import EDITOR_COMMANDS
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc import to_lsp
from handoff_review.lsp.rpc.converter import Json
from handoff_review.lsp.sheets import Sheets
from handoff_review.text.i18n import _, ngettext
from handoff_review.views.editor.marks import is_undecided
from handoff_review.views.editor.status_bar import StatusBar, status_bar
from handoff_review.views.editor.window import Current
from handoff_review.views.elements import Action


def _applicable_commands(editor: Editor, current: Current, batches: int) -> list[str]:
    review_repo, reviews = editor.app.reviews.reviews, editor.window.reviews()
    targets = [current.review] if current.meant and current.review else reviews
    closed = [review_repo.get(key)] if (key := review_repo.index.last_closed(current.workspace)) else []
    kept = [finding for review in reviews for finding in review.findings if finding.kept]
    state = EditorState(
        reviews=list(map(review_repo.status_of, targets + closed)),
        has_findings=any(finding.status == "open" for review in reviews for finding in review.findings),
        has_fixes=any(finding.suggestion is not None for finding in kept),
        has_session=current.session is not None,
        has_batches=batches > 0,
    )
    names = [name for name, command in (LISTED | EDITOR_COMMANDS).items() if command.applies(state)]
    return [*names, "stop"] if "stop" not in names and any(each.looping for each in reviews) else names


def _steps_done(editor: Editor) -> list[str]:
    """For a guided tour: what has really happened, since a command that was run may have been refused."""
    reviews = editor.window.reviews()
    done = {
        "connect": bool(editor.app.sessions.stored.all()),
        "review": any(each.reported_snapshots for each in reviews),
        "decide": any(
            each.verdict != "pending" and not each.auto_rejected
            for review in reviews
            for each in review.findings
        ),
        "send": any(each.sent for each in reviews),
    }
    return [name for name, is_done in done.items() if is_done]


async def status(editor: Editor, sheets: Sheets) -> Json:
    current, batches = await editor.window.current(), await sheets.waiting()
    shown = await status_bar(editor.window, current)
    if batches:
        items = ngettext("{n} item waiting", "{n} items waiting", sum(len(each.items) for each in batches))
        text = " · ".join(filter(None, (shown.text, items)))
        shown = StatusBar(
            text, shown.tooltip, shown.icon or "checklist", shown.tone or "warning", shown.click
        )
    findings = (finding for review in editor.window.reviews() for finding in review.findings)
    return {
        "text": shown.text,
        "tooltip": shown.tooltip,
        "icon": shown.icon,
        "tone": shown.tone,
        "session": current.session.id if current.session else None,
        "pinned": editor.window.pinned(current.workspace) is not None,
        "steps": _steps_done(editor),
        "applies": _applicable_commands(editor, current, len(batches)),
        "badges": {"reviews": sum(map(is_undecided, findings)), "items": len(batches)},
        "views": [{"id": view, "title": _(title)} for view, title in trees.TITLES.items()],
        "captions": {"records": trees.caption(editor, "records")},
        "command": to_lsp.command_json(shown.click or Action(_("Choose what to do next"), "editor.menu")),
    }


@cache
def schemas() -> dict[str, dict[str, Any]]:
    return {name: each.arguments.model_json_schema() for name, each in (LISTED | EDITOR_COMMANDS).items()}


async def command_list(editor: Editor, sheets: Sheets) -> list[Json]:
    by_name = await asyncio.to_thread(schemas)
    applicable = _applicable_commands(editor, await editor.window.current(), len(await sheets.waiting()))
    return [
        {
            "name": name,
            "command": to_lsp.PREFIX + name,
            "title": _(each.title),
            "schema": by_name[name],
            "applies": name in applicable,
        }
        for name, each in (LISTED | EDITOR_COMMANDS).items()
    ]
