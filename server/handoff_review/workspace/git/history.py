"""What git has done to a checkout since we last asked: its reflog, its stash, a merge under way."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from handoff_review.changes.model.git_moves import (
    TOLD_ELSEWHERE,
    LogEntry,
    Transition,
    transitions,
    with_operations,
)
from handoff_review.changes.model.versions import Cause
from handoff_review.workspace.files.disk import small_text, stamp
from handoff_review.workspace.git.command import Git, fields
from handoff_review.workspace.git.commits import overlay
from handoff_review.workspace.git.jujutsu import OperationLog
from handoff_review.workspace.git.refs import default_branch
from handoff_review.workspace.git.roots import GitFolders

_USUAL_ENTRIES, _MOST_ENTRIES = 64, 2000  # of a reflog
_LANDMARK_ENTRIES = 3  # one entry can recur within a second
_JJ_EXPORT = "export from jj"  # its only message in the reflog
_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
_OWN_FILES = ("HEAD", "logs/HEAD", "MERGE_HEAD", "REBASE_HEAD", "SQUASH_MSG", "reftable/tables.list")
_COMMON_FILES = ("logs/refs/stash", "packed-refs", "reftable/tables.list", "refs/remotes")


@dataclass(frozen=True)
class GitPosition:
    """A checkout's git state at a checkpoint. It is stored as JSON."""

    head: str | None = None
    branch: str | None = None
    upstream: str | None = None  # the tip of the remote's default branch
    upstream_ref: str = "refs/remotes/origin/main"
    landmark: list[str] = field(default_factory=list)  # the newest reflog entries
    stashes: dict[str, list[str]] = field(default_factory=dict)  # each with its parents
    merging: list[list[str | None]] = field(default_factory=list)  # old and new, applied but not committed
    jj: list[str] = field(default_factory=list)  # its last operation and working-copy commit, if it is in use


