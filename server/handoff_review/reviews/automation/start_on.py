"""`start_on`: a review, or the next round of one, starts by itself. Only `review.auto` sends feedback."""

import os
from collections.abc import Awaitable, Iterable
from dataclasses import replace

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands import draft, revise, start
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.transitions import lifecycle
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.callers import Caller, hub_caller
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Activity, LogKind, Session
from handoff_review.sessions.notifier import Notifier
from handoff_review.text.i18n import _


class StartOn:
    def __init__(self, services: ReviewServices, notifier: Notifier, tasks: BackgroundTasks) -> None:
        self._services = services
        self._notifier = notifier
        self._tasks = tasks
        # By call and workspace: HEAD before a command that may commit.
        self._heads: dict[str, dict[str, str | None]] = {}
        self._committed: set[str] = set()  # sessions that have committed in their current turn
        self._held_up: set[str] = set()  # sessions whose work was due while their reviewer was busy

    async def on_arrival(self, arrival: Arrival) -> None:
        if not (session := arrival.session):
            return
        for event in arrival.observation.events:
            if isinstance(event, events.CallStarted) and "commit" in event.command:
                if self._setting == "commit":
                    here = await self._services.timelines.workspace_of(session.cwd)
                    self._heads[event.call] = await self._heads_of({here, *_workspaces(session)})
            elif isinstance(event, events.CallEnded) and event.call in self._heads:
                before = self._heads.pop(event.call)
                if before != await self._heads_of(before):
                    self._committed.add(session.id)
            elif isinstance(event, events.TurnEnded) and not event.interrupted and self._is_due(session):
                self._start_soon(session)

    def on_update(self, update: Update) -> None:
        """A session in mid-turn stays due until that turn ends."""
        if update.view != "reviews" or update.event not in ("settled", "answered", "unchanged"):
            return
        for session in filter(None, map(self._services.sessions.get, list(self._held_up))):
            if session.activity is not Activity.BUSY:
                self._start_soon(session)

    @property
    def _setting(self) -> str:
        return self._services.config.current().review.start_on

    def _is_due(self, session: Session) -> bool:
        return session.id in self._committed | self._held_up or self._setting == "turn"

    async def _heads_of(self, workspaces: Iterable[str]) -> dict[str, str | None]:
        timelines = self._services.timelines
        return {each: (await timelines.head(each))[1] for each in workspaces if os.path.isdir(each)}

    def _start_soon(self, session: Session) -> None:
        self._committed.discard(session.id)
        self._held_up.discard(session.id)
        self._tasks.spawn("start_on", self._start(session))

    async def _start(self, session: Session) -> None:
        """In each workspace that the session has changed."""
        session = self._services.sessions.current(session.id) or session
        services, caller = self._services, hub_caller(self._services.sessions, session)
        reviews = services.reviews.open_of(session.id)
        for review in reviews:
            if not review.looping and os.path.isdir(review.workspace):
                await self._attempt(session, self._revise(caller, review))
        for workspace in _workspaces(session) - {each.workspace for each in reviews}:
            await self._attempt(session, self._start_first(replace(caller, cwd=workspace)))

    async def _revise(self, caller: Caller, review: Review) -> None:
        """With nothing new, a round that is running or at its limit needs no notice."""
        services = self._services
        if not review.round.snapshot or not (await services.unreviewed.for_next_brief(review)).changes.empty:
            await revise.revise(services, caller, revise.Revise(review=review.id))
            # Only the person's prompt starts a loop again, or one that had stopped would simply go on.
            if services.config.current().review.auto and not review.base and self._is_new_work(review):
                services.reviews.update(review.id, lifecycle.start_loop)

    def _is_new_work(self, review: Review) -> bool:
        """A slash command is no prompt: it may be the very `stop`."""
        log = self._services.sessions.log.read(review.recipient) if review.recipient else ()
        return any(
            each.kind in (LogKind.PROMPT, LogKind.PLAN) and each.at > review.round.opened for each in log
        )

    async def _start_first(self, caller: Caller) -> None:
        """With no changes here, `start` takes another workspace's, and would replace its failed review."""
        services = self._services
        changes = (await services.subjects.choose(caller, draft.Start(), "next")).changes
        if not changes.empty and not services.reviews.open_for(changes.workspace, caller.session):
            await start.start(services, caller, draft.Start())

    async def _attempt(self, session: Session, command: Awaitable[object]) -> None:
        try:
            await command
        except Refusal as refusal:
            if refusal.code is Code.BUSY:
                self._held_up.add(session.id)
            elif refusal.code not in (Code.NO_CHANGES, Code.ALREADY_ACTIVE, Code.DUPLICATE):
                text = _("No review started. {cause} {next}", cause=refusal.message, next=refusal.next_step)
                await self._notifier.notify(session, text)


def _workspaces(session: Session) -> set[str]:
    return set(filter(os.path.isdir, (session.workspace, *session.elsewhere)))
