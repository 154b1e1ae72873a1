"""`start_on`: a review, or the next round of one, starts by itself. No feedback is sent."""

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands import start
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import hub_caller
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import _


class Triggers:
    def __init__(self, services: ReviewServices) -> None:
        self.services = services
        self._heads: dict[str, str | None] = {}  # by call: HEAD before a command that may commit
        self._committed: set[str] = set()

    async def on_arrival(self, arrival: Arrival) -> None:
        if not (session := arrival.session):
            return
        for event in arrival.observation.events:
            if isinstance(event, events.CallStarted) and "commit" in event.command:
                if self.services.config.current().review.start_on == "commit":
                    self._heads[event.call] = await self._head(session)
            elif isinstance(event, events.CallEnded) and event.call in self._heads:
                if self._heads.pop(event.call) != await self._head(session):
                    self._committed.add(session.id)
            elif isinstance(event, events.TurnEnded) and not event.interrupted and self._is_due(session):
                self._committed.discard(session.id)
                self.services.tasks.spawn("start_on", self._start(session))

    def _is_due(self, session: Session) -> bool:
        return session.id in self._committed or self.services.config.current().review.start_on == "turn"

    async def _head(self, session: Session) -> str | None:
        return (await self.services.timelines.head(await self.services.timelines.workspace_of(session.cwd)))[
            1
        ]

    async def _start(self, session: Session) -> None:
        services, caller = self.services, hub_caller(self.services.sessions, session)
        review = self.services.reviews.open_for(await caller.workspace(services.timelines), session.id)
        try:
            if not review:
                await start.start(services, caller, start.Start())
            elif not review.looping:
                await start.revise(services, caller, start.Revise(review=review.id))
        except Refusal as refusal:
            if refusal.code not in (Code.NO_CHANGES, Code.BUSY, Code.MAX_ROUNDS, Code.ALREADY_ACTIVE):
                text = _("No review started. {cause} {next}", cause=refusal.message, next=refusal.next_step)
                await self.services.notifier.notify(session, text)