class GitHistory:
    def __init__(self, git: Git, folders: GitFolders) -> None:
        self._git = git
        self._folders = folders
        self._jj = OperationLog(git.folder)
        self._tips: dict[str, str | None] = {}  # of the branches that commands were about to squash

    def signature(self, position: GitPosition) -> list[str]:
        """Stamps that change whenever the position may have. This starts no process."""
        own, common = self._folders
        refs = (f"refs/heads/{position.branch}", position.upstream_ref, "refs/remotes/origin")
        paths = [f"{own}/{name}" for name in (*_OWN_FILES, *_AUTOSTASHES)] + [self._jj.state_file]
        return [stamp(path) for path in (*paths, *(f"{common}/{name}" for name in (*_COMMON_FILES, *refs)))]

    def is_busy(self) -> bool:
        return os.path.exists(f"{self._folders.own}/index.lock") or os.path.exists(self._jj.lock_file)

    def expect(self, command: str) -> None:
        """Note the tips of branches that a command is about to squash, as it may also delete them."""
        self._tips |= {name: self._tip(name) for name in _squashed(command)}

    def fork_point(self, commit: str, branch: str | None, head: str) -> str | None:
        """Where `head` parted from the branch that `commit` was on. None if it has that branch's work."""

        def base(other: str) -> str | None:
            return self._git.run("merge-base", other, head, ok=(0, 1, 128)).decode().strip() or None

        if (found := base(commit)) == commit:
            return None
        tip = branch and self._tip(f"refs/heads/{branch}")  # after a rebase, it no longer has the commit
        return None if tip and base(tip) == tip else found

    def _tip(self, name: str) -> str | None:
        return self._git.commit(name, ok=(0, 1, 128))

    def beginning(self) -> tuple[str | None, float]:
        """The commit that this checkout began with, and when."""
        log = self._log("HEAD") if self._git.commit("HEAD") else []
        return (log[-1].commit, _time_of(log[-1])) if log else (None, 0)

    def moves_since(self, at: float) -> list[Transition]:
        """What the reflog says that git has brought in. Its times are whole seconds."""
        log = self._log("HEAD")
        count = sum(_time_of(entry) >= int(at) for entry in log[:-1])
        found = transitions(log[count].commit, None, reversed(log[:count])) if log else []
        return [transition for transition in found if transition.cause is not Cause.WRITE]

    def follow(self, old: GitPosition | None, commands: str = "") -> tuple[GitPosition, list[Transition]]:
        """The position now, and the transitions since `old`. `commands` are those that were running."""
        head = self._git.commit("HEAD")
        log = self._log("HEAD", _USUAL_ENTRIES) if head else []
        upstream_ref, upstream = default_branch(self._git) or (GitPosition.upstream_ref, None)
        new = GitPosition(
            head,
            self._git.branch(),
            upstream,
            upstream_ref,
            _landmark(log) if head or not old else old.landmark,  # a branch with no commit hides the reflog
            self._stashes(),
            self._merging(head),
            list(self._jj.working_copy() or ()),
        )
        if old is None:
            return new, []
        entries = self._entries_since(old, new, log)
        logged = self._logged(old, new, entries)
        popped = [stash for stash in _only_in(old, new) if self._git.commit(stash)]  # unless `git gc` ran too
        return new, [
            *(t for stash in _only_in(new, old) for t in _pushed(stash, new.stashes[stash], old.branch)),
            *(Transition(b, a, maybe=True) for a, b in old.merging if self._abandoned([a, b], new, entries)),
            *self._with_merges(logged, entries, self._squashed_tips(commands, logged)),
            *(Transition(a, b) for a, b in new.merging if [a, b] not in old.merging),
            *(applied(stash, old.stashes[stash]) for stash in popped),
        ]

    def _logged(self, old: GitPosition, new: GitPosition, entries: list[LogEntry]) -> list[Transition]:
        if not (old.jj and new.jj and old.jj != new.jj and self._git.commit(old.jj[1])):
            return transitions(old.head, old.branch, entries)
        if (operations := self._jj.since(old.jj[0])) is None:
            return [Transition(old.jj[1], new.jj[1], maybe=True)]
        own = (
            entry._replace(message=TOLD_ELSEWHERE)
            if entry.message == _JJ_EXPORT or not entry.stamp
            else entry
            for entry in entries
        )
        return with_operations(old.jj[1], operations, transitions(old.head, old.branch, own))

    def _entries_since(self, old: GitPosition, new: GitPosition, log: list[LogEntry]) -> list[LogEntry]:
        """Oldest first, and always ending at today's HEAD."""
        count = _position_of(old.landmark, log)
        if count is None and len(log) == _USUAL_ENTRIES:
            log = self._log("HEAD")
            count = _position_of(old.landmark, log)
        entries = log[:count][::-1] if count is not None else []
        reached = entries[-1].commit if entries else old.head
        if reached != new.head:  # reflogs are off or expired, or a tool moved the branch by itself
            parents = (self._git.line("rev-parse", f"{new.head}^@") or "").split() if new.head else []
            committed = new.head and parents == ([reached] if reached else []) and new.head != new.upstream
            entries.append(LogEntry(new.head, parents, "", "commit" if committed else "reset"))
        return entries

    def _squashed_tips(self, commands: str, logged: list[Transition]) -> list[str]:
        """The commits that may have been squashed, likeliest first."""
        if "--squash" not in commands:
            self._tips.clear()
            return []
        left = [transition.old for transition in reversed(logged) if transition.cause is Cause.MOVE]
        tips = [*map(self._tip, _squashed(commands)), *left, *self._tips.values()]
        return list(dict.fromkeys(filter(None, tips)))

    def _with_merges(
        self, found: list[Transition], entries: Sequence[LogEntry], squashed: list[str]
    ) -> list[Transition]:
        """A merge that stopped at a conflict is logged as a plain commit, and so is a squash."""
        merges = {e.commit: e.parents for e in entries if e.message.startswith("commit (merge)")}
        result = []
        for transition in found:
            first, *others = merges.get(transition.new) or [""]
            result += [Transition(self._git.line("merge-base", first, other), other) for other in others]
            if transition.cause is Cause.WRITE and transition.old:
                bases = ((self._git.line("merge-base", transition.old, tip), tip) for tip in squashed)
                result += [Transition(base, tip, maybe=True) for base, tip in bases]
            result.append(transition)
        return result

    def _abandoned(self, merge: list[str | None], new: GitPosition, entries: Sequence[LogEntry]) -> bool:
        concluded = any(
            entry.message.startswith("commit") or "(continue)" in entry.message for entry in entries
        )
        return merge not in new.merging and not concluded and bool(self._git.commit(str(merge[1])))

    def _merging(self, head: str | None) -> list[list[str | None]]:
        own = self._folders.own
        others = small_text(f"{own}/MERGE_HEAD").split()
        others += re.findall(r"^commit (\w{40,})$", small_text(f"{own}/SQUASH_MSG"), re.MULTILINE)[:1]
        found = [[self._git.line("merge-base", head, other), other] for other in others if head]
        rebasing = os.path.isdir(f"{own}/rebase-merge") or os.path.isdir(f"{own}/rebase-apply")
        # A rebase that stops to let a commit be edited has applied it already.
        if (
            rebasing
            and not os.path.exists(f"{own}/rebase-merge/amend")
            and (pick := self._git.commit("REBASE_HEAD"))
        ):
            found.append([self._git.commit(f"{pick}^"), pick])
        return found

    def _stashes(self) -> dict[str, list[str]]:
        found = {str(e.commit): e.parents for e in self._log("refs/stash")}
        for name in _AUTOSTASHES:
            if stash := small_text(f"{self._folders.own}/{name}"):
                found[stash] = (self._git.line("rev-parse", f"{stash}^@") or "").split()
        return found

    def _log(self, ref: str, most: int = _MOST_ENTRIES) -> list[LogEntry]:
        form = "--format=%H%x00%P%x00%gd%x00%gs"
        options = ("-g", "-z", "--ignore-missing", f"--max-count={most}", "--date=unix", form)
        rows = fields(self._git.run("log", *options, ref, "--"))
        return [LogEntry(rows[i], rows[i + 1].split(), *rows[i + 2 : i + 4]) for i in range(0, len(rows), 4)]


