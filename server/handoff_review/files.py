"""Replacing a file so that a reader, a crash or a full disk never finds half of it."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, mode: int | None = None) -> None:
    """Writes through a link. With no `mode`, a file keeps its own, and a new one is private."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".handoff-") as folder:
        draft = Path(folder, target.name)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError, PermissionError):
            was = target.stat()
            draft.chmod(was.st_mode)
            os.chown(draft, was.st_uid, was.st_gid)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
