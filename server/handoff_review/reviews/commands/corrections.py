"""The person's word on which changes count, and which are left out of reviews."""

from typing import Annotated

from pydantic import Field

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.transitions import lifecycle
from handoff_review.reviews.scope.paths import require_known, require_no_wider_exclusion, workspace_paths
from handoff_review.reviews.scope.subject import OfChanges, Subject
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _


class Correct(Arguments):
    paths: Annotated[list[str], Positional("PATH")] = Field(
        min_length=1, description="files, folders or globs"
    )
    session: str | None = Field(None, title="ID", description="whose changes")


class Corrected(Result):
    session: str | None
    include: list[str]
    exclude: list[str]

    def sentence(self) -> str:
        counted = _("Counted in: {paths}.", paths=", ".join(self.include)) if self.include else ""
        left_out = _("Left out: {paths}.", paths=", ".join(self.exclude)) if self.exclude else ""
        return f"{counted} {left_out}".strip() or _("Nothing is counted in or left out any more.")


async def include(services: ReviewServices, caller: Caller, asked: Correct) -> Corrected:
    return await _correct(services, caller, asked, included=True)


async def exclude(services: ReviewServices, caller: Caller, asked: Correct) -> Corrected:
    return await _correct(services, caller, asked, included=False)


async def _correct(services: ReviewServices, caller: Caller, asked: Correct, *, included: bool) -> Corrected:
    """Each of the two undoes the other first. Only a new `include` needs a session."""
    corrections = services.corrections
    subject = await _subject(services, caller, asked)
    changes = (
        ChangeSet(await caller.workspace(services.timelines), 0)
        if isinstance(subject, Refusal)
        else subject.changes
    )
    session = None if isinstance(subject, Refusal) else subject.target.session
    author = services.sessions.task_of(session)
    workspace, named = changes.workspace, author if asked.session else None
    repository = await services.timelines.repository_of(workspace)
    paths = workspace_paths(caller.cwd, workspace, asked.paths)
    opposite = corrections.excluded(repository, named) if included else corrections.included(author)
    new = [path for path in paths if path not in opposite]
    if included and new and isinstance(subject, Refusal):
        raise subject
    await require_known(services.timelines, new, changes)
    if included:
        require_no_wider_exclusion(paths, corrections.excluded(repository, author))
        corrections.let_back_in(repository, named, paths)
        if author and new:
            corrections.include(repository, author, new)
    else:
        corrections.exclude(repository, named, paths)
    with services.reviews.transaction():
        for review in services.reviews.open():
            if review.repository == repository and named in (None, services.sessions.task_of(review.session)):
                services.reviews.update(review.id, lifecycle.drop_path_options, paths, included=included)
    services.events.publish(Update("reviews"))
    return Corrected(
        session=session,
        include=list(corrections.included(author)),
        exclude=list(corrections.excluded(repository, named)),
    )


async def _subject(services: ReviewServices, caller: Caller, asked: Correct) -> Subject | Refusal:
    try:
        return await services.subjects.choose(
            caller, OfChanges(session=[asked.session] if asked.session else [])
        )
    except Refusal as refusal:
        if asked.session or refusal.code not in (Code.NO_SESSION, Code.AMBIGUOUS):
            raise
        return refusal
