"""A finding at its place in a file as it is now."""

from dataclasses import dataclass

from handoff_review.reviews.model.review import Finding


@dataclass(frozen=True)
class Placed:
    """A finding where it is today."""

    finding: Finding
    path: str | None
    line: int | None
    end_line: int | None
    outdated: bool = False
    unchanged: bool = False  # its lines still read as they did for the reviewer
    applied: bool = False  # its suggestion was applied and is still there
    code: tuple[str, ...] = ()

    @property
    def location(self) -> str:
        if self.path and self.line:
            return f"{self.path}:{self.line}" + (f"-{self.end_line}" if self.end_line != self.line else "")
        return self.path or ""

    @property
    def can_apply(self) -> bool:
        return self.finding.suggestion is not None and self.finding.kept and self.unchanged
