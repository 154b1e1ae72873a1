"""Which files a checkpoint must look at, and what it sees of them on disk."""

import os
from collections.abc import Collection

from handoff_review.changes.model.versions import MAX_BYTES_AT_ONCE, Cause, Hidden
from handoff_review.changes.record.state import Ledger
from handoff_review.workspace.disk import Disk, Sight, is_same, stamp
from handoff_review.workspace.repository import Repository
from handoff_review.workspace.scan import Survey
from handoff_review.workspace.tree import Tree

Sights = dict[Repository, dict[str, Sight]]


def candidates(ledger: Ledger, tree: Tree, survey: Survey, unwatched: Collection[str]) -> set[str]:
    """A file that we don't follow yet was as its commit has it, so git can move it without our looking."""
    paths, moved = survey.paths_in(Cause.WRITE, Cause.REPLAY), survey.paths_in(Cause.MOVE, Cause.REPLAY)
    if not moved:
        paths = paths.difference(ledger.by_path)  # a commit alone changes nothing on disk
    if survey.listed is None:
        return (paths | survey.written | stale(ledger, unwatched)) - ledger.ignored
    # A stash can hold ignored files.
    paths -= tree.ignored(paths.difference(ledger.by_path, survey.listed), survey.positions)
    paths |= survey.listed.difference(ledger.by_path)
    skipped = tuple(tree.skipped)
    crowded = [path for path in paths if path.startswith(skipped) and path not in ledger]
    paths -= tree.unfollowed(crowded, survey.positions)
    paths |= (survey.written | moved).intersection(ledger.by_path) | stale(ledger, ledger.by_path)
    return (paths | _renamed_by_git(tree, survey, paths & moved)) - ledger.ignored


def _renamed_by_git(tree: Tree, survey: Survey, moved: set[str]) -> set[str]:
    """Under their new names they are clean, so no scan lists them."""
    gone = {path for path in moved if not os.path.lexists(f"{tree.root}/{path}")}
    return {
        target
        for prefix, transitions in survey.transitions.items()
        for transition, paths in transitions
        if transition.cause is not Cause.WRITE and not gone.isdisjoint(paths)
        for target in tree.repositories[prefix].commits.rename_targets(transition.old, transition.new, gone)
    }


def stale(ledger: Ledger, followed: Collection[str]) -> set[str]:
    return {path for path in followed if stamp(f"{ledger.root}/{path}") != ledger.by_path[path].stamp}


def look(ledger: Ledger, tree: Tree, survey: Survey, paths: Collection[str]) -> Sights:
    """All that is needed from the disk. Files that edit tools name are first in the budget."""
    disk = Disk(tree.root, MAX_BYTES_AT_ONCE)
    named = {path for running in ledger.running.values() for path in running.call.paths}
    groups = tree.by_repository(sorted(paths, key=lambda path: (path not in named, path)))
    return {repository: _sights(ledger, repository, survey, disk, own) for repository, own in groups.items()}


def _sights(
    ledger: Ledger, repository: Repository, survey: Survey, disk: Disk, paths: list[str]
) -> dict[str, Sight]:
    sights = {}
    for path in paths:
        sight, file = disk.look(path), ledger.by_path.get(path)
        if not (sight.version.hidden is Hidden.UNSTORED and file and is_same(sight.stamp, file.stamp)):
            sights[path] = sight
    # A sparse checkout deletes nothing. What was committed just before it was written all the same.
    off_disk = {
        p: sights.pop(p).version for p in repository.sparse & sights.keys() if not sights[p].version.exists
    }
    committed = {path: off_disk[path] for path in survey.paths_in(Cause.WRITE) & off_disk.keys()}
    versions = repository.commits.versions(survey.positions[repository.prefix].head, committed)
    return sights | {path: Sight(version) for path, version in versions}
