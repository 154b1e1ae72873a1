"""Accepting, rejecting and editing findings."""

import time
from typing import Annotated

from pydantic import Field

from handoff_review.app.command import Call, Positional
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.core.markup import one_line
from handoff_review.core.review import findings
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import CHECKS, PERSON, Review, Verdict
from handoff_review.core.review.rejections import Rejection
from handoff_review.core.review.rounds import require_open
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _

_NOTE = Field(None, title="TEXT", description="goes to the author and the reviewer with the finding")


class Decide(OfReview):
    ids: Annotated[list[str], Positional("ID")] = Field(min_length=1, description="such as F1 or R3.F1")
    note: str | None = _NOTE


class Edit(OfReview):
    id: Annotated[str, Positional("ID")] = Field(description="such as F1 or R3.F1")
    title: str = Field(title="T", pattern=r"\S", description="your own title")
    detail: str | None = Field(None, title="D", description="your own detail; else the reviewer's stays")
    note: str | None = _NOTE


def has_findings(standing: Standing) -> bool:
    return not standing.review.closed and bool(standing.review.findings)


async def accept(call: Call, asked: Decide) -> ReviewResult:
    review = await _decide(call, asked, asked.ids, "accept", asked.note)
    return await result_for(call.app, review.id, _("Accepted {ids}.", ids=", ".join(asked.ids).upper()))


async def reject(call: Call, asked: Decide) -> ReviewResult:
    review = await _decide(call, asked, asked.ids, "reject", asked.note)
    return await result_for(call.app, review.id, _("Rejected {ids}.", ids=", ".join(asked.ids).upper()))


async def edit(call: Call, asked: Edit) -> ReviewResult:
    review = await _decide(call, asked, [asked.id], "edit", asked.note, asked)
    return await result_for(call.app, review.id, _("Edited {id}.", id=asked.id.upper()))


async def _decide(
    call: Call, asked: OfReview, ids: list[str], verdict: Verdict, note: str | None, words: Edit | None = None
) -> Review:
    book = call.app.service(Book)
    review = await choose_review(call, asked, has_findings, ids)
    repository = await call.app.timelines.repository_of(review.workspace)
    with book.editing(review.id) as review:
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
        book.rejections.put(
            *(
                Rejection(key, repository, findings.point_of(each), each.note, time.time())
                for key, each in by_key.items()
            )
        )
    else:
        points = [findings.point_of(each) for each in chosen]
        book.rejections.delete(
            [
                each.id
                for each in book.rejections.all()
                if each.repository == repository and each.point in points
            ]
        )
    return review
