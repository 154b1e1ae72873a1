"""The reviewer that needs no model. It reports what is nearly always a mistake, and never approves.

Its findings go to the author's model, so they are in English like any other reviewer's.
"""

from handoff_review.core.changes import ChangeSet, Discarded
from handoff_review.core.checks.added_lines import added_secrets, conflict_markers
from handoff_review.core.checks.changed_file import ChangedFile
from handoff_review.core.checks.weakened_tests import weakened_tests
from handoff_review.core.report import MAX_FINDINGS, ReportedFinding, Severity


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
        title = f"{len(rest)} more findings of these kinds are not listed"
        findings[MAX_FINDINGS - 1 :] = [ReportedFinding(severity=rest[0].severity, title=title)]
    return findings


def _discarded(entry: Discarded) -> ReportedFinding:
    lines = "1 line" if entry.lines == 1 else f"{entry.lines} lines"
    return ReportedFinding(
        severity=Severity.BLOCKER,
        title="Someone else's uncommitted work was discarded",
        path=entry.path,
        detail=f"This session threw away {lines} that it didn't write and that no commit holds. "
        "Unless that was asked for, restore the work from the diff's removed lines.",
    )
