"""A checkpoint's work: choose the paths, read them, and work out the versions that each file went through."""

import os
import re
from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace

from handoff_review.changes.model.encoding import join, split
from handoff_review.changes.model.git_moves import FileTransition, replay_moves
from handoff_review.changes.model.lines import with_endings_of
from handoff_review.changes.model.renames import find_renames
from handoff_review.changes.model.versions import (
    MAX_BYTES_AT_ONCE,
    Cause,
    CheckoutState,
    Hidden,
    Version,
    version_of,
)
from handoff_review.changes.record.state import TimelineState
from handoff_review.workspace.detector import AppliedTransition, Detection
from handoff_review.workspace.files.disk import DiskFile, DiskReader, is_same, stamp
from handoff_review.workspace.git.history import GitPosition, applied
from handoff_review.workspace.repository import GitRepository
from handoff_review.workspace.tree import WorkspaceTree

DiskFiles = dict[GitRepository, dict[str, DiskFile]]
_NEWEST_STASHES = 10
_REPLAYED_AT_ONCE = 400  # files, each in several versions


def candidate_paths(
    state: TimelineState, tree: WorkspaceTree, detection: Detection, unwatched: Collection[str]
) -> set[str]:
    """The paths to read. A clean file that only git has changed needn't be read or followed."""
    paths, moved = detection.paths_in(Cause.WRITE, Cause.REPLAY), detection.paths_in(Cause.MOVE, Cause.REPLAY)
    if not moved:
        paths = paths.difference(state.by_path)  # a commit alone changes nothing on disk
    if detection.listed is None:
        return (paths | detection.written | stale_paths(state, unwatched)) - state.ignored
    # A stash can hold ignored files.
    paths -= tree.ignored(paths.difference(state.by_path, detection.listed), detection.positions)
    paths |= detection.listed.difference(state.by_path)
    skipped = tuple(tree.skipped)
    crowded = [path for path in paths if path.startswith(skipped) and path not in state]
    paths -= tree.unfollowed(crowded, detection.positions)
    paths |= (detection.written | moved).intersection(state.by_path) | stale_paths(state, state.by_path)
    return (paths | _renamed_by_git(tree, detection, paths & moved)) - state.ignored


def _renamed_by_git(tree: WorkspaceTree, detection: Detection, moved: set[str]) -> set[str]:
    """The new names of files that git renamed. They are clean, so no scan lists them."""
    gone = {path for path in moved if not os.path.lexists(f"{tree.root}/{path}")}
    return {
        target
        for prefix, transitions in detection.transitions.items()
        for transition, paths in transitions
        if transition.cause is not Cause.WRITE and not gone.isdisjoint(paths)
        for target in tree.repositories[prefix].commits.rename_targets(transition.old, transition.new, gone)
    }


def stale_paths(state: TimelineState, followed: Collection[str]) -> set[str]:
    return {path for path in followed if stamp(f"{state.root}/{path}") != state.by_path[path].stamp}


def read_files(
    state: TimelineState, tree: WorkspaceTree, detection: Detection, paths: Collection[str]
) -> DiskFiles:
    """Files that edit tools name are read first, so that the byte budget covers them."""
    disk = DiskReader(tree.root, MAX_BYTES_AT_ONCE)
    named = {path for running in state.running.values() for path in running.call.paths}
    groups = tree.by_repository(sorted(paths, key=lambda path: (path not in named, path)))
    return {
        repository: _read_files(state, repository, detection, disk, own) for repository, own in groups.items()
    }


def _read_files(
    state: TimelineState, repository: GitRepository, detection: Detection, disk: DiskReader, paths: list[str]
) -> dict[str, DiskFile]:
    disk_files = {}
    for path in paths:
        on_disk, file = disk.read(path), state.by_path.get(path)
        if not (on_disk.version.hidden is Hidden.UNSTORED and file and is_same(on_disk.stamp, file.stamp)):
            disk_files[path] = on_disk
    # A file that a sparse checkout leaves out isn't deleted. If it was just committed, use that version.
    off_disk = {
        p: disk_files.pop(p).version
        for p in repository.sparse & disk_files.keys()
        if not disk_files[p].version.exists
    }
    committed = {path: off_disk[path] for path in detection.paths_in(Cause.WRITE) & off_disk.keys()}
    versions = repository.commits.versions(detection.positions[repository.prefix].head, committed)
    return disk_files | {path: DiskFile(version) for path, version in versions}


@dataclass
class FileUpdate:
    before: Version
    after: Version
    on_disk: DiskFile
    checkout: CheckoutState
    passed: list[tuple[Cause, Version]] = field(default_factory=list)  # the versions in between
    discards: bool = False  # it was reverted to the committed version
    moved_early: bool = False  # an earlier checkpoint caught git halfway through moving it

    @property
    def paths(self) -> tuple[str, str]:
        return self.before.path, self.after.path


