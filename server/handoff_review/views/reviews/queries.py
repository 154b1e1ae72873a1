"""Looking at reviews: one's status, the list, and a round's report."""

import json
from typing import Annotated, Literal

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.lifecycle import check_author
from handoff_review.reviews.commands.sessions import Everywhere
from handoff_review.reviews.export.markdown import finding_markdown, report_markdown
from handoff_review.reviews.export.sarif import report_sarif
from handoff_review.reviews.export.schema import FindingView
from handoff_review.reviews.export.terms import STATES
from handoff_review.reviews.model.review import Outcome
from handoff_review.reviews.model.status import ReviewState
from handoff_review.reviews.publish.summary import summary_markdown
from handoff_review.reviews.publish.summary_facts import summary_facts
from handoff_review.reviews.services import ReviewServices
from handoff_review.reviews.storage.index import ReviewSummary
from handoff_review.runtime.arguments import Positional, Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import markdown_text
from handoff_review.usage import Usage
from handoff_review.views.reviews import wording
from handoff_review.views.reviews.results import ReviewResult, result_for


class ShowStatus(OfReview):
    short: bool = Field(False, description="one line, for a prompt or a status bar")


class Show(OfReview):
    id: Annotated[str | None, Positional("ID")] = Field(None, description="one finding, such as F2 or R3.F2")
    round: int | None = Field(None, title="N", description="an earlier round")
    format: Literal["markdown", "sarif", "summary"] | None = Field(
        None, description="the report as Markdown or for CI, or a pull request's description"
    )
    with_prompts: bool = Field(False, description="put your prompts in the summary")


class ShownReport(ReviewResult):
    text: str | None = None  # in the format asked for
    finding: FindingView | None = None  # the one asked for


class ReviewRow(Result):
    id: str
    session: str | None
    title: str
    workspace: str
    branch: str | None  # when it was started
    agent: str | None  # the author's
    state: ReviewState
    round: int
    outcome: Outcome | None
    open_findings: int
    headline: str
    created: float
    usage: Usage


class ReviewList(Result):
    reviews: list[ReviewRow]


async def status(services: ReviewServices, caller: Caller, asked: ShowStatus) -> ReviewResult:
    review = await check_author(services, await choose_review(services, caller, asked))
    return await result_for(services, review.id)


async def show(services: ReviewServices, caller: Caller, asked: Show) -> ShownReport:
    if asked.id and (asked.round or asked.format not in (None, "markdown")):
        raise Refusal(
            Code.INVALID, _("One finding is shown as it is now, or as Markdown."), _("Drop one of them.")
        )
    review = await choose_review(services, caller, asked, findings=[asked.id] if asked.id else [])
    view = (await result_for(services, review.id, number=asked.round)).review
    if asked.id:
        found = next(each for each in view.findings if each.id == review.finding(asked.id or "").id)
        text = f"## {found.id} · {markdown_text(found.title)}\n\n{finding_markdown(found)}\n"
        return ShownReport(review=view, finding=found, text=text if asked.format else None)
    if asked.format == "summary":
        facts = await summary_facts(services, review, with_prompts=asked.with_prompts)
        return ShownReport(review=view, text=summary_markdown(view, facts))
    if asked.format == "sarif":
        return ShownReport(review=view, text=json.dumps(report_sarif(view), indent=2) + "\n")
    return ShownReport(review=view, text=report_markdown(view) if asked.format else None)


async def list_reviews(services: ReviewServices, caller: Caller, asked: Everywhere) -> ReviewList:
    reviews = services.reviews
    summaries = (
        reviews.index.in_repository(None)
        if asked.all
        else reviews.all_in(await caller.workspace(services.timelines))
    )
    return ReviewList(reviews=[await _row(services, each) for each in summaries])


async def _row(services: ReviewServices, summary: ReviewSummary) -> ReviewRow:
    """A closed review is neither loaded nor compared with today's files."""
    state, outcome = ReviewState.CLOSED, summary.outcome
    headline = wording.joined(summary.id, summary.round, _(STATES[state]), summary.kept or None)
    if not summary.closed:
        checked = await services.unreviewed.check(services.reviews.get(summary.id))
        state, outcome, headline = checked.state, checked.outcome, wording.headline(checked)
    return ReviewRow(
        id=summary.id,
        session=summary.session,
        title=services.reviews.title_of(summary),
        workspace=summary.workspace,
        branch=summary.branch,
        agent=author.agent if (author := services.reviews.author_of(summary)) else None,
        state=state,
        round=summary.round,
        outcome=outcome,
        open_findings=summary.kept,
        headline=headline,
        created=summary.created,
        usage=summary.usage,
    )
