"""The Items tree, and a batch as a document to read."""

from typing import Any

from handoff_review.items.model.batch import BatchState
from handoff_review.items.results import BatchView, view_of
from handoff_review.items.services import ItemServices
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import one_line, printable, shorten
from handoff_review.views.elements import Action, Address, Node, TreeQuery

# A word, an icon and a tone.
DECISIONS = {
    "pending": (N_("undecided"), "circle-large-outline", ""),
    "accept": (N_("accepted"), "check", "good"),
    "reject": (N_("rejected"), "close", "bad"),
    "edit": (N_("edited"), "edit", "warning"),
}


def sheet_address(batch: str) -> Address:
    """An editor opens a waiting batch's as a document that can be edited."""
    return ("items", batch, f"{batch}.handoff")


async def document(services: ItemServices, caller: Caller, address: Address) -> str:
    return services.batches.sheet_text(services.batches.get(address[1] if len(address) > 1 else ""))


async def tree(services: ItemServices, caller: Caller, query: TreeQuery) -> list[Node]:
    if query.parent:
        batch = services.batches.stored.get(query.parent)
        view = view_of(services, batch) if batch else None
        return [_item_node(view, item) for item in view.items] if view else []
    batches = await services.batches.in_workspace(await caller.workspace(services.timelines))
    batches.sort(key=lambda batch: (not batch.waiting, -batch.created))
    hint = _("No items yet. Ask your agent to use review_items for a list of proposals.")
    return [_batch_node(view_of(services, batch)) for batch in batches] or [Node("empty", hint, "empty")]


def _batch_node(batch: BatchView) -> Node:
    waiting, named = batch.state is BatchState.WAITING, {"batch": batch.id}
    actions = (
        Action(_("Accept all"), "items.decide", named | {"accept_all": True}),
        Action(_("Reject all"), "items.decide", named | {"reject_all": True}),
        Action(_("Submit"), "items.submit", named),
        Action(_("Dismiss"), "items.dismiss", named),
    )
    resend = Action(_("Send again"), "items.resend", named)
    return Node(
        batch.id,
        f"{batch.id}: {batch.title}",
        "batch",
        description=batch.status,
        tooltip=f"{batch.title}\n{batch.author}\n{batch.status}",
        icon="checklist" if waiting else "pass" if batch.state is BatchState.SETTLED else "circle-slash",
        tone="warning" if waiting or batch.delivery == "queued" else "muted",
        has_children=True,
        expanded=waiting,
        document=sheet_address(batch.id),
        actions=actions if waiting else (resend,) if batch.delivery == "queued" else (),
    )


def _item_node(batch: BatchView, item: dict[str, Any]) -> Node:
    word, icon, tone = DECISIONS[item["decision"]]
    title = item.get("finalTitle") or item["title"]
    texts = (title, item.get("finalDetail", item.get("detail")), item.get("annotation"))
    actions = (
        Action(_("Accept"), "items.decide", {"batch": batch.id, "accept": [item["id"]]}),
        Action(_("Reject"), "items.decide", {"batch": batch.id, "reject": [item["id"]]}),
    )
    return Node(
        f"{batch.id}/{item['id']}",
        one_line(title),
        "item",
        description=_(word),
        tooltip=printable(shorten("\n\n".join(filter(None, texts)), 2000)),
        icon=icon,
        tone=tone,
        document=sheet_address(batch.id),
        actions=actions if batch.state is BatchState.WAITING else (),
    )
