"""The stored facts of a review. Its state is derived from these, never stored."""

from dataclasses import dataclass, field
from typing import Literal

from handoff_review.changes.model.change_set import FileStatus, LeftOut
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.report import Severity
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _
from handoff_review.usage import Usage

CHECKS = "checks"
PERSON = "person"
AUTHOR = "author"

Outcome = Literal["approve", "request_changes"]
Verdict = Literal["pending", "accept", "reject", "edit"]


@dataclass(frozen=True, slots=True)
class Failure:
    code: Code
    message: str
    next_step: str

    @classmethod
    def of(cls, refusal: Refusal) -> "Failure":
        return cls(refusal.code, refusal.message, refusal.next_step)

    def as_refusal(self) -> Refusal:
        return Refusal(self.code, self.message, self.next_step)


@dataclass(slots=True)
class AssignedReviewer:
    """A model reviewer's place in a review. Its session lasts over the rounds."""

    name: str
    spec: ReviewerSpec
    follows_author: bool = False  # chosen by default, so it must use the author's own login
    session: str | None = None
    protection: Protection | None = None
    reported_round: int = 0  # it is sent every brief after this one


@dataclass(slots=True)
class Run:
    reviewer: str
    state: Literal["starting", "running", "done", "failed"] = "starting"
    outcome: Outcome | None = None
    summary: str = ""
    failure: Failure | None = None
    raw: str = ""  # the reply that wasn't a report
    usage: Usage = field(default_factory=Usage)

    @property
    def unfinished(self) -> bool:
        return self.state in ("starting", "running")


@dataclass(frozen=True, slots=True)
class RoundFile:
    path: str
    status: FileStatus
    added: int
    removed: int
    certain: bool
    before: str | None  # digests of stored texts
    after: str | None
    old_path: str | None = None


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What a round put before its reviewers."""

    taken_at: float
    files: list[RoundFile]
    left_out: list[LeftOut]
    brief: str  # digests of stored texts
    diff: str
    cut: bool  # the brief doesn't hold the whole diff


@dataclass(frozen=True, slots=True)
class Sending:
    delivery: str
    findings: list[str]
    content: str  # a digest of what it said of them, without line numbers, which move
    note: str = ""

    def repeats(self, earlier: "Sending") -> bool:
        return self.content == earlier.content and self.note in ("", earlier.note)


@dataclass(slots=True)
class Round:
    number: int
    opened: float
    runs: list[Run]
    packet: Snapshot | None = None  # None while the author's turn goes on
    forced: bool = False
    sent: list[Sending] = field(default_factory=list)
    other_usage: Usage = field(default_factory=Usage)  # summaries, questions and updated reports

    @property
    def usage(self) -> Usage:
        return sum((run.usage for run in self.runs), self.other_usage)

    @property
    def unfinished(self) -> bool:
        return any(run.unfinished for run in self.runs)

    def run_of(self, reviewer: str) -> Run:
        return next(run for run in self.runs if run.reviewer == reviewer)


@dataclass(frozen=True, slots=True)
class Anchor:
    version: str  # the digest of a stored text
    line: int
    end_line: int


@dataclass(frozen=True, slots=True)
class Remark:
    by: str  # a reviewer's name, AUTHOR or PERSON
    text: str
    at: float


@dataclass(slots=True)
class Finding:
    id: str
    reviewer: str
    round: int
    severity: Severity
    title: str
    detail: str = ""
    path: str | None = None
    anchor: Anchor | None = None
    quote: str = ""
    suggestion: str | None = None
    applied: bool = False
    verdict: Verdict = "pending"
    note: str = ""
    original_title: str | None = None  # the reviewer's words, once the person has rewritten them
    original_detail: str | None = None
    status: Literal["open", "fixed", "withdrawn"] = "open"
    settled_round: int | None = None
    remarks: list[Remark] = field(default_factory=list)

    @property
    def kept(self) -> bool:
        """Whether it belongs in feedback."""
        return self.status == "open" and self.verdict != "reject"

    def accept(self) -> None:
        self.verdict = "accept" if self.original_title is None else "edit"


@dataclass(slots=True)
class Question:
    reviewer: str
    finding: str | None
    text: str
    at: float
    answer: str | None = None
    failure: Failure | None = None

    @property
    def waiting(self) -> bool:
        return self.answer is None and self.failure is None


@dataclass(slots=True)
class AutoLoop:
    stopped_because: str | None = None


@dataclass(slots=True)
class Review:
    id: str
    workspace: str
    created: float
    session: str | None  # whose changes these are
    recipient: str | None  # who gets the feedback: the author, unless `--to` named another
    seats: list[AssignedReviewer]
    rounds: list[Round]
    focus: str = ""
    base: str | None = None  # as the person named it
    base_commit: str | None = None
    since: float | None = None
    skip_merged: bool = True
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    auto: AutoLoop | None = None
    closed_at: float | None = None
    replaced: bool = False  # closed by `--new`, so its changes still count as unreviewed
    reopened_at: float | None = None
    author_gone: bool = False

    @property
    def round(self) -> Round:
        return self.rounds[-1]

    @property
    def closed(self) -> bool:
        return self.closed_at is not None

    @property
    def looping(self) -> bool:
        return self.auto is not None and self.auto.stopped_because is None

    @property
    def usage(self) -> Usage:
        return sum((each.usage for each in self.rounds), Usage())

    @property
    def packets(self) -> list[Snapshot]:
        return [each.packet for each in self.rounds if each.packet]

    def seat(self, name: str) -> AssignedReviewer:
        return next(seat for seat in self.seats if seat.name == name)

    def finding(self, key: str) -> Finding:
        wanted = key.upper().rpartition(".")[2]
        if found := next((finding for finding in self.findings if finding.id == wanted), None):
            return found
        raise Refusal(
            Code.NOT_FOUND,
            _("Review {review} has no finding {id}.", review=self.id, id=key),
            _("Run `handoff show` for its findings. Your own words go after --note."),
        )

    def thread(self, finding: Finding) -> list[Remark]:
        """What has been said about a finding, oldest first."""
        remarks = list(finding.remarks)
        for question in self.questions:
            if question.finding == finding.id:
                remarks.append(Remark(PERSON, question.text, question.at))
                if answer := question.failure.message if question.failure else question.answer:
                    remarks.append(Remark(question.reviewer, answer, question.at))
        return sorted(remarks, key=lambda remark: remark.at)

    def round_numbered(self, number: int | None) -> Round:
        if number is None:
            return self.round
        if 1 <= number <= len(self.rounds):
            return self.rounds[number - 1]
        raise Refusal(
            Code.NOT_FOUND,
            _("Review {review} has no round {n}.", review=self.id, n=number),
            _("Its last round is {n}.", n=len(self.rounds)),
        )
