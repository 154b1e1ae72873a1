"""Turning what a checkpoint saw into each changed file's states, from what it was to what it is."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace

from handoff_review.changes.model.encoding import join, split
from handoff_review.changes.model.git_moves import Shift, retrace
from handoff_review.changes.model.lines import with_endings_of
from handoff_review.changes.model.renames import find_renames
from handoff_review.changes.model.versions import REGULAR, SYMLINK, Cause, Standing, Version, version_of
from handoff_review.changes.record.looking import Sights
from handoff_review.changes.record.state import Ledger
from handoff_review.workspace.disk import Sight
from handoff_review.workspace.history import Position, applied
from handoff_review.workspace.repository import Repository
from handoff_review.workspace.scan import Applied, Survey

_NEWEST_STASHES = 10
_RETRACED_AT_ONCE = 400  # files, each in several versions


@dataclass
class Finding:
    before: Version
    after: Version
    sight: Sight
    standing: Standing
    passed: list[tuple[Cause, Version]] = field(default_factory=list)  # the states between
    discards: bool = False  # it is back at what is committed
    moved_early: bool = False  # an earlier checkpoint caught git halfway through moving it

    @property
    def paths(self) -> tuple[str, str]:
        return self.before.path, self.after.path


def find(ledger: Ledger, survey: Survey, seen: Sights) -> list[Finding]:
    found: list[Finding] = []
    for repository, sights in seen.items():
        position, earlier_head = survey.positions[repository.prefix], survey.earlier[repository.prefix].head
        transitions = [
            *survey.transitions.get(repository.prefix, ()),
            *_applied(ledger, repository, position),
        ]
        now = Standing(position.head, position.branch, position.upstream)
        committed = {
            path: Standing(transition.old, transition.branch, position.upstream)
            for transition, paths in reversed(transitions)
            if transition.cause is Cause.WRITE
            for path in paths
        }
        findings = []
        for path, before in _earlier(ledger, repository, earlier_head, sights):
            after = as_git_sees(repository, before, sights[path].version)
            findings.append(Finding(before, after, sights[path], committed.get(path, now)))
        findings = _with_renames(ledger, findings)
        _pass_over_endings(ledger, repository, earlier_head, findings)
        if any(transition.cause is not Cause.WRITE for transition, _ in transitions):
            for start in range(0, len(findings), _RETRACED_AT_ONCE):
                _retrace(ledger, repository, findings[start : start + _RETRACED_AT_ONCE], transitions)
        if ledger.commanding() and repository.found:
            _mark_discards(ledger, repository, position.head, findings, committed)
        found += findings
    return found


def _earlier(
    ledger: Ledger, repository: Repository, head: str | None, sights: Mapping[str, Sight]
) -> Iterator[tuple[str, Version]]:
    """Contents go straight to the store, so that only today's are held in memory."""
    yield from ((path, ledger.by_path[path].version) for path in sights if path in ledger.by_path)
    new = {path: sight.version for path, sight in sights.items() if path not in ledger.by_path}
    for path, version in repository.commits.versions(head, new):
        yield path, ledger.store.keep(version)


def as_git_sees(repository: Repository, before: Version, after: Version) -> Version:
    """Where the file system has no modes or links to speak of, git goes by the earlier ones."""
    if not after.exists or after.mode in (before.mode, SYMLINK):
        return after
    if repository.is_off("core.symlinks" if before.mode == SYMLINK else "core.filemode"):
        return replace(after, mode=before.mode or REGULAR)
    return after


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


def _pass_over_endings(
    ledger: Ledger, repository: Repository, head: str | None, findings: list[Finding]
) -> None:
    """With autocrlf and the like, a file that git rewrites can get other line endings. That is no change."""
    store = ledger.store
    converted = {
        f.after.path: f
        for f in findings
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
        wrapping, lines = split(store.with_content(before).data)
        data = join(wrapping, with_endings_of(split(after.data)[1], lines))
        converted[path].passed = [(Cause.MOVE, store.keep(version_of(before.path, before.mode, data)))]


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
    versions = {commit: dict(repository.commits.versions(commit, today)) for commit, today in wanted.items()}
    for finding in findings:
        was, now = finding.paths
        shifts = [
            Shift(_either(versions[t.old], was, now), _either(versions[t.new], now, was), t)
            for t in moved[now]
        ]
        if shifts:
            start = finding.passed[-1][1] if finding.passed else finding.before
            passed = retrace(ledger.store.with_content(start), shifts, finding.after)
            finding.passed += [
                (why, ledger.store.keep(version, finding.before.digest)) for why, version in passed
            ]
            is_plain_move = [shift.transition[2:4] for shift in shifts] == [(Cause.MOVE, False)]
            finding.moved_early = is_plain_move and finding.before == shifts[0].new


def _either(versions: Mapping[str, Version], path: str, other: str) -> Version:
    return versions[other] if versions[other].exists and not versions[path].exists else versions[path]


def _mark_discards(
    ledger: Ledger,
    repository: Repository,
    head: str | None,
    findings: list[Finding],
    committed: Container[str],
) -> None:
    followed = [
        f for f in findings if f.before.path in ledger.by_path and f.before.exists and f.before != f.after
    ]
    suspects = {f.after.path: f for f in followed if f.after.path not in committed}
    for path, version in repository.commits.versions(head, {p: f.after for p, f in suspects.items()}):
        suspects[path].discards = version == suspects[path].after
