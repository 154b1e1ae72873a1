"""The four parts of an entry's text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from handoff_review.text.markup import one_line, well_formed
from handoff_review.text.redaction import redact

MAX_TITLE_CHARS = 100
MAX_FIELD_CHARS = 20_000
_LONGEST_SECRET = 20_000
UNDETERMINED = "undetermined"
_CHINESE = re.compile("[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Fields:
    title: str = ""
    done: str = ""
    result: str = ""
    next: str = ""

    def followed_by(self, later: "Fields") -> "Fields":
        """Append the later `done` text. Other fields are replaced where the later one has a value."""
        done = joined(self.done, later.done)
        return Fields(later.title or self.title, done, later.result or self.result, later.next or self.next)


def clean(text: str, limit: int) -> str:
    """One line, redacted before it is cut."""
    return one_line(" ".join(redact(well_formed(text[: limit + _LONGEST_SECRET])).split()), limit)


def cleaned(fields: Fields, limit: int = MAX_FIELD_CHARS) -> Fields:
    rest = (clean(text, limit) for text in (fields.done, fields.result, fields.next))
    return Fields(clean(fields.title, MAX_TITLE_CHARS), *rest)


def sentences(parts: Iterable[str]) -> str:
    """The parts in one line, each with a full stop."""
    return reduce(joined, (_ended(part) for part in parts if part), "")


def joined(first: str, second: str) -> str:
    """The first is ended and spaced as its language does. The second stays as it was written."""
    if not (first and second):
        return first or second
    first = _ended(first)
    return first + second if first[-1] in "。！？：；" else f"{first} {second}"


def _ended(text: str) -> str:
    if text[-1] in ".!?…;:。！？：；":
        return text
    return text + ("。" if _CHINESE.search(text) else ".")
