"""Running a program within limits, so that none of its processes outlives it or the hub."""

import asyncio
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from handoff_review.lab.folders import statuses_under
from handoff_review.lab.model.output import Output
from handoff_review.lab.model.result import Limits, Stop

_POLL_SECONDS = 0.1
_LAST_OUTPUT_SECONDS = 2
_SPARE_DISK_BYTES = 256 << 20

# Standard input is a pipe that only the hub holds open. However the hub ends, the process group goes with it.
_DIE_WITH_HUB = 'exec 3<&0 </dev/null; ( (read _ <&3; kill -9 0) >/dev/null 2>&1 & ); exec "$@" 3<&-'


class Ended(NamedTuple):
    exit_code: int | None
    stopped: Stop | None
    seconds: float


class Usage:
    """Compares what programs use with their limits. Its methods block."""

    def __init__(self, limits: Limits, folder: Path) -> None:
        """Programs can write only in `folder`. What they leave there counts for the next one too."""
        self.limits = limits
        self._folder = folder
        self._began = time.time() - 0.02  # a file's time lags the clock
        self._free = shutil.disk_usage(folder).free
        self._written = 0  # at most: other programs write to the same disk

    def exceeded(self, pid: int) -> Stop | None:
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            processes = [root, *root.children(recursive=True)]
            if len(processes) > self.limits.processes:
                return "processes"
            # The quick measure counts shared pages once for each process.
            if all(_memory(processes, exact=exact) > self.limits.memory for exact in (False, True)):
                return "memory"
        return "disk" if self.is_disk_exceeded() else None

    def is_disk_exceeded(self) -> bool:
        before, self._free = self._free, shutil.disk_usage(self._folder).free
        self._written += max(before - self._free, 0)
        if self._written > self.limits.disk / 2:
            statuses = statuses_under([str(self._folder)])
            self._written = sum(each.st_blocks * 512 for each in statuses if each.st_ctime >= self._began)
        return self._written >= self.limits.disk or self._free < min(before, _SPARE_DISK_BYTES)


def _memory(processes: Sequence[psutil.Process], *, exact: bool) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            # On macOS, only root may have the exact measure.
            memory = process.memory_full_info() if exact and psutil.LINUX else process.memory_info()
            total += getattr(memory, "pss", memory.rss)
    return total


class _Watched(asyncio.SubprocessProtocol):
    def __init__(self, output: Output, most_output: float) -> None:
        self._output, self._most_output = output, most_output
        self.stopped: Stop | None = None
        self.due, self.exited, self.silent = asyncio.Event(), asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._output.add(data)
        if self._output.size > self._most_output:
            self.stop("output")

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.silent.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.due.set()

    def stop(self, why: Stop) -> None:
        if not self.due.is_set():
            self.stopped = why
            self.due.set()

    async def poll(self, usage: Usage, pid: int) -> None:
        while not self.due.is_set():
            await asyncio.sleep(_POLL_SECONDS)
            if why := await asyncio.to_thread(usage.exceeded, pid):
                self.stop(why)


async def run_process(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    output: Output,
    seconds: float,
    usage: Usage | None = None,
) -> Ended:
    loop, began = asyncio.get_running_loop(), time.monotonic()
    watched = _Watched(output, usage.limits.output if usage else float("inf"))
    transport, _protocol = await loop.subprocess_exec(
        lambda: watched,
        *("/bin/sh", "-c", _DIE_WITH_HUB, "sh", *command),
        cwd=folder,
        env=env,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    timer = loop.call_later(seconds, watched.stop, "time")
    polling = loop.create_task(watched.poll(usage, transport.get_pid())) if usage else None
    try:
        await watched.due.wait()
        seconds = time.monotonic() - began
    finally:
        timer.cancel()
        if polling:
            polling.cancel()
        # The group holds the first process of bubblewrap's namespace, whose end is the end of all the others.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(transport.get_pid(), signal.SIGKILL)
        try:
            await watched.exited.wait()
            with suppress(TimeoutError):
                await asyncio.wait_for(watched.silent.wait(), _LAST_OUTPUT_SECONDS)
        finally:
            transport.close()
    code = transport.get_returncode() or 0
    if usage is not None and await asyncio.to_thread(usage.is_disk_exceeded):
        return Ended(None, "disk", seconds)
    return Ended(None if watched.stopped else code if code >= 0 else 128 - code, watched.stopped, seconds)
