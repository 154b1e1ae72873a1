"""The services that front ends work with. `hub/wiring.py` builds them."""

from dataclasses import dataclass
from pathlib import Path

from handoff_review.changes.service import Timelines
from handoff_review.items.services import ItemServices
from handoff_review.journal.services import JournalServices
from handoff_review.records.services import RecordServices
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus
from handoff_review.sessions.intake import Intake
from handoff_review.sessions.notifier import Notifier
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.config import ConfigFile
from handoff_review.views.editor.services import EditorServices


@dataclass(frozen=True)
class Application:
    reviews: EditorServices
    items: ItemServices
    journal: JournalServices
    records: RecordServices
    sessions: SessionRepository
    intake: Intake
    notifier: Notifier
    timelines: Timelines
    config: ConfigFile
    events: EventBus
    tasks: BackgroundTasks
    folder: Path
