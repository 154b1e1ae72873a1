"""The stored reviews, and what is going on in them right now."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.rejections import Rejection
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import ReviewStatus, standing_of
from handoff_review.reviews.texts import Texts
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.store.documents import Documents
from handoff_review.text.i18n import _


@dataclass
class Correction:
    id: str  # the session's
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)


class ReviewRepository:
    def __init__(
        self,
        database: sqlite3.Connection,
        folder: Path,
        sessions: SessionRepository,
        outbox: Outbox,
        events: EventBus,
    ) -> None:
        self._folder = folder
        self._sessions = sessions
        self._outbox = outbox
        self._events = events
        self.stored = Documents(database, "reviews", Review)
        self.rejections = Documents(database, "rejections", Rejection)
        self.corrections = Documents(database, "corrections", Correction)
        self.texts = Texts(database)
        self.activity: dict[tuple[str, str], str] = {}  # by review and reviewer

    def get(self, key: str) -> Review:
        if review := self.stored.get(key.upper()):
            return review
        raise Refusal(
            Code.NOT_FOUND, _("There is no review {id}.", id=key), _("Run `handoff reviews` for the ids.")
        )

    def next_id(self) -> str:
        return f"R{len(self.stored.all()) + 1}"

    def author_of(self, review: Review) -> Session | None:
        return self._sessions.get(review.session)

    def title_of(self, review: Review) -> str:
        author = self.author_of(review)
        return author.title if author else _("Changes since {base}", base=review.base)

    def in_workspace(self, workspace: str) -> list[Review]:
        """Newest first. A review of a worktree also shows where its author started."""
        sessions = self._sessions
        return [
            review
            for review in reversed(self.stored.all())
            if review.workspace == workspace
            or ((author := sessions.get(review.session)) and author.workspace == workspace)
        ]

    def of_session(self, session: str) -> list[Review]:
        """Newest first: those that it wrote, and those whose feedback it gets."""
        return [each for each in reversed(self.stored.all()) if session in (each.session, each.recipient)]

    def open_for(self, workspace: str, session: str | None, base: str | None = None) -> Review | None:
        """There is at most one for a session's changes, and one for each range that has no author."""
        ranges = (each for each in reversed(self.stored.all()) if not each.session and each.base == base)
        reviews = self.of_session(session) if session else ranges
        return next((each for each in reviews if not each.closed and each.workspace == workspace), None)

    def standing(self, review: Review) -> ReviewStatus:
        sent = review.round.sent
        return standing_of(review, self._outbox.stored.get(sent[-1].delivery) if sent else None)

    def scratch(self, review: Review, reviewer: str) -> Path:
        """Short, because agents make sockets in their temp folder."""
        return self._folder / "reviewers" / f"{review.id}-{zlib.crc32(reviewer.encode()):08x}"

    def add(self, *reviews: Review) -> None:
        self.stored.put(*reviews)
        for review in reviews:
            self.announce(review)

    @contextmanager
    def editing(self, key: str, event: str | None = None) -> Iterator[Review]:
        with self.stored.editing(key) as review:
            yield review
        self.announce(review, event)

    def announce(self, review: Review, event: str | None = None) -> None:
        self._events.publish(Update("reviews", review.workspace, review.id, event))
