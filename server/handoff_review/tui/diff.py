"""One file's diff as rows. A row is coloured only when it is drawn, so a file's length costs little."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from rich.cells import cell_len
from rich.segment import Segment
from textual.strip import Strip

from handoff_review.text.i18n import ngettext
from handoff_review.tui.hub_client import Json
from handoff_review.tui.palette import Palette

_CONTEXT = 3
_BLOCK = 40  # lines that are highlighted together
_LONGEST = 1000  # a longer line gets no highlighting
_WORD = re.compile(r"\w+|\s+|.")
_KINDS = {"Keyword", "String", "Number", "Comment", "Function", "Class", "Tag", "Builtin"}

Span = tuple[int, int]


class Row(NamedTuple):
    at: int  # the last line of the new side that is at or above it, from 1
    old: int = 0  # its line on each side, or 0
    new: int = 0
    changed: bool = False
    part: int = 0  # of a wrapped line
    hidden: int = 0  # how many unchanged lines it stands for


class Side:
    def __init__(self, text: str, lexer: Lexer) -> None:
        self.lines, self._lexer = text.split("\n")[:-1], lexer
        self._tokens: dict[int, list[tuple[str, str]]] = {}

    def tokens(self, number: int) -> list[tuple[str, str]]:
        index = number - 1
        if len(self.lines[index]) > _LONGEST:
            return [(self.lines[index], "")]
        if index not in self._tokens:
            block = index // _BLOCK + (index >= self._start(index // _BLOCK + 1))
            self._highlight(self._start(block), self._start(block + 1))
        return self._tokens[index]

    def _start(self, block: int) -> int:
        """The least indented line after a blank one, which is the least likely to be inside a string."""
        lines, last = self.lines, block * _BLOCK
        if last >= len(lines):
            return len(lines)
        starts = [n for n in range(last, max(last - _BLOCK, 0), -1) if lines[n] and not lines[n - 1]]
        return min(starts, key=lambda n: len(lines[n]) - len(lines[n].lstrip()), default=last)

    def _highlight(self, start: int, stop: int) -> None:
        text = "".join(f"{line[:_LONGEST]}\n" for line in self.lines[start:stop])
        found: list[list[tuple[str, str]]] = [[]]
        for _offset, token, value in self._lexer.get_tokens_unprocessed(text):
            kind = next((name for name in token if name in _KINDS), "")
            first, *rest = value.split("\n")
            found[-1].append((first, kind))
            found += [[(each, kind)] for each in rest]
        for index in range(start, stop):
            tokens, line = found[index - start] if index - start < len(found) else [], self.lines[index]
            # A lexer may drop or alter text, and the code must show as it is.
            self._tokens[index] = tokens if "".join(each for each, _kind in tokens) == line else [(line, "")]


class FileDiff:
    def __init__(self, sent: Json, digest: str) -> None:
        lexer = get_lexer_by_name(sent["language"])
        self.digest, self.old, self.new = digest, Side(sent["old"], lexer), Side(sent["new"], lexer)
        self._hunks: list[list[int]] = sent["hunks"]
        self._digits = len(str(max(len(self.old.lines), len(self.new.lines))))
        self._laid_out: tuple[object, list[Row]] = (None, [])

    @cached_property
    def _starts(self) -> tuple[list[int], list[int]]:
        return [each[0] for each in self._hunks], [each[2] for each in self._hunks]

    @property
    def has_two_sides(self) -> bool:
        return bool(self.old.lines and self.new.lines and self._hunks)

    def _room(self, width: int, split: bool) -> int:
        """Columns for the code, beside the mark, the numbers and the sign."""
        return max(width // 2 - self._digits - 4 if split else width - 2 * self._digits - 5, 8)

    def rows(self, width: int, split: bool, keep: tuple[Span, ...]) -> list[Row]:
        """`keep` has the new side's lines that show even if they are unchanged."""
        if self._laid_out[0] != (width, split, keep):
            room, rows = self._room(width, split), []
            long_old, long_new = (
                {
                    n: len(_cuts(line, room)) - 1
                    for n, line in enumerate(side.lines, 1)
                    if _may_wrap(line, room)
                }
                for side in (self.old, self.new)
            )
            for row in self._lines(split, keep):
                rows.append(row)
                if row.old in long_old or row.new in long_new:
                    parts = max(long_old.get(row.old, 1), long_new.get(row.new, 1))
                    rows += [row._replace(part=part) for part in range(1, parts)]
            self._laid_out = (width, split, keep), rows
        return self._laid_out[1]

    def _lines(self, split: bool, keep: tuple[Span, ...]) -> Iterator[Row]:
        last, done = len(self.new.lines), 0
        shown = bytearray(last + 1)
        for first, end in (*keep, *((each[2] + 1, each[3]) for each in self._hunks)):
            low, high = max(first - _CONTEXT, 1), min(end + _CONTEXT, last)
            shown[low : high + 1] = b"\1" * (high + 1 - low)
        end_of_file = [len(self.old.lines)] * 2 + [last] * 2
        for old_start, old_stop, new_start, new_stop in (*self._hunks, end_of_file):
            while done < new_start:
                if shown[done + 1]:
                    done += 1
                    yield Row(done, done + old_start - new_start, done)
                else:
                    until = min(found - 1 if (found := shown.find(1, done + 1)) > 0 else last, new_start)
                    yield Row(until, hidden=until - done)
                    done = until
            olds, news = range(old_start + 1, old_stop + 1), range(new_start + 1, new_stop + 1)
            if split:
                yield from (Row(n or new_stop, o, n, True) for o, n in zip_longest(olds, news, fillvalue=0))
            else:
                yield from (Row(new_start, o, 0, True) for o in olds)
                yield from (Row(n, 0, n, True) for n in news)
            done = new_stop

    def draw(self, row: Row, width: int, split: bool, palette: Palette, mark: str, cursor: bool) -> Strip:
        """`mark` is the style of a bar in the margin, if there is one."""
        if row.hidden:
            text = ngettext("{n} unchanged line", "{n} unchanged lines", row.hidden)
            return palette.line(width, (f"  ⋯ {text}", "muted"), on="cursor" if cursor else "panel")
        room, gutter = self._room(width, split), "cursor" if cursor else "muted"
        old, new = (f"{'' if row.part or not n else n:>{self._digits}} " for n in (row.old, row.new))
        pieces = []
        for numbers, is_new in ((old, False), (new, True)) if split else ((old + new, bool(row.new)),):
            number = row.new if is_new else row.old
            sign = "-+"[is_new] if row.changed and number else ""
            margin = "▌" if mark and is_new else "│" if split and is_new else " "
            pieces.append(Segment(margin, palette.style(mark or "muted")))
            pieces.append(Segment(numbers, palette.style(f"{sign} {gutter}")))
            tone = "good" if is_new else "bad"
            pieces.append(Segment(f"{'' if row.part else sign:2}", palette.style(f"{sign} {tone}")))
            code = Strip(self._code(number, is_new, sign, room, row.part, palette) if number else [])
            pieces += code.adjust_cell_length(room, palette.style(sign if number else "panel"))
        return Strip(pieces).adjust_cell_length(width, palette.style(""))

    def _code(
        self, number: int, is_new: bool, sign: str, room: int, part: int, palette: Palette
    ) -> list[Segment]:
        side = self.new if is_new else self.old
        cuts = _cuts(side.lines[number - 1], room)
        if part + 1 >= len(cuts):
            return []
        words = self._changed_words(number, is_new) if sign else []
        segments, start = [], 0
        for text, kind in side.tokens(number):
            low, high = max(start, cuts[part]), min(start + len(text), cuts[part + 1])
            edges = sorted({low, high, *(n for span in words for n in span if low < n < high)})
            for first, end in pairwise(edges) if low < high else ():
                back = f"{sign}word" if any(a <= first < b for a, b in words) else sign
                segments.append(Segment(text[first - start : end - start], palette.style(f"{back} {kind}")))
            start += len(text)
        return segments

    def _changed_words(self, number: int, is_new: bool) -> list[Span]:
        """Against the line at the same place on the hunk's other side, if the two are alike."""
        old_start, old_stop, new_start, new_stop = self._hunks[
            bisect_right(self._starts[is_new], number - 1) - 1
        ]
        offset = number - 1 - (new_start if is_new else old_start)
        if offset >= min(old_stop - old_start, new_stop - new_start):
            return []
        lines = self.old.lines[old_start + offset], self.new.lines[new_start + offset]
        if max(map(len, lines)) > _LONGEST:
            return []
        words = [_WORD.findall(line) for line in lines]
        matcher = SequenceMatcher(None, words[0], words[1])
        if matcher.ratio() < 0.5:
            return []
        ends = [0, *accumulate(map(len, words[is_new]))]
        spans = ((c, d) if is_new else (a, b) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal")
        return [(ends[first], ends[end]) for first, end in spans]


def _may_wrap(line: str, room: int) -> bool:
    return len(line) > (room if line.isascii() else room // 2)


def _cuts(line: str, room: int) -> list[int]:
    """Where each part of a wrapped line starts, and where the last one ends."""
    if line.isascii():
        return [*range(0, len(line) or 1, room), len(line)]
    cuts, used = [0], 0
    for index, cells in enumerate(map(cell_len, line)):
        if used + cells > room:
            cuts.append(index)
            used = 0
        used += cells
    return [*cuts, len(line)]
