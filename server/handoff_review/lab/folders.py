"""A lab's temporary folders, which go when it closes, or when the hub is killed."""

import asyncio
import os
import stat
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")

SYSTEM_ENV = {"PATH": f"{os.defpath}:{os.environ.get('PATH', '')}", "LC_ALL": "C"}  # for `cp` and `rm`

# A command may leave folders that can't be entered, or be still dying as we begin.
_REMOVE = (
    'for _ in 1 2 3 4; do rm -rf "$@" && break; chmod -R u+rwX "$@"; rm -rf "$@" && break; sleep 1; done'
)


def _start(script: str, *paths: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", *paths],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=SYSTEM_ENV,
        start_new_session=True,
    )


async def remove(*paths: Path) -> None:
    if paths:
        await asyncio.to_thread(lambda: _start(_REMOVE, *paths).communicate())


async def write_in_thread(work: Callable[_P, _T], *arguments: _P.args, **options: _P.kwargs) -> _T:
    """If cancelled, it still waits for the thread, which may write in a folder about to be removed."""
    running = asyncio.ensure_future(asyncio.to_thread(work, *arguments, **options))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise


def statuses_under(paths: Iterable[str]) -> Iterator[os.stat_result]:
    """Of these paths and all that is in them, however deep, and whatever goes meanwhile."""
    waiting = list(paths)
    while waiting:
        with suppress(OSError):
            yield (status := os.lstat(path := waiting.pop()))
            if stat.S_ISDIR(status.st_mode):
                waiting += (f"{path}/{name}" for name in os.listdir(path))


class TemporaryFolder:
    """A process of its own removes it, as soon as our end of a pipe closes."""

    def __init__(self, parent: Path) -> None:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix="", dir=parent)).resolve()
        self._remover = _start(f"read _; {_REMOVE}", self.path)

    async def remove(self) -> None:
        assert self._remover.stdin
        self._remover.stdin.close()
        await asyncio.to_thread(self._remover.wait)
