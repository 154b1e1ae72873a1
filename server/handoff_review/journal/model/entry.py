"""An entry of a workspace's journal. Models read entries, so their text is English."""

from dataclasses import dataclass, field
from typing import Literal

from handoff_review.text.markup import one_line, well_formed
from handoff_review.text.redaction import redact

MAX_TITLE_CHARS = 100
MAX_FIELD_CHARS = 20_000
_LONGEST_SECRET = 20_000
UNDETERMINED = "undetermined"

Source = Literal["rules", "model", "history", "note"]


@dataclass(frozen=True)
class Fields:
    title: str = ""
    done: str = ""
    result: str = ""
    next: str = ""

    def followed_by(self, later: "Fields") -> "Fields":
        """Append the later `done` text. Other fields are replaced where the later one has a value."""
        done = _sentences(self.done, later.done)
        return Fields(later.title or self.title, done, later.result or self.result, later.next or self.next)


@dataclass(frozen=True)
class JournalEntry:
    id: str
    repository: str
    updated: float
    session: str | None = None  # None for a person's own note
    agent: str | None = None
    source: Source = "note"
    made: Fields = field(default_factory=Fields)  # generated, and replaced at each update
    appended: Fields = field(default_factory=Fields)  # added with `append`, and never replaced
    cleared: float | None = None  # kept for a while, so that the clear can be undone
    calls: tuple[str, ...] = ()  # keys of the last tool calls that changed it, which a relay may repeat

    @property
    def fields(self) -> Fields:
        made, own = self.made, self.appended
        judged = "" if own.result and made.result == UNDETERMINED else made.result
        return Fields(
            own.title or made.title or one_line(own.done or own.result or own.next, MAX_TITLE_CHARS),
            _sentences(own.done, made.done),
            _sentences(own.result, judged),
            _sentences(own.next, made.next),
        )


def clean(text: str, limit: int) -> str:
    """One line, redacted before it is cut."""
    return one_line(" ".join(redact(well_formed(text[: limit + _LONGEST_SECRET])).split()), limit)


def cleaned(fields: Fields, limit: int = MAX_FIELD_CHARS) -> Fields:
    rest = (clean(text, limit) for text in (fields.done, fields.result, fields.next))
    return Fields(clean(fields.title, MAX_TITLE_CHARS), *rest)


def sentence(text: str) -> str:
    return text if not text or text[-1] in ".!?…;:。！？" else f"{text}."


def _sentences(first: str, second: str) -> str:
    return f"{sentence(first)} {second}" if first and second else first or second
