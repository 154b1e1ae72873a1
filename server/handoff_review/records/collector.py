"""Listens for judgements and keeps them. Nothing here reaches the store or the log."""

import secrets
from collections import Counter

from handoff_review.records.model import Record, RecordStore
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model.events import CallEnded, HostActed, Judged, JudgeMissed
from handoff_review.text.i18n import _


class RecordCollector:
    def __init__(self, events: EventBus) -> None:
        self._events = events
        self.records = RecordStore()
        self.seen: Counter[str] = Counter()  # by agent, since the hub started
        self.missed: Counter[str] = Counter()
        self._using: dict[str, bool] = {}

    def named(self, key: str) -> Record:
        if record := self.records.get(key.lower()):
            return record
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no record {id}. Only the newest are kept, and only while the hub runs.", id=key),
            _("Run `handoff records` for the ids."),
        )

    async def on_arrival(self, arrival: Arrival) -> None:
        agent, session = arrival.agent, arrival.session
        for event in arrival.observation.events:
            record = None
            if isinstance(event, Judged):
                key, workspace = (session.id, session.workspace) if session else (None, None)
                record = Record(self._new_id(), arrival.at, agent.name, key, event.judgement, [], workspace)
                self.records.add(record)
                self.seen[agent.name] += 1
            elif isinstance(event, JudgeMissed):
                self.missed[agent.name] += 1
            elif isinstance(event, HostActed | CallEnded) and session and agent.auto_review_hint:
                record = self.records.note(session.id, event)
            if record:
                self._events.publish(Update("records", subject=record.id))
        self._notice_mode(arrival)

    def _new_id(self) -> str:
        """Random, not sequential, or a document left open over a restart would show another record."""
        while self.records.get(key := secrets.token_hex(3)):
            pass
        return key

    def _notice_mode(self, arrival: Arrival) -> None:
        """The empty view's text depends on which sessions are live and use auto-review, so refresh it."""
        session = arrival.session
        if session is None:
            return
        before = self._using.pop(session.id, None)
        if session.live:
            self._using[session.id] = bool(session.traits.auto_review)
        if before != self._using.get(session.id):
            self._events.publish(Update("records", session.workspace))
