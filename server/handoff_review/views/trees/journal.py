"""The Journal tree, and a journal as a document."""

import os

from handoff_review.journal.commands import list_journals
from handoff_review.journal.markdown import byline, how_to_fill, journal_markdown, labelled, with_label
from handoff_review.journal.model.entry import JournalEntry
from handoff_review.journal.repository import JournalRepository, key_of
from handoff_review.journal.results import JournalView, count_of
from handoff_review.journal.services import JournalServices
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.elements import Action, Address, Node, TreeQuery

_ICONS = {"rules": "comment-discussion", "model": "sparkle", "history": "history", "note": "note"}


async def tree(services: JournalServices, caller: Caller, query: TreeQuery) -> list[Node]:
    """Workspaces, the current one first; under each its entries; under each entry its fields."""
    journals = services.journals
    if query.parent and (entry := journals.stored.get(query.parent)):
        return [
            Node(f"{entry.id}/{n}", label, "field", one_line(text), text, click=_open(entry))
            for n, (label, text) in enumerate(labelled(entry.translated))
        ]
    if not query.parent:
        listed = (await list_journals(services, caller, Arguments())).workspaces
        nodes = [_workspace_node(journals, each, current=each is listed[0]) for each in listed]
        run = services.backfill.run
        if run and not run.finished:
            nodes.insert(0, Node("backfill", run.progress, "progress", icon="history"))
        return nodes
    repository = await _repository(services, caller, query.parent)
    if repository is None:
        return []
    actions = (Action(_("Add earlier sessions"), "journal.backfill"), *_additions(journals, repository))
    empty = Node(
        f"{query.parent}/empty", _("No entries yet"), "empty", tooltip=how_to_fill(), actions=actions
    )
    return [_entry_node(entry) for entry in journals.entries(repository)] or [empty]


async def document(services: JournalServices, caller: Caller, address: Address) -> str:
    repository = await _repository(services, caller, address[1]) if address[1:] else None
    if repository is None:
        raise Refusal(Code.NOT_FOUND, _("There is no such journal."), _("Run `handoff journal list`."))
    return journal_markdown(repository, services.journals.entries(repository))


async def _repository(services: JournalServices, caller: Caller, key: str) -> str | None:
    listed = (await list_journals(services, caller, Arguments())).workspaces
    return next((each.workspace for each in listed if key_of(each.workspace) == key), None)


def address_of(repository: str) -> Address:
    return ("journal", key_of(repository), "journal.md")


def _open(entry: JournalEntry) -> Action:
    """Its line is looked up at the click, since newer entries push it down."""
    return Action(_("Open"), "journal.read", {"workspace": entry.repository, "entry": entry.id})


def _additions(journals: JournalRepository, repository: str) -> list[Action]:
    named = {"workspace": repository}
    actions = [Action(_("Add a note"), "journal.append", named)]
    if journals.entries(repository, cleared=True):
        actions.append(Action(_("Undo the last clear"), "journal.undo", named))
    return actions


def _workspace_node(journals: JournalRepository, journal: JournalView, *, current: bool) -> Node:
    repository, named = journal.workspace, {"workspace": journal.workspace}
    actions = [*_additions(journals, repository), Action(_("Update now"), "journal.flush", named)]
    if journal.entries:
        actions.append(Action(_("Clear"), "journal.clear", named))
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
        document=address_of(repository),
        actions=tuple(actions),
    )


def _entry_node(entry: JournalEntry) -> Node:
    fields = entry.translated
    parts = labelled(fields)
    return Node(
        entry.id,
        fields.title,
        "entry",
        description=byline(entry),
        tooltip="\n".join([fields.title, *(with_label(label, text) for label, text in parts)]),
        icon=_ICONS[entry.source],
        has_children=bool(parts),
        document=address_of(entry.repository),
        click=_open(entry),
        actions=(Action(_("Clear"), "journal.clear", {"workspace": entry.repository, "entry": entry.id}),),
    )
