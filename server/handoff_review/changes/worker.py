"""The one thread that owns a workspace's timeline, so that no workspace waits for another."""

import asyncio
import contextlib
import contextvars
import ctypes
import logging
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from handoff_review.changes.record.buffers import EditorBuffers
from handoff_review.changes.timeline import Timeline, database_in
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.log import log_trace
from handoff_review.store.database import is_damage, set_aside
from handoff_review.text.i18n import _

log = logging.getLogger(__name__)

_POLL_SECONDS = 1
_HEAVY_SECONDS = 0.2

T = TypeVar("T")


class TimelineWorker:
    def __init__(
        self, root: str, folder: Path, buffers: EditorBuffers, changed: Callable[[set[str]], None]
    ) -> None:
        """`changed` is called on the event loop, with the sessions that wrote."""
        self.root = root
        self.timeline: Timeline | None = None
        self.failure: Refusal | None = None
        self.last_used = time.monotonic()
        self._folder, self._buffers, self._changed = folder, buffers, changed
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="timeline")
        self._will_poll = self._will_store_backlog = False

    def run(self, job: Callable[[Timeline], T]) -> asyncio.Future[T]:
        # Shielded, so that a hook that times out doesn't cancel its checkpoint.
        return asyncio.shield(asyncio.wrap_future(self._submit(job)))

    def run_until_released(self, job: Callable[[Timeline, Callable[[], None]], None]) -> asyncio.Future[None]:
        """The job can end the caller's wait early, by calling its second argument. Later jobs still wait."""
        released: Future[None] = Future()

        def release(error: BaseException | None = None) -> None:
            with contextlib.suppress(InvalidStateError):
                released.set_exception(error) if error else released.set_result(None)

        finished = self._submit(lambda timeline: job(timeline, release))
        finished.add_done_callback(lambda _: release(finished.exception()))
        return asyncio.shield(asyncio.wrap_future(released))

    def soon(self, job: Callable[[Timeline], object]) -> None:
        """From any thread, with nobody waiting for the result."""
        with contextlib.suppress(RuntimeError):  # closed meanwhile
            self._submit(job)

    async def close(self) -> None:
        closed = self._thread.submit(self._release)
        self._thread.shutdown(wait=False)
        await asyncio.wrap_future(closed)

    def suspend(self) -> None:
        """Close the timeline to free its watcher and memory. The next job reopens it."""
        self._thread.submit(self._release)

    def _submit(self, job: Callable[[Timeline], T]) -> Future[T]:
        self.last_used = time.monotonic()
        return self._thread.submit(contextvars.copy_context().run, self._do, job)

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
        if timeline.detector.wants_watcher:
            self.soon(lambda later: later.recorder.watch())  # a separate job, so no agent waits
        elif timeline.recorder.unstored and not self._will_store_backlog:
            self._will_store_backlog = True
            self.soon(self._store_backlog)
        if timeline.wants_polling and not self._will_poll:
            self._will_poll = True
            self._loop.call_soon_threadsafe(self._loop.call_later, _POLL_SECONDS, self.soon, self._poll)
        return result

    def _store_backlog(self, timeline: Timeline) -> None:
        self._will_store_backlog = False
        timeline.recorder.store_backlog()

    def _poll(self, timeline: Timeline) -> None:
        self._will_poll = False
        timeline.catch_up()

    def _flooded(self) -> None:
        self.soon(lambda timeline: timeline.detector.drain_watcher(timeline.state))

    def _release(self) -> None:
        if self.timeline:
            timeline, self.timeline = self.timeline, None
            timeline.close()


def _give_back_memory() -> None:
    """glibc keeps freed memory unless it is asked to return it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
