"""Every workspace's worker and git ranges, kept only while they are worth their files, threads and memory."""

import asyncio
import hashlib
import os
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from handoff_review.changes.diff.git_range import GitRanges
from handoff_review.changes.record.buffers import EditorBuffers
from handoff_review.changes.worker import TimelineWorker

_IDLE_SECONDS = 30 * 60
_MOST_RANGE_WORKSPACES = 8  # each may hold a watcher
_MOST_TIMELINES = 48  # Linux gives a user 128 inotify instances
_FILES_FOR_EACH = 20  # of the limit on open files. A timeline takes 6, and agents and git need the rest


class Workers:
    """Use it from the event loop. What was closed is opened again on demand."""

    def __init__(
        self, folder: Path, scratch: Path, buffers: EditorBuffers, changed: Callable[[str, set[str]], None]
    ) -> None:
        self.by_workspace: dict[str, TimelineWorker] = {}
        self._folder, self._scratch, self._buffers, self._changed = folder, scratch, buffers, changed
        self._ranges: dict[str, GitRanges] = {}  # the most recently used last
        self._background: set[asyncio.Future[None]] = set()

    def of(self, workspace: str) -> TimelineWorker:
        if workspace not in self.by_workspace:
            self.by_workspace[workspace] = TimelineWorker(
                workspace, self.folder_of(workspace), self._buffers, partial(self._changed, workspace)
            )
        worker = self.by_workspace[workspace]
        if not worker.is_open:
            self._make_room()
        return worker

    def _make_room(self) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        most = min(limit // _FILES_FOR_EACH, _MOST_TIMELINES) if limit > 0 else _MOST_TIMELINES
        opened = [worker for worker in self.by_workspace.values() if worker.is_open]
        opened.sort(key=lambda worker: (worker.has_open_calls, worker.last_used))
        for worker in opened[: max(len(opened) + 1 - most, 0)]:
            worker.suspend()

    def ranges_of(self, workspace: str) -> GitRanges:
        ranges = self._ranges.pop(workspace, None) or GitRanges(workspace, self._scratch)
        self._ranges[workspace], ranges.last_used = ranges, time.monotonic()
        if len(self._ranges) > _MOST_RANGE_WORKSPACES:
            self.in_background(self._ranges.pop(next(iter(self._ranges))).close)
        return ranges

    def in_background(self, work: Callable[[], None]) -> None:
        future = asyncio.get_running_loop().run_in_executor(None, work)
        self._background.add(future)
        future.add_done_callback(self._background.discard)

    async def free_unused(self) -> None:
        """Close what belongs to a workspace that is idle, or gone."""
        if not (workspaces := [*self.by_workspace, *self._ranges]):
            return
        there = await asyncio.to_thread(set, filter(os.path.isdir, workspaces))
        gone, long_ago = set(workspaces) - there, time.monotonic() - _IDLE_SECONDS
        for workspace, ranges in list(self._ranges.items()):
            if workspace in gone or ranges.last_used < long_ago:
                self.in_background(self._ranges.pop(workspace).close)
        for workspace, worker in list(self.by_workspace.items()):
            is_idle = worker.last_used < long_ago and not worker.has_open_calls
            if (workspace in gone or is_idle) and not worker.is_busy:
                if worker.is_open:
                    worker.suspend()  # it goes at the next call, so that two never have one database
                else:
                    self.by_workspace.pop(workspace).close()

    async def close(self, workspace: str) -> None:
        if worker := self.by_workspace.pop(workspace, None):
            await worker.close()

    async def close_all(self) -> None:
        await asyncio.gather(*map(self.close, list(self.by_workspace)))
        while self._ranges:
            self.in_background(self._ranges.popitem()[1].close)
        await asyncio.gather(*self._background)

    def folder_of(self, workspace: str) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16]
