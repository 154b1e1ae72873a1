"""Styled and wrapped text for a terminal. Escape codes in the text itself are removed.

The hub imports this with the command table before it answers its first hook, so rich is imported on use.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from handoff_review.refusal import Ambiguous, Refusal
from handoff_review.text.i18n import _
from handoff_review.text.markup import is_fence, one_line, printable

_MAX_PROSE_WIDTH = 100
_MIN_WIDTH = 20
_MIN_COLUMN_WIDTH = 12
_ID_LENGTH = 13  # as far as the timestamp of a time-ordered UUID goes


@dataclass(frozen=True)
class Painter:
    """Lines are plain strings: rich's own tables take a second for a thousand rows."""

    colour: bool
    width: int | None  # None when the output isn't a terminal, so nothing is wrapped or cut

    @classmethod
    def of(cls, env: Mapping[str, str], width: int | None) -> "Painter":
        colour = (width is not None and env.get("TERM") != "dumb") or bool(env.get("FORCE_COLOR"))
        return cls(colour and not env.get("NO_COLOR"), width)

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return _renderer(style)(text) if self.colour and style else text

    def prose(self, text: str, style: str = "", indent: int = 0) -> list[str]:
        return [" " * indent + self(line, style) if line else "" for line in self._wrap(text, indent)]

    def item(self, *lead: tuple[str, str], text: str, style: str = "") -> list[str]:
        """Text with a hanging indent, after a prefix given as (text, style) pairs."""
        indent = sum(cell_len(piece) for piece, _look in lead)
        first, *rest = self.prose(text, style, indent) or [""]
        return ["".join(self(*piece) for piece in lead) + first[indent:], *rest]

    def refusal(self, refusal: Refusal) -> list[str]:
        label = f"{refusal.code}:"
        first, *rest = self.prose(f"{label} {refusal.message}")
        choices = refusal.choices if isinstance(refusal, Ambiguous) else {}
        return [
            self(label, "bold red") + first.removeprefix(label),
            *rest,
            *self.table([[key, one_line(name)] for key, name in choices.items()], indent=2),
            *self.prose(refusal.next_step, "dim"),
        ]

    def _wrap(self, text: str, indent: int) -> list[str]:
        lines = printable(text).split("\n") if text else []
        if not self.width:
            return lines
        width = max(min(self.width, _MAX_PROSE_WIDTH) - indent, _MIN_WIDTH)
        if all(cell_len(line) <= width for line in lines):
            return lines
        from rich.console import Console
        from rich.text import Text

        console, wrapped, fence = Console(), [], ""
        for line in lines:
            if fence:
                fence = "" if line.lstrip().startswith(fence) else fence
            elif is_fence(end := line.rpartition(": ")[2].lstrip()):  # A speaker's name may come first.
                fence = "`" * end.count("`")
            # A break in a command would be copied with it.
            wrapped += [line] if fence else [each.plain.rstrip() for each in Text(line).wrap(console, width)]
        return wrapped

    def code(self, lines: Sequence[str], path: str) -> list[str]:
        text = printable("\n".join(lines)).expandtabs(4)
        if not self.colour:
            return text.split("\n")
        from rich.console import Console
        from rich.syntax import Syntax

        lit = Syntax(text, Syntax.guess_lexer(path), theme="ansi_dark").highlight(text)
        console = Console()
        return [
            "".join(
                part.style.render(part.text) if part.style else part.text for part in line.render(console)
            )
            for line in lit.split("\n", allow_blank=True)[: len(lines)]
        ]

    def table(self, rows: Sequence[Sequence[str]], styles: Sequence[str] = (), indent: int = 0) -> list[str]:
        """The last column is cut to fit, or moves to its own line if little of it would fit.

        If the others alone are too wide, the widest after the first lose their middles. For a path to be
        cut so, put an empty column before or after it, which takes no room.
        """
        cells = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        looks = [*styles, *[""] * len(widths)]
        edge = (self.width or sys.maxsize) - indent
        room = edge - sum(width + 2 for width in widths[:-1] if width)
        excess = -room - 2
        for column in sorted(range(1, len(widths) - 1), key=lambda column: -widths[column]):
            cut = max(min(excess, widths[column] - _MIN_COLUMN_WIDTH), 0)
            widths[column], excess = widths[column] - cut, excess - cut
        lines = []
        for *fixed, last in cells:
            # Padded outside the style, so that a row's end can be stripped.
            row = [
                self(text, look) + " " * (width - cell_len(text))
                for text, width, look in zip(map(_clip_middle, fixed, widths), widths, looks, strict=False)
            ]
            if fits := room >= min(cell_len(last), _MIN_WIDTH):
                row.append(self(clip(last, room), looks[len(fixed)]))
            lines.append("  ".join(filter(None, row)))
            if last and not fits:
                lines.append(f"    {self(clip(last, edge - 4), looks[len(fixed)])}")
        return [(" " * indent + line).rstrip() for line in lines]


@cache
def _renderer(style: str) -> Callable[[str], str]:
    from rich.style import Style

    return Style.parse(style).render


def cell_len(text: str) -> int:
    """The number of columns that `text` takes up."""
    from rich import cells

    return cells.cell_len(text)


def set_cell_size(text: str, width: int) -> str:
    """Pad or cut `text` to that many columns."""
    from rich import cells

    return cells.set_cell_size(text, width)


def clip(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"


def _clip_middle(text: str, width: int) -> str:
    """Most of the room goes to the end, where a path has its name and line."""
    if cell_len(text) <= width:
        return text
    start = set_cell_size(text, width // 3).rstrip() + "…"
    end = text[cell_len(start) - width :]
    while cell_len(start + end) > width:
        end = end[1:]
    return start + end


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Shorten each id to its start, unless another id starts the same way."""
    starts = Counter(each[:_ID_LENGTH] for each in ids)
    return {each: each[:_ID_LENGTH] if starts[each[:_ID_LENGTH]] == 1 else each for each in ids}


def ago(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    if minutes < 1:
        return _("just now")
    if minutes < 120:
        return _("{n} min ago", n=minutes)
    return _("{n} h ago", n=minutes // 60) if minutes < 48 * 60 else _("{n} days ago", n=minutes // (24 * 60))
