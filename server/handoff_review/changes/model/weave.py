"""A weave, as in SCCS: every line that a file has ever had, with the steps that added and removed it."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from handoff_review.changes.model.encoding import Lines, UnicodeForm, split, usual_ending, with_ending
from handoff_review.changes.model.lines import counterparts, differences, is_distinctive, shared_runs
from handoff_review.changes.model.versions import Cause, HistoryStep, Version


class LineChange(NamedTuple):
    step: int
    added: bool


class LineHunk(NamedTuple):
    """One hunk of a step, as line ids."""

    removed: Sequence[int]
    added: Sequence[int]


class Weave:
    """A line that comes back keeps its id. Git's moves hide and show lines, and don't count as edits."""

    def __init__(self) -> None:
        self.texts: list[str] = []  # by line id
        self.order: list[int] = []
        self.live: list[int] = []
        self.edits: dict[int, list[LineChange]] = {}
        self.line_hunks: dict[int, list[LineHunk]] = {}  # by step
        self.forms: dict[int, UnicodeForm] = {}  # by step
        self.last_step = 0
        self._digest = ""
        self._ending = "\n"
        self._parked: set[int] = set()  # put aside by git
        self._replaced: set[int] = set()  # removed for a line that comes after it in `order`
        self._left_behind: dict[str, array[int]] = {}  # the live lines of versions that git moved away from

    @property
    def size(self) -> int:
        """The memory that it takes, counted in lines."""
        return len(self.texts) + 2 * len(self.edits) + 10

    def advance(self, step: HistoryStep, version: Version) -> None:
        """`version` is the step's, with its content. A hidden one leaves the lines as they were."""
        self.last_step = step.id
        if version.hidden:
            return
        self.forms[step.id], lines = split(version.data)
        ending = usual_ending(lines, self._ending)
        if step.cause is Cause.MOVE:
            if ending != self._ending:  # as with autocrlf. They are the same lines
                self.texts = [with_ending(text, ending) for text in self.texts]
            self._move(lines, version.digest)
        else:
            line_hunks = self._rewrite(lines, by_git=step.cause is Cause.REPLAY)
            if step.cause is not Cause.ORIGIN:
                self._record_edits(step, line_hunks)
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

    def _record_edits(self, step: HistoryStep, line_hunks: list[LineHunk]) -> None:
        self.line_hunks[step.id] = line_hunks
        removal, addition = LineChange(step.id, False), LineChange(step.id, True)
        for line_hunk in line_hunks:
            for line in line_hunk.removed:
                self.edits.setdefault(line, []).append(removal)
            for line in line_hunk.added:
                if not (step.cause is Cause.REPLAY and line in self._parked):
                    self.edits.setdefault(line, []).append(addition)
            self._parked.difference_update(line_hunk.added)

    def _rewrite(self, lines: Lines, *, by_git: bool) -> list[LineHunk]:
        old, order = self.live, self.order
        first_new = len(self.texts)
        line_hunks: list[LineHunk] = []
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
            line_hunks.append(LineHunk(removed, added))
        self.order += order[at_order:]
        self.live += old[at_live:]
        if by_git:
            self._inherit(range(first_new, len(self.texts)), self._parked.union(old).difference(self.live))
        return line_hunks

    def _fill(self, gap: list[int], removed: list[int], new: Lines) -> tuple[list[int], list[int]]:
        """Put new lines between two that stay. Returns that stretch of the weave, and the lines' ids."""
        leaving = set(removed)
        self._replaced -= leaving
        revived = self._recognise([line for line in gap if line not in leaving], new)
        filled: list[int] = []
        added: list[int] = []
        at_gap = at_new = 0
        for index, line in [*revived.items(), (len(new), None)]:
            stop = len(gap) if line is None else gap.index(line, at_gap)
            fresh = range(len(self.texts), len(self.texts) + index - at_new)
            self.texts += new[at_new:index]
            back = [] if line is None else [line]
            filled += [*self._placed(gap[at_gap:stop], leaving, fresh), *back]
            added += [*fresh, *back]
            at_gap, at_new = stop + 1, index + 1
        return filled, added

    def _placed(self, gap: list[int], leaving: set[int], fresh: range) -> list[int]:
        """Each new line goes beside the one that it replaces, so that undoing either moves no other line."""
        removed = [line for line in gap if line in leaving]
        if not fresh or not removed:
            at = len(gap)
            while at and gap[at - 1] in self._replaced:  # those stay with what replaced them
                at -= 1
            return [*gap[:at], *fresh, *gap[at:]]
        following: dict[int | None, list[int]] = {}
        places = counterparts(self.lines(removed), self.lines(fresh))
        for line, place in zip(fresh, places, strict=True):
            following.setdefault(removed[place] if place >= 0 else None, []).append(line)
        self._replaced.update(removed[: places[-1] + 1])
        placed = following.get(None, [])
        for line in gap:
            placed += [line, *following.get(line, ())]
        return placed

    def _inherit(self, fresh: range, away: set[int]) -> None:
        """Keep the history of lines that git removed and then put back in a slightly different place."""
        written = {line for line in away.intersection(self.edits) if self.edits[line][-1].added}
        candidates = [line for line in self.order if line in written] if written else []
        for index, line in self._recognise(candidates, self.lines(fresh)).items():
            self.edits[fresh[index]] = list(self.edits[line])
            self._parked.add(fresh[index])

    def _recognise(self, gone: list[int], new: Lines) -> dict[int, int]:
        """Which of the new lines are old ones coming back."""
        found: dict[int, int] = {}
        for run in shared_runs(self.lines(gone), new):
            if len(run.new) == len(new) or any(is_distinctive(new[index]) for index in run.new):
                found.update(zip(run.new, gone[run.old.start : run.old.stop], strict=True))
        return found
