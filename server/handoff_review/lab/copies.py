"""The back end for where no overlay works: a copy of the workspace, cloned if the file system can."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from handoff_review.lab.folders import SYSTEM_ENV, statuses_under
from handoff_review.lab.model.output import Output
from handoff_review.lab.model.result import Unavailable
from handoff_review.lab.process import run_process
from handoff_review.lab.restore import Patch, parents
from handoff_review.text.i18n import _
from handoff_review.workspace.files.disk import DiskReader

_COPY = (
    ("cp", "-cRp") if sys.platform == "darwin" else ("cp", "-a", "--reflink=auto", "--no-preserve=ownership")
)
_COPY_SECONDS = 300
_NAMES_PER_CALL = 1000
# Files in which an installer writes the project's absolute path.
_POINTS_AT_PROJECT = re.compile(
    r"/(?:bin|\.bin)/[^/]+$|/pyvenv\.cfg$|\.(?:pth|egg-link)$|/_+editable[^/]*\.py$|/direct_url\.json$"
    r"|/site-packages/_[^/]*\.py$"
)
# The author goes on working, so a file may go once it is listed. One that we can't read, no command could.
_HARMLESS = re.compile("No such file|Permission denied")
_LARGEST_SCRIPT = 1 << 20


def _pieces(root: str, hidden: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """Folders, each with the entries that can be copied whole because nothing in them is hidden."""
    holders = {parent for path in hidden for parent in parents(path)}
    for folder in ("", *sorted(f"{each}/" for each in holders)):
        with suppress(FileNotFoundError):
            paths = [folder + name for name in os.listdir(f"{root}/{folder}")]
            yield folder, [f"{root}/{path}" for path in paths if path not in hidden and path not in holders]


async def _run(command: list[str], folder: Path) -> tuple[bool, Output]:
    ended = await run_process(command, folder, SYSTEM_ENV, output := Output(), _COPY_SECONDS)
    return ended.exit_code == 0, output


async def require_copyable(root: str, hidden: Collection[str], folder: Path, limit: int) -> None:
    """`folder` is on the file system that the copies go to."""
    pieces = await asyncio.to_thread(lambda: [path for _, paths in _pieces(root, hidden) for path in paths])
    if await _can_clone(root, pieces, folder) or not await asyncio.to_thread(_is_larger, pieces, limit):
        return
    raise Unavailable(
        _("No overlay works here, and the workspace is too large to copy: over {n} MB.", n=limit >> 20),
        _("Remove build output, or keep it and our state folder on one disk that can clone files."),
    )


async def _can_clone(root: str, pieces: list[str], folder: Path) -> bool:
    if sys.platform == "darwin":
        return os.stat(root).st_dev == folder.stat().st_dev
    sample = next((path for path in pieces if os.path.isfile(path) and os.path.getsize(path)), None)
    return bool(sample and (await _run(["cp", "--reflink=always", sample, "clone"], folder))[0])


def _is_larger(paths: list[str], limit: int) -> bool:
    return any(total > limit for total in accumulate(each.st_size for each in statuses_under(paths)))


async def copy_workspace(root: str, hidden: Collection[str], copy: Path) -> None:
    for folder, paths in await asyncio.to_thread(lambda: list(_pieces(root, hidden))):
        (copy / folder).mkdir(parents=True, exist_ok=True)
        for start in range(0, len(paths), _NAMES_PER_CALL):
            done, output = await _run([*_COPY, *paths[start : start + _NAMES_PER_CALL], "."], copy / folder)
            lines = output.text().splitlines() or ["?"]
            if not done and (faults := [line for line in lines if not _HARMLESS.search(line)]):
                raise Unavailable(
                    _("The workspace couldn't be copied: {cause}", cause=faults[0]),
                    _("Check that its files can be read, and that the disk has room."),
                )


def apply_patch(patch: Patch, copy: Path) -> None:
    reader = DiskReader(str(copy))
    for path in (copy / path for path in patch.removed if reader.stamp(path)):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for folder, folders, files in os.walk(patch.files):
        target = copy / os.path.relpath(folder, patch.files)
        if target.is_symlink() or target.is_file():
            target.unlink()
        target.mkdir(exist_ok=True)
        for name in (*files, *(name for name in folders if os.path.islink(f"{folder}/{name}"))):
            (target / name).unlink(missing_ok=True)
            shutil.copy2(f"{folder}/{name}", target / name, follow_symlinks=False)


def moved(text: str, root: str, copy: Path) -> str:
    """With the workspace's path, but not a longer name that begins with it, replaced by the copy's."""
    # On macOS, /tmp and /var are links into /private, and programs write either name.
    names = "|".join(map(re.escape, {root, re.sub("^/private(?=/(tmp|var)/)", "", root)}))
    return re.sub(rf"(?<![\w.-])(?:{names})(?![\w.-])", lambda _found: str(copy), text)


def repoint(root: str, copy: Path) -> None:
    """Editable installs, scripts and links name the original, whose code isn't this side's."""
    for folder, folders, files in os.walk(copy):
        for path in (f"{folder}/{name}" for name in (*folders, *files)):
            with suppress(PermissionError):
                if os.path.islink(path):
                    if (target := moved(old := os.readlink(path), root, copy)) != old:
                        os.unlink(path)
                        os.symlink(target, path)
                elif _POINTS_AT_PROJECT.search(path) and os.path.isfile(path):
                    _repoint_file(Path(path), root, copy)


def _repoint_file(path: Path, root: str, copy: Path) -> None:
    text = os.fsdecode(path.read_bytes()) if path.stat().st_size < _LARGEST_SCRIPT else ""
    if "\0" in text or text == (text := moved(text, root, copy)):
        return
    first, _newline, rest = text.partition("\n")
    if first.startswith(f"#!{copy}") and "python" in os.path.basename(first):
        # A first line can't hold a space, as HANDOFF_HOME may. This starts Python as pip would.
        text = f"#!/bin/sh\n'''exec' \"{first[2:]}\" \"$0\" \"$@\"\n' '''\n{rest}"
    path.write_bytes(os.fsencode(text))
