"""A review, or a session's work that has none yet: one file's diff at a time, with its findings."""

import asyncio
import os
import shlex
from bisect import bisect_left, bisect_right
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from textual.strip import Strip

from handoff_review.text.i18n import _
from handoff_review.tui.cards import Cards, tone_of
from handoff_review.tui.diff import FileDiff, Row
from handoff_review.tui.hub_client import Json, Refused
from handoff_review.tui.sidebar import Sidebar
from handoff_review.tui.view import Shell, Step

_SPLIT_FROM = 120  # columns
_KEPT_FILES = 4
_LINES_ABOVE_CARD = 6  # of a longer finding, so that its start and its card show together
_NO_FILE = {"old": "", "new": "", "hunks": [], "language": "text"}
_AT = attrgetter("at")


class CardRow(NamedTuple):
    at: int
    card: Json
    part: int
    strip: Strip | None  # None for a card that is one line


class ReviewView(Cards):
    def __init__(self, shell: Shell, subject: Json) -> None:
        super().__init__(shell, subject)
        self.files: list[list[str]] = []  # path, size, and whether it is viewed
        self.path: str | None = None
        self._diff = FileDiff(_NO_FILE, "")
        self._diffs: dict[str, FileDiff] = {}
        self._rows: list[Row | CardRow] = []
        self._whole = self._split = False
        self._wants_split: bool | None = None
        self._selected_from = 0  # a line
        self._marked = range(0)  # the current finding's lines
        self.sidebar = self._list = Sidebar(shell, self.workspace, self.go_to, self._open_file)

    def __len__(self) -> int:
        return len(self._rows)

    # What the hub sends.

    async def load(self, known: str) -> tuple[Json | None, str]:
        if self.path is not None:
            await self._reload(self.path)
        return await self.shell.hub.ask_if_changed("changes", known, **self.subject)

    async def took(self, sent: Json) -> None:
        self.files = sent["files"]
        if self.path is None and self.files and not self.cards:
            await self._open_file(self.files[0][0])

    async def _reload(self, path: str) -> FileDiff:
        diff = self._diffs.get(path, FileDiff(_NO_FILE, ""))
        sent, digest = await self.shell.hub.ask_if_changed("file", diff.digest, **self.subject, path=path)
        diff = FileDiff(sent, digest) if sent else diff
        self._diffs = dict([each for each in self._diffs.items() if each[0] != path][1 - _KEPT_FILES :])
        self._diffs[path] = diff
        if path == self.path and diff is not self._diff:
            self._diff = diff
            self.lay_out()
        return diff

    async def _switch_to(self, path: str) -> None:
        if path != self.path:
            if path in self._diffs:
                self.shell.spawn(self._reload(path))
            self._diff = self._diffs.get(path) or await self._reload(path)
            self.path, self._rows, self._whole = path, [], False
            self.top = self.cursor = self._selected_from = 0

    # Drawing.

    def lay_out(self) -> None:
        """The cursor stays on its line of code, and at its height on the screen."""
        was = self._rows[self.cursor] if self.cursor < len(self._rows) else None
        here = sorted((each for each in self.cards if each["path"] == self.path), key=_line_above)
        keep = (
            ((1, len(self._diff.new.lines)),) if self._whole else tuple((e["line"], e["end"]) for e in here)
        )
        roomy = self.width >= _SPLIT_FROM if self._wants_split is None else self._wants_split
        self._split = roomy and self._diff.has_two_sides
        code = self._diff.rows(self.width, self._split, keep)
        self._rows, done = [], 0
        for card in here:
            at = _line_above(card)
            until = min(bisect_left(code, at, key=_AT) + 1, len(code)) if at else 0
            while 0 < until < len(code) and code[until].part:
                until += 1
            self._rows += code[done:until]
            lines = self.card_lines(card) if card["key"] == self.current else [None]
            self._rows += [CardRow(at, card, part, line) for part, line in enumerate(lines)]
            done = until
        self._rows += code[done:]
        spans = (range(each["line"], each["end"] + 1) for each in here if each["key"] == self.current)
        self._marked = next(spans, range(0))
        if was:
            self._place_cursor(self._index_of(was), self.cursor - self.top)
        self._list.update(self.cards, self.files, self.current, self.path)

    def _index_of(self, was: Row | CardRow) -> int:
        if isinstance(was, CardRow):  # An edit may have moved it.
            key = was.card["key"]
            was = was._replace(at=next((_line_above(e) for e in self.cards if e["key"] == key), was.at))
        first, end = bisect_left(self._rows, was.at, key=_AT), bisect_right(self._rows, was.at, key=_AT)
        return next((n for n in range(first, end) if _identity(self._rows[n]) == _identity(was)), first)

    def _place_cursor(self, index: int, height: int) -> None:
        self.cursor, self.top = index, index - height
        self.move(0)

    def draw(self, index: int) -> Strip:
        row = self._rows[index]
        if isinstance(row, CardRow):
            strip = row.strip or self.card_lines(row.card)[0]
            arrow = self.shell.palette.line(1, ("▶", "accent"))
            return Strip.join([arrow, strip.crop(1)]) if index == self.cursor else strip
        card = self.card if row.new and row.new in self._marked else None
        first, last = self._selection()
        chosen = index == self.cursor or bool(self._selected_from and first <= row.new <= last)
        mark = tone_of(card) if card else ""
        return self._diff.draw(row, self.width, self._split, self.shell.palette, mark, chosen)

    def heading(self) -> Strip:
        number, (path, size, viewed) = self._file_in_front()
        place = f"{self.progress()}  {_('file {n}/{all}', n=number + 1, all=len(self.files))} "
        below = self._rows[self.top + self.height : self.top + self.height + 1]
        if any(isinstance(row, CardRow) and row.part for row in below):
            place = f"↓ {_('space: more')}  {place}"
        name = path or (_("The whole change") if self.files else _("There are no changes to show."))
        pieces = (" ✓ " if viewed else " ", "good"), (name, "bold"), (f"  {size}", "muted")
        return self.shell.palette.line(
            self.width, *pieces, right=(place * bool(self.files), "muted"), on="panel"
        )

    def _file_in_front(self) -> tuple[int, list[str]]:
        number = self._list.numbers.get(self.path or "")
        return (0, ["", "", ""]) if number is None else (number, self.files[number])

    def text_at(self, index: int) -> str:
        row = self._rows[index]
        if isinstance(row, CardRow) or row.part:
            return ""
        sides = (self._diff.old, row.old), (self._diff.new, row.new)
        return "\n".join(side.lines[number - 1] for side, number in sides if number)

    # Moving.

    async def go_to(self, card: Json) -> None:
        await self._switch_to(card["path"])
        self.current = card["key"]
        self.lay_out()
        start = self._index_of(CardRow(_line_above(card), card, 0, None))
        above = start - bisect_left(self._rows, card["line"], key=_AT) + 2
        self._place_cursor(
            start, min(max(above, (self.height - len(self.card_lines(card))) // 2), self.height // 2)
        )
        following = next((each["path"] for each in self._after(card) if each["undecided"]), self.path)
        if following is not None and following not in self._diffs:
            self.shell.spawn(self._reload(following))

    async def _open_file(self, path: str) -> None:
        """A verdict must not go to a finding that is out of sight, so none stays current."""
        if path != self.path:
            await self._switch_to(path)
            self.current = ""
            self.lay_out()

    async def step(self, direction: int) -> None:
        """With no current finding, this file's come first."""
        here = [each for each in self.cards if each["path"] == self.path]
        await (self.go_to(min(here, key=_line_above)) if here and not self.card else super().step(direction))

    async def _step_file(self, direction: int) -> None:
        if self.files:
            await self._open_file(self.files[(self._file_in_front()[0] + direction) % len(self.files)][0])

    def _step_hunk(self, direction: int) -> None:
        def changed(index: int) -> bool:
            return index >= 0 and getattr(self._rows[index], "changed", False)

        ahead = range(self.cursor + direction, len(self) if direction > 0 else -1, direction)
        self._place_cursor(next((n for n in ahead if changed(n) and not changed(n - 1)), self.cursor), 3)

    async def enter(self) -> None:
        is_lost = self.card and not self.is_in_sight() and not self._other_at_cursor()
        await (super().enter() if is_lost else self.click(self.cursor))

    async def click(self, index: int) -> None:
        if index < len(self):
            self.cursor, row = index, self._rows[index]
            if isinstance(row, CardRow) and row.card["key"] != self.current:
                await self.go_to(row.card)
            elif isinstance(row, Row) and row.hidden:
                self._toggle_whole()

    async def search(self, words: str) -> None:
        """The rest of this file, then the findings, then the files' names, then this file from its top."""
        wanted = words.casefold()
        below = any(wanted in self.text_at(n).casefold() for n in range(self.cursor + 1, len(self)))
        cards = [e for e in self._after(self.card) if wanted in f"{e['id']} {e['wording']}".casefold()]
        paths = [each[0] for each in self.files if wanted in each[0].casefold()]
        if below or not (cards or paths):
            await super().search(words)
        elif cards:
            await self.go_to(cards[0])
        else:
            await self._open_file(
                paths[(paths.index(self.path) + 1) % len(paths) if self.path in paths else 0]
            )

    def _toggle_whole(self) -> None:
        self._whole = not self._whole
        self.lay_out()

    def _toggle_split(self) -> None:
        self._wants_split = not self._split
        self.lay_out()

    # Acting.

    def is_in_sight(self) -> bool:
        rows = self._rows[self.top : self.top + self.height]
        return any(isinstance(row, CardRow) and row.card["key"] == self.current for row in rows)

    def _other_at_cursor(self) -> Json | None:
        row = self._rows[self.cursor] if self.cursor < len(self) else None
        return row.card if isinstance(row, CardRow) and row.card["key"] != self.current else None

    def needed_card(self) -> Json:
        if other := self._other_at_cursor():
            raise Refused(_("The cursor is on {id}. Press Enter to open it.", id=other["id"]))
        return super().needed_card()

    def hints(self) -> list[tuple[str, str]]:
        reading = [("] [", _("file")), ("v", _("viewed")), ("c", _("comment")), (".", _("more"))]
        if self.subject["kind"] != "review":
            return [("r", _("review")), ("j k", _("move")), *reading, ("i", _("inbox"))]
        deciding = [*super().hints(), ("a", _("ask"))] if self.cards else [("R", _("revise"))]
        return [*deciding, *reading, ("i", _("inbox"))]

    def keys(self) -> dict[str, Step]:
        perform = self.shell.perform
        return super().keys() | {
            "] right": partial(self._step_file, 1),
            "[ left": partial(self._step_file, -1),
            "}": partial(self._step_hunk, 1),
            "{": partial(self._step_hunk, -1),
            "f tab": lambda: self.shell.show(self._list.as_page(self.title)),
            "z": self._toggle_whole,
            "|": self._toggle_split,
            "v": self._toggle_viewed,
            "V": self._toggle_selection,
            "c": self._comment,
            "a": self._ask,
            "A": lambda: perform("apply", id=self.needed_card()["key"]),
            "p": lambda: perform("prove", ids=[self.needed_card()["key"]]),
            "r": lambda: perform("review", **self._named("unreviewed")),
            "R": lambda: perform("revision", **self._named()),
            "o": self._open_in_editor,
        }

    def _named(self, only: str | None = None) -> Json:
        kind = self.subject["kind"]
        return (
            {"review" if kind == "review" else "session": self.subject["id"]} if only in (None, kind) else {}
        )

    def send_verdict(self, card: Json, verdict: str, note: str = "") -> asyncio.Future[Json]:
        command = {"pending": "undecide", "edit": "accept"}.get(verdict, verdict)
        arguments = {"ids": [card["key"]]} | ({"note": note} if note else {})
        return self.shell.hub.send(
            "run", {"command": command, "arguments": arguments, "workspace": self.workspace}
        )

    async def send_wording(self, card: Json, title: str, detail: str) -> None:
        await self.shell.perform("edit", id=card["key"], title=title, detail=detail)

    async def written(self) -> str:
        arguments = self._named() | {"print": True}
        result = await self.shell.hub.ask(
            "run", command="feedback", arguments=arguments, workspace=self.workspace
        )
        return str(result["text"])

    async def send(self) -> None:
        await self.shell.perform("feedback", **self._named())

    def _line(self) -> int:
        """The new side's line at the cursor."""
        row = self._rows[self.cursor] if self.cursor < len(self) else Row(1)
        return max(row.card["line"] if isinstance(row, CardRow) else row.at, 1)

    def _selection(self) -> tuple[int, int]:
        line = self._line()
        return min(self._selected_from or line, line), max(self._selected_from, line)

    def _toggle_selection(self) -> None:
        self._selected_from = 0 if self._selected_from else self._line()

    def _needed_file(self) -> str:
        if not self.path:
            raise Refused(_("No file is in front."))
        return os.path.join(self.workspace, self.path)

    async def _comment(self) -> None:
        first, last = self._selection()
        file, lines = self._needed_file(), f"{first}-{last}" if last > first else str(first)

        async def done(text: str) -> None:
            await self.shell.perform("comment", place=f"{file}:{lines}", text=[text], **self._named())
            self._selected_from = 0

        await self.shell.prompt(_("Comment on {place}", place=f"{self.path}:{lines}"), done, about=file)

    async def _ask(self) -> None:
        card = self.card
        about = {"id": card["key"]} if card else self._named()
        title = _("Ask the reviewer") + (f" · {card['id']}" if card else "")
        await self.shell.prompt(
            title, lambda text: self.shell.perform("ask", text=[text], **about), about=self.subject["id"]
        )

    async def _toggle_viewed(self) -> None:
        viewed = bool(self._file_in_front()[1][2])
        await self.shell.perform("viewed", paths=[self._needed_file()], clear=viewed)
        if not viewed:
            await self._step_file(1)

    def _open_in_editor(self) -> None:
        file, line = self._needed_file(), self._line()
        try:
            editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR", "")) or ["vi"]
        except ValueError as error:
            raise Refused(f"$EDITOR: {error}") from None
        name, place = os.path.basename(editor[0]), [f"+{line}", file]
        if name in ("code", "codium", "cursor"):
            place = ["--goto", f"{file}:{line}"]
        elif name in ("hx", "subl", "zed"):
            place = [f"{file}:{line}"]
        self.shell.run_outside([*editor, *place], self.workspace)


def _line_above(card: Json) -> int:
    return int(min(card["end"], card["line"] + _LINES_ABOVE_CARD - 1))


def _identity(row: Row | CardRow) -> object:
    return (row.card["key"], row.part) if isinstance(row, CardRow) else row
