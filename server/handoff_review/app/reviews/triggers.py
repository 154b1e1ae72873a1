"""`start_on`: a review, or the next round of one, starts by itself. No feedback is sent."""

from handoff_review.app.reviews import starting
from handoff_review.app.reviews.book import Book
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.callers import own_call
from handoff_review.app.sessions.intake import Arrival, Intake
from handoff_review.core import events
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.session import Session
from handoff_review.core.words import _


class Triggers(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._heads: dict[str, str | None] = {}  # by call: HEAD before a command that may commit
        self._committed: set[str] = set()
        app.service(Intake).listeners.append(self._on_arrival)

    async def _on_arrival(self, arrival: Arrival) -> None:
        if not (session := arrival.session):
            return
        for event in arrival.observation.events:
            if isinstance(event, events.CallStarted) and "commit" in event.command:
                if self.app.config.current().review.start_on == "commit":
                    self._heads[event.call] = await self._head(session)
            elif isinstance(event, events.CallEnded) and event.call in self._heads:
                if self._heads.pop(event.call) != await self._head(session):
                    self._committed.add(session.id)
            elif isinstance(event, events.TurnEnded) and not event.interrupted and self._is_due(session):
                self._committed.discard(session.id)
                self.app.spawn("start_on", self._start(session))

    def _is_due(self, session: Session) -> bool:
        return session.id in self._committed or self.app.config.current().review.start_on == "turn"

    async def _head(self, session: Session) -> str | None:
        return (await self.app.timelines.head(await self.app.timelines.workspace_of(session.cwd)))[1]

    async def _start(self, session: Session) -> None:
        call = own_call(self.app, session)
        review = self.app.service(Book).open_for(await call.workspace(), session.id)
        try:
            if not review:
                await starting.start(call, starting.Start())
            elif not review.looping:
                await starting.revise(call, starting.Revise(review=review.id))
        except Refusal as refusal:
            if refusal.code not in (Code.NO_CHANGES, Code.BUSY, Code.MAX_ROUNDS, Code.ALREADY_ACTIVE):
                text = _("No review started. {cause} {next}", cause=refusal.message, next=refusal.next_step)
                await self.app.service(Intake).notify(session, text)
