"""Running findings' proofs in the lab: first on both sides of the change, and again as the files change."""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from handoff_review.agents.interface import Env
from handoff_review.changes.service import Timelines
from handoff_review.lab.model.result import Result, Unavailable
from handoff_review.lab.runner import Lab
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.proof import Obstacle, Proof, ProofResult
from handoff_review.reviews.model.review import CHECKS, Finding, Review
from handoff_review.reviews.model.transitions import proofs
from handoff_review.reviews.pipeline.review_labs import ReviewLabs
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Activity
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import clean


class _Occasion(Enum):
    REPORT = auto()  # the first run, on the round's files and without the change
    ROUND = auto()  # on a later round's files, for its reviewers
    TURN = auto()  # the author's has ended
    REQUEST = auto()


_SECONDS_IN_ALL = {
    _Occasion.REPORT: 600,
    _Occasion.ROUND: 60,
    _Occasion.TURN: 60,
    _Occasion.REQUEST: math.inf,
}


@dataclass(eq=False)
class _Batch:
    """Proofs that run one after another, on the same files."""

    review: str
    occasion: _Occasion
    due: list[str]  # findings' ids; the first is running. A later batch may take any over
    task: asyncio.Task[None] = field(init=False)
    stopped: bool = False  # on request, so no rerun is to follow it

    def cancel(self) -> None:
        """Not once it is ending, which would break off the removal of its lab."""
        if self.due and not self.task.cancelling():
            self.task.cancel()


class Prover:
    def __init__(
        self,
        reviews: ReviewRepository,
        labs: ReviewLabs,
        sessions: SessionRepository,
        timelines: Timelines,
        updates: EventBus,
        tasks: BackgroundTasks,
    ) -> None:
        self._reviews, self._labs, self._sessions = reviews, labs, sessions
        self._timelines, self._updates, self._tasks = timelines, updates, tasks
        self._batches: list[_Batch] = []
        self._askers: dict[str, Env] = {}  # by review

    @property
    def working(self) -> bool:
        return bool(self._batches)

    def note_asker(self, review_id: str, env: Env) -> None:
        self._askers[review_id] = env

    def environment(self, review: Review) -> Env:
        """The author's, whose toolchains the project was last built with, else the asker's."""
        author = self._sessions.get(review.recipient)
        return (self._sessions.contact(author).env if author else None) or self._askers.get(review.id, {})

    def stop_interrupted(self) -> None:
        """When the hub starts: what the last one left running."""
        for review in self._reviews.open():
            self._reviews.update(review.id, proofs.stop, Obstacle.INTERRUPTED)

    def on_update(self, update: Update) -> None:
        """Takes up the proofs of a new report, however that came in."""
        if update.view != "reviews" or not update.subject or update.event == "progress":
            return
        review = self._reviews.get(update.subject)
        if review.closed:
            self._askers.pop(review.id, None)
            self._cancel(review.id)
        taken = {key for batch in self._batches_of(review.id) for key in batch.due}
        waiting = [each for each in review.proving if each.id not in taken]
        self._start(
            review.id, _Occasion.REPORT, [each for each in waiting if each.proof and each.proof.is_new]
        )
        self._start(
            review.id, _Occasion.ROUND, [each for each in waiting if each.proof and each.proof.result]
        )

    async def on_arrival(self, arrival: Arrival) -> None:
        if not arrival.session or not arrival.has(events.Prompted, events.TurnEnded):
            return
        for review in self._reviews.open_of(arrival.session.id):
            if arrival.has(events.Prompted):
                self._cancel(review.id, _Occasion.TURN)
            if arrival.has(events.TurnEnded) and (_repeatable(review) or review.proving):
                self._tasks.spawn("proofs", self._after_turn(review.id, arrival.session.id))

    def request(self, review_id: str, ids: Sequence[str], asker: Env) -> list[str]:
        """Starts them on the files as they are now. Returns the findings' ids."""
        chosen = proofs.chosen(self._reviews.get(review_id), ids)
        if any(each.proof and each.proof.is_new for each in chosen):
            raise Refusal(Code.BUSY, _("The proofs are still running."), _("Wait, or run `handoff cancel`."))
        self.note_asker(review_id, asker)
        self._start(
            review_id, _Occasion.REQUEST, [each for each in chosen if each.proof and not each.proof.malformed]
        )
        return [each.id for each in chosen]

    async def refresh_for_round(self, review_id: str) -> None:
        """So that reviewers are told how earlier proofs stand. The author's own tests aren't waited for."""
        review = self._reviews.get(review_id)
        due = await self._outdated(review_id, review.snapshots[-1].taken_at)
        self._start(review_id, _Occasion.ROUND, [each for each in due if each.reviewer != CHECKS])
        await self._updates.until(
            lambda: all(each.reviewer == CHECKS for each in self._reviews.get(review_id).proving)
        )

    async def first_runs(self, review_id: str) -> None:
        """Returns once they have ended."""
        await self._updates.until(
            lambda: (
                not any(each.proof and each.proof.is_new for each in self._reviews.get(review_id).findings)
            )
        )

    async def stop(self, review_id: str) -> None:
        """Returns once their processes are gone."""
        if batches := self._batches_of(review_id):
            for batch in batches:
                batch.stopped = True
                batch.cancel()
            await asyncio.wait([batch.task for batch in batches])

    def _batches_of(self, review_id: str) -> list[_Batch]:
        return [each for each in self._batches if each.review == review_id]

    def _cancel(self, review_id: str, only: _Occasion | None = None) -> None:
        for batch in self._batches_of(review_id):
            if only in (None, batch.occasion):
                batch.cancel()

    async def _after_turn(self, review_id: str, session: str) -> None:
        # What is still running has the files from before the turn's end.
        while batches := [each for each in self._batches_of(review_id) if each.due]:
            await asyncio.wait([batch.task for batch in batches])
            if any(batch.stopped for batch in batches):
                return
        self._start(review_id, _Occasion.TURN, await self._outdated(review_id, math.inf))
        if (author := self._sessions.get(session)) and author.activity is Activity.BUSY:
            self._cancel(review_id, _Occasion.TURN)

    async def _outdated(self, review_id: str, until: float) -> list[Finding]:
        """Those whose proofs have been seen to fail, and last ran on other files than those of that time."""
        review = self._reviews.get(review_id)
        moments = {each.proof.files_at for each in _repeatable(review) if each.proof}
        changed = {
            since
            for since in moments
            if since < until
            and (
                review.revision or await self._timelines.changed_between(review.workspace, since, until) != []
            )
        }
        repeatable = _repeatable(self._reviews.get(review_id))
        return [
            each
            for each in repeatable
            if each.proof and (each.proof.outdated or each.proof.files_at in changed)
        ]

    def _start(self, review_id: str, occasion: _Occasion, findings: Sequence[Finding]) -> None:
        if not findings:
            return
        batch = _Batch(review_id, occasion, [each.id for each in sorted(findings, key=_running_order)])
        for other in self._batches_of(review_id):
            if set(batch.due).issuperset(other.due):
                other.cancel()
            other.due[:] = [key for key in other.due if key not in batch.due]
        self._batches.append(batch)
        batch.task = self._tasks.spawn("proofs", self._run(batch))
        batch.task.add_done_callback(lambda _task: self._finish(batch))
        is_outdated = occasion in (_Occasion.ROUND, _Occasion.TURN)
        self._reviews.update(review_id, proofs.start, batch.due, outdated=is_outdated)

    def _finish(self, batch: _Batch) -> None:
        self._batches.remove(batch)
        self._reviews.update(batch.review, proofs.stop, Obstacle.INTERRUPTED, batch.due)

    async def _run(self, batch: _Batch) -> None:
        review, files_at = self._reviews.get(batch.review), time.time()
        deadline = time.monotonic() + _SECONDS_IN_ALL[batch.occasion]
        try:
            if batch.occasion in (_Occasion.REPORT, _Occasion.ROUND):
                files_at = review.snapshots[-1].taken_at
                lab = await self._labs.open_round(review, self.environment(review))
            else:
                lab = await self._labs.open_now(review, self.environment(review))
        except Refusal as refusal:
            while batch.due:
                self._reviews.update(review.id, proofs.take_result, batch.due.pop(0), _refused(refusal), 0)
            return
        async with lab:
            while batch.due and (left := deadline - time.monotonic()) > 0:
                key = batch.due[0]
                proof = self._reviews.get(review.id).finding(key).proof
                assert proof
                result = await run_proof(lab, proof, None if left == math.inf else left)
                is_first = batch.occasion is _Occasion.REPORT and result.state == "reproduced"
                regression = is_first and await _passes_before(lab, proof)
                if result.obstacle is Obstacle.STOPPED and time.monotonic() >= deadline:
                    break
                if key in batch.due:
                    batch.due.remove(key)
                    self._reviews.update(
                        review.id, proofs.take_result, key, result, files_at, regression=regression
                    )
            unreached, batch.due = batch.due, []
            self._reviews.update(review.id, proofs.stop, Obstacle.NO_TIME, unreached)


