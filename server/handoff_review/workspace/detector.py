"""Detects which paths may have changed since the last checkpoint, by the watcher or else by a scan."""

import errno
import os
import sys
import time
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace

from handoff_review.changes.model.git_moves import Transition
from handoff_review.changes.model.versions import Cause
from handoff_review.workspace.git.history import GitPosition
from handoff_review.workspace.repository import GitRepository
from handoff_review.workspace.tree import WorkspaceTree
from handoff_review.workspace.watch.watcher import Watcher, shared_file_system

HAS_INOTIFY = sys.platform == "linux"
_BUSY_SECONDS = 0.5
MOST_PATHS_UNSCANNED = 10_000  # past this, a scan applies the limit on untracked files

AppliedTransition = tuple[Transition, set[str]]  # with the paths that it changes


@dataclass
class Detection:
    positions: dict[str, GitPosition]  # by repository, as they are now
    earlier: dict[str, GitPosition]
    written: set[str] = field(default_factory=set)  # the watcher saw these written
    listed: set[str] | None = None  # after a scan: all that may differ from HEAD
    transitions: dict[str, list[AppliedTransition]] = field(default_factory=dict)
    rules_changed: bool = False  # ignore rules, so files that were ignored may now count
    lost: set[str] = field(default_factory=set)  # repositories that are gone, or lack the last HEAD we saw
    signatures: dict[str, list[str]] = field(default_factory=dict)

    def paths_in(self, *causes: Cause) -> set[str]:
        found = (paths for some in self.transitions.values() for t, paths in some if t.cause in causes)
        return set().union(*found)

    @property
    def jj_moved_head(self) -> bool:
        """Files may then differ from HEAD though none was written, as after `jj edit @-`."""
        return any(now.jj and now.head != self.earlier[prefix].head for prefix, now in self.positions.items())

    def is_more_than_commits(self, before: Mapping[str, GitPosition]) -> bool:
        """Whether git did more than commit, such as switch branch, merge or fetch."""
        old, new = ([(p.branch, p.upstream) for p in each.values()] for each in (before, self.positions))
        return old != new or any(
            t.cause is not Cause.WRITE for some in self.transitions.values() for t, _ in some
        )


def start_watcher(
    tree: WorkspaceTree, positions: Callable[[], Mapping[str, GitPosition]], flooded: Callable[[], None]
) -> tuple[Watcher | None, OSError | str | None]:
    """A watcher, or why there is none: an error, or the name of a shared file system."""

    def unwanted(folders: Collection[str]) -> set[str]:
        return tree.unfollowed(folders, positions())

    if kind := shared_file_system(tree.root):
        return None, kind
    try:
        if HAS_INOTIFY:
            from handoff_review.workspace.watch.inotify import Inotify

            return Inotify(tree.root, unwanted, flooded), None
        from handoff_review.workspace.watch.portable import PortableWatcher

        return PortableWatcher(tree.root, unwanted, tree.scratch), None
    except OSError as error:
        return None, error


