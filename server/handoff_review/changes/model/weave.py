"""Every line that a file has had, in one order, each with the steps that added and removed it."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from handoff_review.changes.model.encoding import Lines, Wrapping, split, usual_ending, with_ending
from handoff_review.changes.model.lines import differences, is_telling, shared_runs
from handoff_review.changes.model.versions import Cause, Step, Version


class Touch(NamedTuple):
    step: int
    added: bool


class Swap(NamedTuple):
    """One hunk of a step, as line ids."""

    removed: Sequence[int]
    added: Sequence[int]


class Weave:
    """A line that comes back is the same line again. Git's moves hide and show lines, and touch none."""

    def __init__(self) -> None:
        self.texts: list[str] = []  # by line id
        self.order: list[int] = []
        self.live: list[int] = []
        self.touches: dict[int, list[Touch]] = {}
        self.swaps: dict[int, list[Swap]] = {}  # by step
        self.wrappings: dict[int, Wrapping] = {}  # by step
        self.last_step = 0
        self._digest = ""
        self._ending = "\n"
        self._parked: set[int] = set()  # put aside by git
        self._left_behind: dict[str, array[int]] = {}  # the live lines of versions that git moved away from

    def advance(self, step: Step, version: Version) -> None:
        """`version` is the step's, with its content. A hidden one leaves the lines as they were."""
        self.last_step = step.id
        if version.hidden:
            return
        self.wrappings[step.id], lines = split(version.data)
        ending = usual_ending(lines, self._ending)
        if step.cause is Cause.MOVE:
            if ending != self._ending:  # as with autocrlf. They are the same lines
                self.texts = [with_ending(text, ending) for text in self.texts]
            self._move(lines, version.digest)
        else:
            swaps = self._rewrite(lines, by_git=step.cause is Cause.REPLAY)
            if step.cause is not Cause.ORIGIN:
                self._touch(step, swaps)
        self._digest, self._ending = version.digest, ending

    def lines(self, ids: Sequence[int]) -> list[str]:
        texts = self.texts
        return [texts[line] for line in ids]

    def _move(self, lines: Lines, digest: str) -> None:
        before = self.live
        self._left_behind[self._digest] = array("I", before)
        if digest in self._left_behind and self.lines(back := self._left_behind[digest].tolist()) == lines:
            self.live = back
        else:
            self._rewrite(lines, by_git=True)
        self._parked = self._parked.union(before).difference(self.live)

    def _touch(self, step: Step, swaps: list[Swap]) -> None:
        self.swaps[step.id] = swaps
        removal, addition = Touch(step.id, False), Touch(step.id, True)
        for swap in swaps:
            for line in swap.removed:
                self.touches.setdefault(line, []).append(removal)
            for line in swap.added:
                if not (step.cause is Cause.REPLAY and line in self._parked):
                    self.touches.setdefault(line, []).append(addition)
            self._parked.difference_update(swap.added)

    def _rewrite(self, lines: Lines, *, by_git: bool) -> list[Swap]:
        old, order = self.live, self.order
        first_new = len(self.texts)
        swaps: list[Swap] = []
        self.live, self.order = [], []
        at_live = at_order = 0
        for hunk in differences(self.lines(old), lines):
            start = order.index(old[hunk.old.start - 1], at_order) + 1 if hunk.old.start else 0
            stop = order.index(old[hunk.old.stop], start) if hunk.old.stop < len(old) else len(order)
            removed = old[hunk.old.start : hunk.old.stop]
            gap, added = self._fill(order[start:stop], removed, lines[hunk.new.start : hunk.new.stop])
            self.order += order[at_order:start] + gap
            self.live += old[at_live : hunk.old.start] + added
            at_live, at_order = hunk.old.stop, stop
            swaps.append(Swap(removed, added))
        self.order += order[at_order:]
        self.live += old[at_live:]
        if by_git:
            self._inherit(range(first_new, len(self.texts)), self._parked.union(old).difference(self.live))
        return swaps

    def _fill(self, gap: list[int], removed: list[int], new: Lines) -> tuple[list[int], list[int]]:
        """Put new lines between two that stay. Returns that stretch of the weave, and the lines' ids."""
        leaving = set(removed)
        revived = self._recognise([line for line in gap if line not in leaving], new)
        filled: list[int] = []
        added: list[int] = []
        at_gap = at_new = 0
        for index, line in [*revived.items(), (len(new), None)]:
            stop = len(gap) if line is None else gap.index(line, at_gap)
            fresh = range(len(self.texts), len(self.texts) + index - at_new)
            self.texts += new[at_new:index]
            back = [] if line is None else [line]
            filled += [*gap[at_gap:stop], *fresh, *back]
            added += [*fresh, *back]
            at_gap, at_new = stop + 1, index + 1
        return filled, added

    def _inherit(self, fresh: range, away: set[int]) -> None:
        """Git may put lines back a little way from where it took them."""
        written = {line for line in away.intersection(self.touches) if self.touches[line][-1].added}
        candidates = [line for line in self.order if line in written] if written else []
        for index, line in self._recognise(candidates, self.lines(fresh)).items():
            self.touches[fresh[index]] = list(self.touches[line])
            self._parked.add(fresh[index])

    def _recognise(self, gone: list[int], new: Lines) -> dict[int, int]:
        """Which of the new lines are old ones coming back."""
        found: dict[int, int] = {}
        for run in shared_runs(self.lines(gone), new):
            if len(run.new) == len(new) or any(is_telling(new[index]) for index in run.new):
                found.update(zip(run.new, gone[run.old.start : run.old.stop], strict=True))
        return found
