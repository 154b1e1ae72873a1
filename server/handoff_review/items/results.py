"""A batch as the commands return it."""

from collections import Counter
from typing import Any

from handoff_review.items.model.answer import item_json
from handoff_review.items.model.batch import Batch, BatchState, Decision
from handoff_review.items.repository import BatchRepository
from handoff_review.items.services import ItemServices
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.outbox import Outbox
from handoff_review.text.i18n import _


class BatchView(Result):
    id: str
    title: str
    session: str | None
    author: str
    state: BatchState
    created: float
    released: bool
    undecided: int
    delivery: str | None  # "queued" or "delivered", once settled
    status: str
    items: list[dict[str, Any]]  # unless it is settled, with the verdicts of its draft


class BatchResult(Result):
    batch: BatchView

    def sentence(self) -> str:
        return f"{self.batch.id}: {self.batch.status}"


class BatchList(Result):
    batches: list[BatchView]

    def sentence(self) -> str:
        return "\n".join(f"{each.id}: {each.title}" for each in self.batches) or _("No items are waiting.")


def result_of(services: ItemServices, batch: Batch) -> BatchResult:
    return BatchResult(batch=view_of(services, batch))


def view_of(services: ItemServices, batch: Batch) -> BatchView:
    verdicts = services.batches.verdicts_so_far(batch)
    tally = Counter(verdict.decision for verdict in verdicts)
    delivery, delivery_text = _delivery_status(services.outbox, batch)
    return BatchView(
        id=batch.id,
        title=batch.title,
        session=services.batches.recipient_of(batch) if batch.waiting else batch.session,
        author=services.batches.author_of(batch),
        state=batch.state,
        created=batch.created,
        released=batch.released,
        undecided=tally[Decision.PENDING],
        delivery=delivery,
        status=f"{_progress(services.batches, batch, tally)} {delivery_text}".strip(),
        items=[
            item_json(item, verdict) | ({"detail": item.detail} if item.detail else {})
            for item, verdict in zip(batch.items, verdicts, strict=True)
        ],
    )


def _progress(batches: BatchRepository, batch: Batch, tally: Counter[Decision]) -> str:
    if batch.state is BatchState.DISMISSED:
        return (
            _("Dismissed. Your draft is kept, and wasn't sent.") if batches.draft(batch) else _("Dismissed.")
        )
    if batch.waiting and (n := tally[Decision.PENDING]):
        return _("{n} of {total} undecided.", n=n, total=len(batch.items))
    if batch.waiting:
        errors = batches.sheet(batch).errors
        return _("Not ready. {cause}", cause=errors[0]) if errors else _("Ready to submit.")
    return _(
        "{accepted} accepted, {rejected} rejected, {edited} edited.",
        accepted=tally[Decision.ACCEPT],
        rejected=tally[Decision.REJECT],
        edited=tally[Decision.EDIT],
    )


def _delivery_status(outbox: Outbox, batch: Batch) -> tuple[str | None, str]:
    """Whether the verdicts have reached the agent, as a word for programs and a sentence for people."""
    if batch.state is BatchState.DISMISSED:
        return None, ""
    if batch.released and not batch.session:
        return None, _(
            "The call has ended and its session is unknown, so give the agent the verdicts yourself."
        )
    if batch.waiting:
        return None, _("The call has ended, so the verdicts will go as a message.") if batch.released else ""
    message = outbox.stored.get(batch.delivery) if batch.delivery else None
    if batch.answered or (message and message.state == "delivered"):
        return "delivered", _("The agent has them.")
    return "queued", (message and message.waiting_for) or _("They are on their way to the agent.")
