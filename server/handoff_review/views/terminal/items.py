"""How `handoff items` looks in a terminal."""

from handoff_review.items.results import BatchList, BatchResult
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.terminal.paint import Painter, ago
from handoff_review.views.trees.items import DECISIONS

_STYLES = {"pending": "dim", "accept": "green", "reject": "red", "edit": "yellow"}


def batches(paint: Painter, result: BatchList) -> list[str]:
    rows = [
        [each.id, ago(each.created), one_line(each.title, 40), one_line(each.author, 30), each.status]
        for each in result.batches
    ]
    return paint.table(rows, ["bold", "dim", "", "cyan", ""]) or paint.prose(result.sentence())


def whole_batches(paint: Painter, result: BatchList) -> list[str]:
    drawn = (batch(paint, BatchResult(batch=each)) for each in result.batches)
    return [line for lines in drawn for line in ("", *lines)][1:] or paint.prose(result.sentence())


def batch(paint: Painter, result: BatchResult) -> list[str]:
    view = result.batch
    hint = _("Decide with `handoff items decide {id}`.", id=view.id) if view.state == "waiting" else ""
    status = paint.prose(f"{view.status} {hint}".strip())
    return [*heading(paint, result), "", *items(paint, result), "", *status]


def items(paint: Painter, result: BatchResult) -> list[str]:
    lines = []
    for item in result.batch.items:
        verdict = paint(_(DECISIONS[item["decision"]][0]), _STYLES[item["decision"]])
        title = " ".join((item.get("finalTitle") or item["title"]).split())
        lines.append(f"{paint(one_line(item['id']), 'bold')}  {verdict}  {paint(title)}")
        lines += paint.prose(item.get("finalDetail", item.get("detail", "")), indent=4)
        if note := item.get("annotation"):
            lines += paint.prose(_("Note: {text}", text=note), "cyan", indent=4)
    return lines


def heading(paint: Painter, result: BatchResult) -> list[str]:
    view = result.batch
    return [
        paint(f"{view.id}: {view.title}", "bold"),
        paint(_("From {author}", author=view.author), "dim"),
    ]
