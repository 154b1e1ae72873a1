"""The person's word on findings: accept, reject, defer, undecide, edit, or add their own."""

import os
import time
from typing import Annotated

from pydantic import Field

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.model.report import ReportedFinding, Severity
from handoff_review.reviews.model.review import PERSON, Verdict
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.model.transitions import verdicts
from handoff_review.reviews.pipeline.draft_findings import draft_findings
from handoff_review.reviews.results import ReviewChanged
from handoff_review.reviews.scope.paths import workspace_paths
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import clean

_NOTE = Field("", title="TEXT", description="goes to the author and the reviewer with the finding")
_REASON = Field("", title="TEXT", description="your reason, which the reviewer is told")


class OfFindings(OfReview):
    ids: Annotated[list[str], Positional("ID")] = Field(min_length=1, description="such as F1 or R3.F1")


class Accept(OfReview):
    ids: Annotated[list[str], Positional("ID")] = Field([], description="such as F1 or R3.F1")
    all: bool = Field(False, description="every undecided finding")
    severity: Severity | None = Field(None, description="every undecided finding this bad or worse")
    note: str = _NOTE


class Defer(OfFindings):
    note: str = _REASON


class Reject(Defer):
    duplicate_of: str | None = Field(
        None, title="ID", description="the finding that says the same, and stays"
    )


class OfFinding(OfReview):
    id: Annotated[str, Positional("ID")] = Field(description="such as F1 or R3.F1")


class Regrade(OfFinding):
    severity: Annotated[Severity, Positional("SEVERITY")] = Field(description="blocker, major, minor or nit")


class Rewrite(OfFinding):
    title: str = Field(title="T", pattern=r"\S", description="your own title")
    detail: str | None = Field(None, title="D", description="your own detail; else the reviewer's stays")
    note: str = _NOTE


class OwnFinding(OfReview):
    place: Annotated[str, Positional("PATH:LINE")] = Field(
        pattern=r"^.+:[0-9]{1,9}(-[0-9]{1,9})?$", description="a line, or lines as in a.py:7-9"
    )
    text: Annotated[list[str], Positional("TEXT")] = Field(description="the first line is the title")
    severity: Severity = Field(Severity.MAJOR, description="major unless you say")


def has_findings(status: ReviewStatus) -> bool:
    return not status.review.closed and bool(status.review.findings)


def has_own_findings(status: ReviewStatus) -> bool:
    own = (each for each in status.review.findings if each.reviewer == PERSON)
    return not status.review.closed and any(each.status == "open" for each in own)


async def accept(services: ReviewServices, caller: Caller, asked: Accept) -> ReviewChanged:
    if bool(asked.ids) == bool(asked.all or asked.severity):
        raise Refusal(
            Code.INVALID,
            _("Say which findings to accept."),
            _("Give either their ids, or --all or --severity."),
        )
    review = await choose_review(services, caller, asked, has_findings, asked.ids)
    worst = (asked.severity or Severity.NIT).rank
    ids = asked.ids or [f.id for f in review.kept if f.verdict == "pending" and f.severity.rank <= worst]
    if not ids:
        raise Refusal(Code.NOT_FOUND, _("No such finding is undecided."), _("Run `handoff status`."))
    services.reviews.update(review.id, verdicts.decide, ids, "accept", clean(asked.note), time.time())
    return ReviewChanged(review.id, _("Accepted {ids}.", ids=", ".join(ids).upper()))


async def reject(services: ReviewServices, caller: Caller, asked: Reject) -> ReviewChanged:
    if original := asked.duplicate_of:
        review = (await choose_review(services, caller, asked, has_findings, [*asked.ids, original])).id
        services.reviews.update(
            review, verdicts.reject_as_duplicate, asked.ids, original, clean(asked.note), time.time()
        )
    else:
        review = await _decide(services, caller, asked, "reject", asked.note)
    return ReviewChanged(review, _("Rejected {ids}.", ids=_listed(asked)))


async def defer(services: ReviewServices, caller: Caller, asked: Defer) -> ReviewChanged:
    review = await _decide(services, caller, asked, "defer", asked.note)
    return ReviewChanged(review, _("Deferred {ids}.", ids=_listed(asked)))


async def undecide(services: ReviewServices, caller: Caller, asked: OfFindings) -> ReviewChanged:
    review = await _decide(services, caller, asked, "pending", "")
    return ReviewChanged(review, _("Undecided again: {ids}.", ids=_listed(asked)))


async def edit(services: ReviewServices, caller: Caller, asked: Rewrite) -> ReviewChanged:
    review = await choose_review(services, caller, asked, has_findings, [asked.id])
    title, detail = one_line(clean(asked.title), 300), None if asked.detail is None else clean(asked.detail)
    services.reviews.update(
        review.id, verdicts.rewrite, asked.id, title, detail, clean(asked.note), time.time()
    )
    return ReviewChanged(review.id, _("Edited {id}.", id=asked.id.upper()))


async def comment(services: ReviewServices, caller: Caller, asked: OwnFinding) -> ReviewChanged:
    review = await choose_review(services, caller, asked)
    name, _colon, lines = asked.place.rpartition(":")
    first, _dash, last = lines.partition("-")
    (path,) = workspace_paths(caller.cwd, review.workspace, [name])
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
    (draft,) = await draft_findings(services.reviews.texts, services.timelines, review, PERSON, [reported])
    if not draft.anchor:
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no {place} to comment on.", place=f"{os.path.join(review.workspace, path)}:{lines}"),
            _("Give a line of a saved text file, with its path from the current folder."),
        )
    review = services.reviews.update(review.id, verdicts.add_own_finding, draft)
    return ReviewChanged(review.id, _("Added {id}.", id=review.findings[-1].id))


async def regrade(services: ReviewServices, caller: Caller, asked: Regrade) -> ReviewChanged:
    review = await choose_review(services, caller, asked, has_findings, [asked.id])
    services.reviews.update(review.id, verdicts.regrade_own_finding, asked.id, asked.severity)
    return ReviewChanged(review.id, _("Edited {id}.", id=asked.id.upper()))


async def delete(services: ReviewServices, caller: Caller, asked: OfFinding) -> ReviewChanged:
    review = await choose_review(services, caller, asked, has_findings, [asked.id])
    services.reviews.update(review.id, verdicts.withdraw_own_finding, asked.id)
    return ReviewChanged(review.id, _("Deleted {id}.", id=asked.id.upper()))


async def _decide(
    services: ReviewServices, caller: Caller, asked: OfFindings, verdict: Verdict, note: str
) -> str:
    review = await choose_review(services, caller, asked, has_findings, asked.ids)
    return services.reviews.update(
        review.id, verdicts.decide, asked.ids, verdict, clean(note), time.time()
    ).id


def _listed(asked: OfFindings) -> str:
    return ", ".join(asked.ids).upper()
