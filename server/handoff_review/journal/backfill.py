"""Entries for sessions from before we were set up, read from the agents' own history."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from pydantic import ValidationError

from handoff_review.agents import registry
from handoff_review.agents.interface import Agent, Env
from handoff_review.changes.service import Timelines
from handoff_review.journal.model.entry import JournalEntry, by_importance
from handoff_review.journal.model.facts import SessionFacts, gather
from handoff_review.journal.repository import JournalRepository
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.runtime.faults import as_refusal
from handoff_review.runtime.validation import validated
from handoff_review.sessions.model.session import LogKind, PastSession
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.config import ConfigFile
from handoff_review.text.i18n import _
from handoff_review.text.markup import well_formed

# Text near the start of our own prompts. It identifies reviewers' sessions that our store doesn't list.
_OUR_PROMPTS = "You are a read-only reviewer"
_ANNOUNCE_EVERY = 100


@dataclass
class BackfillRun:
    per: int
    known: set[str] | None  # the repositories to fill; None for all
    dry: bool
    scanned: int = 0
    agent: str = ""  # the one being read
    newest: defaultdict[str, list[JournalEntry]] = field(
        default_factory=lambda: defaultdict(list)
    )  # by repository
    added: list[JournalEntry] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    cancel: Callable[[], object] = lambda: None
    finished: bool = False

    @property
    def progress(self) -> str:
        return _("Reading the history of {agent}. Sessions so far: {n}", agent=self.agent, n=self.scanned)


class Backfill:
    def __init__(
        self,
        journals: JournalRepository,
        sessions: SessionRepository,
        timelines: Timelines,
        config: ConfigFile,
        events: EventBus,
        tasks: BackgroundTasks,
    ) -> None:
        self._journals = journals
        self._sessions = sessions
        self._timelines = timelines
        self._config = config
        self._events = events
        self._tasks = tasks
        self.run: BackfillRun | None = None

    @property
    def working(self) -> bool:
        return bool(self.run and not self.run.finished)

    def start(self, run: BackfillRun, env: Env) -> None:
        if self.working:
            raise Refusal(Code.BUSY, _("A backfill is already running."), _("Wait for it to finish."))
        task = self._tasks.spawn("a backfill", self._fill(run, env))
        task.add_done_callback(lambda _: self._finish(run))
        self.run, run.cancel = run, task.cancel

    def _finish(self, run: BackfillRun) -> None:
        run.finished = True
        run.newest.clear()
        self._events.publish(Update("journal", event="backfilled"))

    async def _fill(self, run: BackfillRun, env: Env) -> None:
        # One agent's workspaces count for the sessions of all, so they come first.
        for step in (self._learn_workspaces, self._read):
            for name in registry.names():
                run.agent = name
                try:
                    await step(run, await asyncio.to_thread(registry.load, name), env)
                except Exception as error:
                    run.faults.append(f"{name}: {as_refusal(error).message}")
        try:
            for repository, found in run.newest.items():
                await self._add(run, repository, found)
        except Exception as error:
            run.faults.append(as_refusal(error).message)

    async def _learn_workspaces(self, run: BackfillRun, agent: Agent, env: Env) -> None:
        if run.known is None:
            return
        for folder in await asyncio.to_thread(agent.author.workspaces, env):
            if os.path.isabs(folder) and os.path.isdir(folder):
                run.known.add(await self._journals.repository_of(await self._timelines.workspace_of(folder)))

    async def _read(self, run: BackfillRun, agent: Agent, env: Env) -> None:
        """One session at a time, keeping only each repository's newest few, so that memory stays flat."""
        loop, history = asyncio.get_running_loop(), readable_history(agent, env)
        places: dict[str, tuple[str, str] | None] = {}
        thread = ThreadPoolExecutor(1)  # A history may hold a SQLite connection, which keeps to one thread.
        try:
            while past := await loop.run_in_executor(thread, next, history, None):
                run.scanned += 1
                if run.scanned % _ANNOUNCE_EVERY == 1:
                    self._events.publish(Update("journal"))
                if past.cwd not in places:
                    places[past.cwd] = await self._place(run, past.cwd)
                if (place := places[past.cwd]) and self._is_wanted(run, place[1], past):
                    workspace, repository = place
                    facts = await loop.run_in_executor(thread, _facts_of, past, workspace)
                    entry = self._journals.entry_for(repository, past.id, agent.name)
                    kept = [each for each in run.newest[repository] if each.session != past.id]
                    kept.append(entry.written_from(facts, "history", past.last_activity))
                    run.newest[repository] = by_importance(kept)[: run.per]
        finally:
            thread.submit(history.close)
            thread.shutdown(wait=False)

    async def _place(self, run: BackfillRun, cwd: str) -> tuple[str, str] | None:
        """A session's workspace and repository, if that is one to fill."""
        if not os.path.isabs(cwd):
            return None
        workspace = await self._timelines.workspace_of(cwd)
        repository = await self._journals.repository_of(workspace)
        wanted = os.path.isdir(repository) if run.known is None else repository in run.known
        return (workspace, repository) if wanted else None

    def _is_wanted(self, run: BackfillRun, repository: str, past: PastSession) -> bool:
        kept = run.newest[repository]
        could_outrank_last = bool(kept and kept[-1].is_chatter and past.files)
        if len(kept) >= run.per and past.last_activity <= kept[-1].updated and not could_outrank_last:
            return False
        prompt = next((line.text for line in past.log if line.kind is LogKind.PROMPT), "")
        ours = self._sessions.log.claimed_by(past.id) is not None or _OUR_PROMPTS in prompt[:300]
        return bool(prompt or past.files) and not ours

    async def _add(self, run: BackfillRun, repository: str, found: list[JournalEntry]) -> None:
        """Add entries without replacing one, restoring a cleared one, or exceeding `max_entries`."""
        present = self._journals.entries(repository)
        had = {entry.session for entry in [*present, *self._journals.entries(repository, cleared=True)]}
        room = max(self._config.current().journal.max_entries - len(present), 0)
        new = [entry for entry in found if entry.session not in had][:room]
        if new and not run.dry:
            await self._journals.put(repository, *new)
        run.added += new


def readable_history(agent: Agent, env: Env) -> Generator[PastSession, None, None]:
    """The agent's stored sessions, validated. A malformed one is skipped so that it hides no others."""
    for given in agent.author.history(env):
        try:
            past = validated(given)
        except ValidationError:
            continue
        names = "".join([past.id, past.cwd, *past.files])
        if "\0" not in names and well_formed(names) == names:
            yield past


def _facts_of(past: PastSession, workspace: str) -> SessionFacts:
    paths = (
        os.path.relpath(os.path.realpath(os.path.join(past.cwd, path)), workspace) for path in past.files
    )
    inside = [path for path in paths if path.split(os.sep)[0] != os.pardir]
    return gather(past.title, past.log, list(dict.fromkeys(inside)))
