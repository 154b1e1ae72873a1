"""The Journal tree, and a journal as a document."""

import os

from handoff_review.app.command import Arguments, Call
from handoff_review.app.journal.backfill import Backfill
from handoff_review.app.journal.commands import list_journals
from handoff_review.app.journal.journals import Journals, key_of
from handoff_review.app.journal.markdown import byline, how_to_fill, journal_markdown, labelled
from handoff_review.app.journal.results import JournalView, count_of
from handoff_review.app.views import Action, Address, Node, TreeQuery
from handoff_review.core.journal.entry import Entry
from handoff_review.core.markup import one_line
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _

_ICONS = {"rules": "comment-discussion", "model": "sparkle", "history": "history", "note": "note"}


async def tree(call: Call, query: TreeQuery) -> list[Node]:
    """Workspaces, the current one first; under each its entries; under each entry its fields."""
    journals = call.app.service(Journals)
    if query.parent and (entry := journals.stored.get(query.parent)):
        return [
            Node(f"{entry.id}/{n}", label, "field", one_line(text), text, document=_address(entry.repository))
            for n, (label, text) in enumerate(labelled(entry.fields))
        ]
    if not query.parent:
        listed = (await list_journals(call, Arguments())).workspaces
        nodes = [_workspace_node(journals, each, current=each is listed[0]) for each in listed]
        run = call.app.service(Backfill).run
        busy = (
            [Node("backfill", run.progress, "progress", icon="history")] if run and not run.finished else []
        )
        return busy + nodes
    repository = await _repository(call, query.parent)
    if repository is None:
        return []
    fill = Action(_("Add earlier sessions"), "journal.backfill")
    empty = Node(
        f"{query.parent}/empty", _("No entries yet"), "empty", tooltip=how_to_fill(), actions=(fill,)
    )
    return [_entry_node(entry) for entry in journals.entries(repository)] or [empty]


async def document(call: Call, address: Address) -> str:
    repository = await _repository(call, address[1]) if address[1:] else None
    if repository is None:
        raise Refusal(Code.NOT_FOUND, _("There is no such journal."), _("Run `handoff journal list`."))
    return journal_markdown(repository, call.app.service(Journals).entries(repository))


async def _repository(call: Call, key: str) -> str | None:
    listed = (await list_journals(call, Arguments())).workspaces
    return next((each.workspace for each in listed if key_of(each.workspace) == key), None)


def _address(repository: str) -> Address:
    return ("journal", key_of(repository), "journal.md")


def _workspace_node(journals: Journals, journal: JournalView, *, current: bool) -> Node:
    repository, named = journal.workspace, {"workspace": journal.workspace}
    actions = [Action(_("Update now"), "journal.flush", named)]
    if journal.entries:
        actions.append(Action(_("Clear"), "journal.clear", named))
    if journals.entries(repository, cleared=True):
        actions.append(Action(_("Undo the last clear"), "journal.undo", named))
    return Node(
        key_of(repository),
        one_line(os.path.basename(repository) or repository),
        "workspace",
        description=count_of(journal.entries),
        tooltip=one_line(repository, 500),
        icon="book",
        tone="" if journal.entries else "muted",
        has_children=True,
        expanded=current,
        document=_address(repository),
        actions=tuple(actions),
    )


def _entry_node(entry: Entry) -> Node:
    parts = labelled(entry.fields)
    return Node(
        entry.id,
        entry.fields.title,
        "entry",
        description=byline(entry),
        tooltip="\n".join([entry.fields.title, *(f"{label}: {text}" for label, text in parts)]),
        icon=_ICONS[entry.source],
        has_children=bool(parts),
        document=_address(entry.repository),
        actions=(Action(_("Clear"), "journal.clear", {"workspace": entry.repository, "entry": entry.id}),),
    )
