"""The async interface to every workspace's timeline: its record of file versions and of who made them."""

import asyncio
import contextlib
import functools
import os
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from cachetools import LRUCache

from handoff_review.agents.interface import Check
from handoff_review.changes import health
from handoff_review.changes.attribute.diff_cache import DiffRequest
from handoff_review.changes.attribute.removed_worktrees import RemovedWorktreeChanges
from handoff_review.changes.diff import git_range
from handoff_review.changes.diff.briefed import BriefedFiles, SinceBrief
from handoff_review.changes.diff.uncommitted import Uncommitted
from handoff_review.changes.model.change_set import PERSON, BriefedFile, ChangeSet, Scope, Tally
from handoff_review.changes.model.omissions import Omission
from handoff_review.changes.model.undo import VersionPair
from handoff_review.changes.model.versions import Version
from handoff_review.changes.record.buffers import EditorBuffers
from handoff_review.changes.record.hook_wait import HookWait
from handoff_review.changes.record.moved_folders import earlier_name
from handoff_review.changes.record.routing import EventRouter, SessionVisits
from handoff_review.changes.storage.lost_events import LostEvents
from handoff_review.changes.timeline import Timeline, database_in
from handoff_review.changes.worker import TimelineWorker
from handoff_review.changes.workers import Workers
from handoff_review.refusal import Code, Refusal
from handoff_review.sessions.model.events import (
    CallEnded,
    CallStarted,
    CallWaiting,
    Event,
    Prompted,
    SessionEnded,
    SessionStarted,
    TurnEnded,
)
from handoff_review.workspace.files.disk import DiskReader, is_settled, stamp
from handoff_review.workspace.files.names import real_path
from handoff_review.workspace.files.secret_copies import SECRET_COPIES
from handoff_review.workspace.git.encodings import text_in
from handoff_review.workspace.git.refs import Refs
from handoff_review.workspace.git.roots import main_worktree, relative_to
from handoff_review.workspace.secrets import find_secret_files

_RECORDED = (SessionStarted, SessionEnded, Prompted, TurnEnded, CallStarted, CallWaiting, CallEnded)
_BASELINE_WAIT_SECONDS: float | None = 0.15  # the longest that a session's or turn's start waits for a scan
_MOST_MESSAGES = 100

_REMOVED_WORKTREE_BYTES = 16 * 1024 * 1024


