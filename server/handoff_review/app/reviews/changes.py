"""Looking at sessions and their changes, and correcting what counts as theirs."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from handoff_review.app.command import Arguments, Call, Positional, Result
from handoff_review.app.news import Change
from handoff_review.app.reviews.book import Book, Correction
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.results import FileView
from handoff_review.app.reviews.scope import (
    OfChanges,
    choose_subject,
    require_known,
    unreviewed_scope,
    workspace_paths,
)
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.changes import LeftOut
from handoff_review.core.markup import well_formed
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.review.model import Review
from handoff_review.core.session import Activity
from handoff_review.core.words import _


class SessionView(Result):
    id: str
    agent: str
    title: str
    workspace: str
    branch: str | None
    state: Activity
    last_activity: float
    files_changed: int
    review: str | None


class SessionList(Result):
    sessions: list[SessionView]


class Diff(OfChanges):
    round: int | None = Field(None, title="N", description="what that round of the review was given")
    review: str | None = Field(None, title="ID", description="the review, for --round")


class FilePatch(FileView):
    patch: str
    old_path: str | None = None


class DiffResult(Result):
    files: list[FilePatch]
    left_out: list[LeftOut]
    session: str | None
    workspace: str
    patch: bytes = Field(exclude=True)


class Correct(Arguments):
    paths: Annotated[list[str], Positional("PATH")] = Field(
        min_length=1, description="files, folders or globs"
    )
    session: str | None = Field(None, title="ID", description="whose changes")


class Corrected(Result):
    session: str
    include: list[str]
    exclude: list[str]

    def sentence(self) -> str:
        return _(
            "Counted in: {include}. Left out: {exclude}.",
            include=", ".join(self.include) or "–",
            exclude=", ".join(self.exclude) or "–",
        )


async def list_sessions(call: Call, asked: Arguments) -> SessionList:
    app, workspace = call.app, await call.workspace()
    sessions = app.service(Sessions).in_workspace(workspace)
    branch = (await app.timelines.head(workspace))[0] if sessions else None
    scopes = {session.id: unreviewed_scope(app, session, workspace) for session in sessions}
    tallies = await app.timelines.tallies(workspace, scopes)
    views = []
    for session in sessions:
        review = app.service(Book).open_for(workspace, session.id)
        views.append(
            SessionView(
                id=session.id,
                agent=session.agent,
                title=session.title,
                workspace=workspace,
                branch=branch,
                state=session.activity,
                last_activity=session.last_activity,
                files_changed=tallies[session.id].files,
                review=review.id if review else None,
            )
        )
    return SessionList(sessions=views)


async def diff(call: Call, asked: Diff) -> DiffResult:
    if asked.round is not None or asked.review:
        review = await choose_review(call, OfReview(review=asked.review, session=asked.session))
        return _round_diff(call, review, asked.round)
    subject = await choose_subject(call, asked)
    changes = subject.changes
    return DiffResult(
        files=[
            FilePatch(
                path=well_formed(file.path),
                status=file.status,
                added=file.added,
                removed=file.removed,
                certain=file.certain,
                patch=well_formed(file.patch),
                old_path=file.old_path and well_formed(file.old_path),
            )
            for file in changes.files
        ],
        left_out=[replace(entry, path=well_formed(entry.path)) for entry in changes.left_out],
        session=subject.author.id if subject.author else None,
        workspace=changes.workspace,
        patch=b"".join(file.raw_patch for file in changes.files),
    )


def _round_diff(call: Call, review: Review, number: int | None) -> DiffResult:
    packet = review.round_numbered(number).packet
    if not packet:
        raise Refusal(
            Code.NOT_FOUND, _("That round's changes haven't been taken."), _("Run `handoff status`.")
        )
    whole = call.app.service(Book).texts.get(packet.diff)
    patches = re.split(r"^(?=diff --git )", whole, flags=re.MULTILINE)[1:]
    files = [
        FilePatch(
            patch=patch, **{name: getattr(file, name) for name in FilePatch.model_fields.keys() - {"patch"}}
        )
        for file, patch in zip(packet.files, patches, strict=True)
    ]
    return DiffResult(
        files=files,
        left_out=packet.left_out,
        session=review.session,
        workspace=review.workspace,
        patch=whole.encode(),
    )


async def include(call: Call, asked: Correct) -> Corrected:
    return await _correct(call, asked, counted=True)


async def exclude(call: Call, asked: Correct) -> Corrected:
    return await _correct(call, asked, counted=False)


async def _correct(call: Call, asked: Correct, *, counted: bool) -> Corrected:
    """Each of the two undoes the other before it does anything of its own."""
    subject = await choose_subject(call, OfChanges(session=asked.session))
    assert subject.author
    book, key, workspace = call.app.service(Book), subject.author.id, subject.changes.workspace
    known = book.corrections.get(key) or Correction(key)
    paths = workspace_paths(call, workspace, asked.paths)
    same, opposite = (known.include, known.exclude) if counted else (known.exclude, known.include)
    require_known([path for path in paths if path not in opposite], subject.changes)
    same = list(dict.fromkeys([*same, *(path for path in paths if path not in opposite)]))
    opposite = [path for path in opposite if path not in paths]
    correction = Correction(key, same, opposite) if counted else Correction(key, opposite, same)
    book.corrections.put(correction)
    call.app.news.publish(Change("reviews", workspace))
    return Corrected(session=key, include=correction.include, exclude=correction.exclude)
