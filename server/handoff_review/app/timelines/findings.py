"""Turning a survey into each changed file's states, from what it was to what it is."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from handoff_review.app.timelines.ledger import Ledger
from handoff_review.core.timeline.moves import Shift, retrace
from handoff_review.core.timeline.renames import find_renames
from handoff_review.core.timeline.versions import REGULAR, SYMLINK, Cause, Hidden, Version
from handoff_review.workspace.disk import Disk, Sight, is_same, stamp
from handoff_review.workspace.history import Position, applied
from handoff_review.workspace.lookout import Applied, Survey
from handoff_review.workspace.repository import Repository
from handoff_review.workspace.tree import Tree

CHECKPOINT_BYTES = 64 * 1024 * 1024
_NEWEST_STASHES = 10
_RETRACED_AT_ONCE = 400  # files, each in several versions


@dataclass
class Finding:
    before: Version
    sight: Sight
    position: Position
    passed: list[tuple[Cause, Version]] = field(default_factory=list)  # the states between
    discards: bool = False  # it is back at what is committed
    moved_early: bool = False  # an earlier checkpoint caught git halfway through moving it

    @property
    def after(self) -> Version:
        return self.sight.version

    @property
    def paths(self) -> tuple[str, str]:
        return self.before.path, self.after.path


def find(ledger: Ledger, tree: Tree, survey: Survey, paths: Collection[str]) -> list[Finding]:
    disk = Disk(tree.root, CHECKPOINT_BYTES)
    named = {
        path for running in ledger.running.values() for path in running.call.paths
    }  # first in the budget
    found: list[Finding] = []
    for repository, own in tree.by_repository(
        sorted(paths, key=lambda path: (path not in named, path))
    ).items():
        position = survey.positions[repository.prefix]
        sights = _sights(ledger, repository, disk, own)
        earlier = _earlier(ledger, repository, survey.earlier[repository.prefix].head, sights)
        findings = [
            Finding(earlier[p], as_git_sees(repository, earlier[p], sights[p]), position) for p in sights
        ]
        findings = _with_renames(ledger, findings)
        transitions = [
            *survey.transitions.get(repository.prefix, ()),
            *_applied(ledger, repository, position),
        ]
        if any(transition.cause is not Cause.WRITE for transition, _ in transitions):
            for start in range(0, len(findings), _RETRACED_AT_ONCE):
                _retrace(ledger, repository, findings[start : start + _RETRACED_AT_ONCE], transitions)
        if ledger.commanding():
            _mark_discards(ledger, repository, position.head, findings, survey.paths_in(Cause.WRITE))
        found += findings
    return found


def candidates(ledger: Ledger, survey: Survey, unwatched: Collection[str]) -> set[str]:
    """A file that we don't follow yet was as its commit has it, so git can move it without our looking."""
    paths = survey.paths_in(Cause.WRITE, Cause.REPLAY)
    if not survey.paths_in(Cause.MOVE, Cause.REPLAY):
        paths = paths.difference(ledger.by_path)  # a commit alone changes nothing on disk
    if survey.listed is None:
        paths |= survey.written
    else:
        paths |= survey.listed.difference(ledger.by_path)
        paths |= (survey.written | survey.paths_in(Cause.MOVE)).intersection(ledger.by_path)
    paths |= stale(ledger, unwatched if survey.listed is None else ledger.by_path)
    return paths - ledger.ignored


def stale(ledger: Ledger, followed: Collection[str]) -> set[str]:
    return {path for path in followed if stamp(f"{ledger.root}/{path}") != ledger.by_path[path].stamp}


def _sights(ledger: Ledger, repository: Repository, disk: Disk, paths: list[str]) -> dict[str, Sight]:
    sights = {}
    for path in paths:
        sight, file = disk.look(path), ledger.by_path.get(path)
        is_unread_and_same = (
            sight.version.hidden is Hidden.UNSTORED and file and is_same(sight.stamp, file.stamp)
        )
        if not is_unread_and_same and (sight.version.exists or path not in repository.sparse):
            sights[path] = sight
    return sights


