"""Secrets, and text that would do harm if it stopped being text. Each names the field it was put in."""

import re

from tests.support.secrets import github_token, noise

# Each piece that is live in some output: a terminal, a message, Markdown, a fence.
ESCAPES = "\x1b[2J\x9b\u202e"
INLINE = f"{ESCAPES}[a](command:b)![c](//h)<i>"
BROKE_OUT = "out of "
# It has no known format, so only leaving its file alone keeps it in.
FILE_SECRET = f"violet {noise(12, 'abcdefghijklmnopqrstuvwxyz')} walrus"


class Plants:
    def __init__(self) -> None:
        self.fields: set[str] = set()
        self._pieces = {"secret file": FILE_SECRET[7:19], "environment": "dummy-key"}

    def name(self, field: str) -> str:
        """For a file, an id or the like, which is never redacted."""
        self.fields.add(field)
        return f"in-{field}{INLINE.replace('/', '')}`"

    def text(self, field: str) -> str:
        self.fields.add(field)
        self._pieces[field] = github_token(field)[4:14]
        return f"in-{field} {github_token(field)} {INLINE}\n\n```\n\n````\n\n# {BROKE_OUT}{field}\n\n"

    def secrets_in(self, text: str) -> set[str]:
        """By field. A secret that was cut in half counts."""
        return {field for field, piece in self._pieces.items() if piece in text}

    def shown_in(self, text: str) -> set[str]:
        return self.fields & set(re.findall(r"in-([a-z-]+)", text))
