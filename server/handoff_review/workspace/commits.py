"""Files as commits have them, in the form that they take on disk."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import product, zip_longest
from typing import NamedTuple

from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.secret_files import is_secret_file
from handoff_review.core.timeline.lines import with_endings_of
from handoff_review.core.timeline.text import join, split
from handoff_review.core.timeline.versions import MAX_FILE_BYTES, SYMLINK, Hidden, Version, version_of
from handoff_review.core.words import _
from handoff_review.workspace.git import Git, fields, null_ended

SUBMODULE = 0o160000
_PATHS_PER_CALL = 400
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")


class Entry(NamedTuple):
    mode: int
    id: str
    size: int  # -1 for a folder or a submodule


def overlay(*commits: str) -> str:
    """Stands for the files of several commits together, wherever `Commits` takes one."""
    return " ".join(commits)


def _layers(commit: str | None) -> list[str]:
    return (commit or "").split()


class Commits:
    """Paths are the workspace's: they begin with the repository's `prefix`."""

    def __init__(self, git: Git, prefix: str, scratch: str) -> None:
        self._git = git
        self._prefix = prefix
        self._scratch = scratch
        self._hashed: tuple[str, frozenset[int]] = "", frozenset()  # a commit, and its paths

    def entries(self, commit: str | None, paths: Collection[str]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        local = sorted(path.removeprefix(self._prefix) for path in paths)
        git = self._git.using(GIT_LITERAL_PATHSPECS="1")
        for layer, start in product(_layers(commit), range(0, len(local), _PATHS_PER_CALL)):
            some = local[start : start + _PATHS_PER_CALL]
            for row in fields(git.run("ls-tree", "-l", "-t", "-z", layer, "--", *some)):
                facts, path = row.split("\t", 1)
                mode, _kind, blob, size = facts.split()
                found[self._prefix + path] = Entry(int(mode, 8), blob, int(size) if size.isdigit() else -1)
                if size == "BAD":
                    raise self._missing(blob)
        return {path: found[path] for path in paths if path in found}

    def present(self, commit: str | None, paths: Collection[str]) -> set[str]:
        """Those that the commit has, as files or folders."""
        if commit and len(paths) > _PATHS_PER_CALL:
            # A build asks about thousands at a time, and nearly all can be ruled out without git.
            if self._hashed[0] != commit:
                everything = fields(self._git.run("ls-tree", "-r", "-t", "-z", "--name-only", commit))
                self._hashed = commit, frozenset(hash(self._prefix + path) for path in everything)
            paths = [path for path in paths if hash(path) in self._hashed[1]]
        return set(self.entries(commit, paths))

    def changed_paths(self, old: str | None, new: str | None) -> list[str]:
        output = b""
        for pair in zip_longest(_layers(old), _layers(new)):
            listing = ("diff-tree", "--no-renames") if all(pair) else ("ls-tree",)
            output += self._git.run(*listing, "-r", "-z", "--name-only", *filter(None, pair))
        return [self._prefix + path for path in fields(output)]

    def versions(self, commit: str | None, on_disk: Mapping[str, Version]) -> dict[str, Version]:
        """The commit's version of each path. Today's settles what git leaves open, such as line endings."""
        files = {path: entry for path, entry in self.entries(commit, on_disk).items() if entry.size >= 0}
        wanted = {path: entry for path, entry in files.items() if entry.size <= MAX_FILE_BYTES}
        blobs = dict(self._blobs({entry.id for entry in wanted.values()}))
        converted = self.converted(wanted)
        found = {path: Version(path) for path in on_disk}
        for path, entry in files.items():
            if path not in wanted:
                found[path] = self._large(path, entry, on_disk[path])
                continue
            data = blobs[entry.id]
            if path in converted and entry.mode != SYMLINK:
                data = self._git.run("cat-file", "--filters", self._path_option(path), entry.id)
            if data == on_disk[path].data and entry.mode == on_disk[path].mode:
                found[path] = on_disk[path]
                continue
            found[path] = self._like(on_disk[path], version_of(path, entry.mode, data), data, entry.id)
        return found

    def converted(self, paths: Collection[str]) -> set[str]:
        """Those that git stores in another form than they have on disk, line endings aside."""
        if not paths:
            return set()
        local = null_ended(path.removeprefix(self._prefix) for path in paths)
        # Without an index to load, this takes no longer in a large repository.
        git = self._git.using(GIT_INDEX_FILE=f"{self._scratch}/no-index")
        rows = fields(git.run("check-attr", "--stdin", "-z", *_CONVERSIONS, input=local))
        values = zip(rows[::3], rows[2::3], strict=True)
        return {self._prefix + path for path, value in values if value not in ("unspecified", "unset")}

    def as_stored(self, version: Version) -> Version:
        """The form that `git apply` compares a patch with."""
        if version.data is None:
            return version
        with tempfile.TemporaryDirectory(dir=self._scratch) as objects:
            git = self._git.using(GIT_OBJECT_DIRECTORY=objects)
            blob = git.run(
                "hash-object", "-w", "--stdin", self._path_option(version.path), input=version.data
            )
            return replace(version, data=git.run("cat-file", "blob", blob.decode().strip()))

    def _blobs(self, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        output = self._git.run("cat-file", "--batch", input="\n".join([*ids, ""]).encode()) if ids else b""
        at = 0
        for blob in ids:
            start = output.index(b"\n", at) + 1
            if not (size := output[at:start].split()[-1]).isdigit():
                raise self._missing(blob)
            at = start + int(size) + 1
            yield blob, output[start : at - 1]

    def _large(self, path: str, entry: Entry, today: Version) -> Version:
        full = os.path.join(self._git.folder, path.removeprefix(self._prefix))
        same_size = today.mode == entry.mode and today.digest.endswith(f":{entry.size}")
        if same_size and self._git.line("hash-object", "--", full) == entry.id:
            return today
        return Version(path, entry.mode, entry.id, Hidden.SECRET if is_secret_file(path) else Hidden.LARGE)

    def _like(self, today: Version, committed: Version, data: bytes, blob: str) -> Version:
        """With autocrlf and the like, several files on disk are one blob. Take the one most like today's."""
        if today.data is None or committed == today or (b"\r" not in data and b"\r" not in today.data):
            return committed
        wrapping, lines = split(data)
        adapted = join(wrapping, with_endings_of(split(today.data)[1], lines))
        if adapted != data:
            hashed = self._git.run("hash-object", "--stdin", self._path_option(today.path), input=adapted)
            if hashed.decode().strip() == blob:
                return version_of(committed.path, committed.mode, adapted)
        return committed

    def _path_option(self, path: str) -> str:
        return f"--path={path.removeprefix(self._prefix)}"

    def _missing(self, blob: str) -> Refusal:
        return Refusal(
            Code.INVALID,
            _("git can't read the object {id} in {folder}.", id=blob, folder=self._git.folder),
            _("Run `git fsck` there, or fetch what is missing."),
        )
