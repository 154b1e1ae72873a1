"""What it takes to turn the workspace, as it is at this moment, into one side of a lab."""

import os
import shutil
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handoff_review.changes.diff.uncommitted import Uncommitted
from handoff_review.changes.model.versions import EXECUTABLE, SYMLINK
from handoff_review.lab.model.contents import Committed, Contents, File, Held, OnDisk
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.files.disk import DiskReader, stamp
from handoff_review.workspace.git.command import Git, fields, null_ended
from handoff_review.workspace.git.commits import Commits
from handoff_review.workspace.git.roots import relative_to, repository_of


def parents(path: str) -> list[str]:
    """Of a relative path, the nearest first."""
    return [path[:end] for end in range(len(path) - 1, 0, -1) if path[end] == "/"]


def is_within(path: str, paths: Collection[str]) -> bool:
    return path in paths or any(parent in paths for parent in parents(path))


@dataclass(frozen=True)
class Patch:
    """Take `removed` out of the workspace, then lay the folder `files` over what is left."""

    removed: frozenset[str]  # each is there, and none lies inside another
    files: Path


class Restorer:
    """Its methods block."""

    def __init__(self, root: str, contents: Contents, folder: Path) -> None:
        self._root, self._contents, self._folder = root, contents, folder
        self._files = {path: held for path, held in contents.files.items() if relative_to(root, path) == path}
        self._between: dict[tuple[str, str | None], list[str]] = {}  # by repository and its HEAD
        self._made_from: object = None
        self._patch = Patch(frozenset(), folder / "files")

    def wanted(self, now: Uncommitted) -> dict[str, Held]:
        """The side's version of every path at which the workspace may differ from it."""
        commits, paths = self._contents.commits, set(now.paths)
        for prefix in commits.keys() & now.heads.keys():
            if (head := now.heads[prefix]) != commits[prefix]:
                if (prefix, head) not in self._between:
                    self._between[prefix, head] = self._commits(prefix).changed_paths(commits[prefix], head)
                paths.update(self._between[prefix, head])
        wanted: dict[str, Held] = {}
        for path in paths - self._files.keys():
            if (prefix := repository_of(path, now.heads)) in commits and relative_to(
                self._root, path
            ) == path:
                wanted[path] = Committed(commit) if (commit := commits[prefix]) else None
        return wanted | self._files

    def patch(self, now: Uncommitted, hidden: frozenset[str], builds: int) -> Patch:
        """`builds` changes when the author may have built something, which must look out of date here."""
        wanted = self.wanted(now)
        made_from = wanted, [stamp(f"{self._root}/{path}") for path in wanted], hidden, builds
        if made_from != self._made_from:
            self._made_from = None
            self._patch = self._make(now, wanted, hidden)
            self._made_from = made_from
        return self._patch

    def paths(self, now: Uncommitted) -> set[str]:
        """All of the side's files that git doesn't ignore."""
        found = set()
        for prefix, commit in {**now.heads, **self._contents.commits}.items():
            if commit and prefix in now.heads:
                rows = fields(self._git(prefix).run("ls-tree", "-r", "-z", commit))
                found |= {prefix + row.partition("\t")[2] for row in rows if not row.startswith("16")}
        found |= {path for path in now.paths if repository_of(path, now.heads) not in self._contents.commits}
        return (found | self._files.keys()) - {path for path, held in self._files.items() if held is None}

    def _make(self, now: Uncommitted, wanted: Mapping[str, Held], hidden: frozenset[str]) -> Patch:
        files = self._patch.files
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir(parents=True)
        wanted = {path: held for path, held in wanted.items() if not isinstance(held, OnDisk)}
        # Where a secret is gone from the workspace, a commit may still have it.
        shown = {p: held for p, held in wanted.items() if not (is_secret_file(p) or is_within(p, hidden))}
        committed: dict[tuple[str, str], list[str]] = {}
        for path, held in shown.items():
            if isinstance(held, Committed):
                committed.setdefault((repository_of(path, now.heads), held.commit), []).append(path)
        for (prefix, commit), paths in committed.items():
            self._check_out(prefix, commit, paths)
        for path in sorted(shown):
            if isinstance(held := shown[path], File):
                _write(files, path, held)
        layer, disk = DiskReader(str(files)), DiskReader(self._root)
        written = {path for path in shown if _is_file(layer, str(files), path)}
        for path in written:
            _set_time(f"{files}/{path}", f"{self._root}/{path}")
        gone = {path for path in wanted.keys() - written if _is_file(disk, self._root, path)}
        removed = gone | hidden | written | self._emptied(gone)
        there = {path for path in removed if disk.stamp(path)}
        return Patch(frozenset(path for path in there if there.isdisjoint(parents(path))), files)

    def _emptied(self, gone: set[str]) -> set[str]:
        """Folders that held nothing else. Left in place, an added package could still be imported."""
        found = set(gone)
        for folder in sorted({parent for path in gone for parent in parents(path)}, reverse=True):
            with suppress(OSError):
                names = set(os.listdir(f"{self._root}/{folder}")) - {"__pycache__"}
                if all(f"{folder}/{name}" in found for name in names):
                    found.add(folder)
        return found

    def _check_out(self, prefix: str, commit: str, paths: Iterable[str]) -> None:
        entries = self._commits(prefix).entries(commit, list(paths))
        rows = [f"{e.mode:o} {e.id}\t{path.removeprefix(prefix)}" for path, e in entries.items() if e.is_file]
        if rows:
            (index := self._folder / "index").unlink(missing_ok=True)
            git = self._git(prefix).using(GIT_INDEX_FILE=str(index), GIT_LFS_SKIP_SMUDGE="1")
            git.run("update-index", "-z", "--index-info", input=null_ended(rows))
            git.run("checkout-index", "--all", "--force", f"--prefix={self._patch.files}/{prefix}")

    def _git(self, prefix: str) -> Git:
        return Git(os.path.normpath(f"{self._root}/{prefix}"))

    def _commits(self, prefix: str) -> Commits:
        return Commits(self._git(prefix), prefix, str(self._folder))


def _is_file(reader: DiskReader, root: str, path: str) -> bool:
    """Or a link."""
    full = f"{root}/{path}"
    return bool(reader.stamp(path)) and (os.path.islink(full) or not os.path.isdir(full))


def _write(folder: Path, path: str, file: File) -> None:
    target = folder / path
    # Never through a link, and a file can't also be a folder.
    if os.path.lexists(target) or any(
        (folder / parent).is_symlink() or (folder / parent).is_file() for parent in parents(path)
    ):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if file.mode == SYMLINK:
        target.symlink_to(os.fsdecode(file.data))
    else:
        target.write_bytes(file.data)
        target.chmod(0o755 if file.mode == EXECUTABLE else 0o644)


def _set_time(restored: str, original: str) -> None:
    """A file that equals the workspace's keeps its time, so that what was built from it is used.

    Any other is new. Python's cache knows a source by its size and its second, so one of them must differ.
    """
    if os.path.islink(restored) or os.path.islink(original) or not os.path.isfile(original):
        return
    with suppress(OSError):
        ours, theirs = os.stat(restored), os.stat(original)
        if ours.st_size == theirs.st_size and Path(restored).read_bytes() == Path(original).read_bytes():
            os.utime(restored, ns=(theirs.st_atime_ns, theirs.st_mtime_ns))
        else:
            is_alike = (ours.st_size, int(time.time())) == (theirs.st_size, int(theirs.st_mtime))
            os.utime(restored, (moment := int(theirs.st_mtime) + 1 if is_alike else time.time(), moment))
