"""Accepting, rejecting and editing findings."""

import time
from typing import Annotated

from pydantic import Field

from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.model import findings
from handoff_review.reviews.model.rejections import Rejection
from handoff_review.reviews.model.review import CHECKS, PERSON, Review, Verdict
from handoff_review.reviews.model.rounds import require_open
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import clean
from handoff_review.views.reviews.results import ReviewResult, result_for

_NOTE = Field(None, title="TEXT", description="goes to the author and the reviewer with the finding")


class Decide(OfReview):
    ids: Annotated[list[str], Positional("ID")] = Field(min_length=1, description="such as F1 or R3.F1")
    note: str | None = _NOTE


class Edit(OfReview):
    id: Annotated[str, Positional("ID")] = Field(description="such as F1 or R3.F1")
    title: str = Field(title="T", pattern=r"\S", description="your own title")
    detail: str | None = Field(None, title="D", description="your own detail; else the reviewer's stays")
    note: str | None = _NOTE


def has_findings(standing: ReviewStatus) -> bool:
    return not standing.review.closed and bool(standing.review.findings)


async def accept(services: ReviewServices, caller: Caller, asked: Decide) -> ReviewResult:
    review = await _decide(services, caller, asked, asked.ids, "accept", asked.note)
    return await result_for(services, review.id, _("Accepted {ids}.", ids=", ".join(asked.ids).upper()))


async def reject(services: ReviewServices, caller: Caller, asked: Decide) -> ReviewResult:
    review = await _decide(services, caller, asked, asked.ids, "reject", asked.note)
    return await result_for(services, review.id, _("Rejected {ids}.", ids=", ".join(asked.ids).upper()))


async def edit(services: ReviewServices, caller: Caller, asked: Edit) -> ReviewResult:
    review = await _decide(services, caller, asked, [asked.id], "edit", asked.note, asked)
    return await result_for(services, review.id, _("Edited {id}.", id=asked.id.upper()))


async def _decide(
    services: ReviewServices,
    caller: Caller,
    asked: OfReview,
    ids: list[str],
    verdict: Verdict,
    note: str | None,
    words: Edit | None = None,
) -> Review:
    review_repo = services.reviews
    review = await choose_review(services, caller, asked, has_findings, ids)
    repository = await services.timelines.repository_of(review.workspace)
    with review_repo.editing(review.id) as review:
        require_open(review)
        chosen = [review.finding(key) for key in ids]
        for finding in chosen:
            if note is not None:
                finding.note = clean(note)
            elif (finding.verdict == "reject") != (verdict == "reject"):
                finding.note = ""  # A reason to reject is no note for the author, nor the reverse.
            if words:
                if finding.original_title is None:
                    finding.original_title, finding.original_detail = finding.title, finding.detail
                finding.title = one_line(clean(words.title), 300)
                finding.detail = finding.detail if words.detail is None else clean(words.detail)
            if verdict == "reject":
                finding.verdict = verdict
            else:
                finding.accept()
    by_key = {f"{review.id}.{each.id}": each for each in chosen if each.reviewer not in (CHECKS, PERSON)}
    if verdict == "reject":
        review_repo.rejections.put(
            *(
                Rejection(key, repository, findings.point_of(each), each.note, time.time())
                for key, each in by_key.items()
            )
        )
    else:
        points = [findings.point_of(each) for each in chosen]
        review_repo.rejections.delete(
            [
                each.id
                for each in review_repo.rejections.all()
                if each.repository == repository and each.point in points
            ]
        )
    return review
