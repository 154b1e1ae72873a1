"""The reviewer that needs no model. It reports what is nearly always a mistake, and never approves."""

import re
from collections.abc import Iterator

from handoff_review.core.changes import ChangeSet, Discarded, FileChange
from handoff_review.core.line_diff import hunks
from handoff_review.core.redaction import find_secrets, redact
from handoff_review.core.report import ReportedFinding, Severity


def run_checks(changes: ChangeSet) -> list[ReportedFinding]:
    findings = [_discarded(entry) for entry in changes.discarded]
    for file in changes.files:
        findings += _in_file(file)
    return findings


def _in_file(file: FileChange) -> Iterator[ReportedFinding]:
    lines = (file.after or "").split("\n")
    for hunk in hunks(file.before or "", file.after or ""):
        for index in hunk.new:
            if find_secrets(lines[index]):
                title = "A secret was added"
            elif re.match("<{7} ", lines[index]):
                title = "A merge conflict is unresolved"
            else:
                continue
            yield ReportedFinding(
                severity=Severity.BLOCKER,
                title=title,
                path=file.path,
                line=index + 1,
                quote=redact(lines[index]),
            )


def _discarded(entry: Discarded) -> ReportedFinding:
    lines = "1 line" if entry.lines == 1 else f"{entry.lines} lines"
    return ReportedFinding(
        severity=Severity.BLOCKER,
        title="Someone else's uncommitted work was discarded",
        path=entry.path,
        detail=f"This session threw away {lines} that it didn't write and that no commit holds. "
        "Restore them from the diff's removed lines, unless that was asked for.",
    )
