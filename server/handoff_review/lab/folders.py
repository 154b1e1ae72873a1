"""A lab's temporary folders, which go when it closes, or when the hub is killed."""

import asyncio
import os
import subprocess
import tempfile
from pathlib import Path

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
        env={"PATH": f"{os.defpath}:{os.environ.get('PATH', '')}"},
        start_new_session=True,
    )


async def remove(*paths: Path) -> None:
    if paths:
        await asyncio.to_thread(lambda: _start(_REMOVE, *paths).communicate())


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
