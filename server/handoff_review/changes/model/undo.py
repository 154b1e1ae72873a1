"""Today's file as it would be without one session's work."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar

from handoff_review.changes.model.encoding import Lines, Wrapping, join, split
from handoff_review.changes.model.lines import differences, is_telling, matches
from handoff_review.changes.model.versions import ABSENT, REGULAR, Cause, Step, Version, version_of
from handoff_review.changes.model.weave import Swap, Touch, Weave
from handoff_review.text.line_diff import Hunk

T = TypeVar("T")

# The steps that count as the session's, each with whether we are certain.
Mine = Mapping[int, bool]


class Upstream(NamedTuple):
    """The file on the remote's default branch, when the session first changed it and now."""

    then: Version
    now: Version


class Fork(NamedTuple):
    """Steps that were made on another branch than today's."""

    steps: Container[int]
    there: Version  # as that branch had the file then
    here: Sequence[Version]  # as this one has it, where the two parted and now


@dataclass(frozen=True)
class Undone:
    before: Version
    after: Version
    certain: bool = True
    merged: bool = False  # some of its work is upstream already

    @property
    def is_in_place(self) -> bool:
        return self.before.exists and self.after.exists and self.before.path == self.after.path

    def lightened(self) -> "Undone":
        """To remember it by. Only a file that came or went needs its text again, to be paired as a rename."""
        if not self.is_in_place:
            return self
        return Undone(self.before.with_data(None), self.after.with_data(None), self.certain, self.merged)


def undo(
    weave: Weave,
    steps: Sequence[Step],
    after: Version,
    mine: Mine,
    upstream: Upstream | None,
    forks: Sequence[Fork],
) -> Undone:
    live = set(weave.live)
    work = _work(weave, mine, live)
    for fork in forks:
        if fork.there.exists and not any(version.exists for version in (after, *fork.here)):
            return Undone(after, after)
        # Here there never was such a line to remove.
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
            certain &= mine.get(own[-1].step, False) and weave.touches[line][-1] == own[-1]
    lines = weave.lines([line for line in weave.order if line in before])
    certain = certain and not _shows_others(weave, lines, live - before)
    path, mode, wrapping = _frame(weave, steps, mine, upstream)
    if not after.exists and mode == ABSENT:
        return Undone(after, after, merged=bool(merged))
    if lines and mode == ABSENT:  # others wrote in a file that the session made
        mode = after.mode or REGULAR
    if before == live and (path, mode) != _place(after):
        certain = all(mine.values())
    version = version_of(path, mode, join(wrapping, lines)) if mode else Version(path)
    return Undone(version, after, certain, bool(merged))


def _shows_others(weave: Weave, before: Lines, own: set[int]) -> bool:
    """A patch may tell a reordering as the move of someone else's line, where that is shorter."""
    after = weave.lines(weave.live)
    shown = Counter(after[index] for hunk in differences(before, after) for index in hunk.new)
    extra = shown - Counter(weave.lines(list(own)))
    return any(weave.texts[line] in extra for line in weave.live if line in weave.touches and line not in own)


def _frame(
    weave: Weave, steps: Sequence[Step], mine: Mine, upstream: Upstream | None
) -> tuple[str, int, Wrapping]:
    """The file's name, mode and encoding without the session's changes to them."""

    def undone(value: Callable[[Step], T], among: Sequence[Step]) -> T:
        changes = [(value(a), value(b)) for a, b in pairwise(among) if b.id in mine and value(a) != value(b)]
        now = value(among[-1])
        return changes[0][0] if changes and changes[-1][1] == now else now

    with_text = [step for step in steps if step.version.exists and step.id in weave.wrappings]
    wrapping = undone(lambda step: weave.wrappings[step.id], with_text) if with_text else Wrapping()
    path, mode = undone(lambda step: step.version.path, steps), undone(lambda step: step.version.mode, steps)
    reframed = any(b.id in mine and _place(a.version) != _place(b.version) for a, b in pairwise(steps))
    if upstream and reframed and _place(upstream.then) != _place(upstream.now):
        path, mode = _place(upstream.now)
    return path, mode, wrapping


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


