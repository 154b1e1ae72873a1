"""What the review commands and views work with."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from handoff_review.changes.service import Timelines
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus
from handoff_review.sessions.notifier import Notifier
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.sessions.reviewer_launcher import ReviewerLauncher
from handoff_review.store.config import ConfigFile

if TYPE_CHECKING:
    from handoff_review.reviews.pipeline.runner import Runner


@dataclass(frozen=True)
class ReviewServices:
    reviews: ReviewRepository
    sessions: SessionRepository
    outbox: Outbox
    notifier: Notifier
    launcher: ReviewerLauncher
    timelines: Timelines
    config: ConfigFile
    events: EventBus
    tasks: BackgroundTasks
    folder: Path

    @cached_property
    def runner(self) -> "Runner":
        from handoff_review.reviews.pipeline.runner import Runner

        return Runner(self)
