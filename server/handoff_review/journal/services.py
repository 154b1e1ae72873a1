"""What the journal's commands and views work with."""

from dataclasses import dataclass

from handoff_review.changes.service import Timelines
from handoff_review.journal.backfill import Backfill
from handoff_review.journal.repository import JournalRepository
from handoff_review.journal.summarizer import Summarizer
from handoff_review.journal.writer import JournalWriter
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.config import ConfigFile


@dataclass(frozen=True)
class JournalServices:
    journals: JournalRepository
    writer: JournalWriter
    summarizer: Summarizer
    backfill: Backfill
    sessions: SessionRepository
    timelines: Timelines
    config: ConfigFile
