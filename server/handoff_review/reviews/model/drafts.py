"""Turning a reported finding into one of ours, anchored in a file's text."""

from dataclasses import dataclass

from handoff_review.reviews.model.anchors import Span, place
from handoff_review.reviews.model.report import ReportedFinding
from handoff_review.reviews.model.review import Anchor, Finding
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import clean


@dataclass(frozen=True)
class StoredText:
    digest: str
    text: str


def draft(reported: ReportedFinding, reviewer: str, path: str | None, version: StoredText | None) -> Finding:
    """A finding without its id and round. `path` is the reported one, checked to be in the workspace."""
    finding = Finding(
        "", reviewer, 0, reported.severity, one_line(clean(reported.title), 300), clean(reported.detail), path
    )
    span = place(version.text, reported.line, reported.end_line, reported.quote) if version else None
    if version and span:
        lines = lines_at(version.text, span)
        finding.anchor = Anchor(version.digest, span.line, span.end_line)
        finding.quote = one_line(clean(lines[0])) if lines else ""
        suggestion = reported.suggestion
        # Applying a suggestion that redaction has touched would write the marker into the code.
        if suggestion and clean(suggestion) == suggestion.strip() and "REDACTED" not in suggestion:
            finding.suggestion = suggestion
    return finding


def lines_at(text: str, span: Span | Anchor) -> list[str]:
    return text.split("\n", span.end_line)[span.line - 1 : span.end_line]
