"""Which paths to look at since the last checkpoint: by the watcher where it can tell, else by a scan."""

import errno
import sys
import time
from collections.abc import Callable, Collection, Container
from dataclasses import dataclass, field, replace

from handoff_review.core.timeline.moves import Transition
from handoff_review.core.timeline.versions import Cause
from handoff_review.workspace.history import Position
from handoff_review.workspace.repository import Repository
from handoff_review.workspace.tree import Tree
from handoff_review.workspace.watcher import Watcher, shared_file_system

HAS_INOTIFY = sys.platform == "linux"
_BUSY_SECONDS = 0.5
_REMEMBERED_IGNORES = 10_000


@dataclass
class Survey:
    positions: dict[str, Position]  # by repository, as they are now
    earlier: dict[str, Position]
    written: set[str] = field(default_factory=set)  # the watcher saw these written
    listed: set[str] | None = None  # after a scan: all that may differ from HEAD
    transitions: dict[str, list[tuple[Transition, set[str]]]] = field(
        default_factory=dict
    )  # with their paths
    rules_changed: bool = False  # so files may have come into view that were there before
    signatures: dict[str, tuple[list[str], list[str]]] = field(default_factory=dict)

    def paths_in(self, *causes: Cause) -> set[str]:
        found = (paths for some in self.transitions.values() for t, paths in some if t.cause in causes)
        return set().union(*found)


class Lookout:
    def __init__(self, tree: Tree, scratch: str, positions: dict[str, Position], flooded: Callable[[], None]):
        self.tree = tree
        self.positions = positions
        self.watcher: Watcher | None = None
        self.blind_because: OSError | str | None = None  # an error, or the name of a shared file system
        self._scratch, self._flooded = scratch, flooded
        self._signatures: dict[str, tuple[list[str], list[str]]] = {}
        self._written: set[str] = set()
        self._must_scan = True
        self._rules_changed = bool(positions)  # anything may have happened while we were away
        self._ignored: set[str] = set()
        self._stale_lock = False

    def watch(self) -> None:
        """Start the watcher. A scan must follow, for what it missed."""
        self._must_scan = True
        self.blind_because = shared_file_system(self.tree.root)
        try:
            self.watcher = None if self.blind_because else self._new_watcher()
        except OSError as error:
            self.blind_because = error

    def _new_watcher(self) -> Watcher:
        def unwanted(folders: Collection[str]) -> set[str]:
            return self.tree.unfollowed(folders, self.positions)

        if HAS_INOTIFY:
            from handoff_review.workspace.inotify import Inotify

            return Inotify(self.tree.root, unwanted, self._flooded)
        from handoff_review.workspace.portable_watcher import PortableWatcher

        return PortableWatcher(self.tree.root, unwanted, self._scratch)

    @property
    def wants_watcher(self) -> bool:
        return bool(self.positions) and not (self.watcher or self.blind_because or self._must_scan)

    @property
    def is_at_limit(self) -> bool:
        return getattr(self.blind_because, "errno", None) in (errno.ENOSPC, errno.EMFILE)

    def close(self) -> None:
        if self.watcher:
            self.watcher.close()
            self.watcher = None

    def sift(self, followed: Container[str]) -> None:
        """Take what the watcher has, less what is ignored. `followed` is known not to be."""
        must_scan, self._must_scan = self._must_scan, True  # a failure here would lose paths
        try:
            written = self.watcher.drain() if self.watcher else None
        except OSError as error:
            self.close()
            written, self.blind_because = None, error
        if written is None:
            return
        markers = {path for path in written if path.rpartition("/")[2] == ".git"}
        unknown = {path for path in written - markers - self._ignored if path not in followed}
        ignored = self.tree.unfollowed(unknown, self.positions)
        self._written |= written - markers - ignored - self._ignored
        if len(self._ignored) + len(ignored) < _REMEMBERED_IGNORES:
            self._ignored |= ignored
        self._must_scan = must_scan or bool(markers - {".git"})

    def survey(self, followed: Container[str], since: float) -> Survey:
        """Nothing is taken as dealt with until `settle`."""
        self._await_git()
        self.sift(followed)
        survey = Survey(dict(self.positions), dict(self.positions), written=self._written)
        known = dict(self.tree.repositories)
        replaced = self.tree.is_replaced()
        if not (self._must_scan or replaced):
            self._follow(survey, since)
        moved = survey.paths_in(Cause.MOVE, Cause.REPLAY)
        if self._must_scan or replaced or moved or self._rules_changed or _has_rules(self._written):
            skipped = list(self.tree.skipped)
            survey.listed = self.tree.scan()
            if replaced:
                self._signatures.pop("", None)
                survey.positions.pop("", None)
            self._follow(survey, since)
            self._rules_changed |= bool(self.positions) and known != self.tree.repositories
            self._rules_changed |= skipped != self.tree.skipped
        self._rules_changed |= _has_rules(self._written) or _has_rules(survey.paths_in(Cause.MOVE))
        survey.rules_changed = self._rules_changed
        return survey

    def is_current(self, survey: Survey) -> bool:
        """False if git was at work while we looked."""
        return all(
            repository.history.signature(survey.positions[prefix]) == survey.signatures[prefix][0]
            for prefix, repository in self.tree.repositories.items()
        )

    def settle(self, survey: Survey) -> None:
        if survey.positions != self.positions or survey.rules_changed:
            self._ignored = set()
        self.positions, self._signatures = survey.positions, survey.signatures
        self._written, self._must_scan, self._rules_changed = set(), False, False
        if survey.rules_changed:
            self.close()  # it watches the wrong folders now

    def _await_git(self) -> None:
        """Halfway through a checkout, what it brings in would look written."""
        deadline = time.monotonic() + (0 if self._stale_lock else _BUSY_SECONDS)
        while busy := any(repository.history.is_busy() for repository in self.tree.repositories.values()):
            if time.monotonic() >= deadline:
                break
            time.sleep(0.01)
        self._stale_lock = busy

    def _follow(self, survey: Survey, since: float) -> None:
        for prefix in survey.positions.keys() - self.tree.repositories.keys():
            del survey.positions[prefix]
        for prefix, repository in self.tree.repositories.items():
            if prefix in survey.signatures and prefix in survey.positions:
                continue
            old = survey.positions.get(prefix)
            rules = repository.rules_signature()
            signature = repository.history.signature(old or Position())
            known_signature, known_rules = self._signatures.get(prefix, (None, rules))
            self._rules_changed |= rules != known_rules
            if old is None or signature != known_signature:
                old = old or self._beginning(repository, since)
                new, found = repository.history.follow(old)
                survey.positions[prefix], survey.earlier[prefix] = new, old or new
                changes = [(t, set(repository.commits.changed_paths(t.old, t.new))) for t in found]
                survey.transitions[prefix] = changes
            survey.signatures[prefix] = signature, rules

    def _beginning(self, repository: Repository, since: float) -> Position | None:
        """A repository made since the last checkpoint is followed from its start."""
        if not self.positions or repository.history.beginning()[1] < int(since):
            return None
        return Position()

    def begin_at_first_commit(self) -> None:
        """For a worktree made during a call, when we weren't looking yet."""
        history = self.tree.repositories[""].history
        now, _ = history.follow(None)
        self.positions = {"": replace(now, head=history.beginning()[0] or now.head, landmark=[], merging=[])}


def _has_rules(paths: Collection[str]) -> bool:
    return any(path.endswith(".gitignore") for path in paths)