def _repeatable(review: Review) -> list[Finding]:
    kept = [] if review.closed else review.kept
    return [each for each in kept if each.proof and each.proof.was_reproduced and not each.proof.running]


def _running_order(finding: Finding) -> tuple[bool, float, int]:
    """The quickest first, so that a slow one can't use up the others' time. Then the worst."""
    last = finding.proof.result if finding.proof else None
    return finding.set_aside, last.seconds if last else 0, finding.priority


async def run_proof(lab: Lab, proof: Proof, seconds: float | None = None) -> ProofResult:
    """On the lab's "after". Once it has failed without replacing a file, the author may have kept its own."""
    if not (script := proof.runnable):
        return ProofResult.unavailable(Obstacle.HELD_SECRET)
    try:
        ran = await lab.run(
            script.command,
            files=script.texts,
            expect=script.expect,
            replace=proof.was_reproduced,
            list_edits=not proof.was_reproduced,
            fresh=True,
            timeout=seconds,
        )
    except Refusal as refusal:
        return _refused(refusal)
    return judged(proof, ran)


def judged(proof: Proof, ran: Result) -> ProofResult:
    if ran.exit_code is None:
        return ProofResult("unavailable", ran.output, None, ran.seconds, Obstacle.STOPPED, ran.why_stopped)
    state = proof.state_after(ran.exit_code, has_expected=ran.printed_expected or not proof.script.expect)
    if state == "reproduced" and ran.edited:
        cause = _("Its command changed {path}, one of the project's files.", path=one_line(ran.edited[0]))
        return ProofResult.unavailable(Obstacle.REFUSED, clean(cause))
    return ProofResult(state, ran.output, ran.exit_code, ran.seconds)


async def _passes_before(lab: Lab, proof: Proof) -> bool:
    script = proof.runnable
    assert script
    try:
        return (await lab.run(script.command, side="before", files=script.texts, fresh=True)).passed
    except Refusal:
        return False


def _refused(refusal: Refusal) -> ProofResult:
    if refusal.code in (Code.INVALID, Code.TOO_LARGE) and not isinstance(refusal, Unavailable):
        return ProofResult.unavailable(Obstacle.REFUSED, clean(refusal.message))
    return ProofResult.unavailable(Obstacle.NO_LAB, clean(f"{refusal.message} {refusal.next_step}"))
