"""The one thread that owns a workspace's timeline, so that no workspace waits for another."""

import asyncio
import contextlib
import contextvars
import ctypes
import logging
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from handoff_review.changes.record import thinning
from handoff_review.changes.record.buffers import EditorBuffers
from handoff_review.changes.record.hook_wait import HookWait
from handoff_review.changes.timeline import Timeline, database_in
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.log import log_trace
from handoff_review.store.database import is_damage, set_aside
from handoff_review.text.i18n import _

log = logging.getLogger(__name__)

_POLL_SECONDS = 1
_HEAVY_SECONDS = 0.2
# During a large change, how long a hook waits for earlier jobs, and for its own files to be read.
_QUEUED_SECONDS, _READING_SECONDS = 0.02, 0.4

T = TypeVar("T")


class TimelineWorker:
    def __init__(
        self, root: str, folder: Path, buffers: EditorBuffers, changed: Callable[[set[str]], None]
    ) -> None:
        """`changed` is called on the event loop, with the sessions that wrote."""
        self.root = root
        self.timeline: Timeline | None = None
        self.is_open = False  # or will be, once the queued jobs have run
        self.failure: Refusal | None = None
        self.last_used = time.monotonic()
        self._folder, self._buffers, self._changed = folder, buffers, changed
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="timeline")
        self._will_poll = self._will_store_backlog = False
        self._jobs: set[Future[Any]] = set()  # queued or running

    def run(self, job: Callable[[Timeline], T]) -> asyncio.Future[T]:
        # Shielded, so that a hook that times out doesn't cancel its checkpoint.
        return asyncio.shield(asyncio.wrap_future(self._submit(job)))

    async def wait_for(self, hook: HookWait, recorded: asyncio.Future[None]) -> None:
        """Until the agent may go on. It doesn't wait out a large change: files' times then tell owners."""
        over, waited = asyncio.wrap_future(hook.over), 0.0
        while not (over.done() or recorded.done()):
            started = time.monotonic()
            await asyncio.wait([over, recorded], timeout=_QUEUED_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            waited += time.monotonic() - started
            is_behind = (timeline := self.timeline) and timeline.recorder.is_behind
            if is_behind and waited >= (_READING_SECONDS if hook.has_begun else _QUEUED_SECONDS):
                hook.cut_short()
        if recorded.done():
            recorded.result()

    def soon(self, job: Callable[[Timeline], object]) -> None:
        """From any thread, with nobody waiting for the result."""
        with contextlib.suppress(RuntimeError):  # closed meanwhile
            self._submit(job)

    def close(self) -> asyncio.Future[None]:
        closed = self._thread.submit(self._release)
        self._thread.shutdown(wait=False)
        return asyncio.wrap_future(closed)

    def suspend(self) -> None:
        """Close the timeline to free its watcher and memory. The next job reopens it."""
        self.is_open = False
        self._track(self._thread.submit(self._release))

    def _submit(self, job: Callable[[Timeline], T]) -> Future[T]:
        self.last_used, self.is_open = time.monotonic(), True
        return self._track(self._thread.submit(contextvars.copy_context().run, self._do, job))

    def _track(self, future: Future[T]) -> Future[T]:
        self._jobs.add(future)
        future.add_done_callback(self._done)
        return future

    def _done(self, job: Future[Any]) -> None:
        self._jobs.discard(job)
        if not self._jobs and (timeline := self.timeline):
            timeline.recorder.is_behind = False

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    @property
    def has_open_calls(self) -> bool:
        return bool((timeline := self.timeline) and timeline.state.running)

    def _do(self, job: Callable[[Timeline], T]) -> T:
        try:
            result = self._transact(job)
        except Refusal as refusal:
            log.warning("Timeline of %s: %s", self.root, refusal.code)  # `doctor` has the message
            self.failure = refusal
            raise
        except Exception as error:
            log_trace(error)
            self._release()  # its memory no longer matches the database
            if isinstance(error, sqlite3.Error) and is_damage(error):
                set_aside(database_in(self._folder))
            self.failure = Refusal(
                Code.INTERNAL,
                _("Changes in {folder} couldn't be recorded: {cause}", folder=self.root, cause=error),
                _("Check that the disk has room, then try again. `handoff doctor` says more."),
            )
            raise self.failure from error
        self.failure = None
        return result

    def _transact(self, job: Callable[[Timeline], T]) -> T:
        if self.timeline is None:
            self.timeline = Timeline(self.root, self._folder, self._buffers, self._flooded)
        timeline, state = self.timeline, self.timeline.state
        generation, started = state.generation, time.thread_time()
        try:
            result = job(timeline)
        except Refusal:
            timeline.store.commit()  # git failed before anything was half done
            raise
        timeline.store.commit()
        if time.thread_time() - started > _HEAVY_SECONDS:
            _give_back_memory()
        if state.generation != generation:
            self._loop.call_soon_threadsafe(self._changed, state.writers)
            state.writers = set()
        if not self.is_open:  # suspended meanwhile, and more work would open it again
            return result
        if timeline.detector.wants_watcher:
            self.soon(lambda later: later.recorder.watch())  # a separate job, so no agent waits
        elif timeline.recorder.unstored and not self._will_store_backlog:
            self._will_store_backlog = True
            self.soon(self._store_backlog)
        elif thinning.is_due(timeline.store):
            self.soon(lambda later: later.recorder.thin())
        if timeline.wants_polling and not self._will_poll:
            self._will_poll = True
            self._loop.call_soon_threadsafe(self._loop.call_later, _POLL_SECONDS, self.soon, self._poll)
        return result

    def _store_backlog(self, timeline: Timeline) -> None:
        self._will_store_backlog = False
        timeline.recorder.store_backlog()

    def _poll(self, timeline: Timeline) -> None:
        self._will_poll = False
        timeline.poll()

    def _flooded(self) -> None:
        self.soon(Timeline.drain_flood)

    def _release(self) -> None:
        if self.timeline:
            timeline, self.timeline = self.timeline, None
            timeline.close()


def _give_back_memory() -> None:
    """glibc keeps freed memory unless it is asked to return it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
