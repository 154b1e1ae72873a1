"""One workspace's timeline. Only its worker's thread may use it."""

import time
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from pathlib import Path

from cachetools import LRUCache

from handoff_review.changes.attribute.attributor import Attributor
from handoff_review.changes.attribute.branches import BranchVersions
from handoff_review.changes.attribute.diff_cache import DiffCache, DiffRequest
from handoff_review.changes.attribute.removed_worktrees import RemovedWorktreeChanges
from handoff_review.changes.diff.briefed import SinceBrief
from handoff_review.changes.model.change_set import PERSON, ChangeSet, Tally
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.omissions import Why
from handoff_review.changes.model.versions import Version
from handoff_review.changes.record.buffers import EditorBuffers
from handoff_review.changes.record.calls import CallTracker
from handoff_review.changes.record.hook_wait import HookWait
from handoff_review.changes.record.recorder import MANY_FILES, Recorder
from handoff_review.changes.record.state import TimelineState
from handoff_review.changes.storage.timeline import TimelineStore
from handoff_review.sessions.model.events import (
    CallEnded,
    CallStarted,
    CallWaiting,
    Event,
    SessionEnded,
    TurnEnded,
)
from handoff_review.workspace.detector import ChangeDetector
from handoff_review.workspace.git.history import GitPosition
from handoff_review.workspace.git.roots import main_worktree
from handoff_review.workspace.secrets import remember_secrets_at_top
from handoff_review.workspace.tree import WorkspaceTree

_COUNTING_SECONDS = 0.05


