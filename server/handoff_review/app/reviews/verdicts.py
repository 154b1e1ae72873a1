"""The person's word on findings: verdicts, their own findings, and rejections that are remembered."""

import os
import time
from typing import Annotated

from pydantic import Field

from handoff_review.app.command import Arguments, Call, Positional, Result
from handoff_review.app.news import Change
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.scope import workspace_paths
from handoff_review.app.reviews.turns import draft_findings
from handoff_review.core.markup import one_line
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.report import ReportedFinding, Severity
from handoff_review.core.review import findings
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import CHECKS, PERSON, Review, Verdict
from handoff_review.core.review.rejections import Rejection
from handoff_review.core.review.rounds import require_open
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _, ngettext

_NOTE = Field(None, title="TEXT", description="goes to the author and the reviewer with the finding")


class Decide(OfReview):
    ids: Annotated[list[str], Positional("ID")] = Field(min_length=1, description="such as F1 or R3.F1")
    note: str | None = _NOTE


class Edit(OfReview):
    id: Annotated[str, Positional("ID")] = Field(description="such as F1 or R3.F1")
    title: str = Field(title="T", pattern=r"\S", description="your own title")
    detail: str | None = Field(None, title="D", description="your own detail; else the reviewer's stays")
    note: str | None = _NOTE


class Comment(OfReview):
    place: Annotated[str, Positional("PATH:LINE")] = Field(
        pattern=r"^.+:[0-9]{1,9}(-[0-9]{1,9})?$", description="a line, or lines as in a.py:7-9"
    )
    text: Annotated[list[str], Positional("TEXT")] = Field(description="the first line is the title")
    severity: Severity = Field(Severity.MAJOR, description="major unless you say")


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


async def comment(call: Call, asked: Comment) -> ReviewResult:
    review = await choose_review(call, asked)
    name, _colon, lines = asked.place.rpartition(":")
    first, _dash, last = lines.partition("-")
    (path,) = workspace_paths(call, review.workspace, [name])
    title, _break, detail = clean(" ".join(asked.text)).partition("\n")
    if not title:
        raise Refusal(Code.INVALID, _("The comment is empty."), _("Say what should change."))
    reported = ReportedFinding(
        severity=asked.severity,
        title=title,
        detail=detail if len(title) <= 300 else f"{title}\n{detail}",
        path=path,
        line=int(first),
        end_line=int(last or first),
    )
    (finding,), _versions = await draft_findings(call.app, review, PERSON, [reported], briefed=False)
    if not finding.anchor:
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no {place} to comment on.", place=f"{os.path.join(review.workspace, path)}:{lines}"),
            _("Give a line of a saved text file, with its path from the current folder."),
        )
    finding.verdict = "accept"
    with call.app.service(Book).editing(review.id) as review:
        require_open(review)
        findings.add(review, finding)
    return await result_for(call.app, review.id, _("Added {id}.", id=finding.id))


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
