"""The agent's side of a batch: its waiting call, and a message in place of a call that has gone."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from handoff_review.app.command import Call
from handoff_review.app.courier import Courier
from handoff_review.app.items.desk import Desk
from handoff_review.app.news import Change
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.intake import Arrival, Intake
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core import events
from handoff_review.core.items import answer
from handoff_review.core.items.batch import Batch, Item, State, proposals, title_of
from handoff_review.core.words import ngettext

_PROGRESS_SECONDS = 15
# How long a new hub gives relays to repeat the calls that the last one left unanswered.
_REPEAT_SECONDS = 10


@dataclass(frozen=True)
class ToolCall:
    key: str  # the same when a relay repeats the call
    id: str | None  # the agent's own
    interrupted: asyncio.Event
    report: Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Answer:
    structured: dict[str, Any]
    text: str


@dataclass
class _Waiter:
    interrupted: asyncio.Event
    call: str | None
    session: str | None
    # Claude Code reports a long call as done and still takes its result, whenever that comes.
    backgrounded: bool = False
    closed: asyncio.Event = field(default_factory=asyncio.Event)


class Calls(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._desk = app.service(Desk)
        self._waiters: dict[str, _Waiter] = {}
        self._unconfirmed: dict[tuple[str | None, str | None], str] = {}  # batches, by session and call
        self._repeats_until: float | None = time.monotonic() + _REPEAT_SECONDS
        app.news.listen(self._on_change)
        app.service(Intake).listeners.append(self._on_arrival)

    async def ask(self, call: Call, tool: ToolCall, title: str, given: Sequence[Item]) -> Answer:
        batch = next((each for each in self._desk.stored.all() if each.key == tool.key), None)
        if not batch:
            items = await asyncio.to_thread(proposals, given)
            repository = await self._repository(call)
            batch = Batch(
                "none", title_of(title), items, tool.key, call.session, repository, time.time(), tool.id
            )
            if not items:
                return Answer(answer.structured(batch), answer.readable(batch))
            if not await self._someone_is_there(batch):
                return Answer(answer.structured(batch), answer.readable(batch, answer.NOBODY_THERE))
            batch.id = self._desk.next_id()
            self._desk.add(batch)
        if batch.waiting and not batch.released:
            await self._wait(batch, tool)
        batch = self._end_call(batch.id, heard=not tool.interrupted.is_set())
        return Answer(answer.structured(batch), answer.readable(batch))

    async def handed_over(self, key: str) -> None:
        """Returns once a call that was waiting for this closed batch has taken its answer."""
        await self.app.news.until(lambda: key not in self._waiters)

    async def _repository(self, call: Call) -> str:
        session = self.app.service(Sessions).get(call.session)
        return await self.app.timelines.repository_of(
            session.workspace if session else await call.workspace()
        )

    async def _someone_is_there(self, batch: Batch) -> bool:
        session = self.app.service(Sessions).get(batch.session)
        unattended = session is not None and session.traits.attended is False
        return not unattended or await self._desk.has_editor(batch.repository)

    async def _wait(self, batch: Batch, tool: ToolCall) -> None:
        waiter = self._waiters[batch.id] = _Waiter(tool.interrupted, batch.call, batch.session)
        message = ngettext(
            "Waiting for your verdict on {n} item: use your editor, or run `handoff items decide {id}`",
            "Waiting for your verdict on {n} items: use your editor, or run `handoff items decide {id}`",
            len(batch.items),
            id=batch.id,
        )
        ends = [asyncio.create_task(event.wait()) for event in (waiter.closed, waiter.interrupted)]
        try:
            while not any(end.done() for end in ends):
                await tool.report(message)
                await asyncio.wait(ends, timeout=_PROGRESS_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._waiters.pop(batch.id, None)
            for end in ends:
                end.cancel()

    def _end_call(self, key: str, *, heard: bool) -> Batch:
        with self._desk.editing(key) as batch:
            batch.answered = heard and batch.state is State.SETTLED
            batch.released = not batch.answered
        if batch.answered and batch.delivery:
            self.app.service(Courier).withdraw(batch.delivery)
        elif batch.answered and batch.call:
            self._unconfirmed[batch.session, batch.call] = key
        self._send_if_owed(batch)
        return batch

    def _on_change(self, change: Change) -> None:
        if change.view != "items" or change.event != "closed" or not change.subject:
            return
        if waiter := self._waiters.get(change.subject):
            waiter.closed.set()
        else:
            self._send_if_owed(self._desk.get(change.subject))

    async def _on_arrival(self, arrival: Arrival) -> None:
        """Not every agent cancels a call that it gives up on, so its own events count too."""
        if not arrival.session or not (self._waiters or self._unconfirmed):
            return
        session = arrival.session.id
        for event in arrival.observation.events:
            if isinstance(event, events.CallEnded):
                self._on_call_ended(session, event)
        over = arrival.has(events.SessionEnded)
        for waiter in self._waiters.values():
            abandoned = waiter.call and not waiter.backgrounded and arrival.has(events.TurnEnded)
            if waiter.session == session and (over or abandoned):
                waiter.interrupted.set()

    def _on_call_ended(self, session: str, event: events.CallEnded) -> None:
        for waiter in self._waiters.values():
            if (waiter.session, waiter.call) == (session, event.call):
                waiter.backgrounded = event.succeeded is True
                if not waiter.backgrounded:
                    waiter.interrupted.set()
        # The agent gave up just as the verdicts left.
        if (key := self._unconfirmed.pop((session, event.call), None)) and event.succeeded is False:
            self._end_call(key, heard=False)

    async def tick(self) -> None:
        if self._repeats_until and time.monotonic() > self._repeats_until:
            self._repeats_until = None
            for batch in self._desk.stored.all():
                self._send_if_owed(batch)

    def _send_if_owed(self, batch: Batch) -> None:
        may_be_repeated = self._repeats_until and not batch.released
        if not batch.owed or not batch.session or batch.id in self._waiters or may_be_repeated:
            return
        courier = self.app.service(Courier)
        # A crash between queueing it and noting that must not queue a second one.
        sent = [each.id for each in courier.stored.all() if (each.view, each.subject) == ("items", batch.id)]
        delivery = (
            sent[0] if sent else courier.queue(batch.session, "items", batch.id, answer.late_message(batch))
        )
        with self._desk.editing(batch.id) as stored:
            stored.delivery = delivery
        self.app.spawn("a delivery", courier.attempt(delivery))
