"""The async interface to every workspace's timeline: its record of file versions and of who made them."""

import asyncio
import contextlib
import functools
import hashlib
import os
import shutil
import time
import uuid
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from cachetools import LRUCache

from handoff_review.agents.interface import Check
from handoff_review.changes import health
from handoff_review.changes.attribute.diff_cache import DiffRequest
from handoff_review.changes.attribute.removed_worktrees import RemovedWorktreeChanges
from handoff_review.changes.diff import git_range
from handoff_review.changes.diff.briefed import BriefedFiles, SinceBrief
from handoff_review.changes.diff.git_range import GitRanges
from handoff_review.changes.diff.uncommitted import Uncommitted
from handoff_review.changes.model.change_set import PERSON, BriefedFile, ChangeSet, Scope, Tally
from handoff_review.changes.model.encoding import text_of
from handoff_review.changes.model.omissions import Omission
from handoff_review.changes.model.undo import VersionPair
from handoff_review.changes.model.versions import Version
from handoff_review.changes.record.buffers import EditorBuffers
from handoff_review.changes.record.routing import EventRouter, SessionVisits
from handoff_review.changes.storage.lost_events import LostEvents
from handoff_review.changes.timeline import Timeline
from handoff_review.changes.worker import TimelineWorker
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
from handoff_review.workspace.disk import DiskReader, is_settled, stamp
from handoff_review.workspace.roots import main_worktree, relative_to
from handoff_review.workspace.secret_copies import SECRET_COPIES
from handoff_review.workspace.secrets import find_secret_files

_RECORDED = (SessionStarted, SessionEnded, Prompted, TurnEnded, CallStarted, CallWaiting, CallEnded)
_BASELINE_WAIT_SECONDS: float | None = 0.15  # the longest that a session's or turn's start waits for a scan
_IDLE_SECONDS = 30 * 60
_MOST_MESSAGES = 100
_MOST_RANGE_WORKSPACES = 8  # each may hold a watcher
_REMOVED_WORKTREE_BYTES = 16 * 1024 * 1024


