"""What the model is told about a batch."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from handoff_review.items.model.batch import Batch, BatchState, Decision, Item, Verdict

NOBODY_THERE = (
    "Nobody can review these: this run is unattended and no editor is attached. Nothing was decided."
    " Don't treat any item as accepted; list them in your reply instead."
)
_RELEASED = (
    "The call was interrupted before the person decided, so don't treat any item as accepted."
    " The batch stays open: don't ask again."
)
_DISMISSED = "The person dismissed the batch without deciding. Don't treat any item as accepted."
_SETTLED = "Go ahead with accepted items, drop rejected ones, and use the person's own text for edited ones."


def structured(batch: Batch, summary: str | None = None) -> dict[str, Any]:
    return {
        "title": batch.title,
        "callId": batch.id,
        "released": bool(batch.items) and batch.state is not BatchState.SETTLED,
        "message": summary or _summary(batch),
        "items": [item_json(*pair) for pair in zip(batch.items, batch.outcome, strict=True)],
    }


def item_json(item: Item, verdict: Verdict) -> dict[str, Any]:
    fields = {
        "id": item.id,
        "title": item.title,
        "decision": verdict.decision.value,
        "finalTitle": verdict.final_title,
        "finalDetail": verdict.final_detail,
        "annotation": verdict.annotation,
    }
    return {name: value for name, value in fields.items() if value is not None}


def readable(batch: Batch, summary: str | None = None) -> str:
    lines = [f"Batch {batch.id}: {batch.title}", summary or _summary(batch)]
    for item, verdict in zip(batch.items, batch.outcome, strict=True):
        lines += _lines(item, verdict)
    return "\n".join(lines)


def late_message(batch: Batch) -> str:
    return f"Verdicts for an earlier review_items call, which ended before they came.\n{readable(batch)}"


def _summary(batch: Batch) -> str:
    if not batch.items:
        return "There were no items, so there is nothing to decide."
    if batch.state is BatchState.DISMISSED:
        return _DISMISSED
    if batch.waiting:
        return _RELEASED + (" Any verdicts will reach you as a message." if batch.session else "")
    tally = Counter(verdict.decision for verdict in batch.verdicts)
    accepted, rejected, edited = (tally[each] for each in (Decision.ACCEPT, Decision.REJECT, Decision.EDIT))
    return f"The person accepted {accepted}, rejected {rejected} and edited {edited}. {_SETTLED}"


def _lines(item: Item, verdict: Verdict) -> Iterator[str]:
    yield f"- {verdict.decision} [{_hanging(item.id)}] {_hanging(item.title)}"
    for label, text in (
        ("final title", verdict.final_title),
        ("final detail", verdict.final_detail),
        ("note", verdict.annotation),
    ):
        if text is not None:
            yield f"  {label}: {_hanging(text) or '(removed)'}"


def _hanging(text: str) -> str:
    """Further lines are indented, so that none can pass for another verdict."""
    return "\n    ".join(text.splitlines())
