"""One editor's state: its folders, its unsaved text, and which session and findings it is looking at."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from handoff_review.changes.model.change_set import ChangeSet, FileChange
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Session
from handoff_review.views.editor import documents
from handoff_review.views.editor.cache import inside
from handoff_review.views.editor.marks import Mark, Marks
from handoff_review.views.editor.order import in_order
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.elements import Document, Place


@dataclass(frozen=True)
class Current:
    workspace: str
    session: Session | None
    review: Review | None  # an open one
    meant: bool  # pinned, or the document's own: not merely the most recent


@dataclass(frozen=True)
class FileAuthor:
    session: Session
    changes: ChangeSet
    file: FileChange


class Window:
    def __init__(self, services: EditorServices, asker: Caller, buffers: Mapping[str, str]) -> None:
        self.services = services
        self.buffers = buffers  # by real path
        self.focus: Place | None = None
        self.roots = [asker.cwd]
        self._folders: list[str] = []
        self._asker = asker
        self._marks = Marks(services.reviews.texts, services.cache, buffers)

    async def open_folders(self, folders: list[str]) -> None:
        self._folders = folders or [self._asker.cwd]
        roots = [
            await self.services.timelines.workspace_of(each) for each in self._folders if os.path.isdir(each)
        ]
        self.roots = list(dict.fromkeys(roots)) or self._folders[:1]

    def caller(self, cwd: str) -> Caller:
        return Caller("lsp", cwd, self._asker.env, self._asker.pid)

    def pinned(self, workspace: str) -> str | None:
        pin = self.services.pins.get(workspace)
        session = self.services.sessions.current(pin.session) if pin else None
        return session.id if session else None

    def workspaces(self) -> list[str]:
        """Those of the folders, and any below them where something is going on."""
        sessions, review_repo = self.services.sessions, self.services.reviews
        below = [
            each
            for each in sorted(self.services.cache.workspaces.difference(self.roots))
            if any(inside(folder, each) for folder in self._folders) and os.path.isdir(each)
        ]
        return self.roots + [
            each
            for each in below
            if any(session.live for session in sessions.in_workspace(each)) or review_repo.open_in(each)
        ]

    def concerns(self, workspace: str) -> bool:
        """Whether an update in a workspace may matter here. Asked for every event of every agent."""
        if any(inside(folder, workspace) for folder in self._folders) or workspace in self.roots:
            return True
        sessions = self.services.sessions.stored.all()
        return any(inside(workspace, file) for file in self.buffers) or any(
            workspace in each.elsewhere and each.workspace in self.roots for each in sessions
        )

    def workspace_at(self, place: Place | None) -> str:
        document = place.document if place else None
        if isinstance(document, str):
            around = [*(root for root in self.roots if inside(root, document))]
            around += filter(None, [self.services.cache.workspace_around(document)])
            if around:
                return max(around, key=len)
        if review := self.review_behind(document):
            return review.workspace if os.path.isdir(review.workspace) else self.roots[0]
        if self.focus and place != self.focus:
            return self.workspace_at(self.focus)
        return self.roots[0]

    def review_behind(self, document: Document | None) -> Review | None:
        if isinstance(document, tuple) and len(document) > 1 and document[0] == "reviews":
            return self.services.reviews.find(document[1])
        return None

    def reviews(self) -> list[Review]:
        """The open ones that show here, newest first: in these folders, or of a file that is open."""
        review_repo, here = self.services.reviews, set(self.workspaces())
        here.update(filter(None, map(self.services.cache.workspace_around, self.buffers)))
        return [
            review
            for review in review_repo.open()
            if review.workspace in here
            or ((author := review_repo.author_of(review)) and author.workspace in here)
        ]

    async def marks(self) -> list[Mark]:
        """In reading order."""
        reviews = self.reviews()
        self._marks.keep_only({review.id for review in reviews})
        return sorted(
            [mark for review in reviews for mark in await self._marks.of(review)], key=reading_order
        )

    async def marks_in_order(self) -> list[Mark]:
        """As the tree lists them."""
        return [mark for review in self.reviews() for mark in in_order(await self._marks.of(review))]

    async def marks_in(self, document: Document) -> list[Mark]:
        if isinstance(document, str):
            around = [each for each in self.services.reviews.open() if inside(each.workspace, document)]
            return [mark for review in around for mark in await self._marks.of(review, document)]
        review = self.review_behind(document)
        if review and len(document) == 4 and not review.closed:
            return [mark for mark in await self._marks.of(review) if mark.document == document]
        return await documents.marks_in_sides(self.services, [document])

    async def mark(self, key: str) -> Mark:
        """By a name such as R3.F1."""
        review = self.services.reviews.get(key.partition(".")[0])
        finding = review.finding(key)
        return next(mark for mark in await self._marks.of(review) if mark.finding.id == finding.id)

    async def marks_at(self, place: Place, lines: list[str]) -> list[Mark]:
        """`lines` are the document's own, for a report, where a finding is a section."""
        document, review = place.document, self.review_behind(place.document)
        if review and len(document) == 4 and document[3].endswith(".md"):
            key = document[2]
            if key.isdecimal():
                in_report = document[3] == "report.md" and documents.finding_in_report(lines, place.line or 1)
                key = in_report or ""
            known = any(finding.id == key for finding in review.findings)
            return [await self.mark(f"{review.id}.{key}")] if known else []
        return [mark for mark in await self.marks_in(document) if mark.touches(place)]

    async def authorship(self, file: str, most: int) -> list[FileAuthor]:
        """The sessions whose unreviewed changes hold that file, newest first."""
        cache = self.services.cache
        workspace = cache.workspace_around(file)
        if workspace is None or not os.path.isdir(workspace):
            return []
        path, found = file[len(workspace) :].lstrip("/"), []
        for session in await cache.authors(workspace, path):
            changes = await cache.changes(session, workspace)
            changed = next((each for each in changes.files if each.path == path), None)
            if changed and changes.workspace == workspace:
                found.append(FileAuthor(session, changes, changed))
            if len(found) == most:
                break
        return found

    async def current(self, place: Place | None = None, named: str | None = None) -> Current:
        place = place or self.focus
        sessions, review_repo = self.services.sessions, self.services.reviews
        workspace, document = self.workspace_at(place), place.document if place else None
        if not named and (review := self.review_behind(document)):
            return Current(workspace, review_repo.author_of(review), None if review.closed else review, True)
        reviews = review_repo.open_in(workspace)
        shown = (
            document[1]
            if isinstance(document, tuple) and len(document) > 1 and document[0] == "sessions"
            else None
        )
        session = sessions.current(named or shown or self.pinned(workspace))
        if session and not session.works_in(workspace):
            workspace = session.workspace
        if not session and isinstance(document, str):
            session = next((each.session for each in await self.authorship(document, 1)), None)
            path = os.path.relpath(document, workspace)
            if not session and (review := next((each for each in reviews if _covers(each, path)), None)):
                return Current(workspace, review_repo.author_of(review), review, True)
        if session:
            return Current(workspace, session, review_of(review_repo, session, workspace), True)
        if reviews:
            return Current(workspace, review_repo.author_of(reviews[0]), reviews[0], False)
        return Current(workspace, next(iter(sessions.in_workspace(workspace)), None), None, False)


def review_of(reviews: ReviewRepository, session: Session, workspace: str) -> Review | None:
    """Its own open review before one whose feedback it gets, and one here before one in another worktree."""
    opened = reviews.open_of(session.id)
    return min(
        opened, key=lambda each: (each.workspace != workspace, each.session != session.id), default=None
    )


def reading_order(mark: Mark) -> tuple[bool, str, int]:
    if isinstance(mark.document, str):
        return False, mark.document, mark.line
    return True, "/".join(part.zfill(8) for part in mark.document), mark.line


def _covers(review: Review, path: str) -> bool:
    return any(file.path == path for snapshot in review.snapshots for file in snapshot.files)
