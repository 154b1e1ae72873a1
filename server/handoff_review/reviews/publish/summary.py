"""A pull request's description, written with no model from what we saw."""

from collections.abc import Sequence
from dataclasses import dataclass

from handoff_review.changes.model.change_set import FileChange
from handoff_review.reviews.export.schema import FindingView, ReviewView
from handoff_review.reviews.export.terms import line_count, term
from handoff_review.reviews.model.review import CHECKS, without_part
from handoff_review.reviews.publish.github_text import for_github
from handoff_review.sessions.model.session import LogLine
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import code_span, fenced, markdown_text, one_line, printable, shorten
from handoff_review.text.redaction import redact

_MOST_LISTED = 50


@dataclass(frozen=True)
class Facts:
    goal: Sequence[str]  # commits' subjects, or the author's own account
    prompts: Sequence[str]  # empty unless the person asked for them
    files: Sequence[FileChange]  # over all rounds
    checks: Sequence[LogLine]
    last_change: float


def summary_markdown(review: ReviewView, facts: Facts) -> str:
    # Once it is escaped or cut, a secret may no longer look like one.
    goal = [markdown_text(one_line(redact(each), 600)) for each in facts.goal]
    prompts = [fenced(printable(shorten(each, 2000)), "text") for each in facts.prompts[:10]]
    files = [f"{code_span(each.path)} +{each.added} -{each.removed}" for each in facts.files]
    files += [
        f"{code_span(each.path)}: {markdown_text(each.reason)}"
        for each in review.left_out
        if each.unseen_work
    ]
    unreviewed = [f"{code_span(each.path)}: {line_count(each.lines)}" for each in review.unreviewed]
    unreviewed += [f"{code_span(path)}: {_('named, not read')}" for path in review.named]
    sections = {
        _("Goal"): "\n\n".join(filter(None, ["".join(goal) if len(goal) == 1 else _list(goal), *prompts])),
        _("What changed"): _list(files),
        _("Tests"): _list([_check(each, facts.last_change) for each in facts.checks])
        or _("No test, build or lint run was recorded."),
        _("Review"): "\n\n".join(
            filter(None, (_outcome(review), _list(list(map(_finding, review.findings)))))
        ),
        _("Unreviewed"): _list(unreviewed),
    }
    return for_github("\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items() if body)) + "\n"


def _list(entries: Sequence[str]) -> str:
    more = [_("… and {n} more", n=len(entries) - _MOST_LISTED)] if entries[_MOST_LISTED:] else []
    return "\n".join(f"- {entry}" for entry in (*entries[:_MOST_LISTED], *more))


def _check(run: LogLine, last_change: float) -> str:
    result = {True: _("passed"), False: _("failed"), None: _("result unknown")}[run.succeeded]
    is_outdated = last_change > (run.began or run.at)
    return f"{code_span(one_line(run.text))}: {result}" + (
        f" ({_('files changed since')})" if is_outdated else ""
    )


def _outcome(review: ReviewView) -> str:
    reports = [
        (each.number, without_part(run.reviewer))
        for each in review.rounds
        for run in each.runs
        if run.state == "done" and run.reviewer != CHECKS
    ]
    if not reports:
        return _("No model reviewed this change. Only the built-in checks ran.")
    return ngettext(
        "Reviewed by {names} in {n} round: {outcome}.",
        "Reviewed by {names} in {n} rounds: {outcome}.",
        len({number for number, _name in reports}),
        names=markdown_text(", ".join(dict.fromkeys(name for _number, name in reports))),
        outcome=review.outcome_text or _("no outcome"),
    )


def _finding(finding: FindingView) -> str:
    states = [term(finding.status)] if finding.status in ("fixed", "withdrawn") else [finding.labels[0]]
    states += [term("open")] if finding.kept else []
    states += [finding.proof.label] if finding.proof else []
    place = f" ({code_span(finding.path)})" if finding.path else ""
    return f"**{term(finding.severity)}** {markdown_text(finding.title)}{place}: {', '.join(states)}"
