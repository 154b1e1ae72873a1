"""Where things stand for one editor: its status bar, and which commands apply."""

import asyncio
from functools import cache
from typing import Any

from handoff_review.commands.rows.reviews import ROWS as REVIEW_ROWS
from handoff_review.commands.table import LISTED
from handoff_review.lsp import trees
from handoff_review.lsp.commands.table import OWN
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc import to_lsp
from handoff_review.lsp.rpc.converter import Json
from handoff_review.lsp.sheets import Sheets
from handoff_review.text.i18n import _, ngettext
from handoff_review.views.editor.marks import is_undecided
from handoff_review.views.editor.status_bar import Status, status_of
from handoff_review.views.editor.window import Current
from handoff_review.views.elements import Action

_ON_A_BATCH = (
    "items.decide",
    "items.submit",
    "items.dismiss",
    "editor.sheet",
    "editor.mark",
    "editor.submit",
)


def _applying(editor: Editor, current: Current, batches: int) -> list[str]:
    review_repo, reviews = editor.app.reviews.reviews, editor.window.reviews()
    meant = [current.review] if current.meant and current.review else reviews
    closed = [each for each in review_repo.in_workspace(current.workspace) if each.closed][:1]
    standings = list(map(review_repo.standing, meant + closed))
    idle = {each.name for each in REVIEW_ROWS if each.applies and not any(map(each.applies, standings))}
    if not any(finding.kept for review in reviews for finding in review.findings):
        idle |= {"editor.next", "editor.previous"}
    if not any(
        finding.kept and finding.suggestion is not None for each in reviews for finding in each.findings
    ):
        idle.add("apply")
    if not current.session:
        idle |= {"diff", "include", "exclude", "editor.pin"}
    return [name for name in (*LISTED, *OWN) if name not in idle and (batches or name not in _ON_A_BATCH)]


async def status(editor: Editor, sheets: Sheets) -> Json:
    current, batches = await editor.window.current(), await sheets.waiting()
    shown = await status_of(editor.app.reviews, current)
    if batches:
        items = ngettext("{n} item waiting", "{n} items waiting", sum(len(each.items) for each in batches))
        text = " · ".join(filter(None, (shown.text, items)))
        shown = Status(text, shown.tooltip, shown.icon or "checklist", shown.tone or "warning", shown.click)
    findings = (finding for review in editor.window.reviews() for finding in review.findings)
    return {
        "text": shown.text,
        "tooltip": shown.tooltip,
        "icon": shown.icon,
        "tone": shown.tone,
        "session": current.session.id if current.session else None,
        "pinned": editor.window.pinned is not None,
        "applies": _applying(editor, current, len(batches)),
        "badges": {
            "reviews": sum(map(is_undecided, findings)),
            "items": len(batches),
        },
        "views": [{"id": view, "title": _(title)} for view, title in trees.TITLES.items()],
        "captions": {"records": trees.caption(editor, "records")},
        "command": to_lsp.command_json(shown.click or Action(_("Choose what to do next"), "editor.menu")),
    }


@cache
def schemas() -> dict[str, dict[str, Any]]:
    return {name: each.arguments.model_json_schema() for name, each in (LISTED | OWN).items()}


async def command_list(editor: Editor, sheets: Sheets) -> list[Json]:
    described = await asyncio.to_thread(schemas)
    applying = _applying(editor, await editor.window.current(), len(await sheets.waiting()))
    return [
        {
            "name": name,
            "command": to_lsp.PREFIX + name,
            "title": _(each.title),
            "schema": described[name],
            "applies": name in applying,
        }
        for name, each in (LISTED | OWN).items()
    ]