class Timelines:
    """Every method does its IO in a thread, and raises a Refusal on failure."""

    def __init__(self, folder: Path, changed: Callable[[str], None]) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._changed = folder.resolve(), changed
        self._visits = SessionVisits(folder / "index.db")
        self._lost = LostEvents(folder)
        SECRET_COPIES.keep_in(folder / "secret-copies.json")
        self._buffers = EditorBuffers()
        self._workers: dict[str, TimelineWorker] = {}
        self._ranges: dict[str, GitRanges] = {}  # the most recently used last
        self._background: set[asyncio.Future[None]] = set()
        self._scratch = self._folder / "scratch"
        shutil.rmtree(self._scratch, ignore_errors=True)  # what a killed hub left
        self._scratch.mkdir(mode=0o700, exist_ok=True)
        self._briefed = BriefedFiles()
        self._router = EventRouter(self._visits)
        self._recordings: set[asyncio.Task[None]] = set()
        self._session_locks: dict[str, asyncio.Lock] = {}
        self._removed_worktrees: LRUCache[object, RemovedWorktreeChanges] = LRUCache(
            _REMOVED_WORKTREE_BYTES, lambda found: min(found.size + 2000, _REMOVED_WORKTREE_BYTES)
        )

    async def workspace_of(self, cwd: str) -> str:
        return await self._router.workspace_of(cwd)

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
                job = functools.partial(
                    Timeline.observe, session=session, event=event, at=at, late=late, has_past=has_past
                )
                recorded = self._worker(workspace).run_until_released(job)
                jobs.append(self._await_recording(recorded, session, workspace, event))
        await asyncio.gather(*jobs)

    async def _await_recording(
        self, recorded: Awaitable[None], session: str, workspace: str, event: Event
    ) -> None:
        try:
            await recorded
        except Refusal as refusal:
            # After a failure of git the timeline is still open, and has dealt with that itself.
            is_lost = refusal.code is Code.INTERNAL or not self._worker(workspace).timeline
            if is_lost and isinstance(event, CallStarted | CallEnded):
                self._lost.add(session, workspace)
            raise
        await self._store_gaps(workspace, [session])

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
        path = os.path.realpath(path)
        if text is None:
            self._buffers.close(path)
        elif self._buffers.hold(path, text, stamp(path)):
            # The editor may have reloaded an agent's write. Record it before a save claims it.
            for worker, _ in self._open_around(path):
                worker.soon(Timeline.catch_up)

    def buffer_saved(self, path: str, text: str) -> None:
        path = os.path.realpath(path)
        with contextlib.suppress(OSError):
            written = os.stat(path).st_ctime
            for worker, inside in self._open_around(path):
                worker.soon(functools.partial(Timeline.saved, path=inside, text=text, written=written))

    def _open_around(self, path: str) -> list[tuple[TimelineWorker, str]]:
        around = (
            (worker, relative_to(worker.root, path)) for worker in self._workers.values() if worker.timeline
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
        if head is None and (worker := self._workers.get(workspace)) and worker.timeline:
            await worker.run(Timeline.checkpoint_if_quick)  # so that its steps are dated before `taken_at`
        ranges = self._ranges_of(workspace)
        changes = await asyncio.to_thread(ranges.changes, base, scope, head)
        if ranges.wants_watcher:
            self._in_background(ranges.watch)
        return changes

    async def uncommitted(self, workspace: str) -> Uncommitted:
        ranges = self._ranges_of(workspace)
        found = await asyncio.to_thread(ranges.uncommitted)
        if ranges.wants_watcher:
            self._in_background(ranges.watch)
        return found

    async def resolve(self, workspace: str, ref: str, head: str | None = None) -> str:
        """The commit that a range from `ref` starts at."""
        return await asyncio.to_thread(self._ranges_of(workspace).refs.merge_base, ref, head)

    async def commit_messages(self, workspace: str, start: str, head: str | None = None) -> list[str]:
        return await asyncio.to_thread(self._ranges_of(workspace).refs.messages, start, head, _MOST_MESSAGES)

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

    async def read(self, workspace: str, path: str) -> str | None:
        """None for a file that is missing, binary, too large, secret or outside the workspace."""
        if not (inside := relative_to(workspace, path)):
            return None
        return await asyncio.to_thread(lambda: text_of(DiskReader(workspace).read(inside).version.data))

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
        for session in sessions:
            self._session_locks.pop(session, None)
        for workspace in self._visits.forget(sessions):
            if workspace not in self._visits.workspaces and (worker := self._workers.pop(workspace, None)):
                await worker.close()
            if workspace in self._visits.workspaces:
                gone = {session for session in sessions if workspace not in self._visits.of(session)}
                await self._worker(workspace).run(functools.partial(Timeline.prune, sessions=gone))
            else:
                # Moved aside at once, so that a session that arrives now gets a folder of its own.
                with contextlib.suppress(OSError):
                    aside = self._folder_of(workspace).rename(self._scratch / uuid.uuid4().hex)
                    await asyncio.to_thread(shutil.rmtree, aside, ignore_errors=True)

    def health(self) -> list[Check]:
        return [check for worker in self._workers.values() for check in health.checks(worker)]

    async def close(self) -> None:
        await asyncio.gather(*self._recordings, return_exceptions=True)
        workers, self._workers = self._workers, {}
        await asyncio.gather(*(worker.close() for worker in workers.values()))
        while self._ranges:
            self._in_background(self._ranges.popitem()[1].close)
        await asyncio.gather(*self._background)
        await self._visits.close()
        self._router.close()

    def _worker(self, workspace: str) -> TimelineWorker:
        if workspace not in self._workers:
            for idle in self._workers.values():
                if idle.timeline and time.monotonic() - idle.last_used > _IDLE_SECONDS:
                    idle.suspend()
            changed = functools.partial(self._announce, workspace)
            self._workers[workspace] = TimelineWorker(
                workspace, self._folder_of(workspace), self._buffers, changed
            )
        return self._workers[workspace]

    def _ranges_of(self, workspace: str) -> GitRanges:
        ranges = self._ranges.pop(workspace, None) or GitRanges(workspace, self._scratch)
        self._ranges[workspace] = ranges
        if len(self._ranges) > _MOST_RANGE_WORKSPACES:
            self._in_background(self._ranges.pop(next(iter(self._ranges))).close)
        return ranges

    def _in_background(self, work: Callable[[], None]) -> None:
        future = asyncio.get_running_loop().run_in_executor(None, work)
        self._background.add(future)
        future.add_done_callback(self._background.discard)

    def _announce(self, workspace: str, writers: set[str]) -> None:
        for session in writers:
            self._visits.change(session, workspace, time.time())
        self._changed(workspace)

    def _folder_of(self, workspace: str) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16]
