"""A round's report as Markdown, for a pull request or an editor."""

from handoff_review.reviews.export.proof_wording import proof_markdown
from handoff_review.reviews.export.schema import FindingView, ReviewView
from handoff_review.reviews.export.terms import cost, line_count, term
from handoff_review.reviews.model.review import CHECKS
from handoff_review.text.i18n import _
from handoff_review.text.markup import code_span, fenced, markdown_text, printable
from handoff_review.text.safe_markdown import safe_markdown


def in_reading_order(findings: list[FindingView]) -> list[FindingView]:
    """Disputed ones and then the worst first, with those on overlapping lines together."""
    worst: dict[str, int] = {}
    for finding in findings:
        worst[finding.group] = min(finding.priority, worst.get(finding.group, finding.priority))
    return sorted(findings, key=lambda each: (worst[each.group], int(each.group[1:]), each.priority))


def report_markdown(review: ReviewView) -> str:
    has_model = any(each.name != CHECKS for each in review.reviewers)
    outcome = (review.outcome_text or _("no outcome")) if has_model else _("not reviewed: checks only")
    parts = [
        f"# {_('Review {id}', id=review.id)} · {_('round {n}', n=review.round)} · {outcome}",
        markdown_text(review.title),
    ]
    for run in review.rounds[review.round - 1].runs:
        name = markdown_text(run.reviewer)
        if run.error:
            parts.append(f"**{name}** ({_('failed')}): {markdown_text(run.error)}")
        elif run.summary:
            parts.append(safe_markdown(run.summary, f"**{name}**:"))
        if run.raw:
            parts.append(fenced(printable(run.raw), "text"))
    kept = [finding for finding in review.findings if finding.kept]
    for finding in in_reading_order(kept):
        parts += [f"## {finding.id} · {markdown_text(finding.title)}", finding_markdown(finding)]
    if settled := [finding for finding in review.findings if not finding.kept]:
        parts += [f"## {_('Settled')}", "\n".join(map(_settled_line, settled))]
    if questions := [question for question in review.questions if not question.finding]:
        parts.append(f"## {_('Questions')}")
        for question in questions:
            answer = question.failure.message if question.failure else question.answer or "…"
            parts += [_remark("person", question.text), _remark(question.reviewer, answer)]
    if review.unreviewed and any(run.outcome for run in review.rounds[-1].runs):
        entries = [f"- {code_span(each.path)}: {line_count(each.lines)}" for each in review.unreviewed]
        parts += [f"## {_('Unreviewed')}", "\n".join(entries)]
    named = set(review.named)
    entries = [f"- {code_span(each.path)}: {markdown_text(each.reason)}" for each in review.left_out]
    entries += [
        f"- {code_span(file.path)}: {term(file.kind)} · {_('named, not read')}"
        for file in review.files
        if file.kind and file.path in named
    ]
    if entries:
        parts += [f"## {_('Left out')}", "\n".join(entries)]
    if review.usage.tokens:
        parts.append(f"*{cost(review.usage)}*")
    return "\n\n".join(parts) + "\n"


def finding_markdown(finding: FindingView, *, with_code: bool = True) -> str:
    """Everything but its title."""
    facts = [f"**{term(finding.severity)}**", code_span(finding.location) if finding.path else ""]
    facts += [markdown_text(term(finding.reviewer)), *finding.labels]
    facts += [term(finding.status)] if finding.status != "open" else []
    parts = [" · ".join(filter(None, facts))]
    if with_code and finding.code:
        parts.append(fenced(printable("\n".join(finding.code))))
    parts.append(safe_markdown(finding.detail))
    parts += [proof_markdown(finding.proof)] if finding.proof else []
    if finding.suggestion:
        parts += [
            _("Applied fix:") if finding.applied else _("Suggested fix:"),
            fenced(printable(finding.suggestion)),
        ]
    parts += [_remark(remark.by, remark.text) for remark in finding.thread]
    return "\n\n".join(filter(None, parts))


def _remark(by: str, text: str) -> str:
    return "> " + safe_markdown(text, f"**{markdown_text(term(by))}:**").replace("\n", "\n> ")


def _settled_line(finding: FindingView) -> str:
    state = term(finding.status if finding.status in ("fixed", "withdrawn") else finding.verdict)
    state = " · ".join([state, *finding.labels[1:], *([finding.proof.label] if finding.proof else [])])
    note = f" ({markdown_text(' '.join(finding.note.split()))})" if finding.note else ""
    return f"- {finding.id} {state}: {markdown_text(finding.title)}{note}"
