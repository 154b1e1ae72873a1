"""Findings as one GitHub review: inline where the pull request's diff has their lines, else in its body."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from handoff_review.reviews.checks.wording import translated
from handoff_review.reviews.export.proof_wording import proof_markdown, proof_view
from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.review import Finding, without_part
from handoff_review.reviews.publish.github_text import for_github
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import code_span, fenced, markdown_text, printable, shorten
from handoff_review.text.safe_markdown import safe_markdown

_ROOM = 60_000  # GitHub takes 65,536 characters in a comment or a review's body
_LONGEST_PIECE = 15_000
_MARKER = re.compile(r"<!-- handoff-review (\w+) -->")
_HUNK_HEADER = re.compile(r"^@@ \S+ \+(\d+).*", re.MULTILINE)


@dataclass(frozen=True)
class Comment:
    finding: str
    body: str
    path: str | None = None  # None in the review's body
    line: int = 0
    end_line: int = 0


@dataclass(frozen=True)
class Draft:
    body: str
    comments: tuple[Comment, ...]  # without the findings that the body has no room for

    def payload(self, commit: str) -> dict[str, object]:
        """Its event is never an approval or a request for changes: those would be in the person's name."""
        inline = [
            {"path": each.path, "body": each.body, "line": each.end_line, "side": "RIGHT"}
            | ({"start_line": each.line, "start_side": "RIGHT"} if each.line < each.end_line else {})
            for each in self.comments
            if each.path
        ]
        return {"commit_id": commit, "event": "COMMENT", "body": self.body, "comments": inline}


def keys_of(findings: Iterable[Finding]) -> dict[str, str]:
    """By id, what a comment is known by. Ids won't do: another review's F1 is another finding."""
    seen, keys = Counter[object](), {}
    for each in findings:
        seen[point := (each.path, each.original_title or each.title, each.quote)] += 1
        keys[each.id] = hashlib.sha256(repr((point, seen[point])).encode()).hexdigest()[:16]
    return keys


def keys_in(bodies: Iterable[str]) -> set[str]:
    return {key for body in bodies for key in _MARKER.findall(body)}


def draft_review(
    findings: Sequence[Placed], keys: Mapping[str, str], patches: Mapping[str, str], *, with_output: bool
) -> Draft:
    """`findings` are placed in the pull request's files, and `patches` are its diffs by path."""
    comments, room = [], _ROOM
    for placed in findings:
        comment = _comment(placed, keys[placed.finding.id], patches.get(placed.path or "", ""), with_output)
        if comment.path or len(comment.body) <= room:
            comments.append(comment)
            room -= 0 if comment.path else len(comment.body) + 10
    lead = ngettext("Handoff Review: {n} finding.", "Handoff Review: {n} findings.", len(comments))
    body = "\n\n---\n\n".join([lead, *(each.body for each in comments if not each.path)])
    return Draft(body, tuple(comments))


def _comment(placed: Placed, key: str, patch: str, with_output: bool) -> Comment:
    finding = placed.finding
    own = range(placed.line or 0, (placed.end_line or 0) + 1) if placed.unchanged else range(0)
    lines = _in_diff(own, placed.text, patch)
    facts = [f"**{term(finding.severity)}**", markdown_text(term(without_part(finding.reviewer)))]
    facts += [code_span(placed.location)] if placed.path and lines != own else []
    parts = [f"**{markdown_text(translated(finding.title))}**", " · ".join(facts)]
    parts.append(safe_markdown(shorten(translated(finding.detail), _LONGEST_PIECE)))
    parts += [safe_markdown(shorten("\n\n".join(finding.notes), 2000), f"**{_('Note:')}**")] * bool(
        finding.notes
    )
    if finding.proof and (proof := proof_view(finding.proof)):
        whole = proof_markdown(
            proof.model_copy(update={"note": ""} | ({} if with_output else {"output": ""}))
        )
        parts.append(whole if len(whole) <= _LONGEST_PIECE else f"**{proof.label}**")
    fix = placed.suggestion if len(placed.suggestion or "") <= _LONGEST_PIECE else None
    can_commit = fix and lines == own and placed.fix_fits
    parts += [_("Suggested fix:"), fenced(printable(fix))] if fix and not can_commit else []
    ending = [fenced(f"{fix}\n", "suggestion")] if can_commit else []
    body = "\n\n".join(
        [for_github("\n\n".join(filter(None, parts))), *ending, f"<!-- handoff-review {key} -->"]
    )
    return Comment(finding.id, body, placed.path, lines[0], lines[-1]) if lines else Comment(finding.id, body)


def _in_diff(own: range, text: str, patch: str) -> range | None:
    """Those of a text's lines that one hunk has. GitHub may count otherwise, as after a lone CR."""
    ours, pieces = text.split("\n"), _HUNK_HEADER.split(patch)
    for start, hunk in zip(map(int, pieces[1::2]), pieces[2::2], strict=True):
        theirs = [row[1:].removeprefix("\ufeff") for row in hunk.split("\n") if row.startswith(("+", " "))]
        if lines := range(max(own.start, start), min(own.stop, start + len(theirs))):
            return lines if all(ours[n - 1].strip() == theirs[n - start].strip() for n in lines) else None
    return None
