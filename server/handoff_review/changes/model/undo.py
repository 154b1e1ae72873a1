"""Today's file as it would be without one session's work."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar

from handoff_review.changes.model.encoding import Lines, UnicodeForm, join, split
from handoff_review.changes.model.lines import differences, is_distinctive, matches
from handoff_review.changes.model.versions import ABSENT, REGULAR, Cause, HistoryStep, Version, version_of
from handoff_review.changes.model.weave import LineChange, LineHunk, Weave
from handoff_review.text.line_diff import Hunk

T = TypeVar("T")

# The steps that count as the session's, each with whether we are certain.
OwnSteps = Mapping[int, bool]


class Upstream(NamedTuple):
    """The file on the remote's default branch, when the session first changed it and now."""

    then: Version
    now: Version


class Fork(NamedTuple):
    """Steps that were made on another branch than today's."""

    steps: Container[int]
    there: Version  # as that branch had the file then
    here: Sequence[Version]  # on this branch, at the fork point and now


@dataclass(frozen=True)
class VersionPair:
    before: Version
    after: Version
    certain: bool = True
    merged: bool = False  # some of its work is upstream already

    @property
    def is_in_place(self) -> bool:
        return self.before.exists and self.after.exists and self.before.path == self.after.path

    def without_content(self) -> "VersionPair":
        """For caching. Added and deleted files keep their content, which rename detection needs."""
        if not self.is_in_place:
            return self
        return VersionPair(self.before.with_data(None), self.after.with_data(None), self.certain, self.merged)


def undo(
    weave: Weave,
    steps: Sequence[HistoryStep],
    after: Version,
    own_steps: OwnSteps,
    upstream: Upstream | None,
    forks: Sequence[Fork],
) -> VersionPair:
    live = set(weave.live)
    work = _work(weave, own_steps, live)
    for fork in forks:
        if fork.there.exists and not any(version.exists for version in (after, *fork.here)):
            return VersionPair(after, after)
        # Ignore the removal of a line that only the other branch ever had.
        there, *here = _held(weave, live, work, [fork.there, *fork.here])
        for line in there.difference(live, *here):
            if work[line][-1].step in fork.steps:
                del work[line]
    merged = _merged(weave, live, work, upstream) if upstream else {}
    before, certain = set(live), True
    for line, own in work.items():
        is_there = line in live
        was_there = merged.get(line, not own[0].added)
        if own[-1].added == is_there != was_there:
            before ^= {line}
            certain &= own_steps.get(own[-1].step, False) and weave.edits[line][-1] == own[-1]
    lines = weave.lines([line for line in weave.order if line in before])
    certain = certain and not _shows_others(weave, lines, live - before)
    path, mode, form = _metadata(weave, steps, own_steps, upstream)
    if not after.exists and mode == ABSENT:
        return VersionPair(after, after, merged=bool(merged))
    if lines and mode == ABSENT:  # others wrote in a file that the session made
        mode = after.mode or REGULAR
    if before == live and (path, mode) != _place(after):
        certain = all(own_steps.values())
    version = version_of(path, mode, join(form, lines)) if mode else Version(path)
    return VersionPair(version, after, certain, bool(merged))


def _shows_others(weave: Weave, before: Lines, own: set[int]) -> bool:
    """Whether the patch shows someone else's line as moved, as a diff may for a reordering."""
    after = weave.lines(weave.live)
    shown = Counter(after[index] for hunk in differences(before, after) for index in hunk.new)
    extra = shown - Counter(weave.lines(list(own)))
    return any(weave.texts[line] in extra for line in weave.live if line in weave.edits and line not in own)


def _metadata(
    weave: Weave, steps: Sequence[HistoryStep], own_steps: OwnSteps, upstream: Upstream | None
) -> tuple[str, int, UnicodeForm]:
    """The file's name, mode and encoding without the session's changes to them."""

    def undone(value: Callable[[HistoryStep], T], among: Sequence[HistoryStep]) -> T:
        changes = [
            (value(a), value(b)) for a, b in pairwise(among) if b.id in own_steps and value(a) != value(b)
        ]
        now = value(among[-1])
        return changes[0][0] if changes and changes[-1][1] == now else now

    with_text = [step for step in steps if step.version.exists and step.id in weave.forms]
    form = undone(lambda step: weave.forms[step.id], with_text) if with_text else UnicodeForm()
    path, mode = undone(lambda step: step.version.path, steps), undone(lambda step: step.version.mode, steps)
    is_moved_or_chmodded = any(
        b.id in own_steps and _place(a.version) != _place(b.version) for a, b in pairwise(steps)
    )
    if upstream and is_moved_or_chmodded and _place(upstream.then) != _place(upstream.now):
        path, mode = _place(upstream.now)
    return path, mode, form


def _place(version: Version) -> tuple[str, int]:
    return version.path, version.mode


