"""Listing and forgetting the rejections that a repository remembers."""

from typing import Annotated

from pydantic import Field

from handoff_review.app.command import Arguments, Call, Positional, Result
from handoff_review.app.news import Change
from handoff_review.app.reviews.book import Book
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _, ngettext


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


async def list_rejections(call: Call, asked: Arguments) -> Rejections:
    repository = await call.app.timelines.repository_of(await call.workspace())
    return Rejections(
        rejections=[
            RejectionView(id=each.id, path=each.point.path, title=each.point.title, reason=each.reason)
            for each in call.app.service(Book).rejections.all()
            if each.repository == repository
        ]
    )


async def forget_rejections(call: Call, asked: Forget) -> Rejections:
    known = {each.id for each in (await list_rejections(call, asked)).rejections}
    wanted = known if asked.all else {key.upper() for key in asked.ids}
    if not asked.all and (not wanted or wanted - known):
        raise Refusal(
            Code.NOT_FOUND if wanted else Code.INVALID,
            _("Name rejections that are remembered here, or give --all."),
            _("Run `handoff rejections` for the ids."),
        )
    call.app.service(Book).rejections.delete(wanted)
    call.app.news.publish(Change("reviews"))
    return await list_rejections(call, asked)
