"""Cutting a large change into parts of related files. The same change is always cut the same way."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate, takewhile
from math import ceil
from typing import NamedTuple

from handoff_review.reviews.model.changed_files.order import related_files

_LEEWAY = 0.15  # of a part's size, to end it at a folder's end


class Size(NamedTuple):
    lines: int
    chars: int


def split(sizes: Mapping[str, Size], limit: Size, most: int, *, exactly: bool = False) -> list[list[str]]:
    """As few parts as keep within `limit`, and at most `most`. With `exactly`, that many if there can be."""
    count = most if exactly else min(ceil(_lines(sizes) / limit.lines), most)
    if count <= 1:
        return [sorted(sizes)]
    groups = [
        each
        for group in related_files(sizes)
        for each in ([group] if _chars(sizes, group) <= limit.chars else [[path] for path in group])
    ]
    weights = [_chars(sizes, group) for group in groups]
    parts = _cut(groups, weights, count)
    while count < most and any(len(part) > 1 and _chars(sizes, part) > limit.chars for part in parts):
        parts = _cut(groups, weights, count := count + 1)
    return parts


def place_new_files(
    known: Mapping[str, int], count: int, sizes: Mapping[str, Size], limit: Size, most: int
) -> dict[str, int]:
    """The part of each file that a revision adds: the nearest, unless they are enough for new parts."""
    if count < most and _lines(sizes) > limit.lines:
        parts = enumerate(split(sizes, limit, most - count), count + 1)
        return {path: number for number, part in parts for path in part}
    if count == 1 or not known or not sizes:
        return dict.fromkeys(sizes, 1)
    placed: dict[str, int] = {}
    ordered = sorted(known)
    for group in related_files({*known, *sizes}):
        index = bisect_left(ordered, group[0])
        beside = [path for path in group if path in known] or ordered[max(index - 1, 0) : index + 1]
        nearest = max(beside, key=lambda path: _shared_folders(path, group[0]))
        placed |= {path: known[nearest] for path in group if path in sizes}
    return placed


def _lines(sizes: Mapping[str, Size]) -> int:
    return sum(size.lines for size in sizes.values())


def _chars(sizes: Mapping[str, Size], paths: Sequence[str]) -> int:
    return sum(sizes[path].chars for path in paths)


def _shared_folders(one: str, other: str) -> int:
    pairs = zip(one.split("/")[:-1], other.split("/")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _cut(groups: list[list[str]], weights: list[int], count: int) -> list[list[str]]:
    """A group that fills a part gets one to itself, so that its small neighbours can share the others."""
    if count == 1 or len(groups) <= 1:
        return [[path for group in groups for path in group]]
    largest = max(range(len(groups)), key=weights.__getitem__)
    share = sum(weights) / count
    if weights[largest] >= share:
        taken = range(largest, largest + 1)
    else:
        ends = list(accumulate(weights[:-1]))
        near = [index for index, end in enumerate(ends) if abs(end - share) <= share * _LEEWAY]
        last = min(
            near or range(len(ends)),
            key=lambda index: (
                _shared_folders(groups[index][0], groups[index + 1][0]) if near else 0,
                abs(ends[index] - share),
            ),
        )
        taken = range(last + 1)
    rest = _cut(
        groups[: taken.start] + groups[taken.stop :],
        weights[: taken.start] + weights[taken.stop :],
        count - 1,
    )
    part = [path for index in taken for path in groups[index]]
    return [*rest, part] if taken.start else [part, *rest]
