"""Listing and forgetting the rejections that a repository remembers."""

from typing import Annotated

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _, ngettext


class Forget(Arguments):
    ids: Annotated[list[str], Positional("ID")] = Field([], description="as `rejections list` shows them")
    all: bool = Field(False, description="every one of this repository")


class RejectionView(Result):
    id: str
    path: str | None
    title: str
    reason: str


class Rejections(Result):
    rejections: list[RejectionView]

    def sentence(self) -> str:
        return ngettext(
            "{n} rejection is remembered.", "{n} rejections are remembered.", len(self.rejections)
        )


async def list_rejections(services: ReviewServices, caller: Caller, asked: Arguments) -> Rejections:
    repository = await services.timelines.repository_of(await caller.workspace(services.timelines))
    return Rejections(
        rejections=[
            RejectionView(id=each.id, path=each.point.path, title=each.point.title, reason=each.reason)
            for each in services.reviews.rejections.of(repository)
        ]
    )


async def forget_rejections(services: ReviewServices, caller: Caller, asked: Forget) -> Rejections:
    known = {each.id for each in (await list_rejections(services, caller, asked)).rejections}
    wanted = known if asked.all else {key.upper() for key in asked.ids}
    if not asked.all and (not wanted or wanted - known):
        raise Refusal(
            Code.NOT_FOUND if wanted else Code.INVALID,
            _("Name rejections that are remembered here, or give --all."),
            _("Run `handoff rejections` for the ids."),
        )
    services.reviews.rejections.forget(wanted)
    services.events.publish(Update("reviews"))
    return await list_rejections(services, caller, asked)
