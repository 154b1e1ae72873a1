"""Which part of a file's change has been reviewed, judged by content alone.

A reviewed change is replayed on the old side of today's change, as git replays a commit in a rebase.
Whatever still differs from the new side is unreviewed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from threading import Lock
from typing import Any, NamedTuple

from cachetools import cached

from handoff_review.changes.model.change_set import FileChange
from handoff_review.changes.model.lines import carry, differences
from handoff_review.changes.model.patches import file_change
from handoff_review.changes.model.renames import find_renames
from handoff_review.changes.model.versions import ABSENT, Version, version_of
from handoff_review.reviews.model.file_cache import FileCache
from handoff_review.reviews.model.whitespace import reflowed
from handoff_review.text.line_diff import hunks

# `status`, `gate` and editors ask again and again about files that haven't changed.
_CACHED_CHARS = 16_000_000


def _edit_cache(texts_of: Callable[[Any], Iterable[str | None]]) -> FileCache[Any, Any]:
    """For a function whose first argument is an `Edit`."""
    return FileCache(
        _CACHED_CHARS,
        lambda result: sum(len(text or "") for text in texts_of(result)) + 1000,
        lambda arguments: arguments[0].after.path,
    )


class FileText(NamedTuple):
    """One version of a file."""

    path: str
    mode: int
    text: str | None  # None if the file doesn't exist

    @property
    def lines(self) -> list[str]:
        """With their endings. Only "\\n" ends one."""
        *ended, last = (self.text or "").split("\n")
        return [f"{line}\n" for line in ended] + ([last] if last else [])

    def as_version(self) -> Version:
        if self.text is None:
            return Version(self.path)
        return version_of(self.path, self.mode, data := self.text.encode(errors="replace")).with_data(data)


class Edit(NamedTuple):
    before: FileText
    after: FileText

    @classmethod
    def of(cls, change: FileChange) -> "Edit":
        before = FileText(change.old_path or change.path, change.modes[0], change.before)
        return cls(before, FileText(change.path, change.modes[1], change.after))

    @cached(_edit_cache(lambda made: (made.before, made.after, made.patch)), lock=Lock())
    def as_change(self, *, certain: bool) -> FileChange:
        before, after = self
        # A file that comes or goes has one name.
        before = before._replace(path=after.path) if before.text is None else before
        after = after._replace(path=before.path) if after.text is None else after
        return file_change(before.as_version(), after.as_version(), certain=certain)

    @property
    def is_empty(self) -> bool:
        return self.before == self.after or self.before.text is self.after.text is None

    @property
    def size(self) -> int:
        """Lines added and removed, and one more for a new name or mode."""
        if self.is_empty:
            return 0
        changed = differences(self.before.lines, self.after.lines)
        return sum(len(hunk.old) + len(hunk.new) for hunk in changed) + (self.before[:2] != self.after[:2])


def changed_lines(change: FileChange) -> Counter[str]:
    """Each starts with "+" or "-", and has no ending."""
    return Counter(
        line for line in change.patch.partition("\n@@")[2].split("\n") if line.startswith(("+", "-"))
    )


def replay(edit: Edit, onto: FileText, *, goes_first: bool = False) -> FileText:
    """Makes the edit in another version. Where both add lines in one place, `goes_first` orders them."""
    before, after = edit
    if onto.text == before.text:
        text = after.text
    else:
        sides = (onto.lines, after.lines) if goes_first else (after.lines, onto.lines)
        *ended, last = carry(before.lines, *sides) or [""]
        text = "".join(line if line.endswith("\n") else f"{line}\n" for line in ended) + last
        text = None if not text and None in (after.text, onto.text) else text
    path = after.path if onto.text is None or onto.path == before.path else onto.path
    mode = onto.mode if before.mode == after.mode or after.mode == ABSENT else after.mode
    return FileText(path, ABSENT if text is None else mode or after.mode, text)


@cached(_edit_cache(lambda left: (left.before.text, left.after.text)), lock=Lock())
def without_reflow(edit: Edit) -> Edit:
    """Whitespace that has no meaning needs no review, so the old side takes it over."""
    before, after = edit
    if before.text is None or after.text is None:
        return edit
    harmless = reflowed(after.path, before.text, after.text, hunks(before.text, after.text))
    if not harmless:
        return edit
    old, new = before.text.split("\n"), after.text.split("\n")
    for hunk in sorted(harmless, key=lambda hunk: -hunk.old.start):
        old[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    return Edit(before._replace(text="\n".join(old)), after)


def subtract(edit: Edit, reviewed: Sequence[tuple[str, Edit]]) -> Edit:
    """What is left of the edit after those that reviews, named by their ids, were given. Newest first.

    A reviewed edit counts if it brings the old side nearer to the new one, so an abandoned attempt is
    passed over. Only one counts from each review: its later rounds replace the earlier ones.
    """
    candidates = [(review, each) for review, each in reviewed if _may_overlap(each, edit)]
    best, rest = edit, candidates
    while nearest := _nearest(best, rest):
        used, best = nearest
        rest = [(review, each) for review, each in rest if review != used]
    reviews = dict.fromkeys(review for review, _each in candidates)
    if best.is_empty or best is edit or len(reviews) == 1:
        return best
    # An edit that is replayed before one that it builds on can put its lines in the wrong order.
    for key in reversed(reviews):
        if nearest := _nearest(edit, [(review, each) for review, each in candidates if review == key]):
            edit = nearest[1]
    return min(best, edit, key=lambda each: each.size)


def _nearest(edit: Edit, candidates: Sequence[tuple[str, Edit]]) -> tuple[str, Edit] | None:
    """The review that leaves the least of the edit, and what it leaves. None if each leaves as much."""
    if edit.is_empty:
        return None
    tries = {
        (review, replay(each, edit.before, goes_first=order)): each
        for review, each in candidates
        for order in (False, True)
    }
    left = {key: without_reflow(Edit(key[1], edit.after)) for key in tries if key[1] != edit.before}
    sizes = {key: each.size for key, each in left.items()}
    for review, base in sorted(sizes, key=sizes.__getitem__):
        before, after = tries[review, base]
        if sizes[review, base] >= edit.size:
            break
        if base.text == after.text or all(_keeps_order(before, side, base) for side in (after, edit.before)):
            return review, left[review, base]
    return None


def _keeps_order(old: FileText, new: FileText, merged: FileText) -> bool:
    """Where both sides add the same lines, a merge may put the others around them in an unseen order."""
    lines, rest = new.lines, (line.removesuffix("\n") for line in merged.lines)
    added = (lines[number] for hunk in differences(old.lines, lines) for number in hunk.new)
    return all(line.removesuffix("\n") in rest for line in added)


def _may_overlap(reviewed: Edit, edit: Edit) -> bool:
    """A cheap test that rules out most of a file's older reviews before any diff is made."""
    if reviewed.before[:2] != reviewed.after[:2]:
        return True
    was, then = _words(reviewed.before), _words(reviewed.after)
    added, removed = then - was, was - then
    return not (added or removed) or bool(added & _words(edit.after) or removed - _words(edit.after))


def _words(file: FileText) -> set[str]:
    return set((file.text or "").split())


def match_renames(gone: Iterable[FileText], new: Iterable[FileText]) -> dict[str, str]:
    """Maps the paths of files that have vanished to those of the similar files that have appeared."""
    return find_renames(map(FileText.as_version, gone), map(FileText.as_version, new))
