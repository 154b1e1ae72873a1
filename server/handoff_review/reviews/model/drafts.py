"""Turning a reported finding into one of ours, anchored in a file's text."""

from dataclasses import dataclass
from posixpath import normpath

from handoff_review.reviews.model.anchors import Span, likeness, place, squeeze
from handoff_review.reviews.model.excerpts import redacted_lines, without_secrets_of
from handoff_review.reviews.model.proof import Obstacle, Proof, ProofFile, ProofResult, Script
from handoff_review.reviews.model.report import ReportedFinding, ReportedProof
from handoff_review.reviews.model.review import Anchor, Finding
from handoff_review.text.markup import one_line, shorten, well_formed
from handoff_review.text.redaction import MASK, clean, redact

_MAX_TITLE = 300
_MAX_PROOF_CHARS = 50_000
_MAX_PROOF_FILES = 20


@dataclass(frozen=True)
class StoredText:
    digest: str
    text: str


def draft(reported: ReportedFinding, reviewer: str, path: str | None, version: StoredText | None) -> Finding:
    """A finding without its id and round. `path` is the file that the reported one was found to mean.

    Whatever can't go into its own field goes into the detail, so that the person still sees it.
    """
    text = version.text if version else ""

    def cleaned(words: str) -> str:
        return without_secrets_of(text, clean(words))

    span = place(text, reported.line, reported.end_line, reported.quote) if version else None
    title, detail, suggestion = cleaned(reported.title), [cleaned(reported.detail)], reported.suggestion or ""
    if len(title) > _MAX_TITLE and not detail[0].startswith(title):
        detail.insert(0, title)
    if reported.path and not path:
        detail.append(
            f"Reported at: {cleaned(reported.path)}" + (f":{reported.line}" if reported.line else "")
        )
    if version and not span and reported.quote.strip():
        detail.append(f"Quoted, but not found in the file:\n{cleaned(reported.quote)}")
    # Applying a suggestion that redaction has touched would write the mask into the code.
    is_intact = cleaned(suggestion) == suggestion.strip() and MASK not in suggestion
    if suggestion.strip() and not (span and is_intact and _replaces_whole_span(reported, text, span)):
        detail.append(f"Suggested:\n{cleaned(suggestion)}")
        suggestion = ""
    return Finding(
        id="",
        reviewer=reviewer,
        round=0,
        severity=reported.severity,
        title=one_line(title, _MAX_TITLE),
        detail="\n\n".join(filter(None, detail)),
        path=path,
        anchor=Anchor(version.digest, span.line, span.end_line) if version and span else None,
        quote=quote_at(text, span) if span else "",
        suggestion=suggestion if suggestion.strip() else None,
        proof=_proof(reported.proof, text) if reported.proof else None,
    )


def _proof(reported: ReportedProof, file_text: str) -> Proof:
    """Waiting for its first run, unless it can be seen that it mustn't have one."""

    def masked(words: str) -> str:
        return without_secrets_of(file_text, redact(words))

    files = tuple(
        ProofFile(normpath(well_formed(p)), well_formed(text)) for p, text in reported.files.items()
    )
    given = Script(well_formed(reported.command).strip(), well_formed(reported.expect).strip(), files)
    shown = Script(
        masked(given.command),
        masked(given.expect),
        tuple(ProofFile(masked(each.path), masked(each.text)) for each in files),
    )
    size = len(given.command + given.expect) + sum(len(each.path + each.text) for each in files)
    if size > _MAX_PROOF_CHARS or len(files) > _MAX_PROOF_FILES:
        shown, obstacle = Script(shorten(shown.command, 1000)), Obstacle.TOO_LARGE
    elif not all(_is_inside(each.path) for each in files):
        obstacle = Obstacle.BAD_PATH
    elif not given.expect:
        obstacle = Obstacle.NO_EXPECT
    else:
        return Proof(shown) if shown == given else Proof(shown, masked=True, unmasked=given)
    return Proof(shown, ProofResult.unavailable(obstacle), running=False)


def _is_inside(path: str) -> bool:
    return "\0" not in path and {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def quote_at(text: str, anchor: Span | Anchor) -> str:
    """The first line of a finding, without secrets."""
    return one_line(clean("".join(redacted_lines(text, anchor.line, anchor.line))))


def _replaces_whole_span(reported: ReportedFinding, text: str, span: Span) -> bool:
    """Not if the span may be miscounted, the quote is longer, or only a quoted part of a line is meant."""
    spanned = text.split("\n", span.end_line)[span.line - 1 : span.end_line]
    first, suggested = squeeze(spanned[0]), squeeze(reported.suggestion or "")
    at_quote = place(text, span.line, None, reported.quote) or span
    if at_quote.line != span.line and not (first and first in suggested):
        return False
    lines = [line for line in spanned if line.strip()]
    quoted = [squeeze(line) for line in reported.quote.split("\n") if line.strip() and "```" not in line]
    if len(quoted) != 1 or len(lines) != 1:
        return len(quoted) <= max(len(lines), 1)
    code = squeeze(lines[0].partition(" #")[0].partition(" //")[0])
    if quoted[0] not in code or not any(map(str.isalnum, code.replace(quoted[0], "", 1))):
        return True
    return likeness(suggested, code, 0) > likeness(suggested, quoted[0], 0)
