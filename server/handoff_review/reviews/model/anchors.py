"""Where a finding is: placed by its quote, then followed through edits. Lines end at "\\n" only."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

from handoff_review.text.line_diff import Hunk, hunks
from handoff_review.text.redaction import MASK


@dataclass(frozen=True)
class Span:
    """From 1, inclusive."""

    line: int
    end_line: int


def place(text: str, line: int | None, end_line: int | None, quote: str) -> Span | None:
    """Models miscount lines and copy text well, so the quote decides and the number breaks ties."""
    lines = _squeezed_lines(text)
    extra = max(end_line - line, 0) if line and end_line else 0
    claimed = range(line - 1, min(line + extra, len(lines))) if line and line > 0 else range(0)
    if not quote.strip():
        return Span(claimed.start + 1, claimed.stop) if claimed else None
    for quoted in _readings(quote):
        found = _find(lines, quoted[:_QUOTED_LINES], claimed.start if line else None)
        if found is None:
            continue
        if found in claimed and end_line:
            return Span(claimed.start + 1, claimed.stop)
        last = found + extra if end_line else _last_quoted(lines, found, quoted)
        return Span(found + 1, min(last + 1, len(lines)))
    if claimed and any(likeness(lines[claimed.start], quoted[0]) >= _ALIKE for quoted in _readings(quote)):
        return Span(claimed.start + 1, claimed.stop)
    return None


def squeeze(line: str) -> str:
    """Without any whitespace."""
    return "".join(line.split())


@lru_cache(maxsize=1)  # a report's findings come file by file
def _squeezed_lines(text: str) -> list[str]:
    return [squeeze(line) for line in text.removeprefix("\ufeff").removesuffix("\n").split("\n")]


def _last_quoted(lines: list[str], first: int, quoted: list[str]) -> int:
    """The line where a quote stops matching."""
    following = (index for index in range(first + 1, len(lines)) if lines[index])
    for index, wanted in zip(following, quoted[1:], strict=False):
        if not _contains(lines[index], wanted):
            break
        first = index
    return first


# What a model copies along with the code: a line number, a diff's "+", backticks, an ellipsis.
_DECORATION = re.compile(r"^(?:```\w*$|`|(?:L?\d+[:|→\t]|\d+ {2})?\s*\+?)|(?:`|\.\.\.|…)$")
_QUOTED_LINES = 12  # enough to tell look-alikes apart; each is compared at every candidate


def _readings(quote: str) -> Iterator[list[str]]:
    """The quote's lines as given, then without decoration, then as a notebook's JSON holds them."""
    given = [line.strip() for line in quote.strip().split("\n")]
    bare = [_DECORATION.sub("", line) for line in given]
    escaped = ([json.dumps(line, ensure_ascii=only)[1:-1] for line in bare] for only in (False, True))
    for reading in dict.fromkeys(map(tuple, (given, bare, *escaped))):
        if squeezed := [squeeze(line) for line in reading if line.strip()]:
            yield squeezed


def _contains(line: str, quoted: str) -> bool:
    position = 0
    for piece in quoted.split(MASK):
        position = line.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


_USUAL_MISCOUNT = 100


def _find(lines: list[str], quoted: list[str], near: int | None) -> int | None:
    first, longest = quoted[0], max(quoted[0].split(MASK), key=len)

    def fit(index: int) -> tuple[int, bool]:
        following = filter(None, lines[index + 1 : index + 2 * len(quoted)])
        return sum(map(_contains, following, quoted[1:])), index == near or lines[index] == first

    if near is not None and 0 <= near < len(lines) and len(quoted) == 1:
        if _contains(lines[near], first):
            return near
        around = range(max(near - _USUAL_MISCOUNT, 0), min(near + _USUAL_MISCOUNT + 1, len(lines)))
        if same := [index for index in around if lines[index] == first]:
            return min(same, key=lambda index: abs(index - near))
    fits = {i: fit(i) for i, line in enumerate(lines) if longest in line and _contains(line, first)}
    best_fit = max(fits.values(), default=None)
    best = [index for index in fits if fits[index] == best_fit]
    if near is None or not longest:
        return best[0] if len(best) == 1 else None
    return min(best, key=lambda index: abs(index - near), default=None)


_ALIKE = 0.7
_LONGEST_COMPARED = 300


def likeness(one: str, other: str, least: float = _ALIKE) -> float:
    """From 0 to 1. It may be 0 for anything under `least`, which is quicker."""
    matcher = SequenceMatcher(None, one[:_LONGEST_COMPARED], other[:_LONGEST_COMPARED], autojunk=False)
    return matcher.ratio() if matcher.real_quick_ratio() >= least <= matcher.quick_ratio() else 0


class _Run(NamedTuple):
    """Lines that the diff left alone."""

    old: int
    new: int
    length: int


_TRUSTED_RUN = 6  # a shorter run between two changes may match by chance: braces, blank lines
_DISTINCTIVE_CHARS = 20  # characters that make a block recognisable on its own
_LARGEST_REWRITE = 40  # lines in a hunk past which an edited line can't be told from a new one


class Location(NamedTuple):
    span: Span
    is_gone: bool  # nothing can be said to stand for its lines, so this is only where they were


class LineMapper:
    """Maps lines of `old` to `new`. Make one for each pair of texts, and ask it for every span."""

    def __init__(self, old: str, new: str) -> None:
        self._texts = [text.replace("\r\n", "\n").removesuffix("\n") for text in (old, new)]
        self._edits: dict[int, int | None] = {}
        self._leftovers: dict[int, tuple[list[int], list[int]]] = {}

    def locate(self, span: Span) -> Location:
        """Its lines, else those that were written in their place, else the line after the gap."""
        if followed := self.follow(span):
            return Location(followed, is_gone=False)
        first, last = (min(max(line, 1), self._line_count) - 1 for line in (span.line, span.end_line))
        old, new = self._gap_around(first, last := max(first, last))
        written = [line for line in new[: _LARGEST_REWRITE + 1] if self._is_newly_written(line)]
        is_small = max(len(old), len(new)) <= _LARGEST_REWRITE
        if written and is_small and squeeze(self._old[first]) not in self._changed_texts[1]:
            had_words = [line for line in old if _has_words(self._old[line])]
            start = min(bisect_left(had_words, first), len(written) - 1)
            end = max(len(written) - 1 - len(had_words) + bisect_right(had_words, last), start)
            return Location(Span(written[start] + 1, written[end] + 1), is_gone=False)
        line = new.start + (first - old.start) * len(new) // max(len(old), 1) + 1
        line = max(min(line, len(self._new)), 1)
        return Location(Span(line, line), is_gone=True)

    def _gap_around(self, first: int, last: int) -> Hunk:
        """What lies between the nearest lines, above and below, that are still in their place."""
        above, below = self._runs[self._run_number(first)], self._run_after(last)
        start = min(above.old + above.length, first), above.new + min(above.length, first - above.old)
        stop = max(below.old, last + 1), below.new + max(last + 1 - below.old, 0)
        if stop[0] - start[0] <= _LARGEST_REWRITE:
            for index in range(start[0], stop[0]):
                now = self._line(index)
                if now is not None and start[1] <= now < stop[1] and _has_words(self._old[index]):
                    if index > last:
                        return Hunk(range(start[0], index), range(start[1], now))
                    start = index + 1, now + 1
        return Hunk(range(start[0], stop[0]), range(start[1], stop[1]))

    def _run_after(self, index: int) -> _Run:
        return self._run_at(index) or self._runs[self._run_number(index) + 1]

    def _is_newly_written(self, line: int) -> bool:
        return _has_words(self._new[line]) and squeeze(self._new[line]) not in self._changed_texts[0]

    @cached_property
    def _changed_texts(self) -> tuple[set[str], set[str]]:
        """A line that is on both sides may have moved."""
        return set(self._changed[0].values()), set(self._changed[1].values())

    def follow(self, span: Span) -> Span | None:
        """None when its lines are gone or rewritten. If they were split up, this is the first piece."""
        asked = range(max(span.line - 1, 0), min(span.end_line, self._line_count))
        if not asked:
            return None
        run = self._run_at(asked.start)
        if run and run.length >= _TRUSTED_RUN and asked.stop <= run.old + run.length:
            return Span(asked.start + 1 + run.new - run.old, asked.stop + run.new - run.old)
        with_words = [index for index in asked if _has_words(self._old[index])] or asked
        first = next((index for index in with_words if self._line(index) is not None), None)
        if first is None:
            return None
        start = end = self._line(first) or 0
        for index in range(first - 1, asked.start - 1, -1):
            start -= self._line(index) == start - 1
        for index in range(first + 1, asked.stop):
            now = self._line(index)
            if now is not None and end < now <= end + _LARGEST_REWRITE:
                end = now
        return Span(start + 1, end + 1)

    def _line(self, index: int) -> int | None:
        run = self._run_at(index)
        if run and run.length >= _TRUSTED_RUN:
            return index + run.new - run.old
        if index in self._moved:
            return self._moved[index]
        if run is None:
            if index not in self._edits:
                self._edits[index] = self._edited(index)
            return self._edits[index]
        now = index + run.new - run.old
        return None if now in self._taken else now

    @cached_property
    def _line_count(self) -> int:
        return self._texts[0].count("\n") + 1

    @cached_property
    def _hunks(self) -> list[Hunk]:
        return hunks(*self._texts)

    @cached_property
    def _runs(self) -> list[_Run]:
        """One before each hunk, and one after the last."""
        runs, old, new = [], 0, 0
        for hunk in self._hunks:
            runs.append(_Run(old, new, hunk.old.start - old))
            old, new = hunk.old.stop, hunk.new.stop
        return [*runs, _Run(old, new, self._line_count - old)]

    def _run_number(self, index: int) -> int:
        return bisect_right(self._runs, index, key=lambda run: run.old) - 1

    def _run_at(self, index: int) -> _Run | None:
        run = self._runs[self._run_number(index)]
        return run if index < run.old + run.length else None

    @cached_property
    def _old(self) -> list[str]:
        return self._texts[0].split("\n")

    @cached_property
    def _new(self) -> list[str]:
        return self._texts[1].split("\n")

    @cached_property
    def _changed(self) -> tuple[dict[int, str], dict[int, str]]:
        """The old and the new lines outside trusted runs, by their numbers and without whitespace."""
        short = [run for run in self._runs if run.length < _TRUSTED_RUN]
        changed = self._hunks + [Hunk(range(o, o + n), range(w, w + n)) for o, w, n in short]
        return (
            {index: squeeze(self._old[index]) for hunk in changed for index in hunk.old},
            {index: squeeze(self._new[index]) for hunk in changed for index in hunk.new},
        )

    @cached_property
    def _moved(self) -> dict[int, int]:
        """Blocks that were moved or indented, grown from lines that are unique among the changed ones."""
        old, new = map(dict, self._changed)
        only_new = _unique_lines(new.items())
        blocks, seen = [], set[tuple[int, int]]()
        for text, index in _unique_lines(old.items()).items():
            if text not in only_new or (index, shift := only_new[text] - index) in seen:
                continue
            start = stop = index
            while old.get(start - 1, 0) == new.get(start - 1 + shift):
                start -= 1
            while old.get(stop, 0) == new.get(stop + shift):
                stop += 1
            seen.update((line, shift) for line in range(start, stop))
            blocks.append((sum(len(old[line]) for line in range(start, stop)), start, stop, shift))
        moved: dict[int, int] = {}
        for weight, start, stop, shift in sorted(blocks, reverse=True):
            for index in range(start, stop) if weight >= _DISTINCTIVE_CHARS else ():
                if index not in moved and new.pop(index + shift, None) is not None:
                    moved[index] = index + shift
        return moved

    @cached_property
    def _taken(self) -> set[int]:
        return set(self._moved.values())

    def _edited(self, index: int) -> int | None:
        """The line of the same hunk that this one became, if each is the other's one best match."""
        number = self._run_number(index)
        if number not in self._leftovers:
            hunk = self._hunks[number]
            self._leftovers[number] = (
                [line for line in hunk.old if line not in self._moved],
                [line for line in hunk.new if line not in self._taken],
            )
        old, new = self._leftovers[number]
        if max(len(old), len(new)) > _LARGEST_REWRITE:
            return None
        now = _most_alike(self._old[index], self._new, new)
        return now if now is not None and _most_alike(self._new[now], self._old, old) == index else None


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line))


def _unique_lines(lines: Iterable[tuple[int, str]]) -> dict[str, int]:
    lines = list(lines)
    counts = Counter(text for _, text in lines)
    return {text: index for index, text in lines if counts[text] == 1}


def _most_alike(line: str, lines: list[str], among: list[int]) -> int | None:
    line = squeeze(line)
    scores = sorted(((likeness(line, squeeze(lines[index])), index) for index in among), reverse=True)
    if not scores or scores[0][0] < _ALIKE or (len(scores) > 1 and scores[0][0] == scores[1][0]):
        return None
    return scores[0][1]
