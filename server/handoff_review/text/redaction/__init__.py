"""Finds secrets in text and masks them, in time linear in the text."""

import heapq
import re
from itertools import islice
from operator import itemgetter

from handoff_review.text.markup import well_formed
from handoff_review.text.redaction import chinese_labels, key_blocks, named_values, token_formats
from handoff_review.text.redaction.secret import MASK, Secret

__all__ = ["MASK", "Secret", "find_secrets", "redact"]

# Examining one candidate costs as much as searching a thousand characters, so their number is limited. Code
# stays far below the limit. In a dump of passwords that exceeds it, the rest is masked unread.
_FREE_LOOKS = 3000
_CHARS_PER_LOOK = 100
_LINE_PAST_ITS_MARKER = re.compile(r"[^\s+-][^\r\n]{2,}")


def redact(text: str) -> str:
    """The text with each secret masked, on the same number of lines."""
    secrets, read = _scan(text)
    pieces, position = [], 0
    for secret in secrets:
        pieces += [text[position : secret.start], MASK]
        position = secret.end
    read = max(read, position)
    return "".join([*pieces, text[position:read], _LINE_PAST_ITS_MARKER.sub(MASK, text[read:])])


def find_secrets(text: str) -> list[Secret]:
    """Sorted and non-overlapping. Each lies within one line."""
    return _scan(text)[0]


def _scan(text: str) -> tuple[list[Secret], int]:
    """The secrets, and how far the text was read."""
    # One byte for each character, so that RE2's offsets are the text's own.
    data = text.encode("ascii", "replace")
    searches = [*key_blocks.searches(data), *token_formats.searches(data)]
    looks = heapq.merge(*searches, named_values.search(data), chinese_labels.search(text), key=itemgetter(0))
    found = [secret for _, secret in islice(looks, _FREE_LOOKS + len(text) // _CHARS_PER_LOOK) if secret]
    read, _ = next(looks, (len(text), None))
    return _merged([secret for secret in found if secret.start < read]), read


def _merged(found: list[Secret]) -> list[Secret]:
    secrets: list[Secret] = []
    for secret in sorted(found):
        if secrets and secret.start < secrets[-1].end:
            last = secrets[-1]
            kind = last.kind if last.certain else secret.kind
            secrets[-1] = Secret(last.start, max(last.end, secret.end), kind, last.certain or secret.certain)
        else:
            secrets.append(secret)
    return secrets


def clean(text: str) -> str:
    """Any text from a reviewer or a person, as we store it."""
    return redact(well_formed(text)).strip()
