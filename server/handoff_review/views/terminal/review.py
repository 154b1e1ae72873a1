"""How a review looks in a terminal."""

from handoff_review.reviews.commands.apply import Applied
from handoff_review.reviews.export import terms
from handoff_review.reviews.export.markdown import in_reading_order
from handoff_review.reviews.export.proof_wording import transcript
from handoff_review.reviews.export.schema import FindingView, ProofView, ReviewView
from handoff_review.reviews.export.terms import line_count, term
from handoff_review.reviews.model.review import CHECKS, Question, Review
from handoff_review.reviews.model.status import ReviewState
from handoff_review.reviews.services import ReviewServices
from handoff_review.text.i18n import _, ngettext
from handoff_review.views.reviews import wording
from handoff_review.views.reviews.results import ReviewResult
from handoff_review.views.terminal.paint import Painter, clip

_SEVERITY = {"blocker": "bold red", "major": "red", "minor": "yellow", "nit": "blue"}
_PROOF = {"reproduced": "bold red", "passes": "bold green"}
_MAX_FILES = 10
_SCREEN_LINES = 24
_MAX_OUTPUT_LINES = 12


def progress(services: ReviewServices, review: Review) -> str:
    activity = services.reviewer_sessions.activity
    if not review.round.snapshot:
        return _("Waiting for the author's turn to end (--now doesn't)")
    running = {run.reviewer for run in review.round.runs if run.unfinished}
    doing = [
        f"{reviewer.name}: {activity.get((review.id, reviewer.name)) or _('reviewing')}"
        for reviewer in review.reviewers
        if reviewer.name in running or (review.id, reviewer.name) in activity
    ]
    if doing:
        return " · ".join([_("round {n}", n=review.round.number), *wording.parts_done(review.round), *doing])
    if review.proving:
        return _("Running the proofs of {ids}", ids=", ".join(each.id for each in review.proving))
    status = services.reviews.status_of(review)
    if review.looping and status.delivery:
        return status.delivery.waiting_for or _("The author is working on the feedback")
    if tests := activity.get((review.id, CHECKS)):
        return f"{CHECKS}: {tests}"
    return _("Checking") if running else _("Waiting for the reviewer")


def _heading(paint: Painter, review: ReviewView) -> list[str]:
    look = "bold"
    if review.state in (ReviewState.FAILED, ReviewState.STALE):
        look = "bold red"
    elif review.outcome == "approve":
        look = "bold green"
    earlier = review.round < len(review.rounds)
    headline = (
        f"{_('Review {id}', id=review.id)} · {_('round {n}', n=review.round)}" if earlier else review.headline
    )
    size = wording.size_of_files(review.files)
    if (count := len({part.number for part in review.parts})) > 1:
        size += f" · {ngettext('{n} part', '{n} parts', count)}"
    return [*paint.prose(headline, look), *paint.prose(f"{review.title} · {size}", "dim")]


def _footer(paint: Painter, review: ReviewView, *, with_next: bool) -> list[str]:
    def capped(lines: list[str]) -> list[str]:
        more = [paint(_("… and {n} more", n=len(lines) - _MAX_FILES), "yellow")] if lines[_MAX_FILES:] else []
        return lines[:_MAX_FILES] + more

    named = set(review.named)
    left_out = [
        paint(_("Left out: {path} ({reason})", path=entry.path, reason=entry.reason), "yellow")
        + (paint(f" · {_('named, not read')}", "dim") if entry.path in named else "")
        for entry in review.left_out
        if entry.unseen_work
    ]
    left_out += [
        paint(f"{file.path} ({term(file.kind)}) · {_('named, not read')}", "dim")
        for file in review.files
        if file.kind and file.path in named
    ]
    unreviewed = [
        paint(_("Unreviewed: {path} ({lines})", path=each.path, lines=line_count(each.lines)), "yellow")
        for each in review.unreviewed
    ]
    lines = capped(left_out) + capped(
        unreviewed if any(run.outcome for run in review.rounds[-1].runs) else []
    )
    if review.usage.tokens:
        spent = terms.cost(review.usage)
        if len(review.rounds) > 1:
            this = review.rounds[review.round - 1].usage.tokens
            spent = _("{total} in all; {n:,} in this round", total=spent, n=this)
        lines += paint.prose(spent, "dim")
    lines += paint.prose(review.auto_stopped or "", "bold")
    only_checks = wording.only_checks_ran([reviewer.name for reviewer in review.reviewers])
    lines += paint.prose(only_checks, "yellow")
    lines += paint.prose(review.next if with_next and (review.findings or not only_checks) else "", "dim")
    return ["", *lines] if lines else []


def report(paint: Painter, review: ReviewView, *, with_next: bool = True) -> list[str]:
    lines = _heading(paint, review)
    for run in review.rounds[review.round - 1].runs:
        if run.error and (with_next or len(review.reviewers) > 1):
            lines += ["", *paint.prose(f"{run.reviewer}: {run.error}", "red")]
        elif run.summary:
            lines += ["", *paint.prose(f"{run.reviewer}: {run.summary}")]
        if run.raw:
            lines += ["", *paint.prose(run.raw, "dim", indent=2)]
    group = None
    for each in (kept := in_reading_order([each for each in review.findings if each.kept])):
        lines += ["", *finding(paint, each, with_code=each.group != group)]
        group = each.group
    for question in review.questions:
        if not question.finding:
            lines += ["", *_remark(paint, "person", question.text), *_said(paint, question)]
    # By now the worst finding has scrolled off the screen.
    listed = kept if len(lines) > _SCREEN_LINES else []
    if listed := [*listed, *(each for each in review.findings if not each.kept)]:
        lines += ["", *_rows(paint, listed)]
    return lines + _footer(paint, review, with_next=with_next)


