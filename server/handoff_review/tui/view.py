"""What fills the screen: numbered rows with a cursor, and the keys that act on them."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from textual.strip import Strip

from handoff_review.text.i18n import _
from handoff_review.tui.hub_client import HubClient, Json
from handoff_review.tui.palette import Palette, Piece

Step = Callable[[], Awaitable[None] | None]


class Shell(Protocol):
    """What a view may ask of the application."""

    hub: HubClient
    palette: Palette

    async def show(self, view: "View", *, replace: bool = False) -> None: ...

    async def open(self, subject: Json, *, replace: bool = False) -> None:
        """Show a review, a batch or a session's work, named as in the inbox."""

    def back(self) -> None: ...

    def say(self, text: str, tone: str = "") -> None: ...

    def spawn(self, work: Awaitable[object]) -> None:
        """Run it in the background, and show its refusal."""

    async def prompt(
        self, title: str, done: Callable[[str], Awaitable[object]], value: str = "", *, about: str = ""
    ) -> None: ...

    async def perform(self, command: str, **arguments: Any) -> None: ...

    def run_outside(self, command: Sequence[str], cwd: str) -> None: ...


class View:
    title = state = tone = alert = ""

    def __init__(self, shell: Shell, workspace: str) -> None:
        self.shell, self.workspace = shell, workspace
        self.top = self.cursor = 0
        self.width, self.height = 80, 20
        self.sidebar: View | None = None

    def __len__(self) -> int:
        raise NotImplementedError

    def __bool__(self) -> bool:
        return True

    def draw(self, index: int) -> Strip:
        raise NotImplementedError

    def heading(self) -> Strip | None:
        """A line that stays above the rows."""
        return None

    def hints(self) -> list[tuple[str, str]]:
        return [("q", _("back"))]

    def keys(self) -> dict[str, Step]:
        """Several keys for one step are separated by spaces."""
        return {
            "j down": lambda: self.move(1),
            "k up": lambda: self.move(-1),
            "space pagedown ctrl+f": lambda: self.scroll(self.height - 2),
            "b pageup ctrl+b": lambda: self.scroll(2 - self.height),
            "ctrl+d": lambda: self.scroll(self.height // 2),
            "ctrl+u": lambda: self.scroll(-self.height // 2),
            "g home": lambda: self.move(-len(self)),
            "G end": lambda: self.move(len(self)),
        }

    async def refresh(self) -> None:
        """Ask the hub again."""

    def lay_out(self) -> None:
        """The size or the colours have changed."""

    async def click(self, index: int) -> None:
        self.cursor = index

    async def search(self, words: str) -> None:
        """Go to the next row that has them."""
        rows = (n % len(self) for n in range(self.cursor + 1, self.cursor + 1 + len(self)))
        found = next((n for n in rows if words.casefold() in self.text_at(n).casefold()), None)
        if found is None:
            self.shell.say(_("Nothing here has “{words}”.", words=words), "warning")
        else:
            self.move(found - self.cursor)

    def text_at(self, index: int) -> str:
        return self.draw(index).text

    def move(self, rows: int) -> None:
        self.cursor = max(min(self.cursor + rows, len(self) - 1), 0)
        self.top = max(min(self.top, self.cursor, len(self) - self.height), self.cursor - self.height + 1, 0)

    def scroll(self, rows: int) -> None:
        self.top = max(min(self.top + rows, len(self) - self.height), 0)
        self.cursor = max(min(self.cursor, self.top + self.height - 1, len(self) - 1), self.top)


@dataclass(frozen=True)
class Entry:
    pieces: Sequence[Piece]
    right: Piece = ("", "")
    choose: Step | None = None
    key: object = None  # keeps the cursor on it when the list changes


class Menu(View):
    def __init__(self, shell: Shell, workspace: str, title: str = "", entries: Sequence[Entry] = ()) -> None:
        super().__init__(shell, workspace)
        self.title, self.entries = title, entries

    def __len__(self) -> int:
        return len(self.entries)

    def draw(self, index: int) -> Strip:
        entry, on = self.entries[index], "cursor" if index == self.cursor else ""
        return self.shell.palette.line(self.width, (" ", ""), *entry.pieces, right=entry.right, on=on)

    def text_at(self, index: int) -> str:
        return "".join(text for text, _style in self.entries[index].pieces)

    def replace_entries(self, entries: Sequence[Entry]) -> None:
        key = self.entries[self.cursor].key if self.entries else None
        self.entries = entries
        self.move(
            next((n for n, each in enumerate(entries) if key and each.key == key), self.cursor) - self.cursor
        )

    def hints(self) -> list[tuple[str, str]]:
        return [("j k", _("move")), ("enter", _("show it")), ("/", _("search")), *super().hints()]

    def keys(self) -> dict[str, Step]:
        return super().keys() | {"enter": lambda: self.click(self.cursor)}

    async def click(self, index: int) -> None:
        self.cursor = index
        if self.entries and (choose := self.entries[index].choose) and (work := choose()):
            await work


class Page(View):
    """Text to read. With `confirm`, Enter does what it shows."""

    def __init__(
        self,
        shell: Shell,
        workspace: str,
        title: str,
        text: str,
        *,
        markdown: bool = True,
        confirm: tuple[str, Step] | None = None,
    ) -> None:
        super().__init__(shell, workspace)
        self.title, self._text, self._markdown, self._confirm = title, text, markdown, confirm
        self._lines: list[Strip] = []

    def __len__(self) -> int:
        return len(self._lines)

    def lay_out(self) -> None:
        palette = self.shell.palette
        self._lines = (palette.markdown if self._markdown else palette.wrapped)(self._text, self.width - 2)

    def draw(self, index: int) -> Strip:
        return Strip.join([self.shell.palette.line(1), self._lines[index]])

    def move(self, rows: int) -> None:
        self.cursor = max(min(self.cursor + rows, len(self) - 1), 0)
        self.top = max(min(self.cursor, len(self) - self.height), 0)

    def hints(self) -> list[tuple[str, str]]:
        confirm = [("enter", self._confirm[0])] if self._confirm else []
        return [*confirm, ("j k", _("scroll")), *super().hints()]

    def keys(self) -> dict[str, Step]:
        scrolling: dict[str, Step] = {"j down": lambda: self.scroll(1), "k up": lambda: self.scroll(-1)}
        return super().keys() | scrolling | ({"enter": self._confirm[1]} if self._confirm else {})