def _merged(weave: Weave, live: set[int], work: Container[int], upstream: Upstream) -> dict[int, bool]:
    """The session's lines that upstream has gained (True) or lost (False) since it began."""
    then, now = _held(weave, live, work, upstream)
    return {line: line in now for line in then ^ now}


def _held(weave: Weave, live: set[int], work: Container[int], versions: Sequence[Version]) -> list[set[int]]:
    """For each version, which of the session's lines it has."""
    ids = [line for line in weave.order if line in live or line in work]
    texts = weave.lines(ids)
    return [{ids[i] for i in matches(texts, split(each.data)[1]) if ids[i] in work} for each in versions]


def _work(weave: Weave, own_steps: OwnSteps, live: set[int]) -> dict[int, list[LineChange]]:
    """By line, the edits that count as the session's."""
    inherited = replaced_lines(weave, own_steps)
    work = {}
    for line, edits in weave.edits.items():
        own = [edit for edit in edits if edit.step in own_steps or (line, edit.step) in inherited]
        if own and own[-1].step not in own_steps and own[-1].added != (line in live):
            own = [edit for edit in own if edit.step in own_steps]  # git has undone the replacement
        elif own and own[-1].step in own_steps:
            # Overwriting someone's correction is a change to show. Their mere reformatting is not.
            own = [edit for edit in own if edit.step in own_steps or inherited[line, edit.step]]
        if own:
            work[line] = own
    return work


def replaced_lines(weave: Weave, own_steps: OwnSteps) -> dict[tuple[int, int], bool]:
    """Others' edits, as (line, step), that replaced the session's lines. True if they only reformatted."""
    owned: set[int] = set()
    inherited: dict[tuple[int, int], bool] = {}
    for step, line_hunks in weave.line_hunks.items():
        if step in own_steps:
            for line_hunk in line_hunks:
                owned.difference_update(line_hunk.removed)
                owned.update(line_hunk.added)
        elif owned and any(not owned.isdisjoint(line_hunk.removed) for line_hunk in line_hunks):
            for pair, is_same in _replacements(weave, line_hunks):
                if pair.added and not owned.isdisjoint(pair.removed):
                    inherited |= {(line, step): is_same for line in (*pair.removed, *pair.added)}
                    owned.update(pair.added)
                owned.difference_update(pair.removed)
    return inherited


def _replacements(weave: Weave, line_hunks: Sequence[LineHunk]) -> Iterator[tuple[LineHunk, bool]]:
    """Split one step's hunks into the smallest replacements, each with whether it only reformats."""

    def normalized(ids: Sequence[int]) -> list[str]:
        return ["".join(text.split()).replace("'", '"') for text in weave.lines(ids)]

    rest: list[LineHunk] = []
    for line_hunk in line_hunks:  # what a formatter did
        old, new = normalized(line_hunk.removed), normalized(line_hunk.added)
        yield from (
            (LineHunk([line_hunk.removed[i]], [line_hunk.added[j]]), True)
            for i, j in matches(old, new).items()
        )
        rest += (_part(line_hunk, hunk) for hunk in differences(old, new))
    arrivals: dict[str, list[int]] = {}
    for line_hunk in rest:
        for line, text in zip(line_hunk.added, normalized(line_hunk.added), strict=True):
            arrivals.setdefault(text, []).append(line)
    relocated: set[int] = set()
    for line_hunk in rest:  # what was moved within the file
        for line, text in zip(line_hunk.removed, normalized(line_hunk.removed), strict=True):
            if is_distinctive(text) and arrivals.get(text):
                match = arrivals[text].pop(0)
                relocated |= {line, match}
                yield LineHunk([line], [match]), True
    for line_hunk in rest:
        removed, added = ([line for line in side if line not in relocated] for side in line_hunk)
        if len(removed) == len(added):
            yield from ((LineHunk([old], [new]), False) for old, new in zip(removed, added, strict=True))
        else:
            yield LineHunk(removed, added), "".join(normalized(removed)) == "".join(normalized(added))


def _part(line_hunk: LineHunk, hunk: Hunk) -> LineHunk:
    return LineHunk(
        line_hunk.removed[hunk.old.start : hunk.old.stop], line_hunk.added[hunk.new.start : hunk.new.stop]
    )


def discarded(
    weave: Weave, steps: Sequence[HistoryStep], own_steps: OwnSteps, all_own_steps: OwnSteps
) -> int:
    """How many of other people's uncommitted lines the session threw away."""
    discards = {
        LineChange(step.id, False) for step in steps if step.cause is Cause.DISCARD and step.id in own_steps
    }
    if not discards:
        return 0
    live = set(weave.live)
    return sum(
        edits[-1] in discards and line not in live and (len(edits) < 2 or edits[-2].step not in all_own_steps)
        for line, edits in weave.edits.items()
    )
