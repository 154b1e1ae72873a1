"""How `handoff gate` looks in a terminal."""

from collections.abc import Iterator, Sequence

from handoff_review.changes.model.change_set import PERSON
from handoff_review.reviews.export.terms import line_count, term
from handoff_review.reviews.gate.command import GateResult, UnreviewedLines
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.views.terminal.paint import Painter

_MAX_ROWS = 50


def gate(paint: Painter, result: GateResult) -> list[str]:
    lines = paint.prose(_headline(result), "bold green" if result.passed else "bold red")

    def section(title: str, rows: Sequence[list[str]], styles: list[str]) -> None:
        if rows:
            lines.extend(["", paint(title, "bold"), *paint.table(list(rows[:_MAX_ROWS]), styles)])
        if len(rows) > _MAX_ROWS:
            lines.append(paint(_("… and {n} more", n=len(rows) - _MAX_ROWS), "dim"))

    findings = {
        each.id: [each.id, term(each.severity), each.path or "", each.title] for each in result.details
    }
    section(
        _("Unreviewed"),
        [["", each.path, line_count(each.lines), _owner(each)] for each in result.unreviewed],
        ["", "cyan", "", "dim"],
    )
    section(_("Open findings"), [findings[key] for key in result.findings], ["bold", "red", "cyan", ""])
    section(_("Deferred"), [findings[key] for key in result.deferred], ["bold", "", "cyan", ""])
    unread = [["", path, _("named, not read")] for path in result.named]
    excluded = [["", path, _("excluded")] for path in result.excluded]
    section(_("Left out"), unread + excluded, ["", "cyan", "dim"])
    if result.next:
        lines += ["", paint(_("To review it:"), "bold"), *(paint(command) for command in result.next)]
    for advice in _advice(result):
        lines += ["", *paint.prose(advice)]
    return lines


def _advice(result: GateResult) -> Iterator[str]:
    if result.not_on_disk and result.is_checked_out:
        yield _(
            "The working tree differs from this commit in {paths}. "
            "Commit what was reviewed, or review the commit itself.",
            paths=", ".join(result.not_on_disk[:10]),
        )
    if result.too_many:
        yield _(
            "There are too many files for a review to cover {paths}. "
            "Leave generated or vendored ones out with `handoff exclude PATH`.",
            paths=", ".join(result.too_many[:10]),
        )
    if result.findings:
        yield _(
            "Fix each finding and have the fix reviewed, or rule on it, as in `handoff defer {id}`.",
            id=result.findings[0],
        )


def _headline(result: GateResult) -> str:
    if result.passed and not result.files and not result.excluded:
        return _("Passed: nothing has changed since {base}.", base=result.base)
    if result.passed:
        return _("Passed: no change since {base} is waiting for a review.", base=result.base)
    if result.checking and not (result.unreviewed or result.findings):
        return _(
            "Failed: the author's tests haven't finished in review {id}. If they were broken off, run "
            "`handoff retry --review {id}`.",
            id=result.checking[0],
        )
    lines = sum(each.lines for each in result.unreviewed)
    causes = [ngettext("{n} unreviewed line", "{n} unreviewed lines", lines)] if lines else []
    if result.findings:
        causes.append(ngettext("{n} open finding", "{n} open findings", len(result.findings)))
    return _("Failed: {causes} since {base}.", causes=", ".join(causes), base=result.base)


def _owner(lines: UnreviewedLines) -> str:
    if lines.owner == PERSON:
        return term("person")
    return one_line(lines.owner_title, 60) or lines.owner or _("owner unknown")
