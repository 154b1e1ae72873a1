"""Looking at reviews: one's status, the list, and a round's report."""

import json
from typing import Literal

from pydantic import Field

from handoff_review.app.command import Arguments, Call, Result
from handoff_review.app.reviews import wording
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.lifecycle import check_author
from handoff_review.app.reviews.markdown import report_markdown
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.sarif import report_sarif
from handoff_review.core.review.model import Outcome
from handoff_review.core.review.standing import State
from handoff_review.core.usage import Usage


class Status(OfReview):
    short: bool = Field(False, description="one line, for a prompt or a status bar")


class Show(OfReview):
    round: int | None = Field(None, title="N", description="an earlier round")
    format: Literal["markdown", "sarif"] | None = Field(None, description="for a pull request, or for CI")


class Shown(ReviewResult):
    text: str | None = None  # in the format asked for


class ReviewRow(Result):
    id: str
    session: str | None
    title: str
    state: State
    round: int
    outcome: Outcome | None
    open_findings: int
    headline: str
    created: float
    usage: Usage


class ReviewList(Result):
    reviews: list[ReviewRow]


async def status(call: Call, asked: Status) -> ReviewResult:
    review = await check_author(call.app, await choose_review(call, asked))
    return await result_for(call.app, review.id)


async def show(call: Call, asked: Show) -> Shown:
    review = await choose_review(call, asked)
    view = (await result_for(call.app, review.id, number=asked.round)).review
    if asked.format == "sarif":
        return Shown(review=view, text=json.dumps(report_sarif(view), indent=2) + "\n")
    return Shown(review=view, text=report_markdown(view) if asked.format else None)


async def list_reviews(call: Call, asked: Arguments) -> ReviewList:
    book = call.app.service(Book)
    standings = map(book.standing, book.in_workspace(await call.workspace()))
    return ReviewList(
        reviews=[
            ReviewRow(
                id=each.review.id,
                session=each.review.session,
                title=book.title_of(each.review),
                state=each.state,
                round=each.review.round.number,
                outcome=each.outcome,
                open_findings=sum(finding.kept for finding in each.review.findings),
                headline=wording.headline(each),
                created=each.review.created,
                usage=each.review.usage,
            )
            for each in standings
        ]
    )
