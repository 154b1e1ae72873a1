"""Checkpoints: finding what changed, and storing it with who may have done it."""

import os
import re
import time
from collections.abc import Callable, Collection
from dataclasses import asdict

from handoff_review.changes.model.omissions import Why
from handoff_review.changes.model.versions import Cause, Hidden, Standing, Version
from handoff_review.changes.record.buffers import Buffers, is_text_of
from handoff_review.changes.record.findings import Finding, find
from handoff_review.changes.record.looking import Sights, candidates, look, stale
from handoff_review.changes.record.state import Ledger
from handoff_review.changes.storage.timeline import File, Written
from handoff_review.refusal import Refusal
from handoff_review.sessions.model.events import CallKind
from handoff_review.workspace.disk import CLOCK_TICK_SECONDS, Disk, is_same
from handoff_review.workspace.git import GitTimeout
from handoff_review.workspace.scan import Lookout, Survey, is_rule_file

_LOOKS = 3
_QUICK_TO_RECORD = 20  # files
_FORCED_ADD = re.compile(r" add\s(?:[^;&|\n]{0,200}\s)?-(?:\w*f|-force)")
_LATE_SAVE_SECONDS = 5
_ONE_WRITE_SECONDS, _BLOCK_BYTES = 1, 4096
_MOST_NOTED = 200
_TOPPED_UP_BYTES, _HELPING_BYTES, _FILE_OVERHEAD_BYTES = 512 * 1024 * 1024, 2 * 1024 * 1024, 1024


