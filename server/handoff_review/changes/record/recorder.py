"""Checkpoints: finding what changed since the last one, and storing it.

Each new version of a file is a step. Every call that was open, and could have written it, gets a claim on it.
"""

import os
import re
import time
from collections.abc import Callable, Collection
from dataclasses import asdict

from handoff_review.changes.model.omissions import Why
from handoff_review.changes.model.versions import Cause, CheckoutState, Hidden, Version
from handoff_review.changes.record import thinning
from handoff_review.changes.record.buffers import EditorBuffers, is_text_of
from handoff_review.changes.record.state import TimelineState
from handoff_review.changes.record.updates import (
    DiskFiles,
    FileUpdate,
    candidate_paths,
    find_updates,
    read_files,
    stale_paths,
)
from handoff_review.changes.storage.timeline import FollowedFile, StoredWrite
from handoff_review.refusal import Refusal
from handoff_review.sessions.model.events import CallKind
from handoff_review.workspace.detector import ChangeDetector, Detection, is_rule_file
from handoff_review.workspace.files.disk import CLOCK_TICK_SECONDS, DiskReader, is_same
from handoff_review.workspace.git.command import GitTimeout

_ATTEMPTS = 3
_QUICK_TO_RECORD = 20  # files
MANY_FILES = 500
_FORCED_ADD = re.compile(r" add\s(?:[^;&|\n]{0,200}\s)?-(?:\w*f|-force)")
_LATE_SAVE_SECONDS = 5
_ONE_WRITE_SECONDS, _BLOCK_BYTES = 1, 4096
_MOST_NOTED = 200
_BACKLOG_BYTES, _BATCH_BYTES, _FILE_OVERHEAD_BYTES = 512 * 1024 * 1024, 2 * 1024 * 1024, 1024


