"""The stored facts of a review. Only the functions in `transitions/` make a changed copy of one."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from handoff_review.changes.model.change_set import Discarded, FileStatus, LeftOut
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.proof import Proof
from handoff_review.reviews.model.report import Severity
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _
from handoff_review.usage import Usage

CHECKS = "checks"
PERSON = "person"
AUTHOR = "author"

# "cleared": a reviewer asked for changes, and the person has rejected or deferred every finding.
Outcome = Literal["approve", "request_changes", "cleared"]
Kind = Literal["formatting", "minified", "generated"]  # of a changed file that isn't an ordinary edit
Verdict = Literal["pending", "accept", "reject", "edit", "defer"]


def without_part(name: str) -> str:
    return re.sub(r"#\d+$", "", name)


def range_title(base: str) -> str:
    """For a selection's `base`."""
    match base.split(" "):
        case ["--pr", number]:
            return _("Pull request {n}", n=number)
        case ["--commit", commit]:
            return _("Commit {commit}", commit=commit)
        case ["--staged"]:
            return _("Staged changes")
    return _("Commits {range}", range=base) if ".." in base else _("Changes since {base}", base=base)


@dataclass(frozen=True, slots=True)
class Failure:
    code: Code
    message: str
    next_step: str
    cancelled: bool = False  # the person ended it, so nothing went wrong

    @classmethod
    def of(cls, refusal: Refusal) -> "Failure":
        return cls(refusal.code, refusal.message, refusal.next_step)

    def as_refusal(self) -> Refusal:
        return Refusal(self.code, self.message, self.next_step)


@dataclass(frozen=True, slots=True)
class AssignedReviewer:
    """A model that reviews one part of the change. Its session lasts over the rounds."""

    name: str
    spec: ReviewerSpec
    follows_author: bool = False  # it must use the author's own login
    session: str | None = None
    protection: Protection | None = None
    reported_round: int = 0  # it is sent every brief after this one
    store: str | None = None  # the agent's folder that holds the session, if the person can reach it there
    gone: bool = False  # the person deleted or archived the session
    read_until: float = 0  # when it gave the last report that the person asked for there
    part: int = 1  # after the first, the name ends in it: `codex#2`


@dataclass(frozen=True, slots=True)
class Run:
    """What one reviewer did in one round."""

    reviewer: str
    state: Literal["starting", "running", "done", "failed"] = "starting"
    outcome: Outcome | None = None
    summary: str = ""
    failure: Failure | None = None
    still_open: tuple[str, ...] = ()  # the earlier findings that its report calls open
    raw: str = ""  # the reply that wasn't a report
    usage: Usage = field(default_factory=Usage)
    part: int = 1
    asleep: bool = False  # the round didn't touch its part, so its last outcome stands

    @property
    def unfinished(self) -> bool:
        return self.state in ("starting", "running")


@dataclass(frozen=True, slots=True)
class StoredFile:
    """One version of a file."""

    path: str
    mode: int  # git's; 0 if the file didn't exist
    digest: str | None  # of its stored text


@dataclass(frozen=True, slots=True)
class RoundFile:
    path: str
    status: FileStatus
    added: int
    removed: int
    certain: bool
    before: str | None  # digests of stored texts
    after: str | None
    mode: int  # after the change
    origin: StoredFile  # without this change and the reviewed ones that it builds on
    old_path: str | None = None
    kind: Kind | None = None
    part: int = 1  # whose report covers it
    named_only: bool = False  # its diff was in the whole-diff file, and not in the brief
    unread_as: str | None = None  # its earlier path, where a brief only named it; this diff starts over

    @property
    def result(self) -> StoredFile:
        return StoredFile(self.path, self.mode, self.after)

    @property
    def is_unread(self) -> bool:
        """It was only named, since nobody wrote it by hand. Under another name that may not hold."""
        return self.named_only and self.kind in ("generated", "minified")


