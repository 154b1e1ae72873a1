"""Separates git's changes to a file from edits, when both happened between two checkpoints."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from handoff_review.changes.model.encoding import join, split
from handoff_review.changes.model.lines import carry, distance
from handoff_review.changes.model.versions import Cause, Hidden, Version, version_of


class Transition(NamedTuple):
    """The change between two commits (None: no files) was applied to the working tree."""

    old: str | None
    new: str | None
    cause: Cause = Cause.MOVE
    maybe: bool = False  # it may not have touched files, as with a soft reset or a dropped stash
    branch: str | None = None  # the one that a commit or a stash was made on


class LogEntry(NamedTuple):
    commit: str | None
    parents: list[str]
    stamp: str
    message: str


class Operation(NamedTuple):
    """An entry in jj's operation log."""

    commit: str  # the working copy after it
    description: str


class FileTransition(NamedTuple):
    """A transition as it concerns one file."""

    old: Version
    new: Version
    transition: Transition


_AUTHORED = re.compile(r"(?:commit|cherry-pick|revert|am)\b")
_RESOLVED = re.compile(r"(?:rebase|pull)[^:]*\(continue\)")
_ENTERED = re.compile(r"(?:checkout: moving from \S+ to |.*: returning to refs/heads/)(\S+)")
MAX_TRANSITIONS = 100
TOLD_ELSEWHERE = "\0"  # in place of the message of an entry that jj's own log explains
_JJ_SNAPSHOT, _JJ_IMPORT = "snapshot working copy", "import git head"
_JJ_AUTHORED = ("restore into", "abandon", "revert", "Resolve conflicts", "fixed ")


def transitions(head: str | None, branch: str | None, entries: Iterable[LogEntry]) -> list[Transition]:
    """Read a reflog, oldest entry first, that begins at `head` on `branch`."""
    found = [step for step in _read(head, branch, entries) if step.old != step.new]
    if len(found) <= MAX_TRANSITIONS:
        return found
    # Collapse them: each costs git processes, and weeks of them can pile up while no hub runs.
    if all(transition.cause is Cause.WRITE for transition in found):
        return [found[-1]._replace(old=head)]
    return [Transition(head, found[-1].new, maybe=True)]


def with_operations(
    start: str, operations: Sequence[Operation], by_git: Sequence[Transition]
) -> list[Transition]:
    """Read jj's operations on a working copy that was at `start`, with git's transitions among them."""
    found: list[Transition] = []
    snapshots: list[Transition] = []  # as with commits, they matter only once jj does something with them
    for commit, description in operations:
        if description.startswith(_JJ_SNAPSHOT):
            snapshots.append(Transition(start, commit, Cause.WRITE))
        elif description.startswith(_JJ_IMPORT):  # jj notices what git did, and touches no file
            found, snapshots, by_git = [*found, *snapshots, *by_git], [], []
        elif not description.startswith(_JJ_AUTHORED):
            found, snapshots = [*found, *snapshots, Transition(start, commit)], []
        start = commit
    return [step for step in (*found, *by_git) if step.old != step.new]


def _read(head: str | None, branch: str | None, entries: Iterable[LogEntry]) -> list[Transition]:
    found: list[Transition] = []
    for entry in entries:
        if entered := _ENTERED.match(entry.message):
            branch = entered[1]
        if entry.commit == head:
            continue
        if entry.message == TOLD_ELSEWHERE:
            pass
        elif entry.message.startswith("commit (initial)"):  # `switch --orphan` has no entry of its own
            found += [Transition(head, None, maybe=True), Transition(None, entry.commit, Cause.WRITE)]
        elif _AUTHORED.match(entry.message):
            found.append(Transition(head, entry.commit, Cause.WRITE, branch=branch))
        elif _RESOLVED.match(entry.message):
            found.append(Transition(head, entry.commit, Cause.REPLAY))
        elif entry.message.startswith(("reset", "update")) or not entry.message:
            found.append(Transition(head, entry.commit, maybe=True))
        elif found and found[-1] == Transition(found[-1].old, head):
            # Join a rebase's checkout and picks, so that the session's lines don't vanish in between.
            found[-1] = Transition(found[-1].old, entry.commit)
        else:
            found.append(Transition(head, entry.commit))
        head = entry.commit
    return found


def replay_moves(
    before: Version, moves: Sequence[FileTransition], after: Version
) -> list[tuple[Cause, Version]]:
    """The versions that git took a file through. Any remaining difference from `after` is an edit."""
    moves = list(moves)
    while moves and moves[-1].transition.cause is Cause.WRITE:
        moves.pop()  # a commit matters only if git then took its content off the disk
    states: list[tuple[Cause, Version]] = []
    current = before
    for index, move in enumerate(moves):
        reached = _apply(move, current, after)
        if move.transition.maybe:
            goal = next((later.old for later in moves[index + 1 :] if not later.transition.maybe), after)
            if _distance(reached, goal) >= _distance(current, goal):
                continue
        if reached != current:
            states.append((move.transition.cause, reached))
            current = reached
    return states


def _apply(move: FileTransition, current: Version, after: Version) -> Version:
    old, new, _ = move
    if current == old and new.hidden is not Hidden.FILTERED:
        return new
    if current.hidden or old.hidden or new.hidden:
        return after
    if not new.exists:
        return new
    if not current.exists and old.exists:
        return new if after.exists else current
    form, lines = split(current.data)
    carried = join(form, carry(split(old.data)[1], split(new.data)[1], lines))
    version = version_of(current.path, current.mode if old.mode == new.mode else new.mode, carried)
    return replace(version, path=new.path) if old.path != new.path else version


def _distance(one: Version, other: Version) -> int:
    if one.hidden or other.hidden:
        return int(one != other)
    metadata = (one.path, one.mode) != (other.path, other.mode)
    return distance(split(one.data)[1], split(other.data)[1]) + metadata