def _time_of(entry: LogEntry) -> float:
    return float(re.sub(r"\D", "", entry.stamp))


def _landmark(log: Sequence[LogEntry]) -> list[str]:
    return [f"{entry.commit} {entry.stamp} {entry.message}" for entry in log[:_LANDMARK_ENTRIES]]


def _position_of(landmark: list[str], log: Sequence[LogEntry]) -> int | None:
    if not landmark:
        return len(log)
    return next((i for i in range(len(log)) if _landmark(log[i : i + len(landmark)]) == landmark), None)


def _squashed(commands: str) -> list[str]:
    """The branches that were squash-merged. Once that is committed, only the command shows it."""
    names = []
    for verb, rest in re.findall(r"\b(merge|pull)\s([^;&|\n]*)", commands):
        if "--squash" in (words := re.findall(r"""[^\s"']+""", rest)):
            names += ["FETCH_HEAD"] if verb == "pull" else [word for word in words if word[0].isalnum()]
    return names


def _only_in(one: GitPosition, other: GitPosition) -> list[str]:
    return [stash for stash in one.stashes if stash not in other.stashes]


def applied(stash: str, parents: Sequence[str]) -> Transition:
    """A stash's third parent holds its untracked files."""
    return Transition(parents[0], overlay(stash, *parents[2:]), maybe=True)


def _pushed(stash: str, parents: Sequence[str], branch: str | None) -> list[Transition]:
    base, stashed = applied(stash, parents)[:2]
    return [Transition(base, stashed, Cause.WRITE, branch=branch), Transition(stashed, base, maybe=True)]