class Timeline:
    def __init__(self, root: str, folder: Path, buffers: EditorBuffers, flooded: Callable[[], None]) -> None:
        """`folder` is this workspace's own, inside the folder of all timelines."""
        folder.mkdir(mode=0o700, exist_ok=True)
        tree = WorkspaceTree(root, str(folder), folder.parent)
        self.store = TimelineStore(database_in(folder))
        self.state = TimelineState(root, self.store)
        if tree.repositories[""].found:
            self.store.set_fact("repository", main_worktree(root))
        if skipped := self.store.fact("skipped"):
            tree.skipped, tree.skipped_under = skipped
        positions = {prefix: GitPosition(**p) for prefix, p in (self.store.fact("positions") or {}).items()}
        remember_secrets_at_top(root)
        self.detector = ChangeDetector(tree, positions, flooded)
        self.recorder = Recorder(self.state, self.detector, buffers)
        self._calls = CallTracker(self.state, self.recorder, self.detector)
        self._moved: LRUCache[tuple[float, int], set[str]] = LRUCache(32)
        self._reset_caches()

    def _reset_caches(self) -> None:
        self._attributor = Attributor(self.state, BranchVersions(self.store, self.detector))
        self._diffs = DiffCache(self.state, self.detector, self._attributor)

    def observe(
        self,
        hook: HookWait,
        session: str,
        event: Event,
        at: float,
        *,
        late: bool,
        has_past: bool,
    ) -> None:
        """`has_past`: the session has worked before. If this timeline doesn't know it, that is a gap."""
        hook.has_begun = True
        is_idle = isinstance(event, SessionEnded) or (
            isinstance(event, TurnEnded) and event.has_jobs is False
        )
        self._calls.end_jobs(at, session if is_idle else None)
        self._arrive(session, at, has_past)
        match event:
            case CallStarted():
                self._calls.start(session, event, at, hook, late=late)
            case CallWaiting():
                self._calls.wait(session, event, at)
            case CallEnded():
                self._calls.end(session, event, at, hook, late=late)
            case _:
                interrupted = isinstance(event, TurnEnded) and event.interrupted
                self._calls.lapse(session, at, hook, interrupted=interrupted)
        if isinstance(event, SessionEnded):
            self.state.set_background_jobs(self.state.with_background_jobs - {session})
        self._calls.note_event(session, at)

    def begin_during(self, session: str, call: CallStarted, started: float) -> None:
        """Start the timeline of a checkout that a running call has just created."""
        self._arrive(session, started, has_past=False)
        self.detector.begin_at_creation()
        self.recorder.at = started
        self._calls.start(session, call, started, HookWait(), late=False, checkpoint=False)

    def _arrive(self, session: str, at: float, has_past: bool) -> None:
        if session not in self.state.arrivals:
            self.state.arrivals[session] = at
            self.store.add_arrival(session, at)
            if has_past:
                self.note_gap(session)

    def note_gap(self, session: str) -> None:
        self.state.note([session], [""], Why.GAP, time.time())

    @property
    def wants_polling(self) -> bool:
        return self._is_at_a_prompt or any(running.call.jobs for running in self.state.running.values())

    def poll(self) -> None:
        if self._calls.end_jobs(time.time()) or self._is_at_a_prompt:
            self.recorder.checkpoint()

    @property
    def _is_at_a_prompt(self) -> bool:
        """Few agents report when a permission prompt is answered, so we poll to learn when files changed."""
        is_waiting = any(r.call.waiting_since is not None for r in self.state.running.values())
        return is_waiting and bool(self.detector.watcher) and "git " not in self.state.commands()

    def drain_flood(self) -> None:
        self.recorder.is_behind |= bool(self.state.running)
        self.detector.drain_watcher(self.state)

    def catch_up(self) -> None:
        if self.state.running or self.state.with_background_jobs:
            self.recorder.checkpoint()

    def changes(self, request: DiffRequest, *, visited: bool) -> ChangeSet:
        if visited:
            self._arrive(request.session, time.time(), has_past=True)
        self._look_before_diffing()
        return self._diffs.changes(request, self.recorder.at)

    def tallies(self, requests: Iterable[DiffRequest], visitors: Container[str]) -> dict[str, Tally]:
        """May cover only the first few requests, so that a waiting hook isn't held up."""
        self._look_before_diffing()
        found, deadline = {}, time.monotonic() + _COUNTING_SECONDS
        for request in requests:
            if request.session in visitors:
                self._arrive(request.session, time.time(), has_past=True)
            found[request.session] = self._diffs.tally(request)
            if time.monotonic() > deadline:
                break
        return found

    def _look_before_diffing(self) -> None:
        self._calls.end_jobs(time.time())
        self.recorder.checkpoint()
        self.recorder.is_behind |= len(self.state.files) > MANY_FILES and bool(self.detector.watcher)

    def removed_worktrees(self, request: DiffRequest, checkout: str) -> RemovedWorktreeChanges:
        """A session's work in this removed worktree, if `checkout` belongs to the same repository."""
        is_related = self.store.fact("repository") == main_worktree(checkout)
        return self._diffs.removed_worktrees(request) if is_related else RemovedWorktreeChanges()

    def generation(self) -> tuple[int, int]:
        self.recorder.checkpoint()
        return id(self.state), self.state.generation  # the count starts again when the state is reloaded

    def since_briefed(self, briefed: Mapping[str, float]) -> dict[str, SinceBrief]:
        self.recorder.checkpoint()
        return {path: self._since_brief(path, at) for path, at in briefed.items()}

    def _since_brief(self, path: str, at: float) -> SinceBrief:
        file = self._attributor.file_briefed_as(path, at)
        if file and file.version.path in self.state.ignored:
            return SinceBrief(file.version.path)
        since = self._attributor.since_brief(file, at) if file else SinceBrief(path)
        # A file that we don't follow yet equals HEAD's, and git's changes to it are not recorded.
        was_unfollowed = self.recorder.began <= at and (not file or self._attributor.first_seen(file) >= at)
        if was_unfollowed and since.moved_base is None and path in self._moved_since(at):
            if not file:
                return since._replace(only_moved=True)
            if not file.version.hidden:
                others = tuple(dict.fromkeys(("", *(since.others or ()))))
                return SinceBrief(since.path, others, self._attributor.without_writes(file, at))
        return since

    def _moved_since(self, at: float) -> set[str]:
        key = at, self.state.branches_moved
        if key not in self._moved:
            self._moved[key] = {
                path
                for repository in self.detector.tree.repositories.values()
                if repository.found and repository.is_there
                for move in repository.history.moves_since(at)
                for path in repository.commits.changed_paths(move.old, move.new)
            }
        return self._moved[key]

    def line_owners(self, paths: Iterable[str]) -> dict[str, dict[str, frozenset[str]]]:
        self.recorder.checkpoint()
        files = {path: self.state.by_path[path] for path in paths if path in self.state}
        return {path: self._attributor.line_owners(file) for path, file in files.items()}

    def others_lines(self, paths: Iterable[str], repository: str) -> dict[str, set[str]]:
        """The changed lines that aren't known to be the person's, if this is a checkout of `repository`."""
        found: dict[str, set[str]] = {path: set() for path in paths}
        if self.store.fact("repository") == repository:
            for path in found.keys() & self.state.by_path.keys():
                owned = self._attributor.line_owners(self.state.by_path[path])
                found[path].update(*(lines for owner, lines in owned.items() if owner != PERSON))
        return found

    def checkpoint_if_quick(self) -> None:
        if self.detector.watcher:
            self.recorder.checkpoint()

    def written_since(self, since: float) -> list[str]:
        self.recorder.checkpoint()
        return sorted(shown_path(path) for path in self.state.unowned_since(since))

    def changed_between(self, start: float, end: float) -> list[str]:
        paths = {version.path for version in self._differing(start, end)}
        # Git's changes to a file that we don't follow are not recorded.
        return sorted(paths | (self._moved_since(start) - self.state.by_path.keys()))

    def versions_at(self, start: float, end: float) -> list[Version]:
        return [self.store.with_content(version) for version in self._differing(start, end)]

    def _differing(self, start: float, end: float) -> list[Version]:
        self.recorder.checkpoint()
        old, new = (self.store.versions_at(at, start) for at in (start, end))
        paths = sorted((old.keys() | new.keys()) - self.state.ignored)
        return [old.get(path, Version(path)) for path in paths if old.get(path) != new.get(path)]

    def authors_of(self, path: str) -> list[str]:
        return self._attributor.authors_of(path)

    def renamed_to(self, path: str) -> str:
        self.recorder.checkpoint()
        file = self.state.file_once_at(path)
        return file.version.path if file else path

    def saved(self, path: str, text: str, written: float) -> None:
        self.recorder.checkpoint()
        self.recorder.saved(path, text, written)

    def prune(self, sessions: Collection[str]) -> None:
        state = self.state
        if (keep := state.arrivals.keys() - sessions) != state.arrivals.keys():
            self.store.prune(keep)
            state.arrivals = self.store.arrivals()
            state.running = {key: r for key, r in state.running.items() if r.call.session in keep}
            state.set_background_jobs(state.with_background_jobs & state.arrivals.keys())
            state.touch(state.files.values())
            self._reset_caches()

    def close(self) -> None:
        self.detector.close()
        self.store.close()


def database_in(folder: Path) -> Path:
    return folder / "timeline.db"
