"""A finding at its place in a file as it is now."""

from dataclasses import dataclass, field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.excerpts import redacted_lines, without_secrets_of
from handoff_review.reviews.model.review import Finding
from handoff_review.text.i18n import _

_MAX_CODE_LINES = 8
_MAX_CODE_WIDTH = 400


@dataclass(frozen=True)
class Placed:
    finding: Finding
    path: str | None
    line: int | None
    end_line: int | None
    outdated: bool = False  # its lines are gone, and `line` is where they were
    unchanged: bool = False  # its lines still read as they did for the reviewer
    fix: tuple[str, ...] | None = None  # the lines that its suggestion means, where that is clear
    fix_fits: bool = False  # its lines are unchanged, and nobody has added the fix beside them
    applied: bool = False  # its suggestion was applied and is still there
    reviewed_text: str = field(default="", repr=False)
    text: str = field(default="", repr=False)

    @property
    def location(self) -> str:
        if self.path and self.line:
            return f"{self.path}:{self.line}" + (f"-{self.end_line}" if self.end_line != self.line else "")
        return self.path or ""

    @property
    def changed(self) -> bool:
        """Its lines were edited or rewritten, other than by its own fix."""
        return bool(self.line) and not (self.unchanged or self.outdated or self.applied)

    @property
    def gone(self) -> bool:
        """Its lines were removed, other than by its own fix."""
        return self.outdated and not self.applied

    @property
    def shown_lines(self) -> list[str]:
        """Its lines without secrets, or what they were if they are gone."""
        if self.line and not (self.unchanged or self.outdated):
            return redacted_lines(self.text, self.line, self.end_line)
        # The reviewed text stays the same while the person types, so it is redacted only once.
        anchor = self.finding.anchor
        return redacted_lines(self.reviewed_text, anchor.line, anchor.end_line) if anchor else []

    @property
    def code(self) -> list[str]:
        return [line[:_MAX_CODE_WIDTH] for line in self.shown_lines[:_MAX_CODE_LINES]]

    @property
    def suggestion(self) -> str | None:
        """As it is shown: exactly what `apply` writes, or else the reviewer's own text."""
        if self.fix:
            return "\n".join(self.fix)
        return self.finding.suggestion and without_secrets_of(self.reviewed_text, self.finding.suggestion)

    @property
    def can_apply(self) -> bool:
        return self.fix_fits and self.finding.kept

    def lines_to_write(self) -> tuple[str, ...]:
        """What replaces its lines. Refuses, with the cause, unless `can_apply`."""
        if self.fix and self.can_apply:
            return self.fix
        key, by_hand = self.finding.id, _("Make the fix yourself, or send the finding as feedback.")
        if self.finding.suggestion is None:
            raise Refusal(Code.INVALID, _("{id} has no suggested fix.", id=key), _("Send it as feedback."))
        if not self.finding.kept:
            message = _("{id} is not open, or you have ruled it out.", id=key)
            raise Refusal(Code.INVALID, message, _("To take it up again, run `handoff accept {id}`.", id=key))
        if self.applied:
            raise Refusal(
                Code.STALE, _("The fix for {id} is already applied.", id=key), _("Run `handoff show`.")
            )
        if self.unchanged and not self.fix:
            message = _("The suggestion for {id} is not a clear replacement for its lines.", id=key)
            raise Refusal(Code.INVALID, message, by_hand)
        raise Refusal(Code.STALE, _("The lines of {id} have changed since the review.", id=key), by_hand)
