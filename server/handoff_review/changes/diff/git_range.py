"""Diffs from a base commit to another commit or to the working tree. They need no timeline."""

import os
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from cachetools import LRUCache

from handoff_review.changes.diff.render import Rendered, memory_of, render, showable
from handoff_review.changes.diff.uncommitted import Uncommitted, UncommittedPaths
from handoff_review.changes.model.change_set import BriefedFile, ChangeSet, Scope
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.omissions import Omission, Why, is_among, left_out
from handoff_review.changes.model.patches import file_change
from handoff_review.changes.model.undo import VersionPair
from handoff_review.changes.model.versions import MAX_BYTES_AT_ONCE, MAX_FILES_IN_A_DIFF, Hidden, Version
from handoff_review.runtime.faults import log_fault
from handoff_review.workspace.files.digests import DELETED, disk_digest, with_mode
from handoff_review.workspace.files.disk import DiskFile, DiskReader, is_settled
from handoff_review.workspace.git.command import Git
from handoff_review.workspace.git.commits import SUBMODULE, Commits, TreeEntry
from handoff_review.workspace.git.encodings import declared_encoding, text_in
from handoff_review.workspace.git.fetching import fetch_blobs
from handoff_review.workspace.git.refs import Refs
from handoff_review.workspace.git.roots import relative_to
from handoff_review.workspace.tree import WorkspaceTree

_CACHED_BYTES = 32 * 1024 * 1024


