"""The agent's side of a batch: its waiting tool call, or a message if that call has ended."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from handoff_review.changes.service import Timelines
from handoff_review.items.model import answer
from handoff_review.items.model.batch import Batch, BatchState, Item, proposals, title_of
from handoff_review.items.repository import BatchRepository
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.notifier import Notifier
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import ngettext

_PROGRESS_SECONDS = 15
# How long a new hub gives relays to repeat the calls that the last one left unanswered.
_REPEAT_SECONDS = 10
# How long we wait, after a turn has ended, for the agent to report that it received the call's result.
_CONFIRM_SECONDS = 5


@dataclass(frozen=True)
class ToolCall:
    key: str  # the same when a relay repeats the call
    id: str | None  # the agent's own id for the call
    interrupted: asyncio.Event
    # Takes the seconds waited and a line for the person. None if the agent didn't ask for progress.
    report: Callable[[float, str], Awaitable[None]] | None


@dataclass(frozen=True)
class ToolResult:
    structured: dict[str, Any]
    text: str


@dataclass
class _Waiter:
    batch: str
    session: str | None
    call: str | None
    interrupted: asyncio.Event
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    # The agent reported the call as done, yet still takes its result whenever that comes.
    backgrounded: bool = False
    # The turn ended during the call: either a subagent is still waiting for it, or nobody is.
    turn_ended: bool = False
    answered_at: float = 0


class WaitingCalls:
    def __init__(
        self,
        batches: BatchRepository,
        sessions: SessionRepository,
        outbox: Outbox,
        notifier: Notifier,
        timelines: Timelines,
        events: EventBus,
        tasks: BackgroundTasks,
    ) -> None:
        self._batches = batches
        self._sessions = sessions
        self._outbox = outbox
        self._notifier = notifier
        self._timelines = timelines
        self._events = events
        self._tasks = tasks
        self._waiters: dict[str, _Waiter] = {}  # both by batch id
        self._unconfirmed: dict[str, _Waiter] = {}
        self._repeats_until: float | None = time.monotonic() + _REPEAT_SECONDS

    async def ask(self, caller: Caller, tool: ToolCall, title: str, given: Sequence[Item]) -> ToolResult:
        batch = next((each for each in self._batches.stored.all() if each.key == tool.key), None)
        if not batch:
            items = await asyncio.to_thread(proposals, given)
            repository = await self._timelines.repository_of(await caller.workspace(self._timelines))
            batch = Batch(
                "none", title_of(title), items, tool.key, caller.session, repository, time.time(), tool.id
            )
            if not items:
                return _tool_result(batch)
            if not await self._someone_is_there(batch):
                return _tool_result(batch, answer.NOBODY_THERE)
            batch.id = self._batches.next_id()
            self._batches.add(batch)
        waiter = _Waiter(batch.id, batch.session, batch.call, tool.interrupted)
        if batch.waiting:
            await self._wait(batch, waiter, tool)
        batch = self._end_call(batch.id, received=not tool.interrupted.is_set())
        if batch.answered and batch.call and not waiter.backgrounded:
            waiter.answered_at, self._unconfirmed[batch.id] = time.monotonic(), waiter
        return _tool_result(batch)

    async def handed_over(self, key: str) -> None:
        """Returns once a call that was waiting for this closed batch has taken its answer."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._events.until(lambda: key not in self._waiters), _CONFIRM_SECONDS)

    async def _someone_is_there(self, batch: Batch) -> bool:
        session = self._sessions.get(batch.session)
        unattended = session is not None and session.traits.attended is False
        return not unattended or await self._batches.has_editor(batch.repository)

    async def _wait(self, batch: Batch, waiter: _Waiter, tool: ToolCall) -> None:
        if batch.released:
            with self._batches.editing(batch.id) as stored:
                stored.released = False
        self._waiters[batch.id] = waiter
        message = ngettext(
            "Waiting for your verdict on {n} item: use your editor, or run `handoff items decide {id}`",
            "Waiting for your verdict on {n} items: use your editor, or run `handoff items decide {id}`",
            len(batch.items),
            id=batch.id,
        )

        async def still_waiting() -> bool:
            return any(each.id == batch.id and each.waiting for each in self._batches.stored.all())

        if not tool.report and (session := self._sessions.get(batch.session)):
            self._tasks.spawn("a notice", self._notifier.notify(session, message, still_waiting))
        ends = [asyncio.create_task(event.wait()) for event in (waiter.closed, waiter.interrupted)]
        try:
            while not any(end.done() for end in ends):
                if tool.report:
                    await tool.report(round(time.time() - batch.created, 1), message)
                await asyncio.wait(ends, timeout=_PROGRESS_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiters[batch.id]
            for end in ends:
                end.cancel()

    def _end_call(self, key: str, *, received: bool) -> Batch:
        with self._batches.editing(key) as batch:
            batch.answered = received and batch.state is BatchState.SETTLED
            batch.released = not batch.answered
        if batch.answered and batch.delivery:
            self._outbox.withdraw(batch.delivery)
        self._send_if_owed(batch)
        return batch

    def on_update(self, update: Update) -> None:
        if update.view != "items" or update.event != "closed" or not update.subject:
            return
        if waiter := self._waiters.get(update.subject):
            waiter.closed.set()
        else:
            self._send_if_owed(self._batches.get(update.subject))

    async def on_arrival(self, arrival: Arrival) -> None:
        """Watch the session's events too, since some agents abandon a call without cancelling it."""
        for waiter in [*self._waiters.values(), *self._unconfirmed.values()]:
            if arrival.session and waiter.session == arrival.session.id:
                for event in arrival.observation.events:
                    self._follow(waiter, event)

    def _follow(self, waiter: _Waiter, event: events.Event) -> None:
        match event:
            case events.CallEnded(call, succeeded) if call == waiter.call and waiter.answered_at:
                # The agent may have abandoned the call just as we answered it.
                if self._unconfirmed.pop(waiter.batch, None) and succeeded is False:
                    self._end_call(waiter.batch, received=False)
            case events.CallEnded(call, succeeded=True) if call == waiter.call:
                waiter.backgrounded = True
            case events.CallEnded(call) if call == waiter.call:
                waiter.interrupted.set()
            case events.SessionEnded():
                waiter.interrupted.set()
            case events.TurnEnded(interrupted=True) if not waiter.backgrounded:
                waiter.interrupted.set()
            case events.TurnEnded() if not waiter.answered_at:
                waiter.turn_ended = True

    async def tick(self) -> None:
        now = time.monotonic()
        for waiter in [
            each for each in self._unconfirmed.values() if now > each.answered_at + _CONFIRM_SECONDS
        ]:
            del self._unconfirmed[waiter.batch]
            if waiter.turn_ended:
                self._end_call(waiter.batch, received=False)
        if self._repeats_until and now > self._repeats_until:
            self._repeats_until = None
            for batch in self._batches.stored.all():
                if batch.owed or (batch.waiting and not batch.released and batch.id not in self._waiters):
                    self._end_call(batch.id, received=False)

    def _send_if_owed(self, batch: Batch) -> None:
        may_be_repeated = self._repeats_until and not batch.released
        session = self._batches.recipient_of(batch)
        if batch.owed and session and batch.id not in self._waiters and not may_be_repeated:
            self._tasks.spawn("a delivery", self._outbox.attempt(self._queue(batch, session)))

    async def resend(self, batch: Batch, session: str) -> None:
        self._outbox.check_rate(session)
        if batch.delivery:
            self._outbox.withdraw(batch.delivery)
        await self._outbox.attempt(self._queue(batch, session))

    def _queue(self, batch: Batch, session: str) -> str:
        queueing = self._outbox.queueing(session, "items", batch.id, answer.late_message(batch))
        with queueing as delivery, self._batches.stored.editing(batch.id) as stored:
            stored.session, stored.delivery, stored.answered = session, delivery, False
        return delivery


def _tool_result(batch: Batch, summary: str | None = None) -> ToolResult:
    return ToolResult(answer.structured(batch, summary), answer.readable(batch, summary))
