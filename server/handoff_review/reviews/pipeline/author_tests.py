"""The part of `checks` that runs the author's own tests, if files have changed since they last passed."""

import re
from collections.abc import Sequence
from dataclasses import replace

from handoff_review.agents.interface import Env
from handoff_review.changes.model.versions import Version
from handoff_review.lab.model.contents import File, Held
from handoff_review.lab.model.result import Result
from handoff_review.refusal import Refusal
from handoff_review.reviews.checks.wording import CheckMessage
from handoff_review.reviews.model.proof import Proof, Script
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import CHECKS, Finding, Review
from handoff_review.reviews.model.transitions import proofs, reports
from handoff_review.reviews.pipeline.prover import judged, run_proof
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSessions
from handoff_review.sessions.model.repeatable_tests import PassedTests, last_passed_tests
from handoff_review.text.markup import one_line, well_formed
from handoff_review.text.redaction import clean

# A test that was added since the pass fails only now, even if all that it misses is the world outside.
_MISSES_THE_OUTSIDE = re.compile(
    r"docker daemon|docker\.sock|docker: (command )?not found|network is unreachable|ENETUNREACH|EAI_AGAIN"
    r"|failure in name resolution|could not resolve host",
    re.IGNORECASE,
)
_MOST_NAMED = 10


class AuthorTests:
    def __init__(self, shared: ReviewerSessions) -> None:
        self._shared, self._reviews, self._labs = shared, shared.reviews, shared.labs

    async def check(self, review_id: str, env: Env) -> None:
        """Ends the round's `checks`. Until then the round has no outcome, since a finding may yet come."""
        review = self._reviews.get(review_id)
        earlier = [each for each in review.findings if each.reviewer == CHECKS and each.status == "open"]
        known = {each.id: each.proof for each in earlier if each.proof}
        try:
            said = [await self._try_again(review, key, proof, env) for key, proof in known.items()]
            found = None
            if passed := await self._due(review):
                tried = {proof.script.command for proof in known.values()}
                summary, found = (
                    ("", None) if passed.command in tried else await self._try(review, passed, env)
                )
                said.append(summary)
        finally:
            self._shared.activity.pop((review_id, CHECKS), None)
        self._reviews.update(review_id, reports.finish_checks, "\n".join(filter(None, said)), found)

    async def _due(self, review: Review) -> PassedTests | None:
        settings, sessions = self._shared.config.current().lab, self._shared.authors
        if review.revision or not (settings.enabled and settings.rerun_tests):
            return None
        briefed, passes = review.snapshots[-1].taken_at, []
        in_task = sessions.ids_in_task(review.session) if review.session else ()
        for author in filter(None, map(sessions.get, {*in_task, review.recipient})):
            log = [line for line in sessions.log.read(author.id) if line.at <= briefed]
            passes += last_passed_tests(log, review.workspace, author.cwd)
        last = max((each.at for each in passes), default=None)
        if last is None or not await self._shared.timelines.changed_between(review.workspace, last, briefed):
            return None
        return max(passes, key=lambda each: (each.repeatable, each.at))

    async def _try_again(self, review: Review, key: str, proof: Proof, env: Env) -> str:
        """An earlier round's finding is fixed once its tests pass on this round's files."""
        command = self._announce(review, proof.script.command)
        try:
            async with await self._labs.open_round(review, env) as lab:
                result = await run_proof(lab, proof)
        except Refusal as refusal:
            return CheckMessage.TESTS_NO_LAB.format(command=command, cause=clean(refusal.message))
        with self._reviews.transaction():
            self._reviews.update(review.id, proofs.take_result, key, result, review.snapshots[-1].taken_at)
            self._reviews.update(review.id, reports.settle_tests, key)
        return CheckMessage.TESTS_PASS.format(command=command) if result.state == "passes" else ""

    async def _try(self, review: Review, passed: PassedTests, env: Env) -> tuple[str, Finding | None]:
        """What to say about them, or else the finding."""
        command, briefed = self._announce(review, passed.command), review.snapshots[-1].taken_at
        if not passed.repeatable:
            return CheckMessage.TESTS_DO_MORE.format(command=command), None
        try:
            async with await self._labs.open_round(review, env) as lab:
                now = await lab.run(passed.command, fresh=True)
                if now.passed:
                    return CheckMessage.TESTS_PASS.format(command=command), None
                now = now if now.stopped else await lab.run(passed.command, fresh=True)
            if doubt := _doubt_about(now):
                return doubt.format(command=command), None
            versions = await self._shared.timelines.versions_at(review.workspace, passed.at, briefed)
            after, _before = await self._labs.sides(review)
            async with await self._labs.labs.open(
                review.workspace, env, after.with_files(_held(versions))
            ) as lab:
                then = await lab.run(passed.command, fresh=True)
        except Refusal as refusal:
            return CheckMessage.TESTS_NO_LAB.format(command=command, cause=clean(refusal.message)), None
        if not then.passed:
            doubt = CheckMessage.TESTS_STOPPED if then.stopped else CheckMessage.TESTS_NEVER_PASS
            return doubt.format(command=command), None
        return "", _finding(review, passed.command, now, [well_formed(each.path) for each in versions])

    def _announce(self, review: Review, command: str) -> str:
        """Returns the command as messages name it."""
        named = self._shared.activity[review.id, CHECKS] = one_line(command, 120)
        self._reviews.announce(self._reviews.get(review.id), "progress")
        return named


def _doubt_about(ran: Result) -> CheckMessage | None:
    if ran.stopped:
        return CheckMessage.TESTS_STOPPED
    if ran.passed:
        return CheckMessage.TESTS_FLAKY
    return CheckMessage.TESTS_NEED_MORE if _MISSES_THE_OUTSIDE.search(ran.output) else None


def _held(versions: Sequence[Version]) -> dict[str, Held]:
    """A file whose content we never stored, such as a binary one, stays as it was briefed."""
    known = (each for each in versions if not each.hidden)
    return {each.path: None if each.data is None else File(each.data, each.mode) for each in known}


def _finding(review: Review, command: str, ran: Result, changed: Sequence[str]) -> Finding:
    in_review = {
        path for each in review.snapshots for file in each.files for path in (file.path, file.old_path)
    }
    proof = Proof(Script(command), running=False, was_reproduced=True, files_at=review.snapshots[-1].taken_at)
    # If anyone else's files have changed too, we don't know whose change broke them.
    proof = replace(proof, result=judged(proof, ran), regression=in_review.issuperset(changed))
    paths = ", ".join(changed[:_MOST_NAMED]) + ("…" if changed[_MOST_NAMED:] else "")
    title = CheckMessage.TESTS_FAIL.format(command=one_line(command, 120))
    detail = CheckMessage.TESTS_FAIL_ADVICE.format(paths=one_line(clean(paths), 2000))
    return Finding("", CHECKS, 0, Severity.MAJOR, title, detail, proof=proof)