class Recorder:
    def __init__(self, ledger: Ledger, lookout: Lookout, buffers: Buffers) -> None:
        self._ledger, self._store = ledger, ledger.store
        self._lookout, self._tree = lookout, lookout.tree
        self._buffers = buffers
        self._unwatched: set[str] = set()
        self.unstored = [file for file in ledger.files.values() if file.version.hidden is Hidden.UNSTORED]
        self.at: float = self._store.fact("at") or 0  # when the last checkpoint began to look
        self.began: float = self._store.fact("began") or 0  # the baseline

    def checkpoint(self, release: Callable[[], None] | None = None) -> None:
        """Where much has changed, `release` is called as soon as later writes can't be mistaken for it."""
        started = max(time.time(), self.at + 1e-6)
        if os.path.isdir(self._tree.root):  # a worktree that was removed stays as we last saw it
            is_baseline = not self._lookout.positions
            survey, findings = self._look(release)
            if is_baseline:
                self.began = started
                self._store.set_fact("began", started)
            self._record(survey, findings, started, is_baseline)
        self._ledger.retire_calls()
        self._ledger.saw_every_call = True
        self.at = started

    def watch(self) -> None:
        ledger = self._ledger
        if self._lookout.wants_watcher and self._lookout.watch():
            self._check_watched(ledger.by_path)
            self._lookout.cover(ledger.by_path, stale(ledger, ledger.by_path) - ledger.ignored)

    def _look(self, release: Callable[[], None] | None, tries: int = _LOOKS) -> tuple[Survey, list[Finding]]:
        """A git command under way can move or remove what we are reading, so we may have to look again."""
        try:
            survey, seen = self._look_once()
            if tries == 1 or not seen or self._lookout.is_current(survey):
                if release and sum(map(len, seen.values())) > _QUICK_TO_RECORD:
                    release()
                return survey, find(self._ledger, survey, seen)
        except Refusal as refusal:
            if tries == 1 or isinstance(refusal, GitTimeout):
                raise
        return self._look(release, tries - 1)

    def _look_once(self) -> tuple[Survey, Sights]:
        ledger = self._ledger
        survey = self._lookout.survey(ledger, self.at, ledger.commands())
        # What a scan lists is staged, if nothing else, and git ignores no such file.
        listed = survey.listed or set()
        paths = candidates(ledger, self._tree, survey, self._unwatched)
        survey.rules_changed |= any(self._has_changed(path) for path in paths if is_rule_file(path))
        if survey.rules_changed or (ledger.ignored and survey.transitions) or ledger.ignored & listed:
            suspects = ledger.by_path.keys() if survey.rules_changed else ledger.ignored
            ignored = self._tree.ignored(suspects - listed, survey.positions)
            if ignored != ledger.ignored:
                ledger.set_ignored(ignored)
                paths = candidates(ledger, self._tree, survey, self._unwatched)
        return survey, look(ledger, self._tree, survey, paths)

    def _has_changed(self, path: str) -> bool:
        file = self._ledger.by_path.get(path)
        return file is None or file.version.digest != Disk(self._tree.root).look(path).version.digest

    def _record(self, survey: Survey, findings: list[Finding], at: float, is_baseline: bool) -> None:
        ledger = self._ledger
        writes: list[Written] = []
        found_as_they_were = (
            {f.after.path for f in findings} if is_baseline else self._uncovered(survey, findings)
        )
        for finding in findings:
            # The watcher reports every temporary file that came and went.
            is_news = finding.before.exists or finding.after.exists or finding.before.path in ledger.by_path
            if is_news or survey.listed is not None or survey.transitions:
                writes += self._add_steps(finding, at, self._cause(finding, found_as_they_were))
        ledger.claim(writes, ledger.running.values())
        if survey.transitions or survey.listed is not None:
            self._note_unseen(survey, at)
        if survey.positions != self._lookout.positions:
            self._store.set_fact("positions", {prefix: asdict(p) for prefix, p in survey.positions.items()})
            ledger.generation += 1
        if survey.is_more_than_commits(self._lookout.positions):
            ledger.touch_branches()
        if findings or survey.rules_changed or survey.positions != self._lookout.positions:
            self._store.set_fact("at", at)
            self._store.set_fact("skipped", [self._tree.skipped, self._tree.skipped_under])
        self._store.commit()
        self._lookout.settle(survey)
        self._check_watched(ledger.by_path if survey.listed is not None else [f.after.path for f in findings])

    def _uncovered(self, survey: Survey, findings: list[Finding]) -> set[str]:
        """Files that were there all along, and that a new ignore rule or `git add -f` brought into view."""
        old = {
            finding.after.path
            for finding in findings
            if finding.after.exists
            and finding.before.path == finding.after.path
            and (finding.sight.written or self.at) < self.at - CLOCK_TICK_SECONDS
        } - survey.written
        if survey.rules_changed:
            return old
        if _FORCED_ADD.search(self._ledger.commands()):  # adding them is this command's doing
            return set()
        return self._tree.ignored(old.difference(self._ledger.by_path), {})

    def _cause(self, finding: Finding, found_as_they_were: set[str]) -> Cause:
        sight = finding.sight
        full = os.path.join(self._tree.root, sight.version.path)
        is_saved = finding.before != finding.after and self._buffers.came_first(full, sight)
        if sight.version.path in found_as_they_were:
            return Cause.BASELINE
        file = self._ledger.by_path.get(finding.before.path)
        if file and file.version.hidden is Hidden.UNSTORED and is_same(sight.stamp, file.stamp):
            return Cause.BASELINE
        if is_saved:
            return Cause.PERSON
        return Cause.DISCARD if finding.discards else Cause.WRITE

    def _add_steps(self, finding: Finding, at: float, cause: Cause) -> list[Written]:
        ledger = self._ledger
        file = ledger.by_path.get(finding.before.path) or self._follow(finding.before, at)
        if finding.moved_early:
            self._correct_to_move(file)
        elif self._was_half_written(file, finding):
            self._store.drop_step(self._store.steps(file.id)[-1].id)
        written = finding.sight.written or at
        if cause is not Cause.BASELINE:
            # It was after the last checkpoint, whatever its own time says.
            written = at if written < self.at - CLOCK_TICK_SECONDS else max(written, self.at)
        writes = []
        idle = ledger.saw_every_call and not ledger.with_background_jobs
        for why, version in (*finding.passed, (cause, finding.after)):
            if version != file.version:
                step = self._store.add_step(
                    file, version, why, at, written, finding.standing, agents_idle=idle
                )
                file.written, file.during = finding.sight.written, frozenset(ledger.running)
                ledger.touch([file])
                if why in (Cause.WRITE, Cause.DISCARD, Cause.REPLAY):
                    writes.append(Written(step, file.id, version.path, written))
        self._store.set_stamp(file, finding.sight.stamp)
        if file.version.hidden is Hidden.UNSTORED:
            self.unstored.append(file)
        if finding.before.path != finding.after.path:
            ledger.by_path[finding.after.path] = file
            self._follow(Version(finding.before.path), at)
        return writes

    def _was_half_written(self, file: File, finding: Finding) -> bool:
        """Whether our last look came in the middle of this very write, and so saw lines removed that stay."""
        data, written = finding.after.data, finding.sight.written
        if not (data and written and file.written) or finding.passed or file.version.hidden:
            return False
        if written - file.written > _ONE_WRITE_SECONDS or file.during != self._ledger.running.keys():
            return False
        seen = self._store.with_content(file.version).data or b""
        is_part = len(seen) % _BLOCK_BYTES == 0 and len(seen) < len(data) and data.startswith(seen)
        return is_part and self._store.steps(file.id)[-1].cause in (Cause.WRITE, Cause.DISCARD)

    def _follow(self, origin: Version, at: float) -> File:
        file = self._store.add_file(origin, at)
        self._ledger.files[file.id] = self._ledger.by_path[origin.path] = file
        return file

    def _correct_to_move(self, file: File) -> None:
        running = self._ledger.running
        claims = self._store.claims(file.id)
        for step in reversed(self._store.steps(file.id)):
            if not any(
                c.call.id in running and c.call.kind is CallKind.COMMAND for c in claims.get(step.id, ())
            ):
                break
            self._store.set_cause(step.id, Cause.MOVE)
            self._ledger.touch([file])

    def _note_unseen(self, survey: Survey, at: float) -> None:
        sessions = self._ledger.commanding()
        self._ledger.note(sessions, sorted(survey.paths_in(Cause.MOVE))[:_MOST_NOTED], Why.BROUGHT_IN, at)
        self._ledger.note(sessions, survey.lost, Why.REPOSITORY_GONE, at)

    def _check_watched(self, paths: Collection[str]) -> None:
        """A file can be followed in a folder that isn't watched, as when an edit tool named it."""
        if watcher := self._lookout.watcher:
            self._unwatched -= set(paths)
            self._unwatched |= {path for path in paths if path in self._ledger and not watcher.covers(path)}

    def prepare(self, paths: Collection[str]) -> set[str]:
        """Keep the very bytes that an edit tool is about to change. Returns those paths that are ignored."""
        ledger = self._ledger
        ignored = self._tree.ignored([path for path in paths if path not in ledger], self._lookout.positions)
        disk = Disk(self._tree.root)
        for path in set(paths) - ignored:
            if (file := ledger.by_path.get(path)) is None:
                sight = disk.look(path)
                self._store.set_stamp(self._follow(sight.version, self.at), sight.stamp)
            elif file.version.hidden is Hidden.UNSTORED:
                self._store_late(file, disk)
        self._check_watched(set(paths) - ignored)
        return ignored

    def top_up(self) -> None:
        """Store some of what a checkpoint had no time for. Hooks get their turn between two helpings."""
        disk, stored, total = Disk(self._tree.root), 0, self._store.fact("topped up") or 0
        if total > _TOPPED_UP_BYTES:
            self.unstored.clear()
        while self.unstored and stored < _HELPING_BYTES:
            stored += self._store_late(self.unstored.pop(), disk) + _FILE_OVERHEAD_BYTES
        self._store.set_fact("topped up", total + stored)

    def _store_late(self, file: File, disk: Disk) -> int:
        sight = disk.look(file.version.path)
        if file.version.hidden is Hidden.UNSTORED and is_same(sight.stamp, file.stamp):
            self._store.add_step(file, sight.version, Cause.BASELINE, self.at, 0, Standing())
            self._ledger.touch([file])
        return len(sight.version.data or b"")

    def saved(self, path: str, text: str, written: float) -> None:
        """An editor says that it wrote this. If we took that very write for a command's, it was not."""
        file = self._ledger.by_path.get(path)
        if file is None or file.written != written or time.time() - written > _LATE_SAVE_SECONDS:
            return
        step = self._store.steps(file.id)[-1]
        claims = self._store.claims(file.id).get(step.id)
        if not claims or any(c.call.kind is CallKind.EDIT and c.call.waiting_since is None for c in claims):
            return
        if is_text_of(self._store.with_content(file.version).data, text):
            self._store.set_cause(step.id, Cause.PERSON)
            self._ledger.touch([file])
