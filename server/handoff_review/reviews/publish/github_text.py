"""Markdown that does nothing on GitHub but show: it mentions nobody, and closes and links no issue."""

import re

from handoff_review.text.redaction import redact

_JOINER = "\u2060"  # invisible, and GitHub finds no name or number after it
# Our own Markdown escapes every backtick that isn't code, and writes each link's address in <>.
_PIECE = re.compile(
    r"(?P<code>(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`))|\]\(<[^>\n]*>\)|\\[`\\]"
    r"|(?P<sign>@(?=\w)|#(?=\d)|\bGH(?=-\d)|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:*_]*(?:\[|https?\W)))",
    re.DOTALL | re.IGNORECASE,
)
_SUGGESTION = re.compile(r"\A(`{3,})(?:suggestion)+", re.IGNORECASE)


def for_github(markdown: str) -> str:
    """A backslash isn't enough: GitHub looks for names after it has read the Markdown."""

    def harmless(piece: re.Match[str]) -> str:
        if sign := piece["sign"]:
            return sign[0] + _JOINER + sign[1:]
        # Only a fix that we have fitted to its lines may get GitHub's button.
        return _SUGGESTION.sub(r"\1", piece[0]) if piece["code"] else piece[0]

    return _PIECE.sub(harmless, redact(markdown))
