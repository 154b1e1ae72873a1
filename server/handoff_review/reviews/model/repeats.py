"""Telling whether a new finding repeats an earlier one, or one that the person has rejected."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache

from handoff_review.changes.model.lines import matches
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import Anchor, Finding

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_FILLER = frozenset(["a", "an", "the", "is", "are", "be", "to", "of", "in", "on", "still", "again"])


@dataclass(frozen=True)
class Point:
    """What a finding says, and where."""

    path: str | None
    title: str
    anchor: Anchor | None = None
    severity: Severity = Severity.NIT

    @classmethod
    def of(cls, finding: Finding) -> "Point":
        return cls(finding.path, finding.original_title or finding.title, finding.anchor, finding.severity)


@dataclass(frozen=True)
class Rejection:
    """Remembered for the repository, so that the same point isn't put to the person twice."""

    id: str  # the finding's, as in "R3.F1"
    repository: str
    point: Point
    reason: str
    at: float


class Likeness(Enum):
    DIFFERENT = auto()
    SIMILAR = auto()  # worth a hint, and no more
    SAME_WORDS = auto()  # and the earlier one's lines have changed, or one of the two has none
    SAME = auto()  # the same words about the same, unchanged lines


class RepeatMatcher:
    def __init__(self, text_of: Callable[[str], str | None]) -> None:
        """`text_of` gives the text with a digest, or None if it is lost."""
        self._text_of = text_of
        self._aligned = cache(self._align)

    def compare(self, earlier: Point, later: Point) -> Likeness:
        if earlier.path != later.path:
            return Likeness.DIFFERENT
        is_same = has_same_words(earlier.title, later.title)
        first, second = set(_words(earlier.title)), set(_words(later.title))
        if not is_same and 2 * len(first & second) < len(first | second):
            return Likeness.DIFFERENT
        old, new = earlier.anchor, later.anchor
        if not (old and new):
            place = Likeness.SAME_WORDS if old or new else Likeness.SAME
        elif None in (lines := self.lines_now(old, new.version)):
            place = Likeness.SAME_WORDS
        elif any(line in range(new.line - 1, new.end_line) for line in lines):
            # Lines that the later one adds to the range may be what it is about.
            is_within = all(line in lines for line in range(new.line - 1, new.end_line))
            place = Likeness.SAME if is_within else Likeness.SAME_WORDS
        else:
            return Likeness.SIMILAR if is_same else Likeness.DIFFERENT
        return place if is_same else Likeness.SIMILAR

    def lines_now(self, anchor: Anchor, version: str) -> set[int | None]:
        """Where the anchor's lines stand unchanged in that version, from 0. None for one that doesn't."""
        lines = range(anchor.line - 1, anchor.end_line)
        return set(
            lines if anchor.version == version else map(self._aligned(anchor.version, version).get, lines)
        )

    def _align(self, old: str, new: str) -> dict[int, int]:
        return matches(*((self._text_of(digest) or "").split("\n") for digest in (old, new)))


def has_same_words(first: str, second: str) -> bool:
    return _words(first) == _words(second)


def only_adds_words(first: str, second: str) -> bool:
    """Whether either title has all the words of the other."""
    one, other = set(_words(first)), set(_words(second))
    return one <= other or other <= one


@lru_cache(maxsize=4096)
def _words(title: str) -> tuple[str, ...]:
    """In order, since "A runs before B" isn't "B runs before A"."""
    return tuple(word for word in _WORD.findall(title.casefold()) if word not in _FILLER) or (title,)
