"""The person's own findings."""

import os
from typing import Annotated

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.model import findings
from handoff_review.reviews.model.report import ReportedFinding, Severity
from handoff_review.reviews.model.review import PERSON
from handoff_review.reviews.model.rounds import require_open
from handoff_review.reviews.pipeline.draft_findings import draft_findings
from handoff_review.reviews.scope.paths import workspace_paths
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean
from handoff_review.views.reviews.results import ReviewResult, result_for


class Comment(OfReview):
    place: Annotated[str, Positional("PATH:LINE")] = Field(
        pattern=r"^.+:[0-9]{1,9}(-[0-9]{1,9})?$", description="a line, or lines as in a.py:7-9"
    )
    text: Annotated[list[str], Positional("TEXT")] = Field(description="the first line is the title")
    severity: Severity = Field(Severity.MAJOR, description="major unless you say")


async def comment(services: ReviewServices, caller: Caller, asked: Comment) -> ReviewResult:
    review = await choose_review(services, caller, asked)
    name, _colon, lines = asked.place.rpartition(":")
    first, _dash, last = lines.partition("-")
    (path,) = workspace_paths(services, caller, review.workspace, [name])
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
    (finding,), _versions = await draft_findings(
        services.reviews.texts, services.timelines, review, PERSON, [reported], briefed=False
    )
    if not finding.anchor:
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no {place} to comment on.", place=f"{os.path.join(review.workspace, path)}:{lines}"),
            _("Give a line of a saved text file, with its path from the current folder."),
        )
    finding.verdict = "accept"
    with services.reviews.editing(review.id) as review:
        require_open(review)
        findings.add(review, finding)
    return await result_for(services, review.id, _("Added {id}.", id=finding.id))
