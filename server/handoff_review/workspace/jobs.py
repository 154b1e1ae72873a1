"""The processes that a shell command has left running."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable

import psutil

from handoff_review.workspace.git.roots import relative_to

Job = tuple[int, float]  # a process's id, and its start in seconds since boot
_REAPERS = ("systemd", "launchd")
_RECOGNISED_CHARS = 200


def process_ids() -> frozenset[int]:
    return frozenset(psutil.pids())


def left_by(command: str, root: str, earlier: Collection[int], *, detached: bool) -> list[Job]:
    """New processes in the workspace that run part of the command. With `detached`, any orphan there too."""
    found = []
    for pid in process_ids().difference(earlier):
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            words = process.cmdline()
            is_here = relative_to(root, process.cwd()) is not None or root in " ".join(words)
            if words and is_here and (_runs_part_of(command, words) or (detached and _is_orphan(process))):
                found.append((pid, _start_of(process)))
    return found


def any_alive(jobs: Iterable[Job]) -> bool:
    for pid, started in jobs:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.status() != psutil.STATUS_ZOMBIE and abs(_start_of(process) - started) < 2:
                return True
    return False


def _runs_part_of(command: str, words: list[str]) -> bool:
    """It is one of the command's programs, or a shell that was given the command, however quoted."""
    letters, own = (re.sub(r"\W", "", text) for text in (command, " ".join(words)))
    if letters and letters[:_RECOGNISED_CHARS] in own:
        return True
    return all(os.path.basename(word) in command for word in words[:3])


def _is_orphan(process: psutil.Process) -> bool:
    return process.ppid() == 1 or psutil.Process(process.ppid()).name() in _REAPERS


def _start_of(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()
