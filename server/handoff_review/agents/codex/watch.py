"""What a live session's hooks leave out, read from its rollout.

No hook has a command's exit code, and none fires for a refused call, a failed turn, or a turn that
no prompt began. Each hook first catches up here, so events from both sources stay in order.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from handoff_review.agents.codex import delivery, hooks
from handoff_review.agents.codex.calls import RecentCalls
from handoff_review.agents.codex.guardian.collector import Guardian
from handoff_review.agents.codex.home import TITLE, Home
from handoff_review.agents.codex.rollout import call_end, marks, text_of, unpack
from handoff_review.agents.interface import Observation, Payload
from handoff_review.agents.shared import unknown_shapes
from handoff_review.agents.shared.json_lines import POLL_SECONDS, Row, Tail
from handoff_review.sessions.model import events
from handoff_review.sessions.model.delivery import delivery_ids_in
from handoff_review.sessions.model.events import Event
from handoff_review.sessions.model.session import Activity, Session, Traits

_IDLE_POLL_SECONDS = 0.25
_PLAN_APPROVAL = "Implement the plan."
_SETTINGS = ("session_meta", "turn_context", "thread_settings_applied", "Plan")
_CALLS = ("CommandExecution", "FileChange", "McpToolCall")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_ANSWER = "raw_response_completed"
_TURNS = ("task_started", "task_complete", "turn_aborted")


class RolloutWatcher:
    def __init__(self, session: Session, rollout: Path) -> None:
        self.busy = session.activity is Activity.BUSY
        self.interrupted = False  # the last turn was interrupted, which pauses Codex's queue
        self.in_flight: list[str] = []  # given to a running turn, and not in its history yet
        self._id = session.id
        self._home = Home.of(session)
        self._shared = hooks.is_shared(session.traits)
        self._since = time.time()
        wanted = (*marks(*_SETTINGS, *_CALLS, *_OUTPUTS, *_TURNS, _ANSWER), '"role":"developer"')
        self._rollout = Tail.from_end(rollout, wanted)
        self._titles = Tail(self._home.titles, holding=(session.id,))
        self._calls = RecentCalls()
        self._guardian = Guardian(session.id, rollout, self._calls)
        self._traits: dict[str, Any] = {}
        self._told = Traits()
        self._plan = ""
        self._turn: str | None = None  # the id of the running turn, if we saw it start
        self._may_be_judged = False
        self._turn_lacks_listener = self.busy
        self._dropped: list[str] = []
        self._dropped_at = 0.0
        self._woken = asyncio.Event()

    async def follow(self) -> AsyncIterator[Observation]:
        listener: asyncio.Task[None] | None = None
        self._traits = await asyncio.to_thread(self._read_the_past) | self._traits
        try:
            while True:
                self._woken.clear()
                if self._needs_listener() and (listener is None or listener.done()):
                    self._turn_lacks_listener = False
                    listener = asyncio.create_task(self._guardian.listen(self._home, self._woken.set))
                happened, traits = tuple(self._catch_up()), self._new_traits()
                if happened or traits:
                    yield Observation(self._id, "", happened, traits or Traits())
                # Store dropped messages after a pause, in case the next turn picked them up.
                while self._dropped and time.time() - self._dropped_at > _IDLE_POLL_SECONDS:
                    await delivery.store(self._home, self._id, self._dropped.pop(0))
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS if self.busy else _IDLE_POLL_SECONDS):
                        await self._woken.wait()
        finally:
            if listener:
                listener.cancel()

    def around(self, payload: Payload, told: Observation) -> Observation:
        """A hook's observation, preceded by the rollout's events that came before it."""
        happened = list(self._catch_up(last=payload["hook_event_name"] == "SessionEnd"))
        for event in told.events:
            happened += self._handle(event, payload)
        self._shared = hooks.is_shared(told.traits) if told.traits.address else self._shared
        self._woken.set()
        return replace(told, events=tuple(happened), traits=replace(told.traits, **self._traits))

    def _needs_listener(self) -> bool:
        return self._turn_lacks_listener and self._shared and bool(self._traits.get("auto_review"))

    def _new_traits(self) -> Traits | None:
        for row in self._titles.read():
            self._traits["title"] = row.get("thread_name")
        before, self._told = self._told, Traits(**self._traits)
        return None if before == self._told else self._told

    def _read_the_past(self) -> dict[str, Any]:
        traits: dict[str, Any] = {}
        for row in Tail(self._rollout.path, holding=marks(*_SETTINGS)).read():
            with unknown_shapes.skipping(TITLE, "transcript"):
                kind, body = unpack(row)
                traits |= _traits_in(kind, body)
                self._plan = body["text"] if kind == "Plan" else self._plan
        for row in self._titles.read():
            traits["title"] = row.get("thread_name")
        self._guardian.begin(self._since)
        return traits

    def _handle(self, event: Event, payload: Payload) -> Iterator[Event]:
        match event:
            case events.Prompted(text):
                self._begin_turn(payload.get("turn_id"))
                if text == _PLAN_APPROVAL and self._plan:
                    yield events.PlanApproved(self._plan)
                    event = replace(event, by_person=False)
            case events.TurnEnded():
                yield from self._end_turn(event.interrupted)
            case events.CallStarted():
                self._calls.start(event)
            case events.CallWaiting():
                self._may_be_judged = self._traits.get("auto_review", True)
                request = hooks.call_of(payload)
                event = events.CallWaiting(call := self._calls.asking(request))
                if call and not self._shared and not payload.get("agent_id"):
                    self._guardian.gaps.asked.append(replace(request, call=call))
            case events.CallEnded():
                self._guardian.gaps.ran.add(event.call)
                if not self._calls.end(event):
                    return
        yield event

    def _begin_turn(self, turn: str | None) -> None:
        self._turn_lacks_listener = self._turn_lacks_listener or not self.busy
        self.busy, self._turn = True, turn

    def _end_turn(self, interrupted: bool) -> Iterator[Event]:
        self.busy, self.interrupted = False, interrupted
        self._calls.end_all()
        yield from self._guardian.end_turn()

    def _catch_up(self, *, last: bool = False) -> Iterator[Event]:
        # A judgement comes before the end of the call that it is about.
        rows = list(self._rollout.read())
        for event in self._guardian.collect(expected=self._may_be_judged, last=last):
            self._may_be_judged = False
            yield event
        for row in rows:
            with unknown_shapes.skipping(TITLE, "transcript"):
                kind, body = unpack(row)
                self._traits |= _traits_in(kind, body)
                yield from self._turn_row(kind, body) if kind in _TURNS else self._other_row(kind, body)

    def _turn_row(self, kind: str, body: Row) -> Iterator[Event]:
        if kind == "task_started":
            # A turn with no prompt, as after our own delivery. A prompt's turn is reported by its hook.
            if not self.busy and not (body.get("turn_attribution") or {}).get("turn_trigger"):
                self._begin_turn(body.get("turn_id"))
                yield events.Prompted("", by_person=False)
            return
        interrupted = kind == "turn_aborted"
        if interrupted:  # Esc discards messages that the turn hadn't read yet
            self._dropped, self._dropped_at = self._dropped + self.in_flight, time.time()
        self.in_flight.clear()
        self._may_be_judged = False
        if self.busy and self._turn in (None, body.get("turn_id")):
            yield from self._end_turn(interrupted)
            yield events.TurnEnded(body.get("last_agent_message") or "", interrupted)

    def _other_row(self, kind: str, body: Row) -> Iterator[Event]:
        if kind == "Plan":
            self._plan = body["text"]
        elif kind in _CALLS and self._calls.is_open(body["id"]):
            self._calls.end(ended := call_end(body))
            yield ended
        elif kind in _OUTPUTS:
            yield from self._output_row(body, text_of(body.get("output")))
        elif kind == _ANSWER and body.get("guardian"):
            self._guardian.gaps.answers += 1
        elif kind == "message":
            text = text_of(body.get("content"))
            yield from map(events.Delivered, delivery_ids_in(text))
            yield from self._guardian.overruled(text)

    def _output_row(self, body: Row, text: str) -> Iterator[Event]:
        self._guardian.gaps.note_output(body.get("call_id", ""), text)
        if body.get("name") == delivery.SOURCE and not body.get("call_id"):
            for parts in (self.in_flight, self._dropped):
                parts[:] = [part for part in parts if part != text]
            yield from map(events.Delivered, delivery_ids_in(text))
        elif self._calls.is_open(body.get("call_id")) and "Process running with session ID" not in text[:200]:
            self._calls.end(refused := events.CallEnded(body["call_id"], False, text, 0))
            yield refused


def _traits_in(kind: str, body: Row) -> dict[str, Any]:
    if kind not in _SETTINGS:
        return {}
    settings = body.get("thread_settings") or body
    judge = settings.get("approvals_reviewer")
    traits = {
        "provider": settings.get("model_provider_id") or settings.get("model_provider"),
        "auto_review": judge != "user" if judge else None,
    }
    return {name: value for name, value in traits.items() if value is not None}
