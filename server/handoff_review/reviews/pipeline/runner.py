"""Running a round in the background, and making sure that it ends as done or as failed."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from handoff_review.agents.interface import Env
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.messages import prompts
from handoff_review.reviews.model.review import CHECKS, Failure, Review
from handoff_review.reviews.model.transitions import rounds
from handoff_review.reviews.pipeline.author_tests import AuthorTests
from handoff_review.reviews.pipeline.build_brief import BriefBuilder
from handoff_review.reviews.pipeline.prover import Prover
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSession, ReviewerSessions
from handoff_review.reviews.pipeline.run_checks import check_review
from handoff_review.reviews.pipeline.take_report import take_checks
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.unreviewed import UnreviewedWork
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus
from handoff_review.runtime.faults import as_refusal, log_fault
from handoff_review.sessions.model.session import Activity
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean

_CHAT_END_SECONDS = 10


@dataclass
class Chat:
    """A reviewer that is open in the person's terminal."""

    stop_program: Callable[[], None]
    cancelled: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Runner:
    def __init__(
        self,
        reviews: ReviewRepository,
        unreviewed: UnreviewedWork,
        briefs: BriefBuilder,
        reviewer_sessions: ReviewerSessions,
        prover: Prover,
        author_tests: AuthorTests,
        events: EventBus,
        tasks: BackgroundTasks,
    ) -> None:
        self._reviews = reviews
        self._unreviewed = unreviewed
        self._briefs = briefs
        self._shared = reviewer_sessions
        self._prover = prover
        self._author_tests = author_tests
        self._events = events
        self._tasks = tasks
        self._running: dict[str, asyncio.Task[None]] = {}
        self._chats: dict[str, Chat] = {}  # by review

    @property
    def working(self) -> bool:
        return bool(self._running)

    def fail_interrupted(self) -> None:
        """When the hub starts: what the last one left running."""
        self._fail_abandoned(_("The hub stopped while the reviewer was working."))

    async def tick(self) -> None:
        self._fail_abandoned(_("The review's result couldn't be stored."))

    async def close(self) -> None:
        for review_id in list(self._running):
            await self.cancel(
                review_id, _("The hub stopped while the reviewer was working."), by_person=False
            )

    def is_running(self, review_id: str) -> bool:
        return review_id in self._running

    def is_busy(self, review_id: str) -> bool:
        return review_id in self._running or review_id in self._chats

    def require_free(self, review: Review) -> None:
        if review.id in self._chats:
            raise Refusal(
                Code.BUSY, _("The reviewer is open for a chat."), _("Leave the chat, then try again.")
            )
        if review.id in self._running:
            is_proving = review.proving and not review.round.unfinished
            cause = _("The proofs are still running.") if is_proving else _("The reviewer is still working.")
            raise Refusal(Code.BUSY, cause, _("Wait, or run `handoff cancel`."))

    def start_round(self, review_id: str, asker: Env) -> None:
        self._prover.note_asker(review_id, asker)
        self.launch(review_id, self._run_round(review_id, asker), "settled")

    def launch(self, review_id: str, work: Coroutine[Any, Any, None], event: str) -> None:
        """`event` is announced when the work ends, or "unchanged" if its round was dropped."""
        task = self._running[review_id] = self._tasks.spawn("a review", self._guard(review_id, work))
        number = self._reviews.get(review_id).round.number

        def finished(_: object) -> None:
            work.close()
            del self._running[review_id]
            review = self._reviews.get(review_id)
            ending = "unchanged" if review.round.number < number else event
            self._reviews.announce(review, None if task.cancelled() else ending)

        task.add_done_callback(finished)

    async def cancel(self, review_id: str, cause: str, *, by_person: bool = True) -> None:
        """Returns once the reviewer's processes are gone."""
        if task := self._running.get(review_id):
            task.cancel()
            self._reviews.update(review_id, rounds.fail_unfinished, _broken_off(cause, cancelled=by_person))
            await asyncio.wait([task])
        await self._prover.stop(review_id)

    @contextmanager
    def chatting(self, review_id: str, stop_program: Callable[[], None]) -> Iterator[Chat]:
        chat = self._chats[review_id] = Chat(stop_program)
        try:
            yield chat
        finally:
            del self._chats[review_id]
            chat.ended.set()

    async def cancel_chat(self, review_id: str) -> None:
        """Returns once the reviewer's processes are gone."""
        if not (chat := self._chats.get(review_id)):
            return
        chat.cancelled = True
        chat.stop_program()
        try:
            await asyncio.wait_for(chat.ended.wait(), _CHAT_END_SECONDS)
        except TimeoutError:
            raise Refusal(
                Code.BUSY,
                _("The chat hasn't ended yet. Its terminal may be suspended."),
                _("Resume or close that terminal."),
            ) from None

    async def _guard(self, review_id: str, work: Awaitable[None]) -> None:
        try:
            await work
            await self._prover.first_runs(review_id)
        except Exception as error:
            self._reviews.update(review_id, rounds.fail_unfinished, failure_from(error))

    def _fail_abandoned(self, cause: str) -> None:
        for review in self._reviews.open():
            is_waiting = review.round.unfinished or any(question.waiting for question in review.questions)
            if is_waiting and review.id not in self._running:
                with log_fault("failing an abandoned review"):
                    self._reviews.update(review.id, rounds.fail_unfinished, _broken_off(cause))

    async def _run_round(self, review_id: str, asker: Env) -> None:
        if not self._reviews.get(review_id).round.snapshot:
            await self._brief_after_turn(review_id)
        review = self._reviews.get(review_id)
        models = [run.reviewer for run in review.round.model_runs if run.unfinished]
        async with asyncio.TaskGroup() as group:
            if review.round.run_of(CHECKS).unfinished:
                group.create_task(self._attempt(review_id, CHECKS, self._check(review)))
            if models:
                await self._prover.refresh_for_round(review_id)
            summary = await self._summarize(review, asker) if models else ""
            for name in models:
                session = ReviewerSession(self._shared, review_id, name, asker)
                group.create_task(self._attempt(review_id, name, session.review_round(summary)))

    async def _brief_after_turn(self, review_id: str) -> None:
        await self._events.until(
            lambda: not author_is_busy(self._shared.authors, self._reviews.get(review_id))
        )
        work = await self._unreviewed.for_next_brief(self._reviews.get(review_id))
        # By now the author's replies of that turn are in the review, for the brief to quote.
        review = self._reviews.get(review_id)
        try:
            await self._briefs.require_changes(review, work, forced=review.round.forced)
        except Refusal:
            if self._reviews.update(review_id, rounds.drop_unbriefed_round).round.unfinished:
                raise
            return
        brief = await self._briefs.prepare(review, work)
        self._briefs.attach(review_id, await self._briefs.store(review, work, brief))

    async def _attempt(self, review_id: str, reviewer: str, run: Awaitable[None]) -> None:
        """One reviewer's failure leaves the others running."""
        try:
            await run
        except Exception as error:
            self._reviews.update(review_id, rounds.fail_run, reviewer, failure_from(error))

    async def _check(self, review: Review) -> None:
        found = await check_review(self._reviews.texts, review)
        await take_checks(self._reviews, self._shared.timelines, review.id, found)
        await self._author_tests.check(review.id, self._prover.environment(review))

    async def _summarize(self, review: Review, asker: Env) -> str:
        if not self._shared.config.current().review.auto_summarize:
            return ""
        # All the parts' briefs together may be more than a model can read. Each has the goal and every file.
        snapshot, reviewer = review.snapshots[-1], review.reviewers[0]
        brief = snapshot.parts[0].brief if snapshot.parts else snapshot.brief
        prompt = prompts.summary_prompt(self._reviews.texts.get(brief))
        session = ReviewerSession(self._shared, review.id, reviewer.name, asker, aside=True)
        with log_fault("a brief's summary"):
            said = await self._shared.launcher.ask_once(
                reviewer.spec,
                review.workspace,
                session.login(),
                prompt,
                session.spent,
                await self._shared.files_for(review),
            )
            return clean(said)[:3000]
        return ""


def author_is_busy(sessions: SessionRepository, review: Review) -> bool:
    author = sessions.get(review.recipient)
    return author is not None and author.activity is Activity.BUSY


def _broken_off(cause: str, *, cancelled: bool = False) -> Failure:
    return Failure(Code.REVIEW_FAILED, cause, _("Run `handoff retry`."), cancelled)


def failure_from(error: BaseException) -> Failure:
    refusal = as_refusal(error)
    return Failure(refusal.code, clean(refusal.message), refusal.next_step)
