"""Following a workspace's tool calls, with a checkpoint wherever the set of running ones changes."""

import os
import time

from handoff_review.changes.model.commands import starts_a_job, stated_targets
from handoff_review.changes.model.omissions import Why
from handoff_review.changes.model.owners import HOOK_DELAY_SECONDS, RecordedCall
from handoff_review.changes.record.hook_wait import HookWait
from handoff_review.changes.record.recorder import Recorder
from handoff_review.changes.record.state import OpenCall, TimelineState
from handoff_review.refusal import Refusal
from handoff_review.sessions.model.events import CallEnded, CallKind, CallStarted, CallWaiting
from handoff_review.wire import HOOK_WAIT_SECONDS
from handoff_review.workspace import jobs
from handoff_review.workspace.detector import ChangeDetector
from handoff_review.workspace.files.names import real_path
from handoff_review.workspace.git.roots import relative_to
from handoff_review.workspace.secrets import remember_secrets_named

_REMEMBERED_LAPSES = 200
_LONGEST_JOB_SECONDS = 3600  # one that runs longer is a server, and would claim everyone's work
_RECENT_SECONDS = 2
_LONGEST_CHECKPOINT_SECONDS = 120  # one that began before a call may have read what it wrote


class CallTracker:
    def __init__(self, state: TimelineState, recorder: Recorder, detector: ChangeDetector) -> None:
        self._state, self._store = state, state.store
        self._recorder, self._detector = recorder, detector
        self._last_event_at: dict[str, float] = {}
        self._lapsed: list[tuple[OpenCall, float]] = []  # each with the checkpoint that closed it

    def note_event(self, session: str, at: float) -> None:
        self._last_event_at[session] = at

    def start(
        self,
        session: str,
        event: CallStarted,
        at: float,
        hook: HookWait,
        *,
        late: bool,
        checkpoint: bool = True,
    ) -> None:
        if self._find(session, event.call):
            return
        remember_secrets_named(self._state.root, event.command)
        inside = {path: relative_to(self._state.root, real_path(path)) for path in event.paths}
        paths = [path for path in inside.values() if path] if event.kind is CallKind.EDIT else []
        call = RecordedCall(0, session, event.call, event.kind, at, paths, doubtful=late)
        running = OpenCall(call, event.command)
        if (targets := stated_targets(event.command)) is not None:
            paths_meant = (os.path.join(self._state.root, word) for word in targets if "\0" not in word)
            beyond_links = map(real_path, paths_meant)
            call.only_checks, running.targets = True, " ".join([*targets, *beyond_links])
        ignored: set[str] = set()
        last_look = self._recorder.at
        try:
            if checkpoint:
                self._recorder.checkpoint()
                ignored = self._recorder.prepare(paths, in_time=hook.hold())
                self._detector.expect(event.command)
        except Refusal:
            call.doubtful = True
            raise
        finally:
            self._store.add_call(call)
            self._state.running[call.id] = running
            if starts_a_job(event.command):
                self._state.set_background_jobs(self._state.with_background_jobs | {session})
        if event.command and hook.hold() and not late:
            running.earlier_processes = jobs.process_ids()
        running.unrecorded = [(path, Why.IGNORED) for path in ignored]
        if event.kind is CallKind.EDIT and not paths:
            running.unrecorded = [(path, Why.OUTSIDE) for path in inside]
        if late and at < self._recorder.began:
            self._state.note([session], [""], Why.GAP, time.time())
        if late or not hook.hold() or (checkpoint and time.time() - at > HOOK_WAIT_SECONDS):
            # The agent went on without us, so what we just found may be this call's.
            since = at - HOOK_DELAY_SECONDS if late else at + HOOK_WAIT_SECONDS * hook.hold()
            if writes := self._store.writes_since(since - _LONGEST_CHECKPOINT_SECONDS, written_after=since):
                # Unless we had only just looked, those files may hold earlier edits by others too.
                call.doubtful = late or hook.hold() or at - last_look > _RECENT_SECONDS
                self._state.claim(writes, [running])
                self._state.save_call(call)

    def wait(self, session: str, event: CallWaiting, at: float) -> None:
        running = self._find(session, event.call)
        if running is None:
            return
        self._recorder.checkpoint()
        (running.call.wait if event.waiting else running.call.resume)(at)
        self._state.save_call(running.call)

    def end(self, session: str, event: CallEnded, at: float, hook: HookWait, *, late: bool) -> None:
        running = self._find(session, event.call) or self._reopen(session, event)
        if running is None and event.succeeded:
            # Its start never reached us, so it may have been anything, at any time since the last event.
            ran = event.ran_seconds
            started = self._last_event_at.get(session, self._recorder.at or at) if ran is None else at - ran
            self.start(session, CallStarted(event.call, "", CallKind.COMMAND), started, hook, late=True)
            running = self._find(session, event.call)
        if running is None:
            return
        call = running.call
        call.end(at, event.ran_seconds)
        # Agents report no result for a command that they sent to the background.
        if call.kind is CallKind.COMMAND and event.succeeded is None:
            self._state.set_background_jobs(self._state.with_background_jobs | {session})
        if event.ran_seconds == 0 and event.succeeded is False:  # it was denied
            call.wait(call.started)
        # An edit that failed has most likely written nothing.
        call.doubtful |= late or (call.kind is CallKind.EDIT and event.succeeded is False)
        if event.succeeded is not False:
            for path, why in running.unrecorded:
                self._state.note([session], [path], why, time.time())
        if event.succeeded is None or starts_a_job(running.command):
            self._follow_job(running, at, is_reported=event.in_background)
        self._close([call], hook)

    def _follow_job(self, running: OpenCall, at: float, *, is_reported: bool = False) -> None:
        """Keep a call open for as long as the processes that it left."""
        call, earlier, running.earlier_processes = running.call, running.earlier_processes, None
        if earlier is not None:
            detached = starts_a_job(running.command)
            call.jobs = jobs.left_by(running.command, self._state.root, earlier, detached=detached)
        if call.jobs or is_reported:
            call.leave(at)
            self._state.save_call(call)

    def end_jobs(self, at: float, idle: str | None = None) -> bool:
        """Close the calls whose jobs are over. `idle` is a session that says it has none left.

        Its word counts for the jobs whose processes we never found. Returns whether any ended.
        """
        ended = False
        for call in (running.call for running in self._state.running.values()):
            if call.left_at is not None and call.ended is None:
                is_alive = jobs.any_alive(call.jobs) if call.jobs else call.session != idle
                if not is_alive or at - call.left_at > _LONGEST_JOB_SECONDS:
                    call.ended, ended = at, True
        return ended

    def lapse(self, session: str, at: float, hook: HookWait, *, interrupted: bool) -> None:
        """At a turn's start or end, a call that is still open was most likely denied or interrupted."""
        own = (running for running in self._state.running.values() if running.call.session == session)
        unended = [running for running in own if running.call.is_in_front and running.call.started <= at]
        for running in unended:
            running.call.lapse(at)
            running.interrupted = interrupted
            if running.call.kind is CallKind.COMMAND and running.call.waiting_since is None:
                self._state.set_background_jobs(self._state.with_background_jobs | {session})
                if not interrupted:  # as a command that Codex has stopped waiting for
                    self._follow_job(running, at)
        self._close([running.call for running in unended], hook)
        self._lapsed = [*self._lapsed[-_REMEMBERED_LAPSES:], *((r, self._recorder.at) for r in unended)]

    def _reopen(self, session: str, end: CallEnded) -> OpenCall | None:
        """Reopen a lapsed call that was running after all, as when a subagent outlasts a turn."""
        for index, (running, closed_at) in enumerate(self._lapsed):
            if (running.call.session, running.call.key) == (session, end.call):
                del self._lapsed[index]
                if running.interrupted and not end.succeeded:
                    return None  # just a late report that it was stopped
                if running.call.id in self._state.running:  # we were following it as a job
                    running.call.left_at = None
                    return running
                if not self._store.files_claimed_by(running.call):
                    self._store.add_call(running.call)
                self._state.running[running.call.id] = running
                self._state.claim(self._store.writes_since(closed_at), [running])
                return running
        return None

    def _close(self, calls: list[RecordedCall], hook: HookWait) -> None:
        try:
            self._recorder.checkpoint(hook.release)
        except Refusal:
            # The calls stay open, so that they claim what the next checkpoint finds.
            for call in calls:
                call.lapsed = True
                self._state.save_call(call)
                self._state.note([call.session], [""], Why.GAP, time.time())
            raise
        for call in calls:
            if not hook.hold():
                call.read_late = True
                self._state.save_call(call)
            if call.kind is CallKind.COMMAND:
                self._state.note(
                    [call.session], self._detector.tree.skipped_names(), Why.CROWDED, self._recorder.at
                )

    def _find(self, session: str, key: str | None) -> OpenCall | None:
        for running in reversed(self._state.running.values()):
            if (
                running.call.session == session
                and running.call.is_in_front
                and key in (None, running.call.key)
            ):
                return running
        return None
