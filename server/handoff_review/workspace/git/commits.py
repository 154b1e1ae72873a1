"""Files as commits have them, in the form that they take on disk."""

import io
import os
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product, zip_longest
from typing import NamedTuple

from handoff_review.changes.model.versions import (
    MAX_BYTES_AT_ONCE,
    MAX_FILE_BYTES,
    REGULAR,
    SYMLINK,
    Hidden,
    Version,
    version_of,
)
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.files.digests import LFS_POINTER, MAX_HASHED_BYTES, content_digest, with_mode
from handoff_review.workspace.git.command import Git, fields
from handoff_review.workspace.git.conversions import Conversions
from handoff_review.workspace.git.jujutsu import CONFLICT_BASE, CONFLICT_FILES, CONFLICT_SIDE, uses_jj

SUBMODULE = 0o160000
_PATHS_PER_CALL = 400
_RENAME_CANDIDATES = 200  # past this, git pairs only files that kept their content or their name


class TreeEntry(NamedTuple):
    mode: int
    id: str
    is_file: bool


def overlay(*commits: str) -> str:
    """A name for the union of several commits' files, which `Commits` accepts in place of a commit."""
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

    def entries(self, commit: str | None, paths: Collection[str]) -> dict[str, TreeEntry]:
        if not uses_jj(self._git.folder):
            return self._entries(commit, paths)
        marker = self._prefix + CONFLICT_SIDE
        found = self._entries(commit, [*paths, marker]) if paths else {}
        if found.pop(marker, None):  # jj has merged the files that only the other side changed
            base, side = (self._entries(f"{commit}:{name}", paths) for name in (CONFLICT_BASE, CONFLICT_SIDE))
            merged = {p: side.get(p) if found.get(p) == base.get(p) else found.get(p) for p in paths}
            return {path: entry for path, entry in merged.items() if entry}
        return found

    def _entries(self, commit: str | None, paths: Collection[str]) -> dict[str, TreeEntry]:
        found: dict[str, TreeEntry] = {}
        local = sorted(path.removeprefix(self._prefix) for path in paths)
        git = self._git.using(GIT_LITERAL_PATHSPECS="1")
        for layer, start in product(_layers(commit), range(0, len(local), _PATHS_PER_CALL)):
            some = local[start : start + _PATHS_PER_CALL]
            for row in fields(git.run("ls-tree", "-t", "-z", layer, "--", *some)):
                facts, path = row.split("\t", 1)
                mode, kind, name = facts.split()
                found[self._prefix + path] = TreeEntry(int(mode, 8), name, kind == "blob")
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
        never_on_disk = CONFLICT_FILES if uses_jj(self._git.folder) else ()
        paths = [path for path in fields(output) if not path.startswith(never_on_disk)]
        for commit in filter(None, (old, new)) if len(paths) < output.count(0) else ():
            sides = f"{commit}:{CONFLICT_BASE}", f"{commit}:{CONFLICT_SIDE}"
            paths += fields(self._git.run("diff-tree", "-r", "-z", "--name-only", *sides, "--", ok=(0, 128)))
        return [self._prefix + path for path in paths]

    def rename_targets(self, old: str | None, new: str | None, paths: Collection[str]) -> set[str]:
        """The new names of those of the paths that were renamed."""
        if not (old and new):
            return set()
        renames = ("-M", f"-l{_RENAME_CANDIDATES}", "--diff-filter=R", "--name-status")
        # A partial clone may lack the contents to compare.
        output = self._git.run(
            "diff-tree", "-r", "-z", *renames, _layers(old)[0], _layers(new)[0], ok=(0, 128)
        )
        rows = [self._prefix + row for row in fields(output)]
        return {target for source, target in zip(rows[1::3], rows[2::3], strict=False) if source in paths}

    def conversions(self, paths: Collection[str]) -> Conversions:
        return Conversions(self._git, self._prefix, self._scratch, paths)

    def versions(self, commit: str | None, on_disk: Mapping[str, Version]) -> Iterator[tuple[str, Version]]:
        """The commit's version of each path, as if checked out. Line endings follow the version on disk."""
        unstored = {path for path, today in on_disk.items() if today.hidden is Hidden.UNSTORED}
        yield from ((path, Version(path, REGULAR, "", Hidden.UNSTORED)) for path in unstored)
        paths = [path for path in on_disk if path not in unstored]
        files = {path: entry for path, entry in self.entries(commit, paths).items() if entry.is_file}
        yield from ((path, Version(path)) for path in paths if path not in files)
        conversions = self.conversions(files)
        for (path, entry), blob in zip(files.items(), self._blobs(files.values()), strict=True):
            today = on_disk[path]
            if isinstance(blob, bytes):
                yield path, self._on_disk(entry, blob, today, conversions)
            elif blob is None:
                yield path, self._unread(entry, today, Hidden.UNSTORED, may_be_same=False)
            else:
                yield (
                    path,
                    self._unread(entry, today, Hidden.LARGE, may_be_same=today.digest.endswith(f":{blob}")),
                )

    def stored_versions(self, entries: Mapping[str, TreeEntry]) -> Iterator[Version]:
        """Files as git stores them, whatever the working tree's attributes say."""
        for (path, entry), blob in zip(entries.items(), self._blobs(entries.values()), strict=True):
            if isinstance(blob, bytes) and not LFS_POINTER.fullmatch(blob):
                yield version_of(path, entry.mode, blob)
            else:
                why = Hidden.LARGE if isinstance(blob, int) else Hidden.FILTERED if blob else Hidden.UNSTORED
                yield self._unread(entry, Version(path), why, may_be_same=False)

    def digests(self, entries: Mapping[str, TreeEntry]) -> dict[str, str]:
        """What `disk_digest` would give if these were checked out."""
        found = {}
        for (path, entry), blob in zip(entries.items(), self._blobs(entries.values()), strict=True):
            if isinstance(blob, bytes):
                digest = content_digest(io.BytesIO(blob))
            elif blob and blob > MAX_HASHED_BYTES:
                digest = entry.id
            else:
                with self._git.reading("cat-file", "blob", entry.id, input=b"") as content:
                    digest = content_digest(content)
            found[path] = with_mode(entry.mode, digest)
        return found

    def differences(self, old: str, new: str | None) -> dict[str, tuple[TreeEntry | None, TreeEntry | None]]:
        """Both sides of each file or submodule that differs. With no `new`, the index stands for it."""
        # Unmerged paths are left out, as they would look deleted.
        command = ("diff-tree", "-r", old, new) if new else ("diff-index", "--cached", "--diff-filter=u", old)
        rows = fields(
            self._git.run(*command, "--raw", "--no-renames", "--ignore-submodules=none", "-z", "--")
        )

        def entry(mode: str, name: str) -> TreeEntry | None:
            return TreeEntry(int(mode, 8), name, int(mode, 8) != SUBMODULE) if int(mode, 8) else None

        sides = (
            (self._prefix + path, row[1:].split()) for row, path in zip(rows[::2], rows[1::2], strict=True)
        )
        return {path: (entry(row[0], row[2]), entry(row[1], row[3])) for path, row in sides}

    def _blobs(self, entries: Iterable[TreeEntry]) -> Iterator[bytes | int | None]:
        """Each one's content; only the size of one that is too large; None once the budget is spent."""
        waiting, room = deque(entry.id for entry in entries), MAX_BYTES_AT_ONCE
        while waiting and room > 0:
            ids = "\n".join([*waiting, ""]).encode()
            with self._git.reading("cat-file", "--batch=%(objectsize)", "--buffer", input=ids) as output:
                while waiting and room > 0:
                    blob, header = waiting.popleft(), output.readline().strip()
                    if not header.isdigit():
                        raise self._missing(blob)
                    if (size := int(header)) > MAX_FILE_BYTES:
                        yield size
                        break  # starting git again is quicker than reading past it
                    if len(data := output.read(size + 1)) <= size:
                        raise self._missing(blob)
                    room -= size
                    yield data[:-1]
        yield from (None for _blob in waiting)

    def _on_disk(self, entry: TreeEntry, data: bytes, today: Version, conversions: Conversions) -> Version:
        if data == today.data and entry.mode == today.mode:
            return today
        if entry.mode != SYMLINK:
            if conversions.is_rewritten(today.path):
                if (checked_out := conversions.checked_out(today.path, entry.id)) is None:
                    return self._unread(
                        entry, today, Hidden.FILTERED, may_be_same=today.hidden != Hidden.LARGE
                    )
                data = checked_out
            data = conversions.with_endings_like(today, data)
        return version_of(today.path, entry.mode, data)

    def _unread(self, entry: TreeEntry, today: Version, why: Hidden, *, may_be_same: bool) -> Version:
        """A version whose content we don't read. git can still tell whether it equals the file on disk."""
        if may_be_same and today.mode == entry.mode:
            full = os.path.join(self._git.folder, today.path.removeprefix(self._prefix))
            if self._git.run("hash-object", "--", full, ok=(0, 128)).strip() == entry.id.encode():
                return today
        return Version(today.path, entry.mode, entry.id, Hidden.SECRET if is_secret_file(today.path) else why)

    def _missing(self, blob: str) -> Refusal:
        return Refusal(
            Code.INVALID,
            _("git can't read the object {id} in {folder}.", id=blob, folder=self._git.folder),
            _("Run `git fsck` there. In a partial clone, `git diff REF` fetches what a range needs."),
        )
