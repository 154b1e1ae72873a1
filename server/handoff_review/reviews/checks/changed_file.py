"""A changed file as the checks read it. Lines count from 0."""

import re
from functools import cached_property

from handoff_review.changes.model.change_set import FileChange
from handoff_review.reviews.model.excerpts import redacted_lines
from handoff_review.reviews.model.report import ReportedFinding, Severity
from handoff_review.text.line_diff import Hunk, hunks
from handoff_review.text.redaction import redact

_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|e2e|testdata|fixtures?|\w+\.Tests?)/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+)$"
    r"|(?:[._-](?:tests?|spec|cy|unittest)|\w(?:Tests?|Spec)|[a-z]IT)\.\w+$"
)
_LONGEST_QUOTE = 200


class ChangedFile:
    def __init__(self, change: FileChange) -> None:
        self.path = change.path
        self.before = (change.before or "").removeprefix("\ufeff")
        self.after = (change.after or "").removeprefix("\ufeff")
        self.is_test = any(_TEST_PATH.search(path) for path in (change.path, change.old_path) if path)

    @cached_property
    def old(self) -> list[str]:
        return self.before.split("\n")

    @cached_property
    def new(self) -> list[str]:
        return self.after.split("\n")

    @cached_property
    def hunks(self) -> list[Hunk]:
        return hunks(self.before, self.after)

    @cached_property
    def added(self) -> set[int]:
        return {index for hunk in self.hunks for index in hunk.new}

    def finding(
        self, severity: Severity, title: str, detail: str, line: int | None, end_line: int | None = None
    ) -> ReportedFinding:
        quote = "" if line is None else redacted_lines(self.after, line + 1, line + 1)[0]
        return ReportedFinding(
            severity=severity,
            title=redact(title),
            detail=redact(detail),
            path=self.path,
            line=None if line is None else line + 1,
            end_line=None if end_line is None else end_line + 1,
            quote=quote.strip()[:_LONGEST_QUOTE],
        )
