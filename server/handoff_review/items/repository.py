"""The stored batches, and the person's side of them: sheets, drafts and submitting."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from handoff_review.changes.service import Timelines
from handoff_review.items.model.batch import MAX_CHARS, Batch, BatchState, Verdict, sanitized
from handoff_review.items.model.sheet import Sheet, read_sheet, with_header, with_verdicts, write_sheet
from handoff_review.items.model.submission import invalid, settle
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.documents import Documents
from handoff_review.text.i18n import _
from handoff_review.text.markup import well_formed

MAX_SHEET_CHARS = 8 * MAX_CHARS
_CLOSED_KEPT = 100  # per repository


@dataclass(frozen=True)
class Draft:
    id: str  # the batch's
    text: str


class BatchRepository:
    """Publishes `Update("items", None, batch, event)`, with no workspace since worktrees share batches.

    The event is "requested" for a new batch, "marked" when a command changed its draft, "closed" once it
    is settled or dismissed, and otherwise None.
    """

    def __init__(
        self,
        database: sqlite3.Connection,
        sessions: SessionRepository,
        timelines: Timelines,
        events: EventBus,
    ) -> None:
        self._sessions = sessions
        self._timelines = timelines
        self._events = events
        self.stored = Documents(database, "batches", Batch)
        self._drafts = Documents(database, "drafts", Draft)
        self._editors: list[str] = []

    def get(self, key: str) -> Batch:
        if batch := self.stored.get(key.strip().upper()):
            return batch
        raise Refusal(
            Code.NOT_FOUND, _("There is no batch {id}.", id=key), _("Run `handoff items list` for the ids.")
        )

    def get_waiting(self, key: str) -> Batch:
        batch = self.stored.get(key.strip().upper())
        if batch and batch.waiting:
            return batch
        raise Refusal(
            Code.NO_PENDING_REVIEW,
            _("Batch {id} is no longer waiting.", id=key) if batch else _("There is no batch {id}.", id=key),
            _("Run `handoff items list` for those that are waiting."),
        )

    async def in_workspace(self, workspace: str) -> list[Batch]:
        """Oldest first."""
        repository = await self._timelines.repository_of(workspace)
        return [batch for batch in self.stored.all() if batch.repository == repository]

    def of_task(self, session: str) -> list[Batch]:
        task = self._sessions.ids_in_task(session)
        return [batch for batch in self.stored.all() if batch.session in task]

    async def wait_in_task(self, session: Session) -> bool:
        return any(batch.waiting for batch in self.of_task(session.id))

    def recipient_of(self, batch: Batch) -> str | None:
        """Where its verdicts go if the tool call has ended: to its task's current session."""
        return session.id if (session := self._sessions.current(batch.session)) else batch.session

    def author_of(self, batch: Batch) -> str:
        session = self._sessions.current(batch.session)
        return f"{session.agent}: {session.title}" if session else _("an agent")

    @contextmanager
    def editor_attached(self, workspace: str) -> Iterator[None]:
        self._editors.append(workspace)
        try:
            yield
        finally:
            self._editors.remove(workspace)

    async def has_editor(self, repository: str) -> bool:
        return repository in [await self._timelines.repository_of(each) for each in set(self._editors)]

    def sheet_text(self, batch: Batch) -> str:
        """The draft if there is one; for a settled batch, its verdicts."""
        author = _("From {author}", author=self.author_of(batch))
        if draft := self.draft(batch):
            return draft.text if batch.waiting else with_header(batch, author, draft.text)
        return write_sheet(batch, author, batch.verdicts)

    def draft(self, batch: Batch) -> Draft | None:
        """What the person has put on the sheet and not submitted. A dismissed batch keeps it."""
        return None if batch.state is BatchState.SETTLED else self._drafts.get(batch.id)

    def sheet(self, batch: Batch) -> Sheet:
        return read_sheet(batch, self.sheet_text(batch))

    def verdicts_so_far(self, batch: Batch) -> list[Verdict]:
        """One for each item, in their order. Unless the batch is settled, they are its draft's."""
        drafted = self.sheet(batch).verdicts if self.draft(batch) else []
        by_id = {verdict.id: verdict for verdict in drafted}
        return [by_id.get(verdict.id, verdict) for verdict in batch.outcome]

    def save_draft(self, key: str, text: str, event: str | None = None) -> None:
        batch = self.get(key)
        if len(text) > MAX_SHEET_CHARS:
            raise Refusal(
                Code.TOO_LARGE,
                _("A sheet holds at most {n:,} characters.", n=MAX_SHEET_CHARS),
                _("Shorten it. Your last draft is kept."),
            )
        if batch.waiting and text != self.sheet_text(batch):
            self._drafts.put(Draft(batch.id, well_formed(text)))
            self._publish(batch.id, event)

    def mark(self, batch: Batch, verdicts: Sequence[Verdict]) -> None:
        self.save_draft(batch.id, with_verdicts(batch, self.sheet_text(batch), verdicts), "marked")

    def submit(self, key: str, verdicts: Sequence[Verdict] | None = None) -> Batch:
        """Without verdicts, those of the draft."""
        batch = self.get_waiting(key)
        if verdicts is None:
            sheet = self.sheet(batch)
            if sheet.errors:
                raise invalid(str(sheet.errors[0]))
            verdicts = sheet.verdicts
        batch = self._close(batch.id, BatchState.SETTLED, settle(batch, verdicts))
        self._drafts.delete([batch.id])
        return batch

    def dismiss(self, key: str) -> Batch:
        batch = self.get_waiting(key)
        if draft := self.draft(batch):
            self._drafts.put(Draft(batch.id, sanitized(draft.text)))
        return self._close(batch.id, BatchState.DISMISSED, ())

    def add(self, batch: Batch) -> None:
        closed = [each for each in self.stored.all() if each.repository == batch.repository and each.closed]
        self.stored.put(batch)
        oldest = [each.id for each in closed[:-_CLOSED_KEPT] if not each.owed]
        self._drafts.delete(oldest)
        self.stored.delete(oldest)
        self._publish(batch.id, "requested")

    def next_id(self) -> str:
        newest = self.stored.all()[-1:]
        return f"B{int(newest[0].id[1:]) + 1 if newest else 1}"

    @contextmanager
    def editing(self, key: str, event: str | None = None) -> Iterator[Batch]:
        with self.stored.editing(key) as batch:
            yield batch
        self._publish(key, event)

    def _close(self, key: str, state: BatchState, verdicts: tuple[Verdict, ...]) -> Batch:
        with self.editing(key, "closed") as batch:
            batch.state, batch.verdicts, batch.closed = state, verdicts, time.time()
        return self.get(key)

    def _publish(self, key: str, event: str | None) -> None:
        self._events.publish(Update("items", subject=key, event=event))
