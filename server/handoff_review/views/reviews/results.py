"""Building the result that a review command returns, from the review and today's files."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from handoff_review.reviews.checks.wording import translated
from handoff_review.reviews.commands import feedback
from handoff_review.reviews.export.parts import part_views
from handoff_review.reviews.export.proof_wording import proof_view
from handoff_review.reviews.export.schema import (
    FileView,
    FindingView,
    ReviewerView,
    ReviewView,
    RoundView,
    RunView,
)
from handoff_review.reviews.export.terms import relations, term, verdict_term
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.review import CHECKS, Finding, Review, Round, without_part
from handoff_review.reviews.model.status import CheckedStatus, ReviewState, round_outcome
from handoff_review.reviews.placement import overlapping, place_findings
from handoff_review.reviews.results import ReviewChanged
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller
from handoff_review.views.reviews import wording
from handoff_review.views.reviews.next_step import next_step_text

T = TypeVar("T")


class ReviewResult(Result):
    review: ReviewView
    message: str = ""  # what the command just did

    def sentence(self) -> str:
        review = self.review
        lines = [self.message, review.headline, review.error, review.auto_stopped]
        if not self.message or review.state in (ReviewState.CREATING, ReviewState.REVIEWING):
            lines += [wording.author_session(review), *wording.reviewer_sessions(review)]
        if not self.message:
            kept = sorted((each for each in review.findings if each.kept), key=lambda each: each.priority)
            lines += [f"  {each.id} [{each.severity}] {each.location} {each.title}" for each in kept[:10]]
        return "\n".join(line for line in (*lines, review.next) if line)


class FeedbackResult(ReviewResult):
    text: str
    undecided: int


def with_review(
    handler: Callable[[ReviewServices, Caller, T], Awaitable[ReviewChanged]],
) -> Callable[[ReviewServices, Caller, T], Awaitable[ReviewResult]]:
    """The same command, returning the review as it is afterwards."""

    async def run(services: ReviewServices, caller: Caller, asked: T) -> ReviewResult:
        changed = await handler(services, caller, asked)
        return await result_for(services, changed.review, changed.message)

    return run


def with_review_or_brief(
    handler: Callable[[ReviewServices, Caller, T], Awaitable[ReviewChanged | Result]],
) -> Callable[[ReviewServices, Caller, T], Awaitable[Result]]:
    async def run(services: ReviewServices, caller: Caller, asked: T) -> Result:
        done = await handler(services, caller, asked)
        return done if isinstance(done, Result) else await result_for(services, done.review, done.message)

    return run


async def send_feedback(services: ReviewServices, caller: Caller, asked: feedback.Feedback) -> FeedbackResult:
    written = await feedback.send(services, caller, asked)
    view = (await result_for(services, written.review)).review
    return FeedbackResult(
        review=view, message=written.message, text=written.text, undecided=written.undecided
    )


async def result_for(
    services: ReviewServices, review_id: str, message: str = "", number: int | None = None
) -> ReviewResult:
    """`number` shows the review as far as an earlier round had brought it."""
    status = await services.unreviewed.check(services.reviews.get(review_id))
    review = status.review
    shown = review.round_numbered(number)
    rounds = [_round(status, each) for each in review.rounds]
    outcome = rounds[shown.number - 1].outcome
    placed = await place_findings(
        services.reviews.texts,
        services.timelines,
        review,
        _listed([each for each in review.findings if each.round <= shown.number]),
    )
    groups = {each.finding.id: group[0].finding.id for group in overlapping(placed) for each in group}
    delivery, snapshot = status.delivery, shown.snapshot
    view = ReviewView(
        id=review.id,
        session=review.session,
        state=status.state,
        round=shown.number,
        error=status.failure.message if status.failure else None,
        outcome=outcome,
        outcome_text=wording.outcome_text(status) if shown is review.round else term(outcome or ""),
        unreviewed=[*(status.unreviewed or ())] if shown is review.round else [],
        delivery=None if not delivery else "delivered" if delivery.state == "delivered" else "queued",
        reviewers=_reviewers(services.reviewer_sessions.activity, review),
        parts=part_views(review, shown),
        findings=[_finding(review, each, groups[each.finding.id], shown.number) for each in placed],
        title=services.reviews.title_of(review),
        workspace=review.workspace,
        base=review.base,
        focus=review.focus,
        headline=wording.headline(status),
        next=next_step_text(status),
        failure=status.failure,
        delivery_note=delivery.waiting_for or None if delivery else None,
        auto=review.looping,
        auto_stopped=review.auto.stopped_because if review.auto else None,
        files=[FileView.model_validate(file, from_attributes=True) for file in snapshot.files]
        if snapshot
        else [],
        left_out=[*snapshot.left_out] if snapshot else [],
        named=[each.path for each in snapshot.left_out if each.unseen_work and each.digest]
        + [each.path for each in snapshot.files if each.kind and each.named_only]
        if snapshot and shown.reported
        else [],
        rounds=rounds,
        questions=[*review.questions],
        usage=review.usage,
    )
    return ReviewResult(review=view, message=message)


def _listed(findings: list[Finding]) -> list[Finding]:
    """As they were raised, but disputed ones first, and reproduced ones first within a severity."""
    queues: defaultdict[str, deque[Finding]] = defaultdict(deque)
    for each in sorted(findings, key=lambda each: not each.reproduced):
        queues[each.severity].append(each)
    return sorted((queues[each.severity].popleft() for each in findings), key=lambda each: not each.disputed)


def _reviewers(activity: Mapping[tuple[str, str], str], review: Review) -> list[ReviewerView]:
    return [
        ReviewerView(
            name=reviewer.name,
            session=reviewer.session,
            model=reviewer.spec.model,
            protection=reviewer.protection,
            activity=activity.get((review.id, reviewer.name)),
        )
        for reviewer in review.reviewers
    ] or [ReviewerView(name=CHECKS, session=None, model=None, protection=None, activity=None)]


def _finding(review: Review, placed: Placed, group: str, number: int) -> FindingView:
    finding = placed.finding
    status = finding.status if (finding.settled_round or 0) <= number else "open"
    changed = [term("changed")] if placed.changed and finding.kept else []
    return FindingView(
        id=finding.id,
        reviewer=without_part(finding.reviewer),
        path=placed.path,
        line=placed.line,
        end_line=placed.end_line,
        severity=finding.severity,
        title=translated(finding.title),
        detail=translated(finding.detail),
        verdict=finding.verdict,
        status="outdated" if status == "open" and placed.gone else status,
        round=finding.round,
        note=finding.note,
        code=placed.code,
        suggestion=placed.suggestion,
        can_apply=placed.can_apply,
        applied=placed.applied,
        changed=placed.changed,
        group=group,
        thread=review.thread(finding),
        disputed=finding.disputed,
        like=finding.like,
        duplicate_of=finding.duplicate_of,
        carried_from=finding.carried_from,
        labels=[verdict_term(finding), *relations(finding), *changed],
        proof=finding.proof and proof_view(finding.proof),
        priority=finding.priority,
    )


def _round(status: CheckedStatus, each: Round) -> RoundView:
    runs = [
        RunView(
            reviewer=run.reviewer,
            state=run.state,
            outcome=run.outcome,
            summary="\n".join(map(translated, run.summary.split("\n")))
            if run.reviewer == CHECKS
            else run.summary,
            error=run.failure.message if run.failure else None,
            raw=run.raw,
            usage=run.usage,
        )
        for run in each.runs
    ]
    outcome = status.outcome if each is status.review.round else round_outcome(status.review, each)
    return RoundView(number=each.number, outcome=outcome, runs=runs, usage=each.usage)
