"""A review as commands return it. These fields are public JSON."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from handoff_review.changes.model.change_set import ShownLeftOut
from handoff_review.reviews.checks.wording import translated
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import (
    CHECKS,
    Failure,
    Outcome,
    Question,
    Remark,
    Review,
    Round,
    Verdict,
)
from handoff_review.reviews.model.status import ReviewState, outcome_of
from handoff_review.reviews.placement import overlapping, place_findings
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Result
from handoff_review.sandbox.protection import Protection
from handoff_review.usage import Usage
from handoff_review.views.reviews import wording


class _View(BaseModel):
    model_config = ConfigDict(defer_build=True)


class FindingView(_View):
    id: str
    reviewer: str
    path: str | None
    line: int | None
    end_line: int | None
    severity: Severity
    title: str
    detail: str
    verdict: Verdict
    status: Literal["open", "fixed", "withdrawn", "outdated"]
    round: int
    note: str
    code: list[str]
    suggestion: str | None
    can_apply: bool
    applied: bool
    group: str  # the first finding on overlapping lines
    thread: list[Remark]

    @property
    def kept(self) -> bool:
        return self.status in ("open", "outdated") and self.verdict != "reject"

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path or ""


class ReviewerView(_View):
    name: str
    session: str | None
    model: str | None
    protection: Protection | None
    activity: str | None


class RunView(_View):
    reviewer: str
    state: str
    outcome: Outcome | None
    summary: str
    error: str | None
    raw: str
    usage: Usage


class FileView(_View):
    path: str
    status: str
    added: int
    removed: int
    certain: bool


class RoundView(_View):
    number: int
    outcome: Outcome | None
    runs: list[RunView]
    usage: Usage


class ReviewView(_View):
    id: str
    session: str | None
    state: ReviewState
    round: int
    error: str | None
    outcome: Outcome | None
    delivery: Literal["queued", "delivered"] | None
    reviewers: list[ReviewerView]
    findings: list[FindingView]
    title: str
    workspace: str
    base: str | None
    focus: str
    headline: str
    next: str
    failure: Failure | None
    delivery_note: str | None
    auto: bool
    auto_stopped: str | None
    files: list[FileView]
    left_out: list[ShownLeftOut]
    rounds: list[RoundView]
    questions: list[Question]
    usage: Usage


class ReviewResult(Result):
    review: ReviewView
    message: str = ""  # what the command just did

    def sentence(self) -> str:
        review = self.review
        lines = [self.message, review.headline, review.error, review.auto_stopped]
        if not self.message:
            kept = [each for each in review.findings if each.kept]
            lines += [f"  {each.id} [{each.severity}] {each.location} {each.title}" for each in kept[:10]]
        return "\n".join(line for line in (*lines, review.next) if line)


async def result_for(
    services: ReviewServices, review_id: str, message: str = "", number: int | None = None
) -> ReviewResult:
    """`number` shows the review as far as an earlier round had brought it."""
    review_repo = services.reviews
    review = review_repo.get(review_id)
    standing, shown = review_repo.standing(review), review.round_numbered(number)
    placed = await place_findings(
        services, review, [each for each in review.findings if each.round <= shown.number]
    )
    groups = {each.finding.id: group[0].finding.id for group in overlapping(placed) for each in group}
    delivery, packet = standing.delivery, shown.packet
    view = ReviewView(
        id=review.id,
        session=review.session,
        state=standing.state,
        round=shown.number,
        error=standing.failure.message if standing.failure else None,
        outcome=outcome_of(review, shown),
        delivery=None if not delivery else "delivered" if delivery.state == "delivered" else "queued",
        reviewers=_reviewers(review_repo, review),
        findings=[_finding(review, each, groups[each.finding.id], shown.number) for each in placed],
        title=review_repo.title_of(review),
        workspace=review.workspace,
        base=review.base,
        focus=review.focus,
        headline=wording.headline(standing),
        next=wording.next_step(standing),
        failure=standing.failure,
        delivery_note=delivery.waiting_for or None if delivery else None,
        auto=review.looping,
        auto_stopped=review.auto.stopped_because if review.auto else None,
        files=[FileView.model_validate(file, from_attributes=True) for file in packet.files]
        if packet
        else [],
        left_out=[*packet.left_out] if packet else [],
        rounds=[_round(review, each) for each in review.rounds],
        questions=review.questions,
        usage=review.usage,
    )
    return ReviewResult(review=view, message=message)


def _reviewers(review_repo: ReviewRepository, review: Review) -> list[ReviewerView]:
    return [
        ReviewerView(
            name=seat.name,
            session=seat.session,
            model=seat.spec.model,
            protection=seat.protection,
            activity=review_repo.activity.get((review.id, seat.name)),
        )
        for seat in review.seats
    ] or [ReviewerView(name=CHECKS, session=None, model=None, protection=None, activity=None)]


def _finding(review: Review, placed: Placed, group: str, number: int) -> FindingView:
    finding = placed.finding
    status = finding.status if (finding.settled_round or 0) <= number else "open"
    return FindingView(
        id=finding.id,
        reviewer=finding.reviewer,
        path=placed.path,
        line=placed.line,
        end_line=placed.end_line,
        severity=finding.severity,
        title=translated(finding.title),
        detail=translated(finding.detail),
        verdict=finding.verdict,
        status="outdated" if status == "open" and placed.outdated else status,
        round=finding.round,
        note=finding.note,
        code=placed.code,
        suggestion=placed.suggestion,
        can_apply=placed.can_apply,
        applied=placed.applied,
        group=group,
        thread=review.thread(finding),
    )


def _round(review: Review, each: Round) -> RoundView:
    runs = [
        RunView(
            reviewer=run.reviewer,
            state=run.state,
            outcome=run.outcome,
            summary=run.summary,
            error=run.failure.message if run.failure else None,
            raw=run.raw,
            usage=run.usage,
        )
        for run in each.runs
    ]
    return RoundView(number=each.number, outcome=outcome_of(review, each), runs=runs, usage=each.usage)