@dataclass(frozen=True, slots=True)
class PartBrief:
    number: int
    brief: str  # digests of stored texts
    diff: str
    cut: bool


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What a round put before its reviewers."""

    taken_at: float
    files: tuple[RoundFile, ...]
    left_out: tuple[LeftOut, ...]
    brief: str  # digests of stored texts
    diff: str
    cut: bool  # the brief doesn't hold the whole diff
    discarded: tuple[Discarded, ...] = ()
    workspace: str | None = None  # the digest of a listing of HEAD and all that differed from it, for the lab
    parts: tuple[PartBrief, ...] = ()  # of a split review: one for each part that the round woke
    commit: str | None = None  # whose files it had, if not the working tree's

    def brief_of(self, part: int) -> PartBrief | None:
        briefs = self.parts or [PartBrief(1, self.brief, self.diff, self.cut)]
        return next((each for each in briefs if each.number == part), None)


@dataclass(frozen=True, slots=True)
class SentFeedback:
    delivery: str
    findings: tuple[str, ...]
    content: str  # a digest of what it said of them, without line numbers, which move
    note: str = ""
    turn_ended: bool = False  # the author has ended a turn since it left
    answered: bool = False  # and it had read the feedback in that turn

    def repeats(self, earlier: "SentFeedback") -> bool:
        return self.content == earlier.content and self.note in ("", earlier.note)


@dataclass(frozen=True, slots=True)
class Round:
    number: int
    opened: float
    runs: tuple[Run, ...]
    snapshot: Snapshot | None = None  # None while the author's turn goes on
    forced: bool = False
    sent: tuple[SentFeedback, ...] = ()
    other_usage: Usage = field(default_factory=Usage)  # summaries, questions and updated reports
    retried: tuple[float, ...] = ()  # when

    def tries_since(self, moment: float) -> int:
        return sum(at >= moment for at in (self.opened, *self.retried))

    @property
    def usage(self) -> Usage:
        return sum((run.usage for run in self.runs), self.other_usage)

    @property
    def unfinished(self) -> bool:
        return any(run.unfinished for run in self.runs)

    @property
    def model_runs(self) -> list[Run]:
        return [run for run in self.runs if run.reviewer != CHECKS]

    @property
    def reported(self) -> bool:
        """Whether a model has given a valid report."""
        return any(run.state == "done" and not run.asleep for run in self.model_runs)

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
    at: float | None  # None for a note from a store that kept no time
    # The person's "note" goes to the author. Their "reason" for setting a finding aside doesn't.
    kind: Literal["comment", "note", "reason"] = "comment"


@dataclass(frozen=True, slots=True)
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
    original_title: str | None = None  # the reviewer's words, once the person has rewritten them
    original_detail: str | None = None
    status: Literal["open", "fixed", "withdrawn"] = "open"
    settled_round: int | None = None
    remarks: tuple[Remark, ...] = ()
    like: str | None = None  # a similar earlier finding: "F3", or "R1.F3" in another review
    like_rejected: bool = False  # the person had rejected that one
    auto_rejected: bool = False  # as a repeat of that one
    duplicate_of: str | None = None
    carried_from: str | None = None  # as in "R1.F3"
    carried_to: str | None = None
    author_disputes: bool = False  # until the person rules again
    confirmed: bool = False  # its reviewer saw a revision and called it still open
    sticky: bool = False  # no later run can tell that it is fixed, so only the person ends it
    proof: Proof | None = None

    @property
    def set_aside(self) -> bool:
        return self.verdict in ("reject", "defer")

    @property
    def accepted(self) -> bool:
        return self.verdict in ("accept", "edit")

    @property
    def kept(self) -> bool:
        """Whether it belongs in feedback."""
        return self.status == "open" and not self.set_aside

    @property
    def disputed(self) -> bool:
        return self.author_disputes and self.kept

    @property
    def notes(self) -> list[str]:
        """The person's words that go with today's verdict, oldest first."""
        return [each.text for each in self.remarks if each.kind == ("reason" if self.set_aside else "note")]

    @property
    def note(self) -> str:
        return "".join(self.notes[-1:])

    @property
    def priority(self) -> int:
        """The lowest is shown first: disputed findings, then by severity, then reproduced ones."""
        return 2 * (self.severity.rank - len(Severity) * self.disputed) - self.reproduced

    @property
    def reproduced(self) -> bool:
        return self.proof is not None and self.proof.reproduces


@dataclass(frozen=True, slots=True)
class Question:
    reviewer: str
    finding: str | None
    text: str
    at: float
    answer: str | None = None
    failure: Failure | None = None
    asked_in: str | None = None  # the session where the person typed it, and waits for the answer

    @property
    def waiting(self) -> bool:
        return self.answer is None and self.failure is None


@dataclass(frozen=True, slots=True)
class AutoLoop:
    stopped_because: str | None = None
    interrupted_in: int | None = None  # the round in which it ended with the hub


@dataclass(frozen=True, slots=True)
class Revision:
    """Where a range ends, if not at the working tree. The review's files are then that commit's."""

    kind: Literal["commit", "range", "staged", "pr"]
    name: str  # what later rounds follow: a ref, an index file, or a pull request's number
    commit: str = ""  # as the last brief had it
    description: str = ""  # a pull request's title and text
    is_own: bool = False  # the person wrote every commit
    run: bool = False  # `--run`


@dataclass(frozen=True, slots=True)
class Selection:
    """Which changes are under review: a range's if it has a base, else the session's."""

    base: str | None = None  # as the person named it: a ref, `A..B`, or an option such as `--pr 7`
    base_commit: str | None = None
    since: float | None = None  # leave out the session's earlier changes
    skip_merged: bool = True
    skip_reviewed: bool = True  # the first brief leaves out what other reviews cover
    reviewed_until: float | None = None  # when the session's work was last put before a reviewer
    follows: str | None = None  # the approved review whose files the first brief compares with
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # Other sessions that got the feedback, each with the time from which its changes count.
    heirs: tuple[tuple[str, float], ...] = ()
    joined: tuple[str, ...] = ()  # sessions of other tasks, from a repeated `--session`
    without: tuple[str, ...] = ()  # the task's other sessions, for `--since session`
    revision: Revision | None = None

    @property
    def commit(self) -> str | None:
        """Whose files are under review. None for the working tree."""
        return self.revision.commit if self.revision else None


@dataclass(frozen=True, slots=True)
class Review:
    id: str
    workspace: str
    repository: str  # the workspace's main worktree
    created: float
    session: str | None  # whose changes these are
    recipient: str | None  # who gets the feedback: the author, unless `--to` named another
    reviewers: tuple[AssignedReviewer, ...]
    rounds: tuple[Round, ...]
    selection: Selection = Selection()
    focus: str = ""
    findings: tuple[Finding, ...] = ()
    questions: tuple[Question, ...] = ()
    auto: AutoLoop | None = None
    closed_at: float | None = None
    left_unreviewed: bool = False  # it was closed with changes in scope that no reviewer had seen
    replaced: bool = False  # closed by `--new`, so the next first brief holds its changes again
    reopened_at: float | None = None
    author_gone: bool = False
    branch: str | None = None  # checked out when it was started
    parts_asked: int | None = None  # `--parts`
    agents: tuple[str, ...] = ()  # the sessions whose tool calls started a round of it

    @property
    def base(self) -> str | None:
        return self.selection.base

    @property
    def revision(self) -> Revision | None:
        return self.selection.revision

    @property
    def is_others_work(self) -> bool:
        return self.revision is not None and not self.revision.is_own

    @property
    def round(self) -> Round:
        return self.rounds[-1]

    @property
    def briefed_round(self) -> int:
        """The number of the last round that has its brief, or else 1."""
        return len(self.snapshots) or 1

    @property
    def closed(self) -> bool:
        return self.closed_at is not None

    @property
    def looping(self) -> bool:
        return self.auto is not None and self.auto.stopped_because is None

    @property
    def loop_interrupted(self) -> bool:
        return self.auto is not None and self.auto.interrupted_in == self.round.number

    @property
    def usage(self) -> Usage:
        return sum((each.usage for each in self.rounds), Usage())

    @property
    def snapshots(self) -> list[Snapshot]:
        return [each.snapshot for each in self.rounds if each.snapshot]

    @property
    def reported_snapshots(self) -> list[Snapshot]:
        """Those that a model has reported on, each with only the files of the parts that have reported.

        A report also covers the briefs that its model had missed.
        """
        until = {
            run.part: each.number
            for each in self.rounds
            for run in each.model_runs
            if run.state == "done" and not run.asleep
        }
        return [
            each
            if all(until.get(part, 0) >= number for part in [one.number for one in each.parts] or [1])
            else replace(each, files=tuple(f for f in each.files if until.get(f.part, 0) >= number))
            for number, each in enumerate(self.snapshots[: max(until.values(), default=0)], 1)
        ]

    @property
    def part_count(self) -> int:
        return max((each.part for each in self.reviewers), default=1)

    @property
    def last_reported_round(self) -> Round:
        """The one that today's findings come from."""
        return next((each for each in reversed(self.rounds) if each.reported), self.round)

    @property
    def sent(self) -> list[SentFeedback]:
        return [sent for each in self.rounds for sent in each.sent]

    @property
    def kept(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kept]

    @property
    def proving(self) -> list[Finding]:
        """Those whose proofs are running, or waiting to."""
        return [each for each in self.findings if each.proof and each.proof.running]

    @property
    def unfixed(self) -> list[Finding]:
        """Accepted and still open. After `close`, the next review that touches its file takes each over."""
        return [each for each in self.kept if each.accepted and each.path and not each.carried_to]

    def reviewer(self, name: str) -> AssignedReviewer:
        return next(each for each in self.reviewers if each.name == name)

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
        return sorted(remarks, key=lambda remark: remark.at or 0)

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
