"""The tree views over one editor's folders, and the overview page for an editor that has no tree view."""

import os
from collections.abc import Mapping
from dataclasses import replace

from handoff_review.commands.advice import with_buttons
from handoff_review.commands.rows import records
from handoff_review.commands.table import TREES
from handoff_review.lsp.documents.temp_files import RenderedDocument
from handoff_review.lsp.editor import Editor
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import code_span, markdown_text, one_line
from handoff_review.views.editor import names, notices
from handoff_review.views.editor.cache import key_of
from handoff_review.views.editor.threads import marked
from handoff_review.views.elements import Action, Choice, Node, TreeQuery

TITLES = {
    "reviews": N_("Reviews"),
    "items": N_("Items"),
    "records": N_("Auto-review"),
    "journal": N_("Journal"),
}
_MOST_ALERTS = 2  # the newest
OVERVIEW = ("overview", "overview.md")

Filters = Mapping[str, list[str]]


async def nodes(editor: Editor, view: str, parent: str | None, filters: Filters | None = None) -> list[Node]:
    if view not in TREES:
        raise Refusal(
            Code.INVALID,
            _("There is no view named {name}.", name=one_line(view, 40)),
            _("Choose one of: {names}.", names=", ".join(TREES)),
        )
    window = editor.window
    workspaces = window.workspaces()
    if view == "reviews" and len(workspaces) > 1 and not parent:
        return _alerts(editor) + [_folder(workspace) for workspace in workspaces]
    if view in ("reviews", "items"):
        # These views don't depend on the active file, so they needn't look up its author.
        session = None
        if view == "reviews" and parent:
            workspaces = [each for each in workspaces if parent.partition("/")[0] == key_of(each)]
    else:
        current = await window.current()
        workspaces, session = [current.workspace], current.session.id if current.session else None
    filters = editor.filters.get(view, {}) if filters is None else filters
    found = {
        node.id: _with_buttons(node) if node.kind == "empty" else node
        for each in workspaces
        for node in await TREES[view](
            editor.app, window.caller(each), TreeQuery(parent, session or window.pinned(each), filters)
        )
    }
    merged = len(found) > 1 and len(workspaces) > 1
    rows = [node for node in found.values() if not (merged and node.kind == "empty")]
    key = editor.finding.key
    rows = [replace(row, current=True) if key and row.finding == key else row for row in rows]
    return _alerts(editor) + rows if view == "reviews" and not parent else rows


def _with_buttons(hint: Node) -> Node:
    (label, first), (description, second) = with_buttons(hint.label), with_buttons(hint.description)
    offered = {each.command for each in hint.actions}
    actions = (*hint.actions, *(each for each in (*first, *second) if each.command not in offered))
    return replace(
        hint, label=label, description=description, tooltip=with_buttons(hint.tooltip)[0], actions=actions
    )


def _alerts(editor: Editor) -> list[Node]:
    """What has failed and why, in rows that an editor wraps: any other row would cut the cause short."""
    services, rows = editor.app.reviews, []
    for review in editor.window.reviews():
        status = services.reviews.status_of(review)
        if status.failure and (causes := notices.causes(status)):
            advice, buttons = with_buttons(status.failure.next_step, notices.about(review))
            text = " ".join(
                filter(None, (names.heading(services, review), *(one_line(each, 160) for each in causes)))
            )
            rows.append(
                Node(
                    f"alert/{review.id}",
                    text,
                    "alert",
                    tooltip=advice,
                    icon="error",
                    tone="bad",
                    actions=buttons,
                )
            )
    return rows[:_MOST_ALERTS]


def _folder(workspace: str) -> Node:
    name, path = one_line(os.path.basename(workspace) or workspace), one_line(workspace, 400)
    return Node(key_of(workspace), name, "folder", "", path, "root-folder", has_children=True, expanded=True)


def click_of(node: Node) -> Action | None:
    if node.click or not node.document:
        return node.click
    if node.document[0] == "items":
        item = {"item": node.id.partition("/")[2]} if node.kind == "item" else {}
        return Action(_("Open"), "editor.sheet", {"batch": node.document[1], **item})
    return Action(_("Open"), "editor.open", {"document": node.document})


def filter_choices(editor: Editor, view: str) -> tuple[Choice, ...]:
    """Each id is a filter's name and one of its values."""
    if view != "records":
        return ()
    offered = {"session": (_("Session"), {"all": _("all sessions")}), **records.filters()}
    chosen = editor.filters.get(view, {})
    return tuple(
        Choice(f"{name}:{value}", label, title, value in chosen.get(name, ()))
        for name, (title, labels) in offered.items()
        for value, label in labels.items()
    )


def caption(editor: Editor, view: str) -> str:
    return " · ".join(each.label for each in filter_choices(editor, view) if each.picked)


async def overview(editor: Editor) -> RenderedDocument:
    lines = [f"# {_('Handoff Review')}", "", _("Each row has code actions.")]
    copy = RenderedDocument(OVERVIEW, "")

    async def add(view: str, parent: str | None, depth: int) -> None:
        for node in await nodes(editor, view, parent):
            node = replace(node, expanded=node.expanded != (f"{view}/{node.id}" in editor.toggled_rows))
            lines.append(_row(replace(node, label=marked(node.label)) if node.current else node, depth))
            copy.rows[len(lines)] = view, node
            if node.has_children and node.expanded:
                await add(view, node.id, depth + 1)

    for view in (each for each in TITLES if each in TREES):
        lines += ["", f"## {_(TITLES[view])} {caption(editor, view)}".rstrip(), ""]
        await add(view, None, 0)
    copy.text = "\n".join(lines) + "\n"
    return copy


def _row(node: Node, depth: int) -> str:
    # Escaping would make a record's command another one.
    label = (code_span if node.kind == "record" else markdown_text)(one_line(node.label, 400))
    text = " · ".join(filter(None, (label, markdown_text(one_line(node.description, 400)))))
    return f"{'  ' * depth}- {text}{' …' if node.has_children and not node.expanded else ''}"


def row_choices(view: str, node: Node) -> list[Action]:
    title = _("Collapse") if node.expanded else _("Expand")
    fold = Action(title, "editor.overview", {"toggle": f"{view}/{node.id}"})
    offered = [click_of(node), *node.actions, fold if node.has_children else None]
    offered += [Action(_("Filter…"), "editor.filter", {"view": view})] if view == "records" else []
    return list({each.title: each for each in offered if each}.values())
