"""Getting a message into a session, once, and knowing whether it arrived."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from handoff_review.agents import registry
from handoff_review.agents.interface import Handover
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.model.delivery import Delivery, delivery_ids_in, new_delivery_id
from handoff_review.sessions.model.parents import may_be_allowed_more
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.config import ConfigFile
from handoff_review.store.documents import Documents
from handoff_review.text.i18n import _

_HANDOVER_SECONDS = 20


class Outbox:
    def __init__(
        self,
        database: sqlite3.Connection,
        sessions: SessionRepository,
        config: ConfigFile,
        events: EventBus,
        tasks: BackgroundTasks,
    ) -> None:
        self._sessions = sessions
        self._config = config
        self._events = events
        self._tasks = tasks
        self.stored = Documents(database, "deliveries", Delivery)
        self._checked: dict[str, float] = {}
        self._queued = {each.id for each in self.stored.all() if each.state == "queued"}

    def resume(self) -> None:
        """Send what the last hub left queued."""
        for delivery in self._queued_where(lambda each: each.unsent):
            self._tasks.spawn("a delivery", self.attempt(delivery.id))

    def check_rate(self, session: str) -> None:
        limit = self._config.current().review.max_deliveries_per_minute
        recent = [each for each in self.stored.all() if each.created > time.time() - 60]
        if sum(each.session == session for each in recent) >= limit:
            raise Refusal(
                Code.RATE_LIMIT,
                _("This session has been sent {n} messages in the last minute.", n=limit),
                _("Wait a minute, or raise `review.max_deliveries_per_minute`."),
            )

    @contextmanager
    def queueing(
        self, session: str, view: str, subject: str, body: str, *, automatic: bool = False
    ) -> Iterator[str]:
        """Queue a message, in the same transaction as the caller's edit that records its id.

        Call `attempt` to send it. Otherwise it waits for the session's next event.
        """
        delivery = Delivery(new_delivery_id(), session, view, subject, body, time.time(), automatic)
        with self.stored.adding(delivery):
            yield delivery.id
        self._queued.add(delivery.id)
        self._events.publish(Update(view, subject=subject))

    async def attempt(self, key: str) -> None:
        delivery = self.stored.get(key)
        session = self._sessions.get(delivery.session) if delivery else None
        if not delivery or not delivery.unsent or not session:
            return
        self._update(key, handed_over=True, waiting_for=_unconfirmed())
        handover = await self._hand_over(delivery, session)
        waiting_for = handover.waiting_for or _unconfirmed()
        self._update(key, handed_over=handover.sent, waiting_for=waiting_for)

    def withdraw(self, key: str) -> None:
        self._update(key, state="withdrawn", waiting_for="", body="")

    def explain_wait(self, key: str, why: str) -> None:
        self._update(key, waiting_for=why)

    async def _hand_over(self, delivery: Delivery, session: Session) -> Handover:
        author, contact = registry.load(session.agent).author, self._sessions.contact(session)
        if not session.live:
            return Handover(False, _("The session has ended. It gets this when you resume it."))
        if may_be_allowed_more(session, self._sessions.of_task(session.id)):
            return Handover(
                False,
                _("The new session may be allowed more than the old, so it gets this with your next prompt."),
            )
        try:
            async with asyncio.timeout(_HANDOVER_SECONDS):
                if delivery.automatic and await author.speaks_as_person(contact):
                    return Handover(
                        False, _("The agent would take this for your own word. Send it yourself.")
                    )
                return await author.deliver(contact, delivery.text)
        except TimeoutError:
            return Handover(True)
        except Exception as error:
            # It may have been sent before the error, so leave any resend to the person.
            return Handover(True, f"{as_refusal(error).message} {_unconfirmed()}")

    async def on_arrival(self, arrival: Arrival) -> None:
        session = arrival.session
        if not session or not self._queued:
            return
        seen = _ids_seen(arrival)
        for delivery in self._queued_where(lambda each: each.session == session.id):
            if delivery.id in seen:
                self.confirm(delivery.id)
            elif delivery.unsent and len(delivery.text) <= arrival.room:
                self._update(delivery.id, handed_over=True, waiting_for=_unconfirmed())
                arrival.answer.context.append(delivery.text)
            elif delivery.unsent and arrival.has(events.SessionStarted, events.Prompted, events.TurnEnded):
                self._tasks.spawn("a delivery", self.attempt(delivery.id))
            elif delivery.handed_over and arrival.has(events.TurnEnded, events.SessionEnded):
                await self._look_in_transcript(delivery, session)

    async def tick(self) -> None:
        now = time.time()
        for delivery in self._queued_where(lambda each: each.handed_over):
            session = self._sessions.get(delivery.session)
            looked = self._checked.get(delivery.id, 0)
            # The transcript may be written a little after the session's last event.
            if session and looked < max(session.last_activity, delivery.created) + 10:
                self._checked[delivery.id] = now
                await self._look_in_transcript(delivery, session)

    async def _look_in_transcript(self, delivery: Delivery, session: Session) -> None:
        author = registry.load(session.agent).author
        if await asyncio.to_thread(author.has_received, self._sessions.contact(session), delivery.id):
            self.confirm(delivery.id)

    def confirm(self, key: str) -> None:
        self._update(key, state="delivered", handed_over=True, waiting_for="", body="")

    def _queued_where(self, wanted: Callable[[Delivery], bool]) -> list[Delivery]:
        found = [each for key in self._queued if (each := self.stored.get(key)) and wanted(each)]
        return sorted(found, key=lambda each: each.created)

    def _update(self, key: str, **changes: object) -> None:
        """Update a delivery only while it is queued: it may be confirmed before `attempt` returns."""
        if key not in self._queued:
            return
        with self.stored.editing(key) as delivery:
            vars(delivery).update(changes)
        if delivery.state != "queued":
            self._queued.discard(key)
            self._checked.pop(key, None)
        self._events.publish(Update(delivery.view, subject=delivery.subject))


def _ids_seen(arrival: Arrival) -> set[str]:
    seen = set()
    for event in arrival.observation.events:
        if isinstance(event, events.Prompted):
            seen.update(delivery_ids_in(event.text))
        elif isinstance(event, events.Delivered):
            seen.add(event.delivery)
    return seen


def _unconfirmed() -> str:
    return _("It is on its way. If the session never takes it in, resend it.")
