"""Overlay mounts with any bubblewrap: writable ones, and masks for a folder's secret files.

bubblewrap reads the whole mount table for each mount, so a mount for each secret file takes quadratic time.
"""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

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
        mount = ["/bin/sh", "-c", _MOUNT_THEN_RUN, "sh", self.tree, self.over]
        yield Overlay(around=[*_able_to_mount(bubblewrap), *mount], options=_as_ourselves())


class WritableOverlay(NamedTuple):
    target: str
    layers: Sequence[Path]  # from the top down
    name: str  # of a folder that takes the writes


# A command that runs bubblewrap, the options that it then needs, and by target its arguments for each mount.
_Mounted = tuple[Sequence[str], Sequence[str], dict[str, list[str]]]
OverlayMounts = Callable[[str, Sequence[WritableOverlay], Path], _Mounted]


def _upper_folders(overlay: WritableOverlay, scratch: Path) -> list[str]:
    for folder in (folders := [scratch / overlay.name / name for name in ("upper", "work")]):
        folder.mkdir(parents=True, exist_ok=True)
    return list(map(str, folders))


def mounted_by_bubblewrap(_bubblewrap: str, overlays: Sequence[WritableOverlay], scratch: Path) -> _Mounted:
    mounts = {}
    for overlay in overlays:
        sources = [word for layer in reversed(overlay.layers) for word in ("--overlay-src", str(layer))]
        mounts[overlay.target] = [*sources, "--overlay", *_upper_folders(overlay, scratch), overlay.target]
    return (), (), mounts


def mounted_outside(bubblewrap: str, overlays: Sequence[WritableOverlay], scratch: Path) -> _Mounted:
    """For bubblewrap before 0.11. It must start in `scratch`, where links give the layers plain names."""
    table, mounts = [], {}
    for overlay in overlays:
        _upper_folders(overlay, scratch)
        name, links = overlay.name, [f"{overlay.name}/{n}" for n in range(len(overlay.layers))]
        (scratch / name / "merged").mkdir(exist_ok=True)
        for link, layer in zip(links, overlay.layers, strict=True):
            (scratch / link).unlink(missing_ok=True)
            (scratch / link).symlink_to(layer)
        # Without `userxattr`, removing a folder of a lower layer fails.
        options = f"userxattr,lowerdir={':'.join(links)},upperdir={name}/upper,workdir={name}/work"
        table.append(f"overlay {name}/merged overlay {options} 0 0\n")
        mounts[overlay.target] = ["--bind", str(scratch / name / "merged"), overlay.target]
    (scratch / "fstab").write_text("".join(table))
    mount_all = ["/bin/sh", "-c", '/bin/mount -n -a -T fstab && exec "$@"', "sh"]
    return [*_able_to_mount(bubblewrap), *mount_all], _as_ourselves(), mounts


def _able_to_mount(bubblewrap: str) -> list[str]:
    as_root = ["--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"]
    return [bubblewrap, *as_root, "--dev-bind", "/", "/", "--die-with-parent", "--"]


def _as_ourselves() -> list[str]:
    return ["--unshare-user", "--uid", str(os.getuid()), "--gid", str(os.getgid())]