def find_updates(state: TimelineState, detection: Detection, seen: DiskFiles) -> list[FileUpdate]:
    found: list[FileUpdate] = []
    for repository, disk_files in seen.items():
        position, earlier_head = (
            detection.positions[repository.prefix],
            detection.earlier[repository.prefix].head,
        )
        transitions = [
            *detection.transitions.get(repository.prefix, ()),
            *_applied(state, repository, position),
        ]
        now = CheckoutState(position.head, position.branch, position.upstream)
        committed = {
            path: CheckoutState(transition.old, transition.branch, position.upstream)
            for transition, paths in reversed(transitions)
            if transition.cause is Cause.WRITE
            for path in paths
        }
        updates = []
        for path, before in _earlier(state, repository, earlier_head, disk_files):
            after = repository.with_gits_mode(before, disk_files[path].after(before))
            updates.append(FileUpdate(before, after, disk_files[path], committed.get(path, now)))
        updates = _with_renames(state, updates)
        _ignore_converted_endings(state, repository, earlier_head, updates)
        if any(transition.cause is not Cause.WRITE for transition, _ in transitions):
            for start in range(0, len(updates), _REPLAYED_AT_ONCE):
                _replay_moves(state, repository, updates[start : start + _REPLAYED_AT_ONCE], transitions)
        if state.sessions_with_commands() and repository.found:
            _mark_discards(state, repository, position.head, updates, committed)
        found += updates
    return found


def _earlier(
    state: TimelineState, repository: GitRepository, head: str | None, disk_files: Mapping[str, DiskFile]
) -> Iterator[tuple[str, Version]]:
    """Contents go straight to the store, so that only today's are held in memory."""
    yield from ((path, state.by_path[path].version) for path in disk_files if path in state.by_path)
    new = {path: on_disk.version for path, on_disk in disk_files.items() if path not in state.by_path}
    for path, version in repository.commits.versions(head, new):
        yield path, state.store.keep(version)


def _with_renames(state: TimelineState, updates: list[FileUpdate]) -> list[FileUpdate]:
    new = {f.after.path: f for f in updates if f.after.exists and not f.before.exists}
    gone = {f.before.path: f for f in updates if f.before.exists and not f.after.exists}
    if not new or not gone:
        return updates
    # A path that an earlier file had continues that file's history, and is no rename target.
    free = [f.after for path, f in new.items() if _is_free(state, path)]
    renames = find_renames((state.store.with_content(f.before) for f in gone.values()), free)
    for old, path in renames.items():
        new[path].before = gone[old].before
    return [f for f in updates if f.after.path not in renames]


def _is_free(state: TimelineState, path: str) -> bool:
    return path not in state.by_path or state.store.last_file_at(path) != state.by_path[path].id


def _ignore_converted_endings(
    state: TimelineState, repository: GitRepository, head: str | None, updates: list[FileUpdate]
) -> None:
    """With autocrlf and the like, a file that git rewrites can get other line endings. That is no change."""
    store = state.store
    converted = {
        f.after.path: f
        for f in updates
        if f.after.data
        and (old := store.with_content(f.before).data)
        and (b"\r" in old) != (b"\r" in f.after.data)
    }
    conversions = repository.commits.conversions(converted)
    today = {path: converted[path].after for path in filter(conversions.normalises_endings, converted)}
    for path, committed in repository.commits.versions(head, today):
        before, after = converted[path].before, converted[path].after
        if b"\r" in (committed.data or b"") and b"\r" not in (after.data or b""):
            continue  # it was committed with them, so git sees a change too
        form, lines = split(store.with_content(before).data)
        data = join(form, with_endings_of(split(after.data)[1], lines))
        converted[path].passed = [(Cause.MOVE, store.keep(version_of(before.path, before.mode, data)))]


def _applied(
    state: TimelineState, repository: GitRepository, position: GitPosition
) -> list[AppliedTransition]:
    """`git stash apply` leaves no trace but the command itself."""
    if not re.search(r"\bstash\s+(?:apply|pop)\b", state.commands()):
        return []
    found = (applied(stash, parents) for stash, parents in list(position.stashes.items())[:_NEWEST_STASHES])
    return [(t, set(repository.commits.changed_paths(t.old, t.new))) for t in found]


def _replay_moves(
    state: TimelineState,
    repository: GitRepository,
    updates: list[FileUpdate],
    transitions: list[AppliedTransition],
) -> None:
    moved = {f.after.path: [t for t, paths in transitions if not paths.isdisjoint(f.paths)] for f in updates}
    wanted: dict[str | None, dict[str, Version]] = {}
    for update in updates:
        for commit in (commit for transition in moved[update.after.path] for commit in transition[:2]):
            wanted.setdefault(commit, {}).update({p: replace(update.after, path=p) for p in update.paths})
    versions = {commit: dict(repository.commits.versions(commit, today)) for commit, today in wanted.items()}
    for update in updates:
        was, now = update.paths
        moves = [
            FileTransition(_either(versions[t.old], was, now), _either(versions[t.new], now, was), t)
            for t in moved[now]
        ]
        if moves:
            start = update.passed[-1][1] if update.passed else update.before
            passed = replay_moves(state.store.with_content(start), moves, update.after)
            update.passed += [
                (why, state.store.keep(version, update.before.digest)) for why, version in passed
            ]
            is_plain_move = [move.transition[2:4] for move in moves] == [(Cause.MOVE, False)]
            update.moved_early = is_plain_move and update.before == moves[0].new


def _either(versions: Mapping[str, Version], path: str, other: str) -> Version:
    return versions[other] if versions[other].exists and not versions[path].exists else versions[path]


def _mark_discards(
    state: TimelineState,
    repository: GitRepository,
    head: str | None,
    updates: list[FileUpdate],
    committed: Container[str],
) -> None:
    followed = [
        f for f in updates if f.before.path in state.by_path and f.before.exists and f.before != f.after
    ]
    suspects = {f.after.path: f for f in followed if f.after.path not in committed}
    for path, version in repository.commits.versions(head, {p: f.after for p, f in suspects.items()}):
        suspects[path].discards = version == suspects[path].after
