"""What the records commands and views work with."""

from dataclasses import dataclass

from handoff_review.changes.service import Timelines
from handoff_review.records.collector import RecordCollector
from handoff_review.sessions.repository import SessionRepository


@dataclass(frozen=True)
class RecordServices:
    collector: RecordCollector
    sessions: SessionRepository
    timelines: Timelines