@dataclass
class _Range:
    rendered: Rendered = field(default_factory=dict)
    omissions: list[Omission] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)  # of the omitted paths that aren't read from disk
    # The rest is for a range that ends at the working tree.
    git_changes: int = -1  # the count in `UncommittedPaths` when this was made
    bases: dict[str, str | None] = field(default_factory=dict)  # by repository
    committed: set[str] = field(default_factory=set)  # paths changed in commits or in the index
    ignored: set[str] = field(default_factory=set)  # gone from the index, and perhaps still on disk
    stamps: dict[str, str] = field(default_factory=dict)
    changes: dict[str, VersionPair] = field(default_factory=dict)

    def size(self) -> int:
        return min(memory_of(self.rendered) + _CACHED_BYTES // 16, _CACHED_BYTES)


class GitRanges:
    """One workspace's ranges, cached. Any thread may use it."""

    def __init__(self, root: str, folder: Path) -> None:
        """`folder` is for temporary files, inside the folder of all timelines."""
        self.refs = Refs(root)
        self._root, self._folder = root, folder
        self._scratch = f"{folder}/{uuid.uuid4().hex}"  # made only for a range to the working tree
        self._commits = Commits(Git(root), "", str(folder))
        self._uncommitted: UncommittedPaths | None = None
        self._ranges: LRUCache[tuple[str, str | None, tuple[str, ...]], _Range] = LRUCache(
            _CACHED_BYTES, _Range.size
        )
        self._is_closed = False
        self._complete = "", ""  # the last range that a partial clone was found to have all of
        self.last_used = time.monotonic()
        self._lock = threading.Lock()
        self._starting_watcher = threading.Lock()

    def changes(self, base: str, scope: Scope, head: str | None) -> ChangeSet:
        with self._lock:
            taken_at, tip = time.time(), None if head is None else self.refs.require(head)
            start = self.refs.merge_base(base, head)
            # Taken out while it is worked on, so that a failure leaves nothing half done in the cache.
            found = self._ranges.pop(key := (start, tip, scope.exclude), None)
            if tip:
                found = found or _between_commits(self._root, self._commits, start, tip, scope)
            else:
                found = self._to_working_tree(found or _Range(), start, scope)
            self._ranges[key] = found

        def digest_of(path: str, why: Why | Hidden) -> str:
            if path in found.ignored:
                return DELETED
            return "" if why is Why.CROWDED else found.digests.get(path) or disk_digest(self._root, path)

        omitted = left_out(found.omissions, digest_of)
        return ChangeSet(self._root, taken_at, tuple(found.rendered.values()), omitted)

    def uncommitted(self) -> Uncommitted:
        with self._lock:
            found = self._refreshed()
            return Uncommitted(
                {prefix: at.head for prefix, at in found.positions.items()}, frozenset(found.paths)
            )

    def _refreshed(self) -> UncommittedPaths:
        if self._uncommitted is None:
            self._uncommitted = UncommittedPaths(self._root, self._scratch, self._folder.parent, self.refs)
        self._uncommitted.refresh()
        return self._uncommitted

    def _to_working_tree(self, known: _Range, start: str, scope: Scope) -> _Range:
        uncommitted = self._refreshed()
        if known.git_changes != uncommitted.git_changes:
            known = _committed_part(uncommitted, start)
        tree, disk = uncommitted.tree, DiskReader(self._root)
        paths, beyond = _within_limit(uncommitted.paths | known.committed, scope)
        stamps = {path: disk.stamp(path) for path in paths}
        stale = {
            path for path, stamp in stamps.items() if stamp != known.stamps.get(path) or not is_settled(stamp)
        }
        changes = {path: known.changes[path] for path in known.changes.keys() & stamps.keys() - stale}

        def all_changes() -> Iterator[VersionPair]:
            yield from list(changes.values())
            for change in _read_changes(tree, known, [path for path in paths if path in stale]):
                changes[change.after.path] = change.without_content()
                yield change

        omissions: list[Omission] = [*beyond, *((path, Why.SUBMODULE) for path in known.digests)]
        omissions += ((skipped, Why.CROWDED) for skipped in tree.skipped_names())
        omissions += (
            (path, Why.WORKTREE) for path in tree.worktrees if os.path.isdir(f"{self._root}/{path}")
        )
        rendered = known.rendered
        if stale or stamps != known.stamps:
            rendered = render(tree, showable(all_changes(), scope, omissions), known.rendered)
        else:
            omissions += (each for each in known.omissions if each[0] in stamps)
        omissions = _final_reasons(omissions, scope)
        return replace(known, rendered=rendered, omissions=omissions, stamps=stamps, changes=changes)

    def watch(self) -> None:
        """Start the watcher, and scan for what it missed, so that the next request is quick."""
        uncommitted = self._uncommitted
        with self._starting_watcher, log_fault("Watching a git range"):
            if uncommitted and uncommitted.wants_watcher and not self._is_closed:
                watcher = uncommitted.new_watcher()
                with self._lock:
                    uncommitted.use(watcher)
                    uncommitted.refresh()

    @property
    def wants_watcher(self) -> bool:
        return (
            bool(self._uncommitted and self._uncommitted.wants_watcher)
            and not self._starting_watcher.locked()
        )

    def close(self) -> None:
        with self._starting_watcher, self._lock:
            if self._uncommitted:
                self._uncommitted.close()
            self._uncommitted, self._is_closed = None, True
            self._ranges.clear()
            shutil.rmtree(self._scratch, ignore_errors=True)

    def fetch_missing(self, base: str, head: str | None) -> None:
        """In a partial clone, get the file contents that the range needs."""
        if remote := self.refs.promisor():
            start, tip = self.refs.merge_base(base, head), self.refs.commit(head or "HEAD")
            if tip and self._complete != (start, tip):
                sides = self._commits.differences(start, tip).values()
                wanted = {entry.id for pair in sides for entry in pair if entry and entry.is_file}
                fetch_blobs(self._root, remote, (start, tip), wanted)
                self._complete = start, tip

    def fetch_whole(self, commit: str) -> None:
        if remote := self.refs.promisor():
            fetch_blobs(self._root, remote, [commit], None)

    def files_at(self, commit: str, paths: Collection[str]) -> dict[str, BriefedFile]:
        """As git stores them, which is how a range between commits has them."""
        entries = self._commits.entries(commit, [path for path in paths if relative_to(self._root, path)])
        entries = {path: entry for path, entry in entries.items() if entry.is_file}
        found = {each.path: each for each in self._commits.stored_versions(entries)}
        digests = self._commits.digests({path: entries[path] for path in found if found[path].hidden})
        return {
            each.path: BriefedFile(each, text_in(self._root, each), None, (), digests.get(each.path, DELETED))
            for each in (found.get(path) or Version(path) for path in paths)
        }

    def existing(self, paths: Collection[str], head: str | None) -> set[str]:
        inside = {path: name for path in paths if (name := relative_to(self._root, path))}
        if head is None:
            return {path for path, name in inside.items() if os.path.lexists(f"{self._root}/{name}")}
        present = self._commits.entries(self.refs.require(head), set(inside.values()))
        return {path for path, name in inside.items() if name in present}

    def read_at(self, ref: str, path: str) -> str | None:
        if not ((inside := relative_to(self._root, path)) and (commit := self.refs.commit(ref))):
            return None
        return text_in(self._root, dict(self._commits.versions(commit, {inside: Version(inside)}))[inside])


def _between_commits(root: str, commits: Commits, start: str, tip: str, scope: Scope) -> _Range:
    differences = commits.differences(start, tip)
    paths, omissions = _within_limit(differences, scope)

    def files(side: int, among: Collection[str]) -> dict[str, TreeEntry]:
        return {path: entry for path in among if (entry := differences[path][side]) and entry.is_file}

    def versions(side: int) -> Iterator[Version]:
        entries = files(side, paths)
        stored = commits.stored_versions(entries)
        return (next(stored) if path in entries else Version(path) for path in paths)

    # Each patch is made as its two sides arrive, while git unpacks the next ones.
    pairs = zip(versions(0), versions(1), strict=True)
    changes = (VersionPair(old, new) for old, new in pairs if old.exists or new.exists)
    rendered = {
        c.without_content(): file_change(
            c.before, c.after, declared=declared_encoding(root, c.after.path, c.before.data, c.after.data)
        )
        for c in showable(changes, scope, omissions)
    }
    hidden = [path for path, why in omissions if isinstance(why, Hidden) and why is not Hidden.UNSTORED]
    pointers = _submodule_pointers(differences)
    omissions += ((path, Why.SUBMODULE) for path in pointers)
    return _Range(
        dict(sorted(rendered.items(), key=lambda item: item[0].after.path)),
        _final_reasons(omissions, scope),
        dict.fromkeys(hidden, DELETED) | commits.digests(files(1, hidden)) | pointers,
    )


def _submodule_pointers(
    differences: Mapping[str, tuple[TreeEntry | None, TreeEntry | None]],
) -> dict[str, str]:
    """The digest of each submodule that changed."""
    return {
        path: with_mode(new.mode, new.id) if new and not new.is_file else DELETED
        for path, (old, new) in differences.items()
        if old != new and any(side and not side.is_file for side in (old, new))
    }


def _committed_part(uncommitted: UncommittedPaths, start: str) -> _Range:
    """The part of a working-tree range that only a git command can change."""
    tree, found = uncommitted.tree, _Range(git_changes=uncommitted.git_changes, bases={"": start})
    staged = tree.repositories[""].commits.differences(start, None)
    found.committed.update(staged)
    found.ignored = tree.ignored([path for path, (_old, new) in staged.items() if not new], {})
    for prefix, repository in tree.repositories.items():
        if prefix:
            now, path = uncommitted.positions[prefix].head, prefix.rstrip("/")
            ((outer, _paths),) = tree.by_repository([prefix]).items()
            pinned = outer.commits.entries(found.bases[outer.prefix], [path]).get(path)
            is_known = pinned and pinned.mode == SUBMODULE and repository.git.commit(pinned.id)
            found.bases[prefix] = pinned.id if pinned and is_known else now
            if found.bases[prefix] != now:
                found.committed.update(repository.commits.changed_paths(found.bases[prefix], now))
            # What a submodule has checked out counts, whether or not that is staged.
            if now and not outer.prefix and prefix in outer.submodules:
                staged[path] = pinned, TreeEntry(SUBMODULE, now, is_file=False)
    found.digests = _submodule_pointers(staged)
    return found


def _within_limit(paths: Collection[str], scope: Scope) -> tuple[list[str], list[Omission]]:
    ordered = sorted(paths, key=lambda path: (is_among(path, scope.exclude), path))
    return ordered[:MAX_FILES_IN_A_DIFF], [(path, Why.TOO_MUCH) for path in ordered[MAX_FILES_IN_A_DIFF:]]


def _final_reasons(omissions: list[Omission], scope: Scope) -> list[Omission]:
    merged = ((path, Why.TOO_MUCH if why is Hidden.UNSTORED else why) for path, why in omissions)
    return list({(path, Why.EXCLUDED if is_among(path, scope.exclude) else why) for path, why in merged})


def _read_changes(tree: WorkspaceTree, known: _Range, paths: list[str]) -> Iterator[VersionPair]:
    disk = DiskReader(tree.root, MAX_BYTES_AT_ONCE)
    for repository, own in tree.by_repository(paths).items():
        files = {path: DiskFile(Version(path)) if path in known.ignored else disk.read(path) for path in own}
        on_disk = {path: file.version for path, file in files.items()}
        if off_disk := {p: on_disk[p] for p in repository.sparse & on_disk.keys() if not on_disk[p].exists}:
            on_disk.update(repository.commits.versions(repository.git.commit("HEAD"), off_disk))
        for path, before in repository.commits.versions(known.bases[repository.prefix], on_disk):
            after = repository.with_gits_mode(
                before, files.pop(path)._replace(version=on_disk.pop(path)).after(before)
            )
            if before != after:
                yield VersionPair(before, after)


def written_since(workspace: str, since: float, folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        disk_files = map(
            DiskReader(workspace, budget=0).read, WorkspaceTree(workspace, scratch, folder).scan()
        )
        return sorted(
            shown_path(on_disk.version.path)
            for on_disk in disk_files
            if (on_disk.written or 0) > since and not on_disk.is_placeholder
        )
