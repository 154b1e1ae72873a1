"""Checkpoints: finding what changed, and storing it with who may have done it."""

import os
import time
from collections.abc import Collection
from dataclasses import asdict

from handoff_review.app.timelines.buffers import Buffers, is_text_of
from handoff_review.app.timelines.findings import Finding, candidates, find, stale
from handoff_review.app.timelines.ledger import Ledger
from handoff_review.app.timelines.reasons import Why
from handoff_review.core.events import CallKind
from handoff_review.core.refusal import Refusal
from handoff_review.core.timeline.versions import Cause, Hidden, Version
from handoff_review.store.timeline import File, Written
from handoff_review.workspace.disk import CLOCK_TICK_SECONDS, Disk, is_same
from handoff_review.workspace.git import GitTimeout
from handoff_review.workspace.lookout import Lookout, Survey, is_rule_file

_RETRIES = 2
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

    def checkpoint(self) -> None:
        started = max(time.time(), self.at + 1e-6)
        if os.path.isdir(self._tree.root):  # a worktree that was removed stays as we last saw it
            is_baseline = not self._lookout.positions
            survey, findings = self._look()
            if is_baseline:
                self.began = started
                self._store.set_fact("began", started)
            self._record(survey, findings, started, is_baseline)
        self._ledger.retire_calls()
        self.at = started

    def watch(self) -> None:
        ledger = self._ledger
        if self._lookout.wants_watcher and self._lookout.watch():
            self._check_watched(ledger.by_path)
            self._lookout.cover(ledger.by_path, stale(ledger, ledger.by_path) - ledger.ignored)

    def _look(self) -> tuple[Survey, list[Finding]]:
        """A git command under way can move or remove what we are reading, so we may have to look again."""
        for _ in range(_RETRIES):
            try:
                survey, findings = self._look_once()
            except GitTimeout:
                raise
            except Refusal:
                continue
            if not findings or self._lookout.is_current(survey):
                return survey, findings
        return self._look_once()

    def _look_once(self) -> tuple[Survey, list[Finding]]:
        ledger = self._ledger
        survey = self._lookout.survey(ledger, self.at, ledger.commands())
        paths = candidates(ledger, survey, self._unwatched)
        survey.rules_changed |= any(self._has_changed(path) for path in paths if is_rule_file(path))
        if survey.rules_changed or (ledger.ignored and survey.transitions):
            suspects = ledger.by_path.keys() if survey.rules_changed else ledger.ignored
            # What a scan lists is staged, if nothing else, and git ignores no such file.
            ledger.ignored = self._tree.ignored(suspects - (survey.listed or set()), survey.positions)
            ledger.generation += 1
            paths = candidates(ledger, survey, self._unwatched)
        if survey.listed is not None:
            skipped = tuple(self._tree.skipped)
            crowded = [path for path in paths if path.startswith(skipped) and path not in ledger]
            paths -= self._tree.unfollowed(crowded, survey.positions)
        return survey, find(ledger, self._tree, survey, paths) if paths else []

    def _has_changed(self, path: str) -> bool:
        file = self._ledger.by_path.get(path)
        return file is None or file.version.digest != Disk(self._tree.root).look(path).version.digest

    def _record(self, survey: Survey, findings: list[Finding], at: float, is_baseline: bool) -> None:
        ledger = self._ledger
        writes: list[Written] = []
        for finding in findings:
            # The watcher reports every temporary file that came and went.
            is_news = finding.before.exists or finding.after.exists or finding.before.path in ledger.by_path
            if is_news or survey.listed is not None or survey.transitions:
                writes += self._add_steps(finding, at, self._cause(finding, survey, is_baseline))
        ledger.claim(writes, ledger.running.values())
        if survey.transitions or survey.listed is not None:
            self._note_unseen(survey, at)
        if survey.positions != self._lookout.positions:
            self._store.set_fact("positions", {prefix: asdict(p) for prefix, p in survey.positions.items()})
            ledger.generation += 1
        if findings or survey.rules_changed or survey.positions != self._lookout.positions:
            self._store.set_fact("at", at)
            self._store.set_fact("skipped", [self._tree.skipped, self._tree.skipped_under])
        self._store.commit()
        self._lookout.settle(survey)
        self._check_watched(ledger.by_path if survey.listed is not None else [f.after.path for f in findings])

    def _cause(self, finding: Finding, survey: Survey, is_baseline: bool) -> Cause:
        sight = finding.sight
        full = os.path.join(self._tree.root, sight.version.path)
        is_saved = finding.before != finding.after and self._buffers.came_first(full, sight)
        is_old = sight.written is not None and sight.written < self.at - CLOCK_TICK_SECONDS
        came_into_view = survey.rules_changed and is_old and finding.before.path == finding.after.path
        if is_baseline or (came_into_view and sight.version.exists):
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
            # It was after the last checkpoint, though a file keeps its time when its folder is moved.
            written = at if written < self.at - CLOCK_TICK_SECONDS else max(written, self.at)
        writes = []
        for why, version in (*finding.passed, (cause, finding.after)):
            if version != file.version:
                step = self._store.add_step(file, version, why, at, written, finding.position.upstream)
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
            self._store.add_step(file, sight.version, Cause.BASELINE, self.at, 0, None)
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
