"""A workspace's tasks, each by its current session, with how much each has changed."""

from handoff_review.reviews.model.review import Selection
from handoff_review.reviews.scope.subject import OfChanges
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments, Result
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Activity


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


async def list_sessions(services: ReviewServices, caller: Caller, asked: Arguments) -> SessionList:
    workspace = await caller.workspace(services.timelines)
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
    return SessionList(sessions=views)
