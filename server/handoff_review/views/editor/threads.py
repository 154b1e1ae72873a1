"""A finding in words: its label, its diagnostic and its thread of comments."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff

from handoff_review.reviews.export.proof_wording import proof_label, proof_markdown, proof_view, transcript
from handoff_review.reviews.export.terms import relations, term, verdict_term
from handoff_review.reviews.model.review import AUTHOR, PERSON, Review
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.text.i18n import _
from handoff_review.text.markup import fenced, markdown_text, one_line, printable, shorten
from handoff_review.text.safe_markdown import safe_markdown
from handoff_review.views.editor import actions
from handoff_review.views.editor.documents import outside_fences
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Action

# Editors show only the top of a comment or a popup. A fix that would be below that goes before the detail.
_LINES_IN_SIGHT = 16
_WIDTH = 100


@dataclass(frozen=True)
class Comment:
    id: str
    by: str  # a reviewer's name, AUTHOR or PERSON
    body: str  # Markdown
    at: float | None = None

    @property
    def author(self) -> str:
        return term(self.by)

    @property
    def role(self) -> str:
        return self.by if self.by in (AUTHOR, PERSON) else "reviewer"


def state(mark: Mark) -> str:
    finding = mark.finding
    if finding.status != "open":
        return term(finding.status)
    proof = [proof_label(finding.proof)] if finding.proof else []
    if mark.placed.applied:
        return " · ".join([_("fix applied"), *proof])
    verdict = " · ".join([verdict_term(finding), *proof, *relations(finding)])
    lines = "outdated" if mark.placed.outdated else "changed" if mark.placed.changed else None
    return f"{verdict} · {term(lines)}" if lines and finding.kept else verdict


def label(mark: Mark) -> str:
    return f"{mark.finding.id} · {term(mark.finding.severity)} · {state(mark)}"


def marked(text: str) -> str:
    """How the current finding's label stands out, wherever it is drawn."""
    return f"▶ {text}"


def headline(mark: Mark) -> str:
    return f"{one_line(mark.title, 300)} ({term(mark.finding.reviewer)} · {state(mark)})"


def plain_text(mark: Mark, limit: int = 600) -> str:
    """The first line stands alone, since some editors show no more."""
    proof = transcript(proof_view(mark.finding.proof), limit // 2) if mark.finding.proof else ""
    return "\n".join(filter(None, (headline(mark), printable(shorten(mark.detail, limit)), proof)))


def comments(review: Review, mark: Mark) -> list[Comment]:
    finding, fix = mark.finding, _fix(mark)
    title, about = f"**{markdown_text(mark.title)}**", [safe_markdown(mark.detail)]
    about += [proof_markdown(proof_view(finding.proof))] if finding.proof else []
    if mark.placed.changed:
        about += [_("Its lines have changed. They were:"), fenced(printable(finding.quote))]
    elif mark.placed.gone:
        about += [_("Its lines are gone. They were:"), fenced(printable(finding.quote))]
    opened = review.round_numbered(finding.round).opened if finding.reviewer != PERSON else None
    whole = _paragraphs(title, *about, fix)
    if fix and any(about) and whole.count("\n") + len(whole) // _WIDTH > _LINES_IN_SIGHT:
        found = [
            Comment("finding", finding.reviewer, _paragraphs(title, fix), opened),
            Comment("detail", finding.reviewer, _paragraphs(*about), opened),
        ]
    else:
        found = [Comment("finding", finding.reviewer, whole, opened)]
    found += [
        Comment(f"remark-{number}", remark.by, safe_markdown(remark.text), remark.at)
        for number, remark in enumerate(review.thread(finding))
    ]
    waiting = (each for each in review.questions if each.waiting and each.finding == finding.id)
    return found + [Comment("waiting", each.reviewer, f"*{_('Answering…')}*") for each in waiting]


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def with_spaced_tables(body: str) -> str:
    """VS Code draws a comment's tables with no lines and no padding, so their cells would run together."""
    lines = body.split("\n")
    for number, line in outside_fences(lines) if "\n| " in body else ():
        if line.startswith("| ") and line.strip("|-: "):
            lines[number] = line.replace(" | ", "&emsp; | ")
    return "\n".join(lines)


def _fix(mark: Mark) -> str:
    placed = mark.placed
    if mark.finding.suggestion is None:
        return ""
    caption = _("Applied fix:") if placed.applied else _("Suggested fix:")
    if not placed.fix or not placed.fix_fits:
        return _paragraphs(caption, fenced(printable(placed.suggestion or "")))
    return _paragraphs(
        caption, fenced(printable("\n".join(_changes(placed.shown_lines, placed.fix))), "diff")
    )


def _changes(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Only the lines that differ and their neighbours, since a fix may repeat a whole function."""
    lines = list(unified_diff(old, new, n=1, lineterm=""))[3:]
    return [" …" if line.startswith("@@") else line for line in lines]


def hover(review: Review, mark: Mark) -> str:
    first, *rest = comments(review, mark)
    said = (
        each.body if each.id == "detail" else f"**{markdown_text(each.author)}:**\n\n{each.body}"
        for each in rest
    )
    return _paragraphs(f"{label(mark)} · {markdown_text(first.author)}", first.body, *said)


def replies(status: ReviewStatus, mark: Mark) -> list[tuple[Action, str]]:
    """What a reply box can do with its text, each with the argument that takes it."""
    named, is_open = {"ids": [mark.key]}, mark.finding.status == "open" and not status.review.closed
    if actions.is_own(mark):
        return (
            [(Action(_("Add a note"), "accept", named), "note")] if is_open and mark.finding.accepted else []
        )
    offered = (
        (actions.can_ask(status, mark), Action(_("Ask the reviewer"), "ask", {"id": mark.key}), "text"),
        (is_open, Action(_("Reject with this reason"), "reject", named), "note"),
        (is_open, Action(_("Accept with this note"), "accept", named), "note"),
    )
    return [(action, field) for applies, action, field in offered if applies]