def _work(weave: Weave, mine: Mine, live: set[int]) -> dict[int, list[Touch]]:
    """By line, the touches that count as the session's."""
    inherited = replaced_lines(weave, mine)
    work = {}
    for line, touches in weave.touches.items():
        own = [touch for touch in touches if touch.step in mine or (line, touch.step) in inherited]
        if own and own[-1].step not in mine and own[-1].added != (line in live):
            own = [touch for touch in own if touch.step in mine]  # git has undone the replacement
        elif own and own[-1].step in mine:
            # Overwriting someone's correction is a change to show. Their mere reformatting is not.
            own = [touch for touch in own if touch.step in mine or inherited[line, touch.step]]
        if own:
            work[line] = own
    return work


def replaced_lines(weave: Weave, mine: Mine) -> dict[tuple[int, int], bool]:
    """Others' touches, as (line, step), that replaced the session's lines, and if with the same words."""
    owned: set[int] = set()
    inherited: dict[tuple[int, int], bool] = {}
    for step, swaps in weave.swaps.items():
        if step in mine:
            for swap in swaps:
                owned.difference_update(swap.removed)
                owned.update(swap.added)
        elif owned and any(not owned.isdisjoint(swap.removed) for swap in swaps):
            for pair, is_same in _replacements(weave, swaps):
                if pair.added and not owned.isdisjoint(pair.removed):
                    inherited |= {(line, step): is_same for line in (*pair.removed, *pair.added)}
                    owned.update(pair.added)
                owned.difference_update(pair.removed)
    return inherited


def _replacements(weave: Weave, swaps: Sequence[Swap]) -> Iterator[tuple[Swap, bool]]:
    """One step's hunks, cut into the smallest parts in which some lines stand for others."""

    def gist(ids: Sequence[int]) -> list[str]:
        return ["".join(text.split()).replace("'", '"') for text in weave.lines(ids)]

    rest: list[Swap] = []
    for swap in swaps:  # what a formatter did
        old, new = gist(swap.removed), gist(swap.added)
        yield from ((Swap([swap.removed[i]], [swap.added[j]]), True) for i, j in matches(old, new).items())
        rest += (_part(swap, hunk) for hunk in differences(old, new))
    arrivals: dict[str, list[int]] = {}
    for swap in rest:
        for line, text in zip(swap.added, gist(swap.added), strict=True):
            arrivals.setdefault(text, []).append(line)
    relocated: set[int] = set()
    for swap in rest:  # what was moved within the file
        for line, text in zip(swap.removed, gist(swap.removed), strict=True):
            if is_telling(text) and arrivals.get(text):
                twin = arrivals[text].pop(0)
                relocated |= {line, twin}
                yield Swap([line], [twin]), True
    for swap in rest:
        removed, added = ([line for line in side if line not in relocated] for side in swap)
        if len(removed) == len(added):
            yield from ((Swap([old], [new]), False) for old, new in zip(removed, added, strict=True))
        else:
            yield Swap(removed, added), "".join(gist(removed)) == "".join(gist(added))


def _part(swap: Swap, hunk: Hunk) -> Swap:
    return Swap(swap.removed[hunk.old.start : hunk.old.stop], swap.added[hunk.new.start : hunk.new.stop])


def discarded(weave: Weave, steps: Sequence[Step], mine: Mine, ever_mine: Mine) -> int:
    """How many of other people's uncommitted lines the session threw away."""
    discards = {Touch(step.id, False) for step in steps if step.cause is Cause.DISCARD and step.id in mine}
    if not discards:
        return 0
    live = set(weave.live)
    return sum(
        touches[-1] in discards
        and line not in live
        and (len(touches) < 2 or touches[-2].step not in ever_mine)
        for line, touches in weave.touches.items()
    )
