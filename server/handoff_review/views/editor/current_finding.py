"""The one finding that an editor marks, and that a command acts on when it names none."""

from collections.abc import Callable

from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.window import Window
from handoff_review.views.elements import Place


class CurrentFinding:
    """Going to a finding, acting on one or moving the cursor onto one makes it current."""

    def __init__(self, window: Window, changed: Callable[[], None]) -> None:
        self._window, self._changed = window, changed
        self.key: str | None = None
        self.just_ruled: str | None = None  # the one whose verdict led here, which "previous" returns to
        self._cursor: tuple[Place, list[str]] | None = None  # a move that hasn't been looked at yet

    def choose(self, key: str) -> None:
        self._cursor = None
        if key != self.key:
            self.key, self.just_ruled = key, None
            self._changed()

    def cursor_moved(self, place: Place, lines: list[str]) -> None:
        self._cursor = place, lines
        self._changed()

    async def follow_cursor(self) -> None:
        """A cursor that is on no finding changes nothing."""
        while cursor := self._cursor:
            here = [mark for mark in await self._window.marks_at(*cursor) if mark.finding.status == "open"]
            if cursor is self._cursor:
                self._cursor = None
                self._choose_among(here, cursor[0].line)

    def _choose_among(self, marks: list[Mark], line: int | None) -> None:
        """One that starts on the line comes first, so that one inside a longer finding can be reached."""
        if marks:
            self.choose(
                min(marks, key=lambda mark: (mark.line != line, mark.key != self.key, rank(mark))).key
            )

    async def mark(self) -> Mark | None:
        await self.follow_cursor()
        return next((mark for mark in await self._window.marks() if mark.key == self.key), None)

    async def route(self, review: str | None = None) -> list[Mark]:
        """The findings to step through, in the tree's order."""
        marks = await self._window.marks_in_order()
        return [mark for mark in marks if mark.finding.status == "open" and review in (None, mark.review)]


def rank(mark: Mark) -> tuple[bool, bool, int]:
    """Of several findings in one place, the lowest needs the person most."""
    return not mark.undecided, not mark.finding.kept, mark.finding.priority


def after(route: list[Mark], key: str | None) -> list[Mark]:
    """Going round from that finding, which comes last."""
    start = next((number for number, mark in enumerate(route, 1) if mark.key == key), 0)
    return route[start:] + route[:start]