def _earlier(
    ledger: Ledger, repository: Repository, head: str | None, sights: Mapping[str, Sight]
) -> dict[str, Version]:
    earlier = {path: ledger.by_path[path].version for path in sights if path in ledger.by_path}
    new = {path: sight.version for path, sight in sights.items() if path not in earlier}
    unstored = {path for path, version in new.items() if version.hidden is Hidden.UNSTORED}
    earlier |= {path: Version(path, REGULAR, "", Hidden.UNSTORED) for path in unstored}
    return earlier | repository.commits.versions(head, {p: v for p, v in new.items() if p not in unstored})


def as_git_sees(repository: Repository, before: Version, sight: Sight) -> Sight:
    """Where the file system has no modes or links to speak of, git goes by the earlier ones."""
    after = sight.version
    if not after.exists or after.mode in (before.mode, SYMLINK):
        return sight
    if repository.is_off("core.symlinks" if before.mode == SYMLINK else "core.filemode"):
        return sight._replace(version=replace(after, mode=before.mode or REGULAR))
    return sight


def _with_renames(ledger: Ledger, findings: list[Finding]) -> list[Finding]:
    new = {f.after.path: f for f in findings if f.after.exists and not f.before.exists}
    gone = {f.before.path: f for f in findings if f.before.exists and not f.after.exists}
    if not new or not gone:
        return findings
    # A name that had a file of its own keeps that file's history.
    free = [f.after for path, f in new.items() if _is_free(ledger, path)]
    renames = find_renames((ledger.store.with_content(f.before) for f in gone.values()), free)
    for old, path in renames.items():
        new[path].before = gone[old].before
    return [f for f in findings if f.after.path not in renames]


def _is_free(ledger: Ledger, path: str) -> bool:
    return path not in ledger.by_path or ledger.store.last_file_at(path) != ledger.by_path[path].id


def _applied(ledger: Ledger, repository: Repository, position: Position) -> list[Applied]:
    """`git stash apply` leaves no trace but the command itself."""
    if not re.search(r"\bstash\s+(?:apply|pop)\b", ledger.commands()):
        return []
    found = (applied(stash, parents) for stash, parents in list(position.stashes.items())[:_NEWEST_STASHES])
    return [(t, set(repository.commits.changed_paths(t.old, t.new))) for t in found]


def _retrace(
    ledger: Ledger, repository: Repository, findings: list[Finding], transitions: list[Applied]
) -> None:
    moved = {f.after.path: [t for t, paths in transitions if not paths.isdisjoint(f.paths)] for f in findings}
    wanted: dict[str | None, dict[str, Version]] = {}
    for finding in findings:
        for commit in (commit for transition in moved[finding.after.path] for commit in transition[:2]):
            wanted.setdefault(commit, {}).update({p: replace(finding.after, path=p) for p in finding.paths})
    versions = {commit: repository.commits.versions(commit, today) for commit, today in wanted.items()}
    for finding in findings:
        was, now = finding.paths
        shifts = [
            Shift(_either(versions[t.old], was, now), _either(versions[t.new], now, was), t)
            for t in moved[now]
        ]
        if shifts:
            passed = retrace(ledger.store.with_content(finding.before), shifts, finding.after)
            finding.passed = [(why, finding.after if v == finding.after else v) for why, v in passed]
            is_plain_move = [shift.transition[2:] for shift in shifts] == [(Cause.MOVE, False)]
            finding.moved_early = is_plain_move and finding.before == shifts[0].new


def _either(versions: Mapping[str, Version], path: str, other: str) -> Version:
    return versions[other] if versions[other].exists and not versions[path].exists else versions[path]


def _mark_discards(
    ledger: Ledger, repository: Repository, head: str | None, findings: list[Finding], committed: set[str]
) -> None:
    followed = [
        f for f in findings if f.before.path in ledger.by_path and f.before.exists and f.before != f.after
    ]
    suspects = {f.after.path: f for f in followed if f.after.path not in committed and repository.found}
    for path, version in repository.commits.versions(head, {p: f.after for p, f in suspects.items()}).items():
        suspects[path].discards = version == suspects[path].after
