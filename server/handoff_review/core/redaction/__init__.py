"""Finds secrets in text and masks them, in time linear in the text."""

from handoff_review.core.redaction import key_blocks, named_values, token_formats
from handoff_review.core.redaction.secret import MASK, Secret

__all__ = ["MASK", "Secret", "find_secrets", "redact"]


def find_secrets(text: str) -> list[Secret]:
    """In order, apart from each other, and each within one line."""
    # One byte for each character, so that RE2's offsets are the text's own.
    data = text.encode("ascii", "replace")
    found = [*key_blocks.find(data), *token_formats.find(data), *named_values.find(data)]
    secrets: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if secrets and secret.start < secrets[-1].end:
            last = secrets[-1]
            kind = last.kind if last.certain else secret.kind
            secrets[-1] = Secret(last.start, max(last.end, secret.end), kind, last.certain or secret.certain)
        else:
            secrets.append(secret)
    return secrets


def redact(text: str) -> str:
    """The text with each secret masked, on the same number of lines."""
    pieces, position = [], 0
    for secret in find_secrets(text):
        pieces += [text[position : secret.start], MASK]
        position = secret.end
    return "".join([*pieces, text[position:]])
