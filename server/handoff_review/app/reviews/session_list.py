"""A workspace's sessions, with how much each has changed."""

from handoff_review.app.command import Arguments, Call, Result
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.scope import unreviewed_scope
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.session import Activity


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
