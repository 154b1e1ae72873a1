"""The person's word on which changes count as a session's."""

from typing import Annotated

from pydantic import Field

from handoff_review.reviews.repository import Correction
from handoff_review.reviews.scope.paths import require_known, workspace_paths
from handoff_review.reviews.scope.subject import OfChanges, choose_subject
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
    session: str
    include: list[str]
    exclude: list[str]

    def sentence(self) -> str:
        counted = _("Counted in: {paths}.", paths=", ".join(self.include)) if self.include else ""
        left_out = _("Left out: {paths}.", paths=", ".join(self.exclude)) if self.exclude else ""
        return f"{counted} {left_out}".strip() or _("Nothing is counted in or left out any more.")


async def include(services: ReviewServices, caller: Caller, asked: Correct) -> Corrected:
    return await _correct(services, caller, asked, counted=True)


async def exclude(services: ReviewServices, caller: Caller, asked: Correct) -> Corrected:
    return await _correct(services, caller, asked, counted=False)


async def _correct(services: ReviewServices, caller: Caller, asked: Correct, *, counted: bool) -> Corrected:
    """Each of the two undoes the other before it does anything of its own."""
    subject = await choose_subject(services, caller, OfChanges(session=asked.session))
    assert subject.author
    review_repo, key, workspace = services.reviews, subject.author.id, subject.changes.workspace
    known = review_repo.corrections.get(key) or Correction(key)
    paths = workspace_paths(services, caller, workspace, asked.paths)
    same, opposite = (known.include, known.exclude) if counted else (known.exclude, known.include)
    require_known([path for path in paths if path not in opposite], subject.changes)
    same = list(dict.fromkeys([*same, *(path for path in paths if path not in opposite)]))
    opposite = [path for path in opposite if path not in paths]
    correction = Correction(key, same, opposite) if counted else Correction(key, opposite, same)
    review_repo.corrections.put(correction)
    services.events.publish(Update("reviews", workspace))
    return Corrected(session=key, include=correction.include, exclude=correction.exclude)
