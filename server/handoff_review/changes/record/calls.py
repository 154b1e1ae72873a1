"""Following a workspace's tool calls, with a checkpoint wherever the set of running ones changes."""

import os
import re
import time
from collections.abc import Callable

from handoff_review.changes.model.omissions import Why
from handoff_review.changes.model.owners import HOOK_DELAY_SECONDS, Call
from handoff_review.changes.record.recorder import Recorder
from handoff_review.changes.record.state import Ledger, Running
from handoff_review.refusal import Refusal
from handoff_review.sessions.model.events import CallEnded, CallKind, CallStarted, CallWaiting
from handoff_review.wire import HOOK_WAIT_SECONDS
from handoff_review.workspace.roots import relative_to
from handoff_review.workspace.scan import Lookout

_REMEMBERED_LAPSES = 200
_BACKGROUND_JOB = re.compile(r"(?<![&>|<])&(?![&>])|\b(?:nohup|setsid|disown|tmux|screen|systemd-run)\b")


class Calls:
    def __init__(self, ledger: Ledger, recorder: Recorder, lookout: Lookout) -> None:
        self._ledger, self._store = ledger, ledger.store
        self._recorder, self._lookout = recorder, lookout
        self._last_heard: dict[str, float] = {}
        self._lapsed: list[tuple[Running, float]] = []  # each with the checkpoint that closed it

    def heard_from(self, session: str, at: float) -> None:
        self._last_heard[session] = at

    def start(self, session: str, event: CallStarted, at: float, *, late: bool, look: bool = True) -> None:
        if self._find(session, event.call):
            return
        inside = {path: relative_to(self._ledger.root, os.path.realpath(path)) for path in event.paths}
        paths = [path for path in inside.values() if path] if event.kind is CallKind.EDIT else []
        call = Call(0, session, event.call, event.kind, at, paths, doubtful=late)
        running = Running(call, event.command)
        ignored: set[str] = set()
        try:
            if look:
                self._recorder.checkpoint()
                ignored = self._recorder.prepare(paths)
                self._lookout.expect(event.command)
        except Refusal:
            call.doubtful = True
            raise
        finally:
            self._store.add_call(call)
            self._ledger.running[call.id] = running
        running.unrecorded = [(path, Why.IGNORED) for path in ignored]
        if event.kind is CallKind.EDIT and not paths:
            running.unrecorded = [(path, Why.OUTSIDE) for path in inside]
        if late and at < self._recorder.began:
            self._ledger.note([session], [""], Why.GAP, time.time())
        if late or (look and time.time() - at > HOOK_WAIT_SECONDS):
            # The agent went on without us, so what we just found may be this call's.
            since = at - HOOK_DELAY_SECONDS if late else at + HOOK_WAIT_SECONDS
            if writes := [write for write in self._store.writes_since(since) if write.at > since]:
                call.doubtful = True
                self._ledger.claim(writes, [running])
                self._ledger.save_call(call)

    def wait(self, session: str, event: CallWaiting, at: float) -> None:
        running = self._find(session, event.call)
        if running is None:
            return
        self._recorder.checkpoint()
        (running.call.wait if event.waiting else running.call.resume)(at)
        self._ledger.save_call(running.call)

    def end(
        self, session: str, event: CallEnded, at: float, release: Callable[[], None], *, late: bool
    ) -> None:
        running = self._find(session, event.call) or self._reopen(session, event)
        if running is None and event.succeeded:
            # Its start never reached us, so it may have been anything, at any time since the last event.
            ran = event.ran_seconds
            started = self._last_heard.get(session, self._recorder.at or at) if ran is None else at - ran
            self.start(session, CallStarted(event.call, "", CallKind.COMMAND), started, late=True)
            running = self._find(session, event.call)
        if running is None:
            return
        call = running.call
        call.end(at, event.ran_seconds)
        # Agents report no result for a command that they sent to the background.
        if call.kind is CallKind.COMMAND and (
            event.succeeded is None or _BACKGROUND_JOB.search(running.command)
        ):
            self._ledger.set_background_jobs(self._ledger.with_background_jobs | {session})
        if event.ran_seconds == 0 and event.succeeded is False:  # it was denied
            call.wait(call.started)
        # An edit that failed has most likely written nothing.
        call.doubtful |= late or (call.kind is CallKind.EDIT and event.succeeded is False)
        if event.succeeded is not False:
            for path, why in running.unrecorded:
                self._ledger.note([session], [path], why, time.time())
        self._close([call], release)

    def lapse(self, session: str, at: float, release: Callable[[], None], *, interrupted: bool) -> None:
        """At a turn's start or end, a call that is still open was most likely denied or interrupted."""
        own = (running for running in self._ledger.running.values() if running.call.session == session)
        unended = [running for running in own if running.call.ended is None and running.call.started <= at]
        for running in unended:
            running.call.lapse(at)
            running.interrupted = interrupted
            if running.call.kind is CallKind.COMMAND and running.call.waiting_since is None:
                self._ledger.set_background_jobs(self._ledger.with_background_jobs | {session})
        self._close([running.call for running in unended], release)
        self._lapsed = [*self._lapsed[-_REMEMBERED_LAPSES:], *((r, self._recorder.at) for r in unended)]

    def _reopen(self, session: str, end: CallEnded) -> Running | None:
        """It was running after all: a prompt can be typed ahead, and a subagent can outlast a turn."""
        for index, (running, closed_at) in enumerate(self._lapsed):
            if (running.call.session, running.call.key) == (session, end.call):
                del self._lapsed[index]
                if running.interrupted and not end.succeeded:
                    return None  # only late word that it was stopped
                if not self._store.files_claimed_by(running.call):
                    self._store.add_call(running.call)
                self._ledger.running[running.call.id] = running
                self._ledger.claim(self._store.writes_since(closed_at), [running])
                return running
        return None

    def _close(self, calls: list[Call], release: Callable[[], None]) -> None:
        try:
            self._recorder.checkpoint(release)
        except Refusal:
            # They stay among the running, to claim what the next checkpoint finds.
            for call in calls:
                call.lapsed = True
                self._ledger.save_call(call)
                self._ledger.note([call.session], [""], Why.GAP, time.time())
            raise
        for call in calls:
            if call.kind is CallKind.COMMAND:
                self._ledger.note(
                    [call.session], self._lookout.tree.skipped_names(), Why.CROWDED, self._recorder.at
                )

    def _find(self, session: str, key: str | None) -> Running | None:
        for running in reversed(self._ledger.running.values()):
            if (
                running.call.session == session
                and running.call.ended is None
                and key in (None, running.call.key)
            ):
                return running
        return None
