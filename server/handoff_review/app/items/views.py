"""The Items tree, and a batch as a document to read."""

from typing import Any

from handoff_review.app.command import Call
from handoff_review.app.items.desk import Desk
from handoff_review.app.items.results import BatchView, view_of
from handoff_review.app.views import Action, Address, Node, TreeQuery
from handoff_review.core.items.batch import State
from handoff_review.core.markup import one_line, printable, shorten
from handoff_review.core.words import N_, _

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


async def document(call: Call, address: Address) -> str:
    desk = call.app.service(Desk)
    return desk.sheet_text(desk.get(address[1] if len(address) > 1 else ""))


async def tree(call: Call, query: TreeQuery) -> list[Node]:
    desk = call.app.service(Desk)
    if query.parent:
        batch = desk.stored.get(query.parent)
        view = view_of(call.app, batch) if batch else None
        return [_item_node(view, item) for item in view.items] if view else []
    batches = await desk.in_workspace(await call.workspace())
    batches.sort(key=lambda batch: (not batch.waiting, -batch.created))
    hint = _("No items yet. Ask your agent to use review_items for a list of proposals.")
    return [_batch_node(view_of(call.app, batch)) for batch in batches] or [Node("empty", hint, "empty")]


def _batch_node(batch: BatchView) -> Node:
    waiting, named = batch.state is State.WAITING, {"batch": batch.id}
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
        icon="checklist" if waiting else "pass" if batch.state is State.SETTLED else "circle-slash",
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
        actions=actions if batch.state is State.WAITING else (),
    )
