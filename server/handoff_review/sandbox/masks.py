"""A tree of unreadable files, to lay over a folder's secret ones with a single mount.

bubblewrap reads the whole mount table for each mount, so one for each file takes quadratic time, at
the start and again whenever the agent's own sandbox runs a command.
"""

import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

# The folders go in as descriptors, since a path could hold the commas and colons that divide the options.
_MOUNT_THEN_RUN = (
    '/bin/mount -n -t overlay -o lowerdir=/proc/self/fd/3:/proc/self/fd/4 overlay "$2" 3<"$1" 4<"$2"'
    ' && shift 2 && exec "$@"'
)


@dataclass(frozen=True)
class Overlay:
    """One way to mount the masks."""

    folder: str = ""
    mount: Sequence[str] = ()  # bubblewrap's arguments, for their place among its other mounts
    around: Sequence[str] = ()  # a command that runs bubblewrap
    options: Sequence[str] = ()  # what bubblewrap then needs


@dataclass(frozen=True)
class Masks:
    tree: str
    over: str

    @classmethod
    def for_files(cls, files: Sequence[str], store: Path) -> Self:
        """`files` are two or more real paths. The tree is cached in `store` for later rounds."""
        over = os.path.commonpath([min(files), max(files)])
        tree = store / hashlib.sha256(os.fsencode("\0".join(files))).hexdigest()[:16]
        if not tree.exists():
            store.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = tempfile.mkdtemp(dir=store)
            masks = [draft + file.removeprefix(over) for file in files]
            for folder in set(map(os.path.dirname, masks)):
                os.makedirs(folder, exist_ok=True)
            for mask in masks:
                # Not an empty file, for which `git diff` would print a committed secret as removed.
                os.mknod(mask, stat.S_IFSOCK)
            with suppress(OSError):  # another launch was quicker
                os.rename(draft, tree)
        return cls(str(tree), over)

    def overlays(self, bubblewrap: str) -> Iterator[Overlay]:
        layers = ["--overlay-src", self.over, "--overlay-src", self.tree]
        yield Overlay(self.over, mount=[*layers, "--ro-overlay", self.over])
        # bubblewrap has no such option before 0.11, so run `mount` in the namespace of an outer bubblewrap.
        as_root = ["--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"]
        outer = [bubblewrap, *as_root, "--dev-bind", "/", "/", "--die-with-parent", "--"]
        yield Overlay(
            around=[*outer, "/bin/sh", "-c", _MOUNT_THEN_RUN, "sh", self.tree, self.over],
            options=["--unshare-user", "--uid", str(os.getuid()), "--gid", str(os.getgid())],
        )
