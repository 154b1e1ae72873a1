"""Colours, and turning text into lines of the screen. Nothing here reads markup."""

from dataclasses import dataclass
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from handoff_review.text.markup import printable

# By name: the style when dark, when light, and with NO_COLOR.
_STYLES = {
    "": ("#d8dee6 on #14171c", "#1f2328 on #ffffff", ""),
    "bar": ("#d8dee6 on #262c36", "#1f2328 on #e4e8ee", ""),
    "panel": ("on #1b2028", "on #f4f6f8", ""),
    "cursor": ("bold on #33405a", "bold on #cfe0ff", "reverse"),
    "bold": ("bold", "bold", "bold"),
    "muted": ("#8b95a3", "#636c76", "dim"),
    "accent": ("bold #79b8ff", "bold #0550ae", "bold"),
    "good": ("#6fd087", "#116329", ""),
    "warning": ("#e8b85a", "#8a5a00", ""),
    "bad": ("#ff8078", "#c01c28", ""),
    "+": ("on #16301f", "on #e3fbe8", ""),
    "-": ("on #3a1c20", "on #ffebe9", ""),
    "+word": ("on #22603a", "on #a6ebb7", "bold underline"),
    "-word": ("on #782d33", "on #ffbfbd", "bold underline"),
    "Keyword": ("#d2a0ff", "#8230c9", ""),
    "String": ("#a5d6ff", "#0a3069", ""),
    "Number": ("#f0b072", "#953800", ""),
    "Comment": ("italic #8b95a3", "italic #636c76", ""),
    "Function": ("#79b8ff", "#0550ae", ""),
    "Class": ("#f0b072", "#953800", ""),
    "Tag": ("#6fd087", "#116329", ""),
    "Builtin": ("#66cfd6", "#0a6c74", ""),
}
DARK, LIGHT, PLAIN = range(3)
Piece = tuple[str, str]  # text, and the names of its styles


@dataclass(frozen=True)
class Palette:
    mode: int

    def style(self, names: str) -> Style:
        return _style(self.mode, names)

    def line(self, width: int, *pieces: Piece, right: Piece = ("", ""), on: str = "") -> Strip:
        """Cut or padded to the width."""
        room, segments = max(width - cell_len(right[0]), 0), []
        for text, names in pieces:
            text = printable(text).replace("\n", " ").replace("\t", " ")
            if cell_len(text) > room:
                text = set_cell_size(text, room - 1) + "…" if room else ""
            room -= cell_len(text)
            segments.append(Segment(text, self.style(f"{on} {names}")))
        segments += [Segment(" " * room, self.style(on)), Segment(right[0], self.style(f"{on} {right[1]}"))]
        return Strip(segments).crop(0, width)

    def markdown(self, text: str, width: int, on: str = "") -> list[Strip]:
        return _markdown(self, text, width, on)

    def wrapped(self, text: str, width: int, on: str = "") -> list[Strip]:
        return self.render(Text(printable(text)), width, on)

    def render(self, shown: RenderableType, width: int, on: str) -> list[Strip]:
        console = _console(self.mode)
        lines = console.render_lines(shown, console.options.update_width(max(width, 4)))
        return [Strip(line).apply_style(self.style(on)) for line in lines]


@lru_cache(1024)
def _style(mode: int, names: str) -> Style:
    known = (name for name in ("", *names.split()) if name in _STYLES)
    return Style.combine(Style.parse(_STYLES[name][mode] or "none") for name in known)


@lru_cache(3)
def _console(mode: int) -> Console:
    looks = {"code": "Number", "block_quote": "muted", "hr": "muted", "table.border": "muted"}
    looks |= dict.fromkeys(("link", "link_url", "list", "item.bullet", "item.number"), "Function")
    looks |= dict.fromkeys(("table.header", "h1", "h2", "h3", "h4"), "accent")
    theme = Theme({f"markdown.{part}": _STYLES[name][mode] or "none" for part, name in looks.items()})
    return Console(theme=theme, markup=False, emoji=False, highlight=False, width=80, height=25)


@lru_cache(64)
def _markdown(palette: Palette, text: str, width: int, on: str) -> list[Strip]:
    code = ("github-dark", "default", "ansi_dark")[palette.mode]
    lines = palette.render(Markdown(printable(text), code_theme=code, hyperlinks=False), width, on)
    # rich pads code and tables with lines of their own, for which a small screen has no room.
    blank = [not each.text.strip() for each in lines]
    plain = palette.line(max(width, 4), on=on)
    starts = [n for n in range(len(lines)) if not blank[n] or (n and not blank[n - 1] and not all(blank[n:]))]
    return [plain if blank[n] else lines[n] for n in starts]
