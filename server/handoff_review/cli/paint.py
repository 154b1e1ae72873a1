"""Text for a terminal. Whatever passes through here can't carry an escape code of its own."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rich.cells import cell_len, set_cell_size
from rich.style import Style

from handoff_review.core.markup import printable
from handoff_review.core.words import _

_MAX_PROSE_WIDTH = 100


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
        return _style(style).render(text) if self.colour and style else text

    def prose(self, text: str, style: str = "", indent: int = 0) -> list[str]:
        lines = printable(text).split("\n") if text else []
        if self.width:
            from rich.console import Console
            from rich.text import Text

            width = max(min(self.width, _MAX_PROSE_WIDTH) - indent, 20)
            lines = (
                [line.plain.rstrip() for line in Text("\n".join(lines)).wrap(Console(), width)]
                if lines
                else []
            )
        return [" " * indent + self(line, style) if line else "" for line in lines]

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
        """Columns as wide as their widest cell. The last one gives way to the terminal's edge."""
        cells = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        room = max(self.width - indent - sum(width + 2 for width in widths[:-1]), 20) if self.width else None
        looks = [*styles, *[""] * len(widths)]
        lines = []
        for *fixed, last in cells:
            padded = [*map(set_cell_size, fixed, widths), clip(last, room) if room else last]
            lines.append((" " * indent + "  ".join(map(self, padded, looks))).rstrip())
        return lines


@cache
def _style(name: str) -> Style:
    return Style.parse(name)


def clip(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"


def ago(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    if minutes < 1:
        return _("just now")
    if minutes < 120:
        return _("{n} min ago", n=minutes)
    return _("{n} h ago", n=minutes // 60) if minutes < 48 * 60 else _("{n} days ago", n=minutes // (24 * 60))
