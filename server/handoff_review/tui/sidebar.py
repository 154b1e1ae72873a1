"""The list of a review's findings and files."""

from collections.abc import Awaitable, Callable
from copy import copy
from functools import partial

from textual.strip import Strip

from handoff_review.text.i18n import _
from handoff_review.tui.cards import sign_of
from handoff_review.tui.hub_client import Json
from handoff_review.tui.view import Entry, Shell, Step, View


class Sidebar(View):
    """Its rows are made as they are drawn, since there may be thousands."""

    def __init__(
        self,
        shell: Shell,
        workspace: str,
        go_to: Callable[[Json], Awaitable[None]],
        open_file: Callable[[str], Awaitable[None]],
    ) -> None:
        super().__init__(shell, workspace)
        self._go_to, self._open_file = go_to, open_file
        self._cards: list[Json] = []
        self._files: list[list[str]] = []
        self.numbers: dict[str, int] = {}  # of the files, by path
        self._path: str | None = None
        self._viewed = 0
        self._is_page = False

    def update(self, cards: list[Json], files: list[list[str]], current: str, path: str | None) -> None:
        if files is not self._files:
            self.numbers = {each[0]: number for number, each in enumerate(files)}
            self._viewed = sum(bool(each[2]) for each in files)
        self._cards, self._files, self._path = cards, files, path
        file = self._first_file + self.numbers.get(path or "", 0)
        index = next((n for n, each in enumerate(cards, 1) if each["key"] == current), file)
        if index != self.cursor:
            self.move(index - self.cursor)

    def as_page(self, title: str) -> View:
        page = copy(self)
        page.title, page._is_page = title, True
        return page

    @property
    def _first_file(self) -> int:
        return len(self._cards) + 3 if self._cards else 1

    def __len__(self) -> int:
        return self._first_file + len(self._files)

    def _entry(self, index: int) -> Entry:
        if index >= self._first_file:
            path, size, viewed = self._files[index - self._first_file]
            folder, _slash, name = (path or _("The whole change")).rpartition("/")
            look = "accent" if path == self._path else "muted" if viewed else ""
            pieces = [("✓ " if viewed else "  ", "good"), (name, look), (f" {folder}", "muted")]
            return Entry(pieces, (f" {size} ", "muted"), partial(self._open_file, path))
        if index == self._first_file - 1:
            viewed = _("{n} of {all} viewed", n=self._viewed, all=len(self._files))
            return Entry([(_("Files"), "accent")], (f"{viewed} ", "muted"))
        if 0 < index <= len(self._cards):
            card = self._cards[index - 1]
            title = card["title"], "" if card["undecided"] else "muted"
            return Entry(
                [sign_of(card), (f"{card['id']:<3} ", "muted"), title], (" ", ""), partial(self._go_to, card)
            )
        return Entry([] if index else [(_("Findings"), "accent")])

    def draw(self, index: int) -> Strip:
        entry, on = self._entry(index), "cursor" if index == self.cursor else "" if self._is_page else "panel"
        return self.shell.palette.line(self.width, (" ", ""), *entry.pieces, right=entry.right, on=on)

    def text_at(self, index: int) -> str:
        return (
            self._files[index - self._first_file][0] if index >= self._first_file else super().text_at(index)
        )

    def hints(self) -> list[tuple[str, str]]:
        return [("j k", _("move")), ("enter", _("show it")), ("/", _("search")), *super().hints()]

    def keys(self) -> dict[str, Step]:
        return super().keys() | {"enter": lambda: self.click(self.cursor), "f tab": self.shell.back}

    async def click(self, index: int) -> None:
        if choose := self._entry(index).choose:
            if self._is_page:
                self.shell.back()
            if work := choose():
                await work
