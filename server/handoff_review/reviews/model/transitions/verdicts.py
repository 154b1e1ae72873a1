"""What the person decides about findings."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import PERSON, Finding, Remark, Review, Verdict
from handoff_review.reviews.model.transitions.edits import (
    require_open,
    with_findings,
    with_new_findings,
    with_remark,
)
from handoff_review.text.i18n import _


def decide(review: Review, ids: Sequence[str], verdict: Verdict, note: str, now: float) -> Review:
    return with_findings(review, *(_decided(each, verdict, note, now) for each in _named(review, ids)))


def reject_as_duplicate(review: Review, ids: Sequence[str], original: str, note: str, now: float) -> Review:
    chosen, first = _named(review, ids), review.finding(original)
    if first in chosen or not first.kept:
        raise Refusal(
            Code.INVALID,
            _(
                "{id} can't stand for the duplicate: it must be another finding that is open and kept.",
                id=first.id,
            ),
            _("Name the finding that stays, or reject without --duplicate-of."),
        )
    worst = min((each.severity for each in (first, *chosen)), key=lambda severity: severity.rank)
    duplicates = (replace(_decided(each, "reject", note, now), duplicate_of=first.id) for each in chosen)
    return with_findings(review, replace(first, severity=worst), *duplicates)


def rewrite(review: Review, key: str, title: str, detail: str | None, note: str, now: float) -> Review:
    """The reviewer's own words are kept. With no `detail`, the one that it has stays."""
    (finding,) = _named(review, [key])
    if finding.original_title is None:
        finding = replace(finding, original_title=finding.title, original_detail=finding.detail)
    finding = replace(finding, title=title, detail=finding.detail if detail is None else detail)
    return with_findings(review, _decided(finding, "accept", note, now))


def mark_applied(review: Review, key: str, now: float) -> Review:
    return with_findings(review, replace(_decided(review.finding(key), "accept", "", now), applied=True))


def add_own_finding(review: Review, draft: Finding) -> Review:
    require_open(review)
    return with_new_findings(review, replace(draft, verdict="accept"))


def regrade_own_finding(review: Review, key: str, severity: Severity) -> Review:
    return with_findings(review, replace(_own(review, key), severity=severity))


def withdraw_own_finding(review: Review, key: str) -> Review:
    """It stays in the store, since its id may have been sent to the author."""
    finding = _own(review, key)
    return with_findings(review, replace(finding, status="withdrawn", settled_round=review.briefed_round))


def _own(review: Review, key: str) -> Finding:
    (finding,) = _named(review, [key])
    if finding.reviewer != PERSON or finding.status != "open":
        raise Refusal(
            Code.INVALID,
            _("{id} is not an open finding that you added.", id=finding.id),
            _("A reviewer's finding can be rejected, deferred or edited."),
        )
    return finding


def carry_in(review: Review, source: Review, paths: Collection[str]) -> Review:
    """Takes over a closed review's accepted, unfixed findings in those files."""
    copies = (
        replace(
            each,
            carried_from=f"{source.id}.{each.id}",
            remarks=tuple(source.thread(each)),
            like=None,
            confirmed=False,
        )
        for each in source.unfixed
        if each.path in paths
    )
    return with_new_findings(review, *copies)


def carry_out(review: Review, target: Review) -> Review:
    """Notes which findings `target` has taken over."""
    copies = {each.carried_from: f"{target.id}.{each.id}" for each in target.findings}
    taken = (
        replace(each, carried_to=copy)
        for each in review.findings
        if (copy := copies.get(f"{review.id}.{each.id}"))
    )
    return with_findings(review, *taken)


def _named(review: Review, ids: Sequence[str]) -> list[Finding]:
    """A closed review's findings still block `gate`, so one that is named in full can be ruled on."""
    if not all("." in key for key in ids):
        require_open(review)
    findings = list({each.id: each for each in map(review.finding, ids)}.values())
    if review.closed and (carried := next((each for each in findings if each.carried_to), None)):
        raise Refusal(
            Code.INVALID,
            _("{id} was carried into a later review, as {copy}.", id=carried.id, copy=carried.carried_to),
            _("Rule on it there."),
        )
    return findings


def _decided(finding: Finding, verdict: Verdict, note: str, now: float) -> Finding:
    if verdict == "accept" and finding.original_title is not None:
        verdict = "edit"
    finding = replace(finding, verdict=verdict, duplicate_of=None, auto_rejected=False, author_disputes=False)
    if finding.kept:  # in a reopened review, this is newer than any verdict on its copy
        finding = replace(finding, carried_to=None)
    if finding.accepted and finding.status == "withdrawn":
        finding = replace(finding, status="open", settled_round=None)
    return with_remark(finding, Remark(PERSON, note, now, "reason" if finding.set_aside else "note"))
