"""A finding in words: its label, its diagnostic and its thread of comments."""

from dataclasses import dataclass

from handoff_review.reviews.export.proof_wording import proof_label, proof_markdown, proof_view, transcript
from handoff_review.reviews.export.terms import relations, term, verdict_term
from handoff_review.reviews.model.review import AUTHOR, PERSON, Review
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.text.i18n import _
from handoff_review.text.markup import fenced, markdown_text, one_line, printable, shorten
from handoff_review.text.safe_markdown import safe_markdown
from handoff_review.views.editor import actions
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Action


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


def plain_text(mark: Mark, limit: int = 600) -> str:
    """The first line stands alone, since some editors show no more."""
    finding = mark.finding
    head = f"{one_line(mark.title, 300)} ({term(finding.reviewer)} · {state(mark)})"
    proof = transcript(proof_view(finding.proof), limit // 2) if finding.proof else ""
    return "\n".join(filter(None, (head, printable(shorten(mark.detail, limit)), proof)))


def comments(review: Review, mark: Mark) -> list[Comment]:
    finding = mark.finding
    parts = [f"**{markdown_text(mark.title)}**", safe_markdown(mark.detail)]
    parts += [proof_markdown(proof_view(finding.proof))] if finding.proof else []
    if mark.placed.changed:
        parts += [_("Its lines have changed. They were:"), fenced(printable(finding.quote))]
    elif mark.placed.gone:
        parts += [_("Its lines are gone. They were:"), fenced(printable(finding.quote))]
    if finding.suggestion is not None:
        parts += [_("Applied fix:") if mark.placed.applied else _("Suggested fix:"), _fix(mark)]
    opened = review.round_numbered(finding.round).opened if finding.reviewer != PERSON else None
    found = [Comment("finding", finding.reviewer, "\n\n".join(filter(None, parts)), opened)]
    found += [
        Comment(f"remark-{number}", remark.by, safe_markdown(remark.text), remark.at)
        for number, remark in enumerate(review.thread(finding))
    ]
    waiting = (each for each in review.questions if each.waiting and each.finding == finding.id)
    return found + [Comment("waiting", each.reviewer, f"*{_('Answering…')}*") for each in waiting]


def _fix(mark: Mark) -> str:
    placed = mark.placed
    if not placed.fix or not placed.fix_fits:
        return fenced(printable(placed.suggestion or ""))
    removed = [f"-{printable(line)}" for line in placed.shown_lines]
    added = [f"+{printable(line)}" for line in placed.fix]
    return fenced("\n".join(removed + added), "diff")


def hover(review: Review, mark: Mark) -> str:
    first, *rest = comments(review, mark)
    parts = [f"{label(mark)} · {markdown_text(first.author)}", first.body]
    return "\n\n".join(parts + [f"**{markdown_text(each.author)}:**\n\n{each.body}" for each in rest])


def replies(status: ReviewStatus, mark: Mark) -> list[tuple[Action, str]]:
    """What a reply box can do with its text, each with the argument that takes it."""
    named, is_open = {"ids": [mark.key]}, mark.finding.status == "open" and not status.review.closed
    offered = (
        (actions.can_ask(status, mark), Action(_("Ask the reviewer"), "ask", {"id": mark.key}), "text"),
        (is_open, Action(_("Reject with this reason"), "reject", named), "note"),
        (is_open, Action(_("Accept with this note"), "accept", named), "note"),
    )
    return [(action, field) for applies, action, field in offered if applies]
