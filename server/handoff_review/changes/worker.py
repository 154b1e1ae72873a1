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

from handoff_review.changes.record.buffers import Buffers
from handoff_review.changes.timeline import Timeline, database_in
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.log import log_trace
from handoff_review.store.database import is_damage, set_aside
from handoff_review.text.i18n import _

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1
_HEAVY_SECONDS = 0.2

T = TypeVar("T")


class Worker:
    def __init__(
        self, root: str, folder: Path, buffers: Buffers, changed: Callable[[set[str]], None]
    ) -> None:
        """`changed` is called on the event loop, with the sessions that wrote."""
        self.root = root
        self.timeline: Timeline | None = None
        self.failure: Refusal | None = None
        self.last_used = time.monotonic()
        self._folder, self._buffers, self._changed = folder, buffers, changed
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="timeline")
        self._will_look = self._will_top_up = False

    def run(self, job: Callable[[Timeline], T]) -> asyncio.Future[T]:
        # A hook that stops waiting must not take its checkpoint with it.
        return asyncio.shield(asyncio.wrap_future(self._submit(job)))

    def run_until_released(self, job: Callable[[Timeline, Callable[[], None]], None]) -> asyncio.Future[None]:
        """The job gets a function that ends the wait for it. Later jobs still come after all of it."""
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

    def rest(self) -> None:
        """Give back the watcher and the memory. The next job takes them again."""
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
            self._release()  # what it has in memory is ahead of what is stored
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
        timeline, ledger = self.timeline, self.timeline.ledger
        generation, started = ledger.generation, time.thread_time()
        try:
            result = job(timeline)
        except Refusal:
            timeline.store.commit()  # git failed before anything was half done
            raise
        timeline.store.commit()
        if time.thread_time() - started > _HEAVY_SECONDS:
            _give_back_memory()
        if ledger.generation != generation:
            self._loop.call_soon_threadsafe(self._changed, ledger.writers)
            ledger.writers = set()
        if timeline.lookout.wants_watcher:
            self.soon(lambda later: later.recorder.watch())  # after the answer: no agent waits for it
        elif timeline.recorder.unstored and not self._will_top_up:
            self._will_top_up = True
            self.soon(self._top_up)
        if timeline.wants_a_look and not self._will_look:
            self._will_look = True
            self._loop.call_soon_threadsafe(self._loop.call_later, _LOOK_SECONDS, self.soon, self._look)
        return result

    def _top_up(self, timeline: Timeline) -> None:
        self._will_top_up = False
        timeline.recorder.top_up()

    def _look(self, timeline: Timeline) -> None:
        self._will_look = False
        timeline.catch_up()

    def _flooded(self) -> None:
        self.soon(lambda timeline: timeline.lookout.sift(timeline.ledger))

    def _release(self) -> None:
        if self.timeline:
            timeline, self.timeline = self.timeline, None
            timeline.close()


def _give_back_memory() -> None:
    """glibc keeps what thousands of freed files took, unless it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
