"""An agent's last reply, usually Markdown, as plain statements: what it did, and what it says is left."""

import re

from handoff_review.journal.model.entry import clean, sentence
from handoff_review.text.markup import well_formed
from handoff_review.text.redaction import redact

_CODE_BLOCK = re.compile(r"^[ \t]*```.*?(^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
_MARKUP = re.compile(r"^\s*(#+|[-*+>]|\d+[.)])\s+|\*\*")
_HEADING = re.compile(r"\s*(#+\s|\*\*[^*]+\*\*:?\s*$)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_STILL_TO_DO = re.compile(
    r"[?？]$|\b(next[:,]|next steps?\b|TODO\b|still (need|to|fail)|remain(s|ing)\b|not yet\b|left to\b)"
    r"|下一步|尚未|[还還]需",
    re.IGNORECASE,
)


def split_reply(reply: str) -> tuple[str, str]:
    """What was done and what is left to do, both redacted."""
    said: list[str] = []
    left: list[str] = []
    listing_what_is_left = False
    for line in _CODE_BLOCK.sub("", redact(well_formed(reply[:30_000]))).splitlines():
        text, is_heading = _MARKUP.sub("", line).strip(), bool(_HEADING.match(line))
        if is_heading or text.endswith((":", "：")):
            listing_what_is_left = bool(_STILL_TO_DO.search(text))
            if is_heading or listing_what_is_left:
                continue
        if not text.startswith("|") and any(map(str.isalnum, text)):
            for each in filter(None, _SENTENCE_END.split(text)):
                (left if listing_what_is_left or _STILL_TO_DO.search(each) else said).append(sentence(each))
    return clean(" ".join(said), 3000), clean(" ".join(left), 1000)
