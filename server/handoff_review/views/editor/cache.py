"""What editors ask for at every keystroke and scroll, cached until an update or the disk outdates it."""

import asyncio
import hashlib
import os
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from handoff_review.changes.model.change_set import ChangeSet, LeftOut
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Refusal
from handoff_review.reviews.model.changed_files.kinds import kinds_of
from handoff_review.reviews.model.changed_files.order import in_reading_order
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import CheckedStatus, has_passed
from handoff_review.reviews.placement import last_round_with, read_in_revision, read_today
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.revisions import is_checked_out
from handoff_review.reviews.scope.subject import OfChanges, Subjects
from handoff_review.reviews.scope.unreviewed import UnreviewedWork
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.workspace.files.disk import is_settled, settled_stamp, stamp
from handoff_review.workspace.git.roots import git_folders, main_worktree

T = TypeVar("T")

_SETTLED_SECONDS = 0.05  # two writes closer than this may share a stamp
_KEPT_FILES = 2000
_CHECKED_FILES = 50
_POLL_PAUSE_FACTOR = 200  # so that polling takes 0.5% of the time
_MAX_POLL_PAUSE_SECONDS = 15


class Today(NamedTuple):
    path: str
    text: str | None


class _Seen(NamedTuple):
    today: Today
    stamps: dict[str, str]


def key_of(workspace: str) -> str:
    """Stands for a workspace in an address or a node's id."""
    return hashlib.blake2b(os.fsencode(workspace), digest_size=4).hexdigest()