class ChangeDetector:
    def __init__(self, tree: WorkspaceTree, positions: dict[str, GitPosition], flooded: Callable[[], None]):
        self.tree = tree
        self.positions = positions
        self.watcher: Watcher | None = None
        self.unwatched_because: OSError | str | None = None  # an error, or the name of a shared file system
        self._flooded = flooded
        self._signatures: dict[str, list[str]] = {}
        self._rules: dict[str, list[str]] = {}
        self._written: set[str] = set()
        self._must_scan = True
        self._rules_changed = bool(positions)  # anything may have happened while we were away
        self._stale_lock = False

    def watch(self) -> bool:
        """Start the watcher. Unless `scan_for_missed` follows, the next `detect` does that scan."""
        self._must_scan = True
        self.watcher, self.unwatched_because = start_watcher(self.tree, lambda: self.positions, self._flooded)
        return self.watcher is not None

    def scan_for_missed(self, followed: Container[str], stale: Iterable[str]) -> None:
        """Scan now for what a new watcher missed, so that no agent waits for it."""
        self._rules_changed |= bool(self.tree.replaced())
        if not self._rules_changed:
            self._written.update(stale, (path for path in self._scan() if path not in followed))
            self._must_scan = False

    def _scan(self) -> set[str]:
        shape = set(self.tree.repositories), list(self.tree.skipped)
        listed = self.tree.scan()
        self._rules_changed |= shape != (set(self.tree.repositories), self.tree.skipped)
        return listed

    @property
    def wants_watcher(self) -> bool:
        return bool(self.positions) and not (self.watcher or self.unwatched_because or self._must_scan)

    @property
    def is_at_limit(self) -> bool:
        return getattr(self.unwatched_because, "errno", None) in (errno.ENOSPC, errno.EMFILE)

    def close(self) -> None:
        if self.watcher:
            self.watcher.close()
            self.watcher = None

    def expect(self, command: str) -> None:
        for repository in self.tree.repositories.values():
            if repository.is_there:
                repository.history.expect(command)

    def drain_watcher(self, followed: Container[str]) -> None:
        """Collect the watcher's paths, except ignored ones. None of those in `followed` is ignored."""
        must_scan, self._must_scan = self._must_scan, True  # a failure here would lose paths
        try:
            written = self.watcher.drain() if self.watcher else None
        except OSError as error:
            self.close()
            written, self.unwatched_because = None, error
        if written is None:
            return
        if must_scan:  # and a scan finds all the rest
            self._written.update(path for path in written if path in followed or is_rule_file(path))
            return
        markers = {path for path in written if path.rpartition("/")[2] == ".git"}
        unknown = {path for path in written - markers if path not in followed}
        self._written |= written - markers - self.tree.unfollowed(unknown, self.positions)
        self._must_scan = bool(markers - {".git"}) or len(self._written) > MOST_PATHS_UNSCANNED

    def detect(self, followed: Container[str], since: float, commands: str) -> Detection:
        """The same changes are reported again until the result is passed to `accept`."""
        self._await_git()
        self.drain_watcher(followed)
        detection = Detection(dict(self.positions), dict(self.positions), written=self._written)
        self._rules_changed |= bool(self.tree.replaced()) or self._have_rules_changed()
        if not (self._must_scan or self._rules_changed):
            self._follow(detection, since, commands)
            self._must_scan = detection.jj_moved_head or self._has_unseen_additions(detection, followed)
        if self._must_scan or self._rules_changed or detection.paths_in(Cause.MOVE, Cause.REPLAY):
            detection.listed = self._scan()
            self._follow(detection, since, commands)
        detection.rules_changed = self._rules_changed or any(
            map(is_rule_file, detection.paths_in(Cause.MOVE))
        )
        return detection

    def _has_unseen_additions(self, detection: Detection, followed: Container[str]) -> bool:
        """`git add -f` makes an ignored file count, with no write for the watcher to see."""
        return any(
            path not in followed and path not in self._written
            for prefix, repository in self.tree.repositories.items()
            for path in repository.new_additions(detection.positions[prefix].head)
        )

    def _have_rules_changed(self) -> bool:
        known = self._rules
        self._rules = {
            prefix: repository.rules_signature() for prefix, repository in self.tree.repositories.items()
        }
        outside = any(known.get(prefix, rules) != rules for prefix, rules in self._rules.items())
        return outside or any(map(is_rule_file, self._written))

    def is_current(self, detection: Detection) -> bool:
        """False if git has changed the checkout since the detection."""
        return all(
            repository.history.signature(detection.positions[prefix]) == detection.signatures[prefix]
            for prefix, repository in self.tree.repositories.items()
        )

    def accept(self, detection: Detection) -> None:
        self.positions, self._signatures = detection.positions, detection.signatures
        self._written, self._must_scan, self._rules_changed = set(), False, False
        if (watcher := self.watcher) and (
            detection.rules_changed or self._moved_into_unwatched(detection, watcher)
        ):
            self.close()  # it watches the wrong folders now

    def _moved_into_unwatched(self, detection: Detection, watcher: Watcher) -> bool:
        """A checkout can bring committed files into an ignored folder."""
        unseen = (path for path in detection.paths_in(Cause.MOVE) if not watcher.covers(path))
        return any(os.path.lexists(f"{self.tree.root}/{path}") for path in unseen)

    def _await_git(self) -> None:
        """Halfway through a checkout, what it brings in would look written."""
        deadline = time.monotonic() + (0 if self._stale_lock else _BUSY_SECONDS)
        while busy := any(repository.history.is_busy() for repository in self.tree.repositories.values()):
            if time.monotonic() >= deadline:
                break
            time.sleep(0.01)
        self._stale_lock = busy

    def _follow(self, detection: Detection, since: float, commands: str) -> None:
        for prefix in detection.positions.keys() - self.tree.repositories.keys():
            del detection.positions[prefix]
            detection.lost.add(prefix)
        for prefix, repository in self.tree.repositories.items():
            if prefix in detection.signatures:
                continue
            old, history = detection.positions.get(prefix), repository.history
            signature = detection.signatures[prefix] = history.signature(old or GitPosition())
            if old and signature == self._signatures.get(prefix):
                continue
            start = old if old and (repository.git.commit(old.head) if old.head else old.landmark) else None
            if old and old.head and not start:
                detection.lost.add(prefix)
                self._rules_changed = True
            start = start or self._beginning(repository, since)
            new, found = history.follow(start, commands)
            detection.positions[prefix], detection.earlier[prefix] = new, start or new
            detection.transitions[prefix] = [
                (t, set(repository.commits.changed_paths(t.old, t.new))) for t in found
            ]
            # The signature covers the branch's ref, so a new branch needs a new one.
            renewed = history.signature(new)
            if history.signature(old or GitPosition()) == signature:
                detection.signatures[prefix] = renewed

    def _beginning(self, repository: GitRepository, since: float) -> GitPosition | None:
        """A repository made since the last checkpoint is followed from its start."""
        if not self.positions or repository.history.beginning()[1] < int(since):
            return None
        return GitPosition()

    def begin_at_creation(self) -> None:
        """Follow a checkout from its creation, as it was made during a call before we knew of it."""
        repository = self.tree.repositories[""]
        start = GitPosition()
        if repository.found and repository.found.linked:
            now, _ = repository.history.follow(None)
            start = replace(now, head=repository.history.beginning()[0] or now.head, landmark=[], merging=[])
        self.positions, self._rules_changed = {"": start}, True


def is_rule_file(path: str) -> bool:
    return path == ".gitignore" or path.endswith("/.gitignore")