class Timelines:
    """Every method does its IO in a thread, and raises a Refusal on failure."""

    def __init__(
        self,
        folder: Path,
        changed: Callable[[str], None],
        moved: Callable[[str, str], None] = lambda _old, _new: None,
    ) -> None:
        """`moved` is told the old and the new path of a workspace whose folder was renamed."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._changed, self._moved = folder.resolve(), changed, moved
        self._visits = SessionVisits(folder / "index.db")
        self._lost = LostEvents(folder)
        SECRET_COPIES.keep_in(folder / "secret-copies.json")
        self._buffers = EditorBuffers()
        self._scratch = self._folder / "scratch"
        shutil.rmtree(self._scratch, ignore_errors=True)  # what a killed hub left
        self._scratch.mkdir(mode=0o700, exist_ok=True)
        self._workers = Workers(self._folder, self._scratch, self._buffers, self._announce)
        self._worker, self._ranges_of = self._workers.of, self._workers.ranges_of
        self._moving = asyncio.Lock()
        self._briefed = BriefedFiles()
        self._router = EventRouter(self._visits)
        self._recordings: set[asyncio.Task[None]] = set()
        self._session_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._removed_worktrees: LRUCache[object, RemovedWorktreeChanges] = LRUCache(
            _REMOVED_WORKTREE_BYTES, lambda found: min(found.size + 2000, _REMOVED_WORKTREE_BYTES)
        )

    async def workspace_of(self, cwd: str) -> str:
        workspace = await self._router.workspace_of(cwd)
        await self._follow_move(workspace)
        return workspace

    async def _follow_move(self, workspace: str) -> None:
        """If this is a known workspace under a new name, bring its timeline and its sessions along."""
        if workspace in (known := self._visits.workspaces) or not known:
            return
        folder_of = self._workers.folder_of
        async with self._moving:
            old = await self._router.off_loop(
                earlier_name, workspace, known, lambda w: database_in(folder_of(w))
            )
            while old in self._workers.by_workspace:
                await self._workers.close(old)
            if old and workspace not in self._visits.workspaces and not folder_of(workspace).exists():
                folder_of(old).rename(folder_of(workspace))
                self._visits.move(old, workspace)
                self._router.move(old, workspace)
                self._moved(old, workspace)

    async def repository_of(self, workspace: str) -> str:
        return await asyncio.to_thread(main_worktree, workspace)

    async def workspaces_of(self, session: str) -> list[str]:
        visits = self._visits.of(session)
        return sorted(visits, key=lambda w: (visits[w].changed, visits[w].arrived), reverse=True)

    # Recording.

    async def observe(self, session: str, cwd: str, event: Event, at: float, *, late: bool = False) -> None:
        """Records an event, and returns once the agent may go on. `late`: its hook had timed out."""
        if not isinstance(event, _RECORDED):
            return
        recording = asyncio.create_task(self._observe(session, cwd, event, at, late))
        self._recordings.add(recording)
        recording.add_done_callback(self._recorded)
        # Files change only during calls, and a call's start waits for all earlier events.
        timeout = _BASELINE_WAIT_SECONDS if isinstance(event, SessionStarted | Prompted) else None
        if (await asyncio.wait([recording], timeout=timeout))[0]:
            recording.result()

    def _recorded(self, recording: asyncio.Task[None]) -> None:
        self._recordings.discard(recording)
        if not recording.cancelled():
            recording.exception()  # the worker has logged it, and `health` reports it

    async def _observe(self, session: str, cwd: str, event: Event, at: float, late: bool) -> None:
        # A session's events must reach each worker in their order, even if nobody waits for them.
        async with self._session_locks.setdefault(session, asyncio.Lock()):
            is_new = not self._visits.of(session)
            workspaces = await self._adopt(session, event.call) if isinstance(event, CallEnded) else []
            workspaces += await self._router.workspaces_for(session, cwd, event, at)
            jobs = []
            for workspace in dict.fromkeys(workspaces):
                returning = self._visits.arrive(session, workspace, at)
                has_past = returning or (is_new and event == SessionStarted(resumed=True))
                worker, hook = self._worker(workspace), HookWait()
                job = functools.partial(
                    Timeline.observe,
                    hook=hook,
                    session=session,
                    event=event,
                    at=at,
                    late=late,
                    has_past=has_past,
                )
                recorded = worker.run(job)
                recorded.add_done_callback(functools.partial(self._note_loss, session, worker, event))
                jobs.append(worker.wait_for(hook, recorded))
        await asyncio.gather(*jobs)
        for workspace in workspaces:
            await self._store_gaps(workspace, [session])

    def _note_loss(
        self, session: str, worker: TimelineWorker, event: Event, job: asyncio.Future[None]
    ) -> None:
        if not job.cancelled() and isinstance(refusal := job.exception(), Refusal):
            # After a failure of git the timeline is still open, and has dealt with that itself.
            is_lost = refusal.code is Code.INTERNAL or not worker.timeline
            if is_lost and isinstance(event, CallStarted | CallEnded):
                self._lost.add(session, worker.root)

    async def _store_gaps(self, workspace: str, sessions: Iterable[str]) -> None:
        """Turn lost events into gaps in the timeline. This fails for as long as the disk is full."""
        for session in sessions:
            if self._lost.has(session, workspace):
                self._visits.arrive(session, workspace, time.time())
                await self._worker(workspace).run(functools.partial(Timeline.note_gap, session=session))
                self._lost.remove(session, workspace)

    async def _adopt(self, session: str, call: str) -> list[str]:
        """Follow a session into the checkouts that its command made."""
        if (made := await self._router.made_by(session, call)) is None:
            return []
        route, workspaces = made
        for workspace in workspaces:
            self._visits.arrive(session, workspace, route.started)
            self._worker(workspace).soon(lambda t: t.begin_during(session, route.call, route.started))
        return workspaces

    def buffer_changed(self, path: str, text: str | None) -> None:
        path = real_path(path)
        if text is None:
            self._buffers.close(path)
        elif self._buffers.hold(path, text, stamp(path)):
            # The editor may have reloaded an agent's write. Record it before a save claims it.
            for worker, _ in self._open_around(path):
                worker.soon(Timeline.catch_up)

    def buffer_saved(self, path: str, text: str) -> None:
        path = real_path(path)
        with contextlib.suppress(OSError):
            written = os.stat(path).st_ctime
            for worker, inside in self._open_around(path):
                worker.soon(functools.partial(Timeline.saved, path=inside, text=text, written=written))

    def _open_around(self, path: str) -> list[tuple[TimelineWorker, str]]:
        around = (
            (worker, relative_to(worker.root, path))
            for worker in self._workers.by_workspace.values()
            if worker.timeline
        )
        return [(worker, inside) for worker, inside in around if inside]

    # Reading.

    async def changes(self, workspace: str, session: str, scope: Scope) -> ChangeSet:
        await self._store_gaps(workspace, scope.sessions(session))
        if workspace not in self._visits.workspaces:
            return ChangeSet(workspace, time.time())
        visited = workspace in self._visits.of(session)
        request = await self._request(workspace, session, scope)
        return await self._worker(workspace).run(lambda t: t.changes(request, visited=visited))

    async def tallies(self, workspace: str, scopes: Mapping[str, Scope]) -> dict[str, Tally]:
        """By session, the size of what `changes` would return. This is cached, and makes no patches."""
        await self._store_gaps(workspace, scopes)
        if workspace not in self._visits.workspaces:
            return dict.fromkeys(scopes, Tally())
        visitors = {session for session in scopes if workspace in self._visits.of(session)}
        requests = [await self._request(workspace, session, scope) for session, scope in scopes.items()]
        found: dict[str, Tally] = {}
        while pending := requests[len(found) :]:
            job = functools.partial(Timeline.tallies, requests=pending, visitors=visitors)
            found |= await self._worker(workspace).run(job)
        return found

    async def _request(self, workspace: str, session: str, scope: Scope) -> DiffRequest:
        """Includes the session's work in removed worktrees, which may have been merged here."""
        changes: list[VersionPair] = []
        omissions: list[Omission] = []
        last_change_at = 0.0
        visits = (visit for each in scope.sessions(session) for visit in self._visits.of(each).items())
        for other, visit in dict(sorted(visits, key=lambda visit: visit[1].changed or 0)).items():
            if other == workspace or not visit.changed or os.path.isdir(other):
                continue
            request = DiffRequest(session, replace(scope, include=()))
            if (
                found := self._removed_worktrees.get(key := (workspace, other, visit.changed, request))
            ) is None:
                job = functools.partial(Timeline.removed_worktrees, request=request, checkout=workspace)
                found = await self._worker(other).run(job)
                self._removed_worktrees[key] = found
                self._worker(other).suspend()
            changes += found.changes
            omissions += found.omissions
            last_change_at = max(last_change_at, visit.changed)
        return DiffRequest(
            session, scope, RemovedWorktreeChanges(tuple(changes), tuple(omissions), last_change_at)
        )

    async def fingerprint(self, workspace: str, paths: Collection[str]) -> object:
        """Equal to an earlier one only if neither the timeline nor those files have changed since."""
        has_timeline = workspace in self._visits.workspaces
        generation = await self._worker(workspace).run(Timeline.generation) if has_timeline else None
        stamps = await asyncio.to_thread(list, map(DiskReader(workspace).stamp, paths)) if paths else []
        return (generation, stamps) if is_settled(*stamps) else object()

    def has_running_commands(self, workspace: str) -> bool:
        """Whether an agent's call or background job may be writing there."""
        timeline = worker.timeline if (worker := self._workers.by_workspace.get(workspace)) else None
        return bool(timeline and (timeline.state.running or timeline.state.with_background_jobs))

    async def since_briefed(self, workspace: str, briefed: Mapping[str, float]) -> dict[str, BriefedFile]:
        """`briefed` has each path as a reviewer was given it, and when. The result has the same keys."""
        known: dict[str, SinceBrief] = {}
        if briefed and workspace in self._visits.workspaces:
            known = await self._worker(workspace).run(lambda timeline: timeline.since_briefed(briefed))
        files = {path: (at, known.get(path) or SinceBrief(path)) for path, at in briefed.items()}
        return await asyncio.to_thread(self._briefed.read, workspace, files)

    async def line_owners(
        self, workspace: str, paths: Collection[str]
    ) -> dict[str, dict[str, frozenset[str]]]:
        """By path and owner (a session or PERSON), the lines that it added or removed and that stand so."""
        found: dict[str, dict[str, frozenset[str]]] = {path: {} for path in paths}
        if paths and workspace in self._visits.workspaces:
            found |= await self._worker(workspace).run(lambda timeline: timeline.line_owners(paths))
        # The person may have copied an agent's lines from another worktree, even one that is now gone.
        persons = [path for path in found if PERSON in found[path]]
        repository = await self.repository_of(workspace)
        for other in self._visits.workspaces - {workspace} if persons else ():
            if os.path.isdir(other) and await self.repository_of(other) != repository:
                continue
            was_open = self._worker(other).timeline
            job = functools.partial(Timeline.others_lines, paths=persons, repository=repository)
            for path, lines in (await self._worker(other).run(job)).items():
                found[path] = found[path] | {PERSON: found[path][PERSON] - lines}
            if not was_open:
                self._worker(other).suspend()
        return {
            path: {owner: lines for owner, lines in owned.items() if owner and lines}
            for path, owned in found.items()
        }

    async def range_changes(
        self, workspace: str, base: str, scope: Scope, head: str | None = None
    ) -> ChangeSet:
        """From the merge base of `base` and `head` to `head`.

        With no `head`, from the merge base with HEAD to the working tree, untracked files included.
        """
        if head is None and (worker := self._workers.by_workspace.get(workspace)) and worker.timeline:
            await worker.run(Timeline.checkpoint_if_quick)  # so that its steps are dated before `taken_at`
        ranges = self._ranges_of(workspace)
        changes = await asyncio.to_thread(ranges.changes, base, scope, head)
        if ranges.wants_watcher:
            self._workers.in_background(ranges.watch)
        return changes

    async def uncommitted(self, workspace: str) -> Uncommitted:
        ranges = self._ranges_of(workspace)
        found = await asyncio.to_thread(ranges.uncommitted)
        if ranges.wants_watcher:
            self._workers.in_background(ranges.watch)
        return found

    async def resolve(self, workspace: str, ref: str, head: str | None = None) -> str:
        """The commit that a range from `ref` starts at."""
        return await asyncio.to_thread(self._ranges_of(workspace).refs.merge_base, ref, head)

    async def commit_messages(self, workspace: str, start: str, head: str | None = None) -> list[str]:
        return await asyncio.to_thread(self._ranges_of(workspace).refs.messages, start, head, _MOST_MESSAGES)

    async def fetch_missing(self, workspace: str, base: str, head: str | None = None) -> None:
        """Complete a partial clone for a range. This reaches its remote, so only the person may ask."""
        await asyncio.to_thread(self._ranges_of(workspace).fetch_missing, base, head)

    async def fetch_whole(self, workspace: str, commit: str) -> None:
        """The same for all of a commit's files."""
        await asyncio.to_thread(self._ranges_of(workspace).fetch_whole, commit)

    async def files_at(self, workspace: str, commit: str, paths: Collection[str]) -> dict[str, BriefedFile]:
        return await asyncio.to_thread(self._ranges_of(workspace).files_at, commit, paths)

    def refs_of(self, workspace: str) -> Refs:
        """For a thread that has several questions for git."""
        return self._ranges_of(workspace).refs

    async def default_base(self, workspace: str) -> str | None:
        """The remote's default branch, such as "origin/main"."""
        return await asyncio.to_thread(self._ranges_of(workspace).refs.default_base)

    async def is_other_branch(self, workspace: str, ref: str) -> bool:
        return await asyncio.to_thread(self._ranges_of(workspace).refs.is_other_branch, ref)

    async def existing(self, workspace: str, paths: Collection[str], head: str | None) -> set[str]:
        """Those that `head` has, or with no `head` those on disk."""
        return await asyncio.to_thread(self._ranges_of(workspace).existing, paths, head)

    async def authors_of(self, workspace: str, path: str) -> list[str]:
        """Sessions with lines in the file, newest first."""
        if workspace not in self._visits.workspaces:
            return []
        return await self._worker(workspace).run(lambda timeline: timeline.authors_of(path))

    async def renamed_to(self, workspace: str, path: str) -> str:
        if workspace not in self._visits.workspaces:
            return path
        return await self._worker(workspace).run(lambda timeline: timeline.renamed_to(path))

    async def written_since(self, workspace: str, since: float) -> list[str]:
        """Files written or deleted after `since`, other than by a session's call or an editor's save."""
        if workspace not in self._visits.workspaces:
            return await asyncio.to_thread(git_range.written_since, workspace, since, self._folder)
        return await self._worker(workspace).run(lambda timeline: timeline.written_since(since))

    async def changed_between(self, workspace: str, start: float, end: float) -> list[str] | None:
        """The files that differ between those two times, whoever changed them. None if we weren't looking."""
        if workspace not in self._visits.workspaces:
            return None
        return await self._worker(workspace).run(lambda timeline: timeline.changed_between(start, end))

    async def versions_at(self, workspace: str, start: float, end: float) -> list[Version]:
        """Those files as they were at the earlier time, as far as they were recorded."""
        return await self._worker(workspace).run(lambda timeline: timeline.versions_at(start, end))

    async def head(self, workspace: str) -> tuple[str | None, str | None]:
        """The branch and the commit."""
        return await asyncio.to_thread(self._ranges_of(workspace).refs.head)

    async def read(self, workspace: str, path: str, commit: str | None = None) -> str | None:
        """None for a file that is missing, binary, too large, secret or outside the workspace."""
        if commit:
            return await self.read_at(workspace, commit, path)
        if not (inside := relative_to(workspace, path)):
            return None
        return await asyncio.to_thread(lambda: text_in(workspace, DiskReader(workspace).read(inside).version))

    async def read_at(self, workspace: str, commit: str, path: str) -> str | None:
        return await asyncio.to_thread(self._ranges_of(workspace).read_at, commit, path)

    async def secret_files(self, workspace: str) -> list[str]:
        return await asyncio.to_thread(find_secret_files, workspace)

    # Upkeep.

    def idle_since(self, moment: float) -> set[str]:
        """The sessions that have neither arrived anywhere nor changed a file since then."""
        return self._visits.idle_since(moment)

    async def forget(self, sessions: Collection[str]) -> None:
        """Drop what only these sessions need. Any session may start or come back meanwhile."""
        for workspace in self._visits.forget(sessions):
            if workspace not in self._visits.workspaces:
                await self._workers.close(workspace)
            if workspace in self._visits.workspaces:
                gone = {session for session in sessions if workspace not in self._visits.of(session)}
                await self._worker(workspace).run(functools.partial(Timeline.prune, sessions=gone))
            else:
                # Moved aside at once, so that a session that arrives now gets a folder of its own.
                with contextlib.suppress(OSError):
                    aside = self._workers.folder_of(workspace).rename(self._scratch / uuid.uuid4().hex)
                    await asyncio.to_thread(shutil.rmtree, aside, ignore_errors=True)

    async def tick(self) -> None:
        await self._workers.free_unused()

    def health(self) -> list[Check]:
        workers = self._workers.by_workspace.values()
        return [*(check for worker in workers for check in health.checks(worker)), *health.open_files()]

    async def close(self) -> None:
        await asyncio.gather(*self._recordings, return_exceptions=True)
        await self._workers.close_all()
        await self._visits.close()
        self._router.close()

    def _announce(self, workspace: str, writers: set[str]) -> None:
        for session in writers:
            self._visits.change(session, workspace, time.time())
        self._changed(workspace)