def finding(paint: Painter, finding: FindingView, *, with_code: bool = True) -> list[str]:
    facts = [term(finding.reviewer)]
    facts += [label for label in finding.labels if label != term("pending")]
    facts += [term(finding.status)] if finding.status != "open" else []
    facts += [] if with_code else [_("same lines as above")]
    lead = (f"{finding.id} ", "bold"), (f"{term(finding.severity)} ", _SEVERITY[finding.severity])
    where = f"{paint(finding.location, 'cyan')} " if finding.path else ""
    lines = [
        *paint.item(*lead, text=finding.title, style="bold"),
        f"   {where}{paint(' · '.join(facts), 'dim')}",
    ]
    if with_code and finding.code:
        code = [clip(line, paint.width - 12) if paint.width else line for line in finding.code]
        for offset, text in enumerate(paint.code(code, finding.path or "")):
            number = finding.line + offset if finding.line and finding.status != "outdated" else ""
            lines.append(f"   {paint(f'{number:>4} │', 'dim')} {text}")
    lines += paint.prose(finding.detail, indent=3)
    lines += _proof(paint, finding.proof) if finding.proof else []
    if finding.suggestion:
        hint = (
            _("Suggested fix (`handoff apply {id}`):", id=finding.id)
            if finding.can_apply
            else _("Suggested fix:")
        )
        lines.append("   " + paint(_("Applied fix:") if finding.applied else hint, "dim"))
        lines += [
            f"        {paint(f'+ {line}', 'green')}" for line in finding.suggestion.rstrip("\n").split("\n")
        ]
    return lines + [line for remark in finding.thread for line in _remark(paint, remark.by, remark.text)]


def _proof(paint: Painter, proof: ProofView) -> list[str]:
    """Of a long output its end, and before that the line that was expected."""
    lines = paint.prose(proof.label, _PROOF.get(proof.state, "yellow"), indent=3)
    lines += paint.prose(proof.note, "dim", indent=3)
    if proof.files:
        lines += paint.prose(_("With its own files: {paths}", paths=", ".join(proof.files)), "dim", indent=3)
    said, start = transcript(proof).expandtabs(4).split("\n"), proof.command.count("\n") + 1
    if early := said[start:-_MAX_OUTPUT_LINES]:
        expected = [line for line in early if proof.expect and proof.expect in line]
        said[start:-_MAX_OUTPUT_LINES] = ["…", *([expected[0], "…"] if expected else [])]
    said[start:] = [clip(line, paint.width - 8) if paint.width else line for line in said[start:]]
    return lines + [f"     {paint('│', 'dim')} {paint(line)}".rstrip() for line in said]


def proofs(paint: Painter, findings: list[FindingView]) -> list[str]:
    lines: list[str] = []
    for finding in findings:
        if finding.proof:
            lines += [
                "",
                *paint.item((f"{finding.id} ", "bold"), text=finding.title),
                *_proof(paint, finding.proof),
            ]
    return lines[1:]


def _remark(paint: Painter, by: str, text: str) -> list[str]:
    return paint.prose(f"↳ {term(by)}: {text}", "italic", indent=3)


def _said(paint: Painter, question: Question) -> list[str]:
    return _remark(
        paint, question.reviewer, question.failure.message if question.failure else question.answer or "…"
    )


def _rows(paint: Painter, findings: list[FindingView]) -> list[str]:
    def row(finding: FindingView) -> list[str]:
        verdict, *relations = finding.labels
        state = term(finding.status)
        if (
            finding.status == "open"
            or (finding.status == "outdated" and not finding.kept)
            or finding.disputed
        ):
            state = verdict
        title = " · ".join([*relations, *([finding.proof.label] if finding.proof else []), finding.title])
        return [finding.id, term(finding.severity), state, finding.location, title]

    return paint.table(list(map(row, findings)), ["bold", "", "dim", "cyan", ""])


def status(paint: Painter, review: ReviewView) -> list[str]:
    lines = _heading(paint, review) + paint.prose(wording.author_session(review), "dim")
    for reviewer in review.reviewers:
        if reviewer.name != CHECKS:
            held = wording.protection(reviewer.protection) if reviewer.protection else None
            login = reviewer.protection.login if reviewer.protection else None
            facts = (reviewer.name, reviewer.model, login, held, reviewer.session, reviewer.activity)
            lines += paint.prose(" · ".join(filter(None, facts)), "dim")
    for reason in wording.why_no_lab(each.protection for each in review.reviewers):
        lines += paint.prose(reason, "dim")
    lines += paint.prose(review.error or "", "red")
    if review.findings:
        lines += ["", *_rows(paint, sorted(review.findings, key=lambda each: not each.disputed))]
    return lines + _footer(paint, review, with_next=True)


def outcome(paint: Painter, result: ReviewResult) -> list[str]:
    review = result.review
    lines = [f"{paint(result.message)} {paint(review.headline, 'dim')}"]
    if len(paint.prose(f"{result.message} {review.headline}")) > 1:
        lines = paint.prose(result.message) + paint.prose(review.headline, "dim")
    return lines + paint.prose(review.next if review.delivery else "", "dim")


def answer(paint: Painter, review: ReviewView, question: Question) -> list[str]:
    spent = _("{total} in all", total=terms.cost(review.usage))
    return [*paint.prose(f"{question.reviewer}: {question.answer}"), paint(spent, "dim")]


def fix(paint: Painter, result: Applied) -> list[str]:
    return [
        paint(f"{result.path}:{result.line}", "cyan"),
        *(paint(f"-{line}", "red") for line in result.removed),
        *(paint(f"+{line}", "green") for line in result.added),
        *paint.prose(result.sentence()),
    ]
