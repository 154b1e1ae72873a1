"""The reviewer that needs no model. It reports what is nearly always a mistake, and never approves."""

from handoff_review.changes.model.change_set import ChangeSet, Discarded
from handoff_review.reviews.checks.added_lines import added_secrets, conflict_markers
from handoff_review.reviews.checks.changed_file import ChangedFile
from handoff_review.reviews.checks.weakened_tests import weakened_tests
from handoff_review.reviews.checks.wording import CheckMessage
from handoff_review.reviews.model.report import MAX_FINDINGS, ReportedFinding, Severity


def run_checks(changes: ChangeSet) -> list[ReportedFinding]:
    """The worst first."""
    files = [ChangedFile(change) for change in changes.files]
    findings = [_discarded(entry) for entry in changes.discarded]
    for file in files:
        findings += [*added_secrets(file), *conflict_markers(file)]
    findings += weakened_tests(files)
    findings.sort(key=lambda finding: finding.severity.rank)
    if len(findings) > MAX_FINDINGS:
        rest = findings[MAX_FINDINGS - 1 :]
        title = CheckMessage.MORE.format(n=len(rest))
        findings[MAX_FINDINGS - 1 :] = [ReportedFinding(severity=rest[0].severity, title=title)]
    return findings


def _discarded(entry: Discarded) -> ReportedFinding:
    return ReportedFinding(
        severity=Severity.BLOCKER,
        title=CheckMessage.DISCARDED,
        path=entry.path,
        detail=CheckMessage.DISCARDED_ADVICE.format(n=entry.lines),
    )
