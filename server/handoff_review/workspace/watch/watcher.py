"""The watcher interface: which paths were written, without scanning the tree."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterable
from typing import Protocol

# Of some folders (each ending in a slash), those that needn't be watched.
Unwanted = Callable[[Collection[str]], set[str]]

# Other machines can write to these, and our kernel gets no event.
_SHARED_FILE_SYSTEMS = (
    "nfs",
    "cifs",
    "smb",
    "9p",
    "fuse",
    "virtiofs",
    "vboxsf",
    "drvfs",
    "afs",
    "ceph",
    "lustre",
)


class Watcher(Protocol):
    """Its methods raise OSError when a system limit stops it from watching."""

    name: str

    def drain(self) -> set[str] | None:
        """Every path written since the last call, from the root; None if only a scan can tell."""

    def covers(self, path: str) -> bool: ...

    def close(self) -> None: ...

    @property
    def overflows(self) -> int: ...


def shared_file_system(root: str) -> str | None:
    import psutil

    around = [
        m for m in psutil.disk_partitions(all=True) if f"{root}/".startswith(m.mountpoint.rstrip("/") + "/")
    ]
    kind = max(reversed(around), key=lambda mount: len(mount.mountpoint)).fstype if around else ""
    return kind if kind.startswith(_SHARED_FILE_SYSTEMS) else None


def walk(root: str, folders: Iterable[str], unwanted: Unwanted, enter: Callable[[str], None]) -> set[str]:
    """Enter each wanted folder before listing it, so that no file falls between. Returns the files."""
    files: set[str] = set()
    level = set(folders)
    while level := level - unwanted(level - {""}):
        below = set()
        for folder in level:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                enter(folder)
                with os.scandir(f"{root}/{folder}") as entries:
                    for entry in entries:
                        if entry.name != ".git" and entry.is_dir(follow_symlinks=False):
                            below.add(f"{folder}{entry.name}/")
                        else:
                            files.add(folder + entry.name)
        level = below
    return files
