"""What the review commands work with."""

import asyncio
from dataclasses import dataclass, field

from handoff_review.agents.interface import Env
from handoff_review.changes.service import Timelines
from handoff_review.reviews.pipeline.build_brief import BriefBuilder
from handoff_review.reviews.pipeline.prover import Prover
from handoff_review.reviews.pipeline.review_labs import ReviewLabs
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSessions
from handoff_review.reviews.pipeline.reviewer_watcher import ReviewerWatcher
from handoff_review.reviews.pipeline.runner import Runner
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.coverage import Coverage
from handoff_review.reviews.scope.other_work import OtherWork
from handoff_review.reviews.scope.subject import Subjects
from handoff_review.reviews.scope.unreviewed import UnreviewedWork
from handoff_review.reviews.storage.corrections import CorrectionStore
from handoff_review.runtime.event_bus import EventBus
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.config import ConfigFile


@dataclass(frozen=True)
class ReviewServices:
    reviews: ReviewRepository
    corrections: CorrectionStore
    coverage: Coverage
    unreviewed: UnreviewedWork
    subjects: Subjects
    other_work: OtherWork
    briefs: BriefBuilder
    reviewer_sessions: ReviewerSessions
    runner: Runner
    watcher: ReviewerWatcher
    sessions: SessionRepository
    outbox: Outbox
    timelines: Timelines
    config: ConfigFile
    events: EventBus
    labs: ReviewLabs
    prover: Prover
    # By review: the environment of whoever ran `auto`. A hub that has restarted doesn't know the author's.
    loop_askers: dict[str, Env] = field(default_factory=dict, kw_only=True)
    requested: set[str] = field(default_factory=set, kw_only=True)  # reviews that an agent's call waits for
    publishing: asyncio.Lock = field(default_factory=asyncio.Lock, kw_only=True)
