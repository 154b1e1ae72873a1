"""A workspace's tasks, each by its current session, with how much each has changed."""

import os

from pydantic import Field

from handoff_review.reviews.model.review import Selection
from handoff_review.reviews.scope.subject import OfChanges
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments, Result
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Activity


class Everywhere(Arguments):
    all: bool = Field(False, description="in every workspace")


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
    sessions: list[str]  # all of its task's, oldest first


class SessionList(Result):
    sessions: list[SessionView]


async def list_sessions(services: ReviewServices, caller: Caller, asked: Everywhere) -> SessionList:
    if not asked.all:
        return SessionList(sessions=await _in_workspace(services, await caller.workspace(services.timelines)))
    known = {
        each for session in services.sessions.stored.all() for each in (session.workspace, *session.elsewhere)
    }
    views = [
        view for each in filter(os.path.isdir, sorted(known)) for view in await _in_workspace(services, each)
    ]
    return SessionList(sessions=sorted(views, key=lambda view: -view.last_activity))


async def _in_workspace(services: ReviewServices, workspace: str) -> list[SessionView]:
    sessions = services.sessions.in_workspace(workspace)
    branch = (await services.timelines.head(workspace))[0] if sessions else None
    tallies = await services.subjects.tallies(workspace, sessions, OfChanges(), Selection())
    views = []
    for session in sessions:
        review = services.reviews.open_for(workspace, session.id) or next(
            (each for each in services.reviews.open_of(session.id) if each.workspace == workspace), None
        )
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
                sessions=services.sessions.ids_in_task(session.id),
            )
        )
    return views
