"""The one place where reviews are stored and changed."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Concatenate, ParamSpec

from cachetools import LRUCache
from pydantic import TypeAdapter, ValidationError

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import Review, range_title
from handoff_review.reviews.model.status import ReviewStatus, is_overtaken, status_of
from handoff_review.reviews.storage.coverage import CoverageStore
from handoff_review.reviews.storage.index import ReviewIndex, ReviewSummary
from handoff_review.reviews.storage.rejections import RejectionStore
from handoff_review.reviews.texts import Texts
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _

P = ParamSpec("P")

_CLOSED_IN_MEMORY = 8


class ReviewRepository:
    """Open reviews are held in memory, and closed ones are read when they are asked for.

    A review is stored in one transaction with what follows from it: its index row, coverage and rejections.
    """

    def __init__(
        self, database: sqlite3.Connection, sessions: SessionRepository, outbox: Outbox, events: EventBus
    ) -> None:
        self._database = database
        self._sessions = sessions
        self._outbox = outbox
        self._events = events
        self.index = ReviewIndex(database)
        self.coverage = CoverageStore(database)
        self.rejections = RejectionStore(database)
        self.texts = Texts(database)
        self._closed: LRUCache[str, Review] = LRUCache(_CLOSED_IN_MEMORY)
        self._open = {each.id: review for each in self.index.open() if (review := self._load(each.id))}
        self._uncommitted: dict[str, Review] | None = None

    @cached_property
    def _codec(self) -> TypeAdapter[Review]:
        return TypeAdapter(Review)

    def find(self, key: str) -> Review | None:
        key = key.upper()
        review = (self._uncommitted or {}).get(key) or self._open.get(key) or self._closed.get(key)
        if review is None and (review := self._load(key)):
            self._closed[key] = review
        return review

    def get(self, key: str) -> Review:
        if review := self.find(key):
            return review
        raise Refusal(
            Code.NOT_FOUND, _("There is no review {id}.", id=key), _("Run `handoff reviews` for the ids.")
        )

    def stored_json(self, key: str) -> str:
        row = self._database.execute("SELECT body FROM reviews WHERE id = ?", (key,)).fetchone()
        return row[0] if row else ""

    def open(self) -> list[Review]:
        """Newest first, as are the lists below."""
        return sorted(self._open.values(), key=lambda review: -int(review.id[1:]))

    def open_in(self, workspace: str) -> list[Review]:
        """A review of a worktree also shows where its author started."""
        return [
            each
            for each in self.open()
            if each.workspace == workspace
            or ((author := self.author_of(each)) and author.workspace == workspace)
        ]

    def all_in(self, workspace: str) -> list[ReviewSummary]:
        """The same, with the closed ones."""
        started = [
            each.id for each in self._sessions.stored.all() if each.workspace == workspace and each.elsewhere
        ]
        return self.index.in_workspace(workspace, started)

    def open_of(self, session: str) -> list[Review]:
        """Those that it wrote, and those whose feedback it gets."""
        return [each for each in self.open() if session in (each.session, each.recipient)]

    def of_task(self, session: str) -> list[ReviewSummary]:
        """The same for all the sessions of its task, with the closed ones."""
        return self.index.of_session(*self._sessions.ids_in_task(session))

    def written_in_task(self, session: str) -> list[ReviewSummary]:
        task = self._sessions.ids_in_task(session)
        return [each for each in self.of_task(session) if each.session in task]

    def open_for(self, workspace: str, session: str | None, base: str | None = None) -> Review | None:
        """There is at most one for a task's changes, and one for each range that has no author."""
        task = {session, *self._sessions.ids_in_task(session)}
        same = (each for each in self._open.values() if each.workspace == workspace and each.session in task)
        return next((each for each in same if session or each.base == base), None)

    def next_id(self) -> str:
        last = self._database.execute("SELECT id FROM reviews ORDER BY rowid DESC LIMIT 1").fetchone()
        return f"R{int(last[0][1:]) + 1}" if last else "R1"

    def author_of(self, review: Review | ReviewSummary) -> Session | None:
        return self._sessions.get(review.session)

    def title_of(self, review: Review | ReviewSummary) -> str:
        if author := self.author_of(review):
            return author.title
        return range_title(review.base) if review.base else _("Review {id}", id=review.id)

    def status_of(self, review: Review) -> ReviewStatus:
        """Its delivery is the round's last feedback, or else an earlier round's that is still waiting."""
        last = self._outbox.stored.get(sent[-1].delivery) if (sent := review.sent) else None
        counts = last and last.state != "withdrawn" and (review.round.sent or last.unsent)
        return status_of(review, last if last and counts and not is_overtaken(review, last) else None)

    def add(self, review: Review) -> None:
        with self.transaction():
            self._write(None, review)

    def update(
        self,
        key: str,
        transition: Callable[Concatenate[Review, P], Review],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Review:
        """Applies a function of `model/transitions` to the review as it is now, and stores the result."""
        old = self.get(key)
        new = transition(old, *args, **kwargs)
        if new != old:
            with self.transaction():
                self._write(old, new)
        return new

    @contextmanager
    def transaction(self, event: str | None = None) -> Iterator[None]:
        """Every change inside is stored, and then announced with `event`, or none is. Don't await inside."""
        if self._uncommitted is not None:
            yield
            return
        changed = self._uncommitted = {}
        try:
            with self._database:
                yield
        finally:
            self._uncommitted = None
        for review in changed.values():
            self._open.pop(review.id, None)
            self._closed.pop(review.id, None)
            (self._closed if review.closed else self._open)[review.id] = review
        for review in changed.values():
            self.announce(review, event)

    def announce(self, review: Review, event: str | None = None) -> None:
        self._events.publish(Update("reviews", review.workspace, review.id, event))

    def _write(self, old: Review | None, new: Review) -> None:
        assert self._uncommitted is not None
        # A value of the wrong type would be stored with a warning, and then never read again.
        body = self._codec.dump_json(new, warnings="error").decode()
        self._database.execute(
            "INSERT INTO reviews VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body", (new.id, body)
        )
        self.index.put(new)
        if old:
            covered = old.reported_snapshots
            self.coverage.add(new, [each for each in new.reported_snapshots if each not in covered])
            self.rejections.follow_verdicts(old, new)
        self._uncommitted[new.id] = new

    def _load(self, key: str) -> Review | None:
        try:
            return self._codec.validate_json(body) if (body := self.stored_json(key)) else None
        except ValidationError:
            raise Refusal(
                Code.INTERNAL,
                _("The stored review {id} can't be read.", id=key),
                _("Start a new one with `handoff review`."),
            ) from None