def inside(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class ViewCache:
    def __init__(
        self,
        reviews: ReviewRepository,
        unreviewed: UnreviewedWork,
        subjects: Subjects,
        sessions: SessionRepository,
        timelines: Timelines,
        events: EventBus,
    ) -> None:
        self._reviews = reviews
        self._unreviewed = unreviewed
        self._subjects = subjects
        self._sessions = sessions
        self._timelines = timelines
        self._events = events
        self._answers: dict[Hashable, asyncio.Future[Any]] = {}
        self._scopes: dict[str, tuple[object, ...]] = {}  # by review: what the answers depend on in it
        self._files: LRUCache[tuple[str, str], _Seen] = LRUCache(_KEPT_FILES)
        self._since_pass: dict[str, object] = {}  # by review: what was unreviewed when it was last shown
        self._stamps: dict[str, dict[str, str] | None] = {}  # by review: of its files, before its last check
        self._listed: dict[str, list[str]] = {}  # by review: the unreviewed paths that `statuses` last gave
        self._workspaces: set[str] | None = None
        self._effort = 0.0  # seconds spent computing sessions' changes since the cache was cleared
        self.last_effort = 0.0  # the same, before it was last cleared

    def on_update(self, update: Update) -> None:
        if update.view != "reviews" or update.event in ("progress", "viewed", "pinned"):
            return
        self._workspaces = None
        if update.subject is None:
            self._forget(lambda place: update.workspace in (None, place))
            self.last_effort, self._effort = self._effort or self.last_effort, 0.0
            for key in [key for key, seen in self._files.items() if seen.today.text is None]:
                del self._files[key]
            return
        review = self._reviews.get(update.subject)
        reported = [len(each.files) for each in review.reported_snapshots]
        scope = reported, review.closed, review.selection, has_passed(review)
        was, self._scopes[review.id] = self._scopes.get(review.id, ([],)), scope
        if reported != was[0]:  # What is reviewed counts in every worktree.
            self._forget(lambda place: main_worktree(place) == review.repository)
        if scope != was:
            self._forget(lambda place: place == review.workspace)

    def _forget(self, is_touched: Callable[[str], bool]) -> None:
        """The inbox asks about every workspace, so one's activity mustn't outdate the others' answers."""
        self._answers = {
            key: answer
            for key, answer in self._answers.items()
            if (places := self._places_of(key)) and not any(map(is_touched, places))
        }

    def _places_of(self, key: Hashable) -> set[str]:
        """The workspaces that an answer follows from. With none, it is outdated by any update."""
        match key:
            case ("changes", str(session), str(place)):
                places = {place}
            case str() if review := self._reviews.find(key):
                session, places = review.session or "", {review.workspace}
            case _:
                return set()
        return places.union(*((each.workspace, *each.elsewhere) for each in self._sessions.of_task(session)))

    async def poll_passes(self, reviews: Iterable[Review]) -> None:
        """An edit outside the editor sends no event, and must still take "approved" off the screen."""
        began = time.monotonic()
        for review in filter(has_passed, reviews):
            await self.status(review)
        await asyncio.sleep(min((time.monotonic() - began) * _POLL_PAUSE_FACTOR, _MAX_POLL_PAUSE_SECONDS))

    async def status(self, review: Review, *, may_be_stale: bool = False) -> CheckedStatus:
        """A pass is checked against the files every time, unless the caller shows no outcome."""
        if not review.reported_snapshots:
            return self._reviews.status_of(review).checked(())
        if must_check := has_passed(review) and not may_be_stale:
            self._answers.pop(review.id, None)
        unreviewed = (await self._once(review.id, lambda: self._unreviewed.check(review))).unreviewed
        if must_check and unreviewed != self._since_pass.get(review.id, ()):
            self._since_pass[review.id] = unreviewed
            self._events.publish(Update("reviews", review.workspace))  # so that the other views follow
        return self._reviews.status_of(review).checked(unreviewed)

    async def statuses(self, reviews: Sequence[Review]) -> list[CheckedStatus]:
        """For many workspaces at once. A pass is checked again only if stamps can't show that it stands."""
        watched = {each.id: self._files_behind(each) for each in reviews if has_passed(each)}
        stamps = await asyncio.to_thread(_stamps_of, watched) if watched else {}
        found = []
        for review in reviews:
            now = stamps.get(review.id)
            is_untouched = now is not None and now == self._stamps.get(review.id)
            self._stamps[review.id] = now
            found.append(status := await self.status(review, may_be_stale=is_untouched))
            self._listed[review.id] = [each.path for each in status.unreviewed or ()]
        return found

    def _files_behind(self, review: Review) -> list[str] | None:
        if (paths := self._unreviewed.files_that_count(review)) is None:
            return None
        paths.update(self._listed.get(review.id, ()))
        return [_index_of(review.workspace), *(f"{review.workspace}/{path}" for path in paths)]

    @property
    def workspaces(self) -> set[str]:
        """Every one that has had a session or a review."""
        if self._workspaces is None:
            visited = ((each.workspace, *each.elsewhere) for each in self._sessions.stored.all())
            self._workspaces = self._reviews.index.workspaces().union(*visited)
        return self._workspaces

    def workspace_around(self, file: str) -> str | None:
        return max((each for each in self.workspaces if inside(each, file)), key=len, default=None)

    async def changes(self, session: Session, workspace: str, *, fresh: bool = False) -> ChangeSet:
        """What a review of the session would hold. They may be in a worktree that it went on to."""

        async def take() -> ChangeSet:
            caller, began = Caller("hub", workspace, {}), time.monotonic()
            try:
                changes = (await self._subjects.choose(caller, OfChanges(session=[session.id]))).changes
                return await asyncio.to_thread(_in_reading_order, changes) if changes.files[1:] else changes
            except Refusal as refusal:
                # One session's trouble mustn't empty a whole view, nor pass for "no changes".
                return ChangeSet(workspace, time.time(), left_out=(LeftOut(workspace, refusal.message),))
            finally:
                self._effort += time.monotonic() - began

        key = ("changes", session.id, workspace)
        if fresh:
            self._answers.pop(key, None)
        return await self._once(key, take)

    async def changes_on_disk(self, session: Session, workspace: str) -> ChangeSet:
        """The same, taken again if a program that sends no event has since touched its files or git."""
        changes = await self.changes(session, workspace)
        files = {os.path.join(changes.workspace, each.path): each for each in changes.files[:_CHECKED_FILES]}
        touched = _written_since(_index_of(changes.workspace), changes.taken_at) or any(
            _written_since(file, changes.taken_at) or (each.status != "deleted" and not os.path.lexists(file))
            for file, each in files.items()
        )
        return await self.changes(session, workspace, fresh=True) if touched else changes

    async def authors(self, workspace: str, path: str) -> list[Session]:
        """Newest first."""
        ids = await self._once((workspace, path), lambda: self._timelines.authors_of(workspace, path))
        return list({each.id: each for each in map(self._sessions.current, ids) if each}.values())

    async def _once(self, key: Hashable, take: Callable[[], Awaitable[T]]) -> T:
        answer = self._answers.get(key)
        if answer is None or (answer.done() and (answer.cancelled() or answer.exception())):
            answer = self._answers[key] = asyncio.ensure_future(take())
        result: T = answer.result() if answer.done() else await asyncio.shield(answer)
        return result

    async def in_revision(self, review: Review, path: str) -> Today | None:
        """A revision's file, unless it is checked out: then it shows on disk like any other."""
        if not review.revision or await is_checked_out(
            self._timelines, review, last_round_with(review, path)[0]
        ):
            return None
        key, texts = (review.id, review.revision.commit, path), self._reviews.texts
        return Today(
            *await self._once(
                key, lambda: read_in_revision(texts, self._timelines, review, path, as_briefed=True)
            )
        )

    async def today(self, workspace: str, path: str) -> Today:
        seen = self._files.get((workspace, path))
        if seen and all(stamp(file) == was for file, was in seen.stamps.items()):
            return seen.today
        file = os.path.join(workspace, path)
        before, began = stamp(file), time.time()
        today = Today(*await read_today(self._timelines, workspace, path))
        now = os.path.join(workspace, today.path)
        stamps = {now: stamp(now), file: before}
        if _written_since(now, began - _SETTLED_SECONDS):
            stamps[now] = "unsettled"
        self._files[workspace, path] = _Seen(today, stamps)
        return today


def _in_reading_order(changes: ChangeSet) -> ChangeSet:
    """Telling what is only reformatted means parsing, which is too slow to do at every save."""
    return replace(
        changes, files=tuple(in_reading_order(changes.files, kinds_of(changes.files, parses=False)))
    )


@lru_cache(maxsize=1024)
def _index_of(workspace: str) -> str:
    """Git writes it whenever it changes the checkout, as by a switch, a merge or `stash pop`."""
    folders = git_folders(workspace)
    return f"{folders.own if folders else f'{workspace}/.git'}/index"


def _stamps_of(files: dict[str, list[str] | None]) -> dict[str, dict[str, str]]:
    """Only the sets of stamps that any later write is sure to change."""
    taken = {key: {file: settled_stamp(file) for file in some} for key, some in files.items() if some}
    return {key: stamps for key, stamps in taken.items() if is_settled(*stamps.values())}


def _written_since(file: str, moment: float) -> bool:
    try:
        return os.lstat(file).st_ctime > moment
    except OSError:
        return False
