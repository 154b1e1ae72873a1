"""What the items commands and views work with."""

from dataclasses import dataclass

from handoff_review.changes.service import Timelines
from handoff_review.items.repository import BatchRepository
from handoff_review.items.waiting_calls import WaitingCalls
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository


@dataclass(frozen=True)
class ItemServices:
    batches: BatchRepository
    waiting_calls: WaitingCalls
    sessions: SessionRepository
    outbox: Outbox
    timelines: Timelines
