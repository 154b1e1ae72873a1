"""Which lines differ between two texts. Lines end at "\\n" only, and count from 0."""

from typing import NamedTuple

# Equal lines kept around the changes, so that git's heuristic can still slide a hunk to its natural place.
_MARGIN = 100


class Hunk(NamedTuple):
    old: range
    new: range


def hunks(old: str, new: str) -> list[Hunk]:
    if old == new:
        return []
    import pygit2
    from pygit2.enums import DiffOption

    start, tail = _shared_ends(old, new)
    skipped = old.count("\n", 0, start)
    # The added newline makes a last line equal to itself, whether or not the file ended with one.
    sides = [f"{text[start : len(text) - tail]}\n".encode(errors="replace") for text in (old, new)]
    flags = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    patch = pygit2.Patch.create_from(sides[0], sides[1], flag=flags, context_lines=0)

    def lines(first: int, count: int) -> range:
        first += skipped - bool(count)  # git names an empty side by the line before it
        return range(first, first + count)

    return [Hunk(lines(h.old_start, h.old_lines), lines(h.new_start, h.new_lines)) for h in patch.hunks]


def _shared_ends(old: str, new: str) -> tuple[int, int]:
    """The lengths of the common prefix and suffix, which needn't be diffed. After typing, that is most."""
    step, most = 4096, min(len(old), len(new))
    start = tail = 0
    while start + step <= most and old[start : start + step] == new[start : start + step]:
        start += step
    while start + tail + step <= most and old.endswith(new[-tail - step : -tail or None], 0, len(old) - tail):
        tail += step
    end = len(old) - tail
    for _ in range(_MARGIN):
        start = old.rfind("\n", 0, max(start - 1, 0)) + 1
        end = old.find("\n", end) + 1 or len(old)
    return start, len(old) - end
