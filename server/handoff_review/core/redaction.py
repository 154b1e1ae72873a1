"""Finds secrets in text and masks them, in time linear in the text."""

import re
from typing import NamedTuple

MASK = "[REDACTED]"


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


_FIRST = re.compile(
    r"\b(gh[pousr]_\w{36}|A[KS]IA[A-Z0-9]{16}|sk-[\w-]{20,})"
    r"|(?:_KEY|_TOKEN|(?i:password))(?:=|\s?[=:]\s?[\"'])([^\s\"'$\[]{6,})"
)


def find_secrets(text: str) -> list[Secret]:
    return [Secret(*found.span(found.lastindex or 0), "secret") for found in _FIRST.finditer(text)]


def redact(text: str) -> str:
    """The text with each secret masked, on the same number of lines."""
    pieces, position = [], 0
    for secret in find_secrets(text):
        pieces += [text[position : secret.start], MASK]
        position = secret.end
    return "".join([*pieces, text[position:]])
