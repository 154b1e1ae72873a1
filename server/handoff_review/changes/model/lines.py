"""Comparing and combining lists of lines."""

import re
from collections.abc import Iterator

from handoff_review.changes.model.encoding import Lines, usual_ending
from handoff_review.text import line_diff
from handoff_review.text.line_diff import Hunk

_WORD = re.compile(r"\w+")
_MOST_COMPARISONS = 400
_LEAST_SIMILARITY = 0.3


def differences(old: Lines, new: Lines) -> list[Hunk]:
    if not old or not new:
        return [Hunk(range(len(old)), range(len(new)))] if old or new else []
    return line_diff.hunks(_comparable(old), _comparable(new))


def _comparable(lines: Lines) -> str:
    """Text for the line diff: exactly one "\\n" per line, and no empty line, as the diff appends one."""
    return "".join([line if line[-1:] == "\n" else f"{line}␄\n" for line in lines]).replace("\n", "\f\n")


def shared_runs(old: Lines, new: Lines) -> Iterator[Hunk]:
    """The stretches that both have, in order."""
    i = j = 0
    for hunk in [*differences(old, new), Hunk(range(len(old), 0), range(len(new), 0))]:
        if hunk.old.start > i:
            yield Hunk(range(i, hunk.old.start), range(j, hunk.new.start))
        i, j = hunk.old.stop, hunk.new.stop


def matches(old: Lines, new: Lines) -> dict[int, int]:
    """For each line of `old` that is still in `new`, where."""
    return {i: j for run in shared_runs(old, new) for i, j in zip(*run, strict=True)}


def counterparts(old: Lines, new: Lines) -> list[int]:
    """For each line that replaces `old`, the index of the old line that it follows. -1 is before them all."""
    if len(old) == len(new):
        return list(range(len(old)))
    places: list[int] = []
    at_old = 0
    for i, j in [*_alike(old, new), (len(old), len(new))]:
        count = j - len(places)
        places += [*(range(at_old, i) if count == i - at_old else [i - 1] * count), i]
        at_old = i + 1
    return places[:-1]


def _alike(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """Pairs of lines that share many words, in order. In a large hunk they must share all."""
    if not old or not new:
        return []
    if len(old) * len(new) > _MOST_COMPARISONS:
        return list(
            matches(*([" ".join(_WORD.findall(line)) for line in side] for side in (old, new))).items()
        )
    before, after = ([set(_WORD.findall(line)) for line in side] for side in (old, new))
    scores = (
        (-len(a & b) / len(a | b), i, j) for i, a in enumerate(before) for j, b in enumerate(after) if a & b
    )
    pairs: list[tuple[int, int]] = []
    for score, i, j in sorted(scores):
        if -score >= _LEAST_SIMILARITY and all((i - k) * (j - m) > 0 for k, m in pairs):
            pairs.append((i, j))
    return sorted(pairs)


def is_distinctive(line: str) -> bool:
    """Blank lines and lone brackets are everywhere, so finding one again proves nothing."""
    return sum(map(str.isalnum, line)) >= 3


def carry(old: Lines, new: Lines, onto: Lines) -> list[str]:
    """A three-way merge: apply the change from `old` to `new` to `onto`, unless it is there already."""
    if onto in (old, new):
        return list(new)
    ours, theirs = matches(old, onto), matches(old, new)
    result: list[str] = []
    at_old = at_onto = at_new = 0
    anchors = [(i, ours[i], theirs[i]) for i in ours if i in theirs]
    for i, j, k in [*anchors, (len(old), len(onto), len(new))]:
        if (i, j, k) != (at_old, at_onto, at_new):
            result += _merge_hunk(old[at_old:i], onto[at_onto:j], new[at_new:k])
        result += onto[j : j + 1]
        at_old, at_onto, at_new = i + 1, j + 1, k + 1
    return result


def _merge_hunk(old: Lines, ours: Lines, theirs: Lines) -> Lines:
    """Both sides' additions, ours first as git has them, and none of the old lines."""
    if ours in (old, theirs):
        return theirs
    if theirs == old:
        return ours
    placed = [
        (hunk.old.start, side, line)
        for side, lines in enumerate((ours, theirs))
        for hunk in differences(old, lines)
        for line in lines[hunk.new.start : hunk.new.stop]
    ]
    our_count = sum(side == 0 for _, side, _ in placed)
    added = [line for *_, line in placed]
    twice = matches(added[:our_count], added[our_count:])
    if not any(added[index].strip() for index in twice):  # two different additions, each with its spacing
        twice = {}
    order = [(start, side, index) for index, (start, side, _) in enumerate(placed)]
    for index in range(our_count):
        # A line that both sides add stands where theirs has it, and so do our lines that follow it.
        if index in twice:
            order[index] = order[our_count + twice[index]]
        elif index and order[index - 1][:2] == (placed[index][0], 1):
            order[index] = order[index - 1]
    kept = sorted(set(range(len(placed))).difference(twice), key=lambda at: (order[at], at < our_count, at))
    return [added[index] for index in kept]


def distance(old: Lines, new: Lines) -> int:
    return sum(len(hunk.old) + len(hunk.new) for hunk in differences(old, new))


def with_endings_of(model: Lines, lines: Lines) -> list[str]:
    """`lines`, each with the line ending of the matching line in `model`."""
    bare = [line.rstrip("\r\n") for line in lines]
    matching = matches(bare, [line.rstrip("\r\n") for line in model])
    usual = usual_ending(model)

    def ending(index: int) -> str:
        match = model[matching[index]][len(bare[index]) :] if index in matching else ""
        return (match or usual) if lines[index] != bare[index] else ""

    return [text + ending(index) for index, text in enumerate(bare)]
