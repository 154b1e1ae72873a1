"""A review as commands return it. These fields are public JSON."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from handoff_review.changes.model.change_set import ShownLeftOut
from handoff_review.reviews.model.proof import ProofState
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import Failure, Kind, Outcome, Question, Remark, Verdict
from handoff_review.reviews.model.status import ReviewState, UnreviewedFile
from handoff_review.sandbox.protection import Protection
from handoff_review.usage import Usage


class _View(BaseModel):
    model_config = ConfigDict(defer_build=True)


class ProofView(_View):
    state: ProofState
    regression: bool  # it passed without the change
    command: str
    output: str
    exit_code: int | None
    expect: str
    files: dict[str, str]
    outdated: bool  # files have changed since it ran
    label: str  # its state, in words
    note: str  # why it wasn't reproduced, or couldn't be run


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
    changed: bool  # its lines were edited or rewritten since the review
    group: str  # the first finding on overlapping lines
    thread: list[Remark]
    disputed: bool
    like: str | None
    duplicate_of: str | None
    carried_from: str | None
    labels: list[str]  # its verdict, and how it stands to other findings, in words
    proof: ProofView | None
    priority: int = Field(exclude=True)

    @property
    def kept(self) -> bool:
        return self.status in ("open", "outdated") and self.verdict not in ("reject", "defer")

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
    kind: Kind | None


class PartView(_View):
    number: int
    reviewer: str
    files: list[str]
    lines: int  # changed in this round
    state: str
    asleep: bool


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
    outcome_text: str
    unreviewed: list[UnreviewedFile]
    delivery: Literal["queued", "delivered"] | None
    reviewers: list[ReviewerView]
    parts: list[PartView]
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
    named: list[str]  # the changed files that a reviewer was told of, and not shown
    rounds: list[RoundView]
    questions: list[Question]
    usage: Usage
