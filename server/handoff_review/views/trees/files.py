"""Rows for changed files, whether a session's or a round's, and pages for long lists."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from handoff_review.changes.model.change_set import FileChange
from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.review import RoundFile
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions
from handoff_review.views.elements import Action, Address, Node

T = TypeVar("T")

PAGE = 100
_ICONS = {
    "added": "diff-added",
    "modified": "diff-modified",
    "deleted": "diff-removed",
    "renamed": "diff-renamed",
}


def paged(kind: str, name: str, first: int, items: Sequence[T], row: Callable[[T], Node]) -> list[Node]:
    """The first page is followed by a row for each later one, since editors ask again at every change."""
    rows = list(map(row, items[first : first + PAGE]))
    for start in () if first else range(PAGE, len(items), PAGE):
        label, head = f"{start + 1}–{min(start + PAGE, len(items))}", row(items[start])
        hint = head.tooltip.partition("\n")[0] if head.file else head.label
        rows.append(
            Node(
                f"{kind}+{start}/{name}",
                label,
                "page",
                f"{hint} …",
                icon="ellipsis",
                tone="muted",
                has_children=True,
            )
        )
    return rows


def file_row(
    key: str,
    workspace: str,
    changes: Address,
    file: FileChange | RoundFile,
    is_viewed: bool | None,
    *more: Action,
) -> Node:
    """`is_viewed` is None for an earlier version of the file, which can't be marked."""
    folder, name = os.path.split(file.path)
    doubt = "" if file.certain else _("Someone else may have made part of this change.")
    diff = actions.show_diff(changes, file.path)
    toggle = () if is_viewed is None else (actions.toggle_viewed(workspace, file.path, is_viewed),)
    facts = (
        _("changed since") if is_viewed is None else "",
        size(file),
        term(file.kind) if isinstance(file, RoundFile) and file.kind else "",
        doubt and _("uncertain"),
        one_line(folder),
    )
    return Node(
        f"{key}/{file.path}",
        one_line(name),
        "file",
        " · ".join(filter(None, facts)),
        "\n".join(filter(None, (one_line(file.path, 400), doubt))),
        _ICONS[file.status] if file.certain else "question",
        "warning" if doubt else "muted" if is_viewed else "",
        actions=(diff, *toggle, *more),
        file=os.path.join(workspace, file.path),
        click=diff,
        checked=is_viewed,
    )


def size(*files: FileChange | RoundFile) -> str:
    return f"+{sum(file.added for file in files)} −{sum(file.removed for file in files)}"


def viewed_count(viewed: int, files: int) -> str:
    return (
        _("{n} of {all} viewed", n=viewed, all=files) if viewed else ngettext("{n} file", "{n} files", files)
    )