class Recorder:
    def __init__(self, state: TimelineState, detector: ChangeDetector, buffers: EditorBuffers) -> None:
        self._state, self._store = state, state.store
        self._detector, self._tree = detector, detector.tree
        self._buffers = buffers
        self._unwatched: set[str] = set()
        self.unstored = [file for file in state.files.values() if file.version.hidden is Hidden.UNSTORED]
        self.is_behind = False  # on a large change, so hooks needn't wait for us. The worker clears it
        self._thinned_at = 0.0
        self.at: float = self._store.fact("at") or 0  # when the last checkpoint started
        self.began: float = self._store.fact("began") or 0  # when the first one did

    def checkpoint(self, release: Callable[[], None] | None = None) -> None:
        """After a large change, `release` is called once the files are read, so that the agent can go on."""
        started = max(time.time(), self.at + 1e-6)
        if os.path.isdir(self._tree.root):  # a worktree that was removed stays as we last saw it
            is_baseline = not self._detector.positions
            detection, updates = self._detect(release)
            if is_baseline:
                self.began = started
                self._store.set_fact("began", started)
            self._record(detection, updates, started, is_baseline)
        self._state.retire_calls()
        self._state.saw_every_call = True
        self.at = started

    def watch(self) -> None:
        state = self._state
        if self._detector.wants_watcher and self._detector.watch():
            self._check_watched(state.by_path)
            self._detector.scan_for_missed(state.by_path, stale_paths(state, state.by_path) - state.ignored)

    def _detect(
        self, release: Callable[[], None] | None, tries: int = _ATTEMPTS
    ) -> tuple[Detection, list[FileUpdate]]:
        """Retries if a git command changed the checkout while we were reading it."""
        try:
            detection, seen = self._detect_once()
            if tries == 1 or not seen or self._detector.is_current(detection):
                if release and sum(map(len, seen.values())) > _QUICK_TO_RECORD:
                    release()
                return detection, find_updates(self._state, detection, seen)
        except Refusal as refusal:
            if tries == 1 or isinstance(refusal, GitTimeout):
                raise
        return self._detect(release, tries - 1)

    def _detect_once(self) -> tuple[Detection, DiskFiles]:
        state = self._state
        detection = self._detector.detect(state, self.at, state.commands())
        # No file that a scan lists is ignored, even if a rule matches it: it may be staged.
        listed = detection.listed or set()
        paths = candidate_paths(state, self._tree, detection, self._unwatched)
        detection.rules_changed |= any(self._has_changed(path) for path in paths if is_rule_file(path))
        if detection.rules_changed or (state.ignored and detection.transitions) or state.ignored & listed:
            suspects = state.by_path.keys() if detection.rules_changed else state.ignored
            ignored = self._tree.ignored(suspects - listed, detection.positions)
            if ignored != state.ignored:
                state.set_ignored(ignored)
                paths = candidate_paths(state, self._tree, detection, self._unwatched)
        self.is_behind |= len(paths) > MANY_FILES and bool(self._detector.watcher)
        return detection, read_files(state, self._tree, detection, paths)

    def _has_changed(self, path: str) -> bool:
        file = self._state.by_path.get(path)
        return file is None or file.version.digest != DiskReader(self._tree.root).read(path).version.digest

    def _record(self, detection: Detection, updates: list[FileUpdate], at: float, is_baseline: bool) -> None:
        state = self._state
        writes: list[StoredWrite] = []
        preexisting = (
            {f.after.path for f in updates} if is_baseline else self._newly_visible(detection, updates)
        )
        for update in updates:
            # The watcher reports every temporary file that came and went.
            is_real = update.before.exists or update.after.exists or update.before.path in state.by_path
            if is_real or detection.listed is not None or detection.transitions:
                writes += self._add_steps(update, at, self._cause(update, preexisting))
        state.claim(writes, state.running.values())
        if detection.transitions or detection.listed is not None:
            self._note_unseen(detection, at)
        if detection.positions != self._detector.positions:
            self._store.set_fact(
                "positions", {prefix: asdict(p) for prefix, p in detection.positions.items()}
            )
            state.generation += 1
        if detection.is_more_than_commits(self._detector.positions):
            state.touch_branches()
        if updates or detection.rules_changed or detection.positions != self._detector.positions:
            self._store.set_fact("at", at)
            self._store.set_fact("skipped", [self._tree.skipped, self._tree.skipped_under])
        self._store.commit()
        self._detector.accept(detection)
        self._check_watched(
            state.by_path if detection.listed is not None else [f.after.path for f in updates]
        )

    def _newly_visible(self, detection: Detection, updates: list[FileUpdate]) -> set[str]:
        """Files that were there all along, and that a new ignore rule or `git add -f` brought into view."""
        old = {
            update.after.path
            for update in updates
            if update.after.exists
            and update.before.path == update.after.path
            and (update.on_disk.written or self.at) < self.at - CLOCK_TICK_SECONDS
        } - detection.written
        if detection.rules_changed:
            return old
        if _FORCED_ADD.search(self._state.commands()):  # adding them is this command's doing
            return set()
        return self._tree.ignored(old.difference(self._state.by_path), {})

    def _cause(self, update: FileUpdate, preexisting: set[str]) -> Cause:
        on_disk = update.on_disk
        full = os.path.join(self._tree.root, on_disk.version.path)
        is_saved = update.before != update.after and self._buffers.came_first(full, on_disk)
        if on_disk.version.path in preexisting:
            return Cause.BASELINE
        file = self._state.by_path.get(update.before.path)
        if file and file.version.hidden is Hidden.UNSTORED and is_same(on_disk.stamp, file.stamp):
            return Cause.BASELINE
        if is_saved:
            return Cause.PERSON
        return Cause.DISCARD if update.discards else Cause.WRITE

    def _add_steps(self, update: FileUpdate, at: float, cause: Cause) -> list[StoredWrite]:
        state = self._state
        file = state.by_path.get(update.before.path) or self._follow(update.before, at)
        if update.moved_early:
            self._correct_to_move(file)
        elif self._was_half_written(file, update):
            self._store.drop_step(self._store.steps(file.id)[-1].id)
        written = update.on_disk.written or at
        if cause is not Cause.BASELINE:
            # It was after the last checkpoint, whatever its own time says.
            written = at if written < self.at - CLOCK_TICK_SECONDS else max(written, self.at)
        writes = []
        idle = state.saw_every_call and not state.with_background_jobs
        for why, version in (*update.passed, (cause, update.after)):
            if version != file.version:
                step = self._store.add_step(
                    file, version, why, at, written, update.checkout, agents_idle=idle
                )
                file.written, file.during = update.on_disk.written, frozenset(state.running)
                state.touch([file])
                if why in (Cause.WRITE, Cause.DISCARD, Cause.REPLAY):
                    writes.append(StoredWrite(step, file.id, version.path, written))
        self._store.set_stamp(file, update.on_disk.stamp)
        if file.version.hidden is Hidden.UNSTORED:
            self.unstored.append(file)
        if update.before.path != update.after.path:
            state.by_path[update.after.path] = file
            self._follow(Version(update.before.path), at)
        return writes

    def _was_half_written(self, file: FollowedFile, update: FileUpdate) -> bool:
        """Whether the last checkpoint read the file in the middle of this write, and so saw it truncated."""
        data, written = update.after.data, update.on_disk.written
        if not (data and written and file.written) or update.passed or file.version.hidden:
            return False
        if written - file.written > _ONE_WRITE_SECONDS or file.during != self._state.running.keys():
            return False
        seen = self._store.with_content(file.version).data or b""
        is_part = len(seen) % _BLOCK_BYTES == 0 and len(seen) < len(data) and data.startswith(seen)
        return is_part and self._store.steps(file.id)[-1].cause in (Cause.WRITE, Cause.DISCARD)

    def _follow(self, origin: Version, at: float) -> FollowedFile:
        file = self._store.add_file(origin, at)
        self._state.files[file.id] = self._state.by_path[origin.path] = file
        return file

    def _correct_to_move(self, file: FollowedFile) -> None:
        running = self._state.running
        claims = self._store.claims(file.id)
        for step in reversed(self._store.steps(file.id)):
            calls = (claim.call for claim in claims.get(step.id, ()))
            if not any(c.id in running and c.kind is CallKind.COMMAND and not c.left_at for c in calls):
                break
            self._store.set_cause(step.id, Cause.MOVE)
            self._state.touch([file])

    def _note_unseen(self, detection: Detection, at: float) -> None:
        sessions = self._state.sessions_with_commands()
        self._state.note(sessions, sorted(detection.paths_in(Cause.MOVE))[:_MOST_NOTED], Why.BROUGHT_IN, at)
        self._state.note(sessions, detection.lost, Why.REPOSITORY_GONE, at)

    def _check_watched(self, paths: Collection[str]) -> None:
        """A file can be followed in a folder that isn't watched, as when an edit tool named it."""
        if watcher := self._detector.watcher:
            self._unwatched -= set(paths)
            self._unwatched |= {path for path in paths if path in self._state and not watcher.covers(path)}

    def prepare(self, paths: Collection[str], *, in_time: bool) -> set[str]:
        """Store the files that an edit tool is about to change. Returns those paths that are ignored."""
        state = self._state
        ignored = self._tree.ignored([path for path in paths if path not in state], self._detector.positions)
        disk = DiskReader(self._tree.root)
        for path in set(paths) - ignored if in_time else ():
            if (file := state.by_path.get(path)) is None:
                on_disk = disk.read(path)
                # It is as committed. If a secret file was made from it, the commit has its earlier text.
                if on_disk.version.hidden is not Hidden.SECRET:
                    self._store.set_stamp(self._follow(on_disk.version, self.at), on_disk.stamp)
            elif file.version.hidden is Hidden.UNSTORED:
                self._store_late(file, disk)
        self._check_watched(set(paths) - ignored)
        return ignored

    def thin(self) -> None:
        thinning.thin(self._state, self._thinned_at)
        self._thinned_at = self.at

    def store_backlog(self) -> None:
        """Store one batch of the files that were over a checkpoint's budget. Hooks run between batches."""
        disk, stored, total = DiskReader(self._tree.root), 0, self._store.fact("topped up") or 0
        if total > _BACKLOG_BYTES:
            self.unstored.clear()
        while self.unstored and stored < _BATCH_BYTES:
            stored += self._store_late(self.unstored.pop(), disk) + _FILE_OVERHEAD_BYTES
        self._store.set_fact("topped up", total + stored)

    def _store_late(self, file: FollowedFile, disk: DiskReader) -> int:
        on_disk = disk.read(file.version.path)
        if file.version.hidden is Hidden.UNSTORED and is_same(on_disk.stamp, file.stamp):
            self._store.add_step(file, on_disk.version, Cause.BASELINE, self.at, 0, CheckoutState())
            self._state.touch([file])
        return len(on_disk.version.data or b"")

    def saved(self, path: str, text: str, written: float) -> None:
        """An editor reports a save. If we attributed that write to a command, give it to the person."""
        file = self._state.by_path.get(path)
        if file is None or file.written != written or time.time() - written > _LATE_SAVE_SECONDS:
            return
        step = self._store.steps(file.id)[-1]
        claims = self._store.claims(file.id).get(step.id)
        if not claims or any(c.call.kind is CallKind.EDIT and c.call.waiting_since is None for c in claims):
            return
        if is_text_of(self._store.with_content(file.version).data, text):
            self._store.set_cause(step.id, Cause.PERSON)
            self._state.touch([file])
