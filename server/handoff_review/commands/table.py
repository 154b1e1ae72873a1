"""The command table, and the source of each tree and virtual document."""

from collections.abc import Awaitable, Callable

from handoff_review.commands.application import Application
from handoff_review.commands.command import AnyCommand
from handoff_review.commands.rows import (
    changes,
    config,
    findings,
    health,
    inbox,
    items,
    journal,
    publish,
    records,
    reviews,
    search,
    viewed,
)
from handoff_review.sessions.callers import Caller
from handoff_review.views.editor.documents import text_at
from handoff_review.views.elements import Address, Node, TreeQuery
from handoff_review.views.records import pages as record_pages
from handoff_review.views.trees import items as items_tree
from handoff_review.views.trees import journal as journal_tree
from handoff_review.views.trees import records as records_tree
from handoff_review.views.trees import reviews as reviews_tree

_ROWS: tuple[AnyCommand, ...] = (
    *inbox.ROWS,
    *changes.ROWS,
    *viewed.ROWS,
    *reviews.ROWS,
    *findings.ROWS,
    *publish.ROWS,
    *items.ROWS,
    *journal.ROWS,
    *search.ROWS,
    *records.ROWS,
    *config.ROWS,
    *health.ROWS,
)
COMMANDS = {command.name: command for command in _ROWS}
# What help pages and editors offer.
LISTED = {name: command for name, command in COMMANDS.items() if command.listed}

TREES: dict[str, Callable[[Application, Caller, TreeQuery], Awaitable[list[Node]]]] = {
    "reviews": reviews.run(reviews_tree.nodes),
    "items": items.run(items_tree.tree),
    "journal": journal.run(journal_tree.tree),
    "records": records.run(records_tree.nodes),
}
# By an address's first part.
DOCUMENTS: dict[str, Callable[[Application, Caller, Address], Awaitable[str]]] = {
    "reviews": reviews.run(text_at),
    "sessions": reviews.run(text_at),
    "items": items.run(items_tree.document),
    "journal": journal.run(journal_tree.document),
    "records": records.run(record_pages.document),
}
