"""Rejected findings, remembered so that the same point isn't put to the person twice."""

import re
from dataclasses import dataclass

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_FILLER = frozenset(["a", "an", "the", "is", "are", "be", "to", "of", "in", "on", "still", "again"])


@dataclass(frozen=True)
class Point:
    path: str | None
    title: str
    quote: str


@dataclass(frozen=True)
class Rejection:
    id: str  # the finding's, as in "R3.F1"
    repository: str
    point: Point
    reason: str
    at: float


def same_point(earlier: Point, later: Point, *, quote_survives: bool) -> bool:
    """Like words on another line are another finding, for as long as the first line is still there."""
    if earlier.path != later.path:
        return False
    first, second = _words(earlier.title), _words(later.title)
    alike = len(first & second) / (len(first | second) or 1)
    if earlier.quote and earlier.quote == later.quote:
        return alike > 0.6
    return alike >= 0.8 and not (earlier.quote and later.quote and quote_survives)


def _words(title: str) -> frozenset[str]:
    return frozenset(_WORD.findall(title.casefold())) - _FILLER
