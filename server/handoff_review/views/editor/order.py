"""The one order of a review's findings: the tree lists them in it, and the keys step through it."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from handoff_review.views.editor.marks import Mark

FLAT_UP_TO = 40  # more findings than this are listed by file


def in_order(marks: Iterable[Mark]) -> list[Mark]:
    """One review's, disputed and worst first. A verdict moves none, so that a key can return to it."""
    ranked = sorted(marks, key=lambda mark: (mark.finding.status != "open", mark.finding.priority))
    ordered = [mark for group in gathered(ranked, lambda mark: mark.group).values() for mark in group]
    if sum(mark.finding.kept for mark in ordered) > FLAT_UP_TO:
        return [mark for part in by_file(ordered).values() for mark in part]
    return ordered


def gathered(marks: list[Mark], key: Callable[[Mark], str]) -> dict[str, list[Mark]]:
    groups: dict[str, list[Mark]] = defaultdict(list)
    for mark in marks:
        groups[key(mark)].append(mark)
    return groups


def by_file(marks: list[Mark]) -> dict[str, list[Mark]]:
    """By part and path. A file with very many is split into parts, never within a group."""
    seen: dict[str | None, dict[str, int]] = defaultdict(dict)
    for mark in sorted(marks, key=lambda mark: (mark.line, mark.group)):
        groups = seen[mark.placed.path]
        groups.setdefault(mark.group, len(groups) // FLAT_UP_TO)
    return gathered(marks, lambda mark: f"{seen[mark.placed.path][mark.group]}/{mark.placed.path or ''}")
