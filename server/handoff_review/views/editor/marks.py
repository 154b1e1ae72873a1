"""Findings where an editor draws them: in its unsaved text if it has any, else in the file on disk."""

import os
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from handoff_review.reviews.checks.wording import translated
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.review import PERSON, Finding, Review
from handoff_review.reviews.placement import by_path, last_round_with, overlapping, place_in_text
from handoff_review.reviews.texts import Texts
from handoff_review.views.editor import addresses
from handoff_review.views.editor.cache import Today, ViewCache
from handoff_review.views.elements import Document, Place

_KEPT_REVIEWS = 16


def is_undecided(finding: Finding) -> bool:
    """A dispute is the person's to decide again."""
    return finding.kept and (finding.verdict == "pending" or finding.disputed)


@dataclass(frozen=True)
class Mark:
    review: str
    placed: Placed
    document: Document  # the finding's own page where there is no file to show it in
    group: str  # the key of the first finding on overlapping lines
    edges: tuple[str, str]  # the text of its first and last lines

    @property
    def finding(self) -> Finding:
        return self.placed.finding

    @property
    def key(self) -> str:
        return f"{self.review}.{self.finding.id}"

    @property
    def title(self) -> str:
        return translated(self.finding.title)

    @property
    def detail(self) -> str:
        return translated(self.finding.detail)

    @property
    def line(self) -> int:
        """One with no lines sits at the top."""
        return self.placed.line or 1

    @property
    def end_line(self) -> int:
        return self.placed.end_line or 1

    @property
    def place(self) -> Place:
        return Place(self.document, self.line, self.end_line)

    @property
    def undecided(self) -> bool:
        return is_undecided(self.finding)

    @property
    def deleted(self) -> bool:
        return self.finding.reviewer == PERSON and self.finding.status == "withdrawn"

    @property
    def can_apply(self) -> bool:
        return self.placed.can_apply

    def touches(self, place: Place) -> bool:
        return bool(
            place.line and self.line <= (place.end_line or place.line) and place.line <= self.end_line
        )


class _Drawn(NamedTuple):
    findings: list[Finding]
    today: Today | None
    stored: tuple[Today | None, Document | None]  # a revision's file that isn't checked out, and its address
    marks: list[Mark]


class Marks:
    """Places a file's findings again only when they or its text have changed."""

    def __init__(self, texts: Texts, cache: ViewCache, buffers: Mapping[str, str]) -> None:
        self._texts, self._cache = texts, cache
        self._buffers = buffers
        self._drawn: dict[str, dict[str | None, _Drawn]] = {}

    async def of(self, review: Review, only: str | None = None) -> list[Mark]:
        """`only` names the one file that is wanted."""
        drawn = self._drawn.setdefault(review.id, {})
        marks = []
        for path, findings in by_path(review.findings).items():
            stored = await self._cache.in_revision(review, path) if path else None
            today = stored or (await self._cache.today(review.workspace, path) if path else None)
            file = os.path.join(review.workspace, today.path) if today and not stored else None
            side = _stored_side(review, stored) if stored else None
            if only and file != only:
                continue
            if today and file and file in self._buffers:
                today = Today(today.path, self._buffers[file])
            last = drawn.get(path)
            if not last or (last.today, last.findings, last.stored) != (today, findings, (stored, side)):
                now, text = today or (None, None)
                placed = await place_in_text(self._texts, findings, now, text)
                shown_in = file if file and (file in self._buffers or os.path.isfile(file)) else side
                last = drawn[path] = _Drawn(
                    findings, today, (stored, side), marks_for(review, placed, shown_in, text or "")
                )
            marks += last.marks
        return marks

    def keep_only(self, reviews: set[str]) -> None:
        self._drawn = {key: drawn for key, drawn in self._drawn.items() if key in reviews}


class SavedMarks:
    """The same for views that all editors share."""

    def __init__(self, texts: Texts, cache: ViewCache) -> None:
        self._marks = Marks(texts, cache, {})
        self._recent: deque[str] = deque(maxlen=_KEPT_REVIEWS)

    async def of(self, review: Review) -> list[Mark]:
        if review.id not in self._recent:
            self._recent.append(review.id)
            self._marks.keep_only(set(self._recent))
        return await self._marks.of(review)


def _stored_side(review: Review, file: Today) -> Document | None:
    path, number = last_round_with(review, file.path)
    return (
        addresses.side(addresses.of_round(review.id, number), "after", path) if number and file.text else None
    )


def marks_for(review: Review, placed: list[Placed], document: Document | None, text: str) -> list[Mark]:
    """Of one file, from its top down."""
    lines = text.split("\n")
    marks = [
        Mark(
            review.id,
            each,
            document or addresses.finding(review.id, each.finding.id),
            f"{review.id}.{group[0].finding.id}",
            (lines[each.line - 1], lines[each.end_line - 1]) if each.line and each.end_line else ("", ""),
        )
        for group in overlapping(placed)
        for each in group
    ]
    return sorted(marks, key=lambda mark: (mark.line, mark.finding.priority))
