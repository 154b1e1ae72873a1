"""Running a round in the background, and making sure that it ends as done or as failed."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from handoff_review.agents.interface import Env
from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.checks import run_checks
from handoff_review.reviews.messages import prompts
from handoff_review.reviews.model.report import MAX_FINDINGS, Report
from handoff_review.reviews.model.review import CHECKS, Failure, Review
from handoff_review.reviews.model.rounds import fail_unfinished
from handoff_review.reviews.pipeline import build_brief
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSession, instructions_for
from handoff_review.reviews.pipeline.take_report import take_report
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.faults import as_refusal, log_fault
from handoff_review.sessions.model.session import Activity
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean


class Runner:
    def __init__(self, services: ReviewServices) -> None:
        self.services = services
        self._reviews = services.reviews
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.chats: set[str] = set()  # reviews whose reviewer is open in a terminal
        self._unsettled = {
            review.id
            for review in self._reviews.stored.all()
            if review.round.unfinished or any(question.waiting for question in review.questions)
        }
        self._fail_abandoned(_("The hub stopped while the reviewer was working."))

    @property
    def working(self) -> bool:
        return bool(self._tasks)

    async def tick(self) -> None:
        self._fail_abandoned(_("The review's result couldn't be stored."))

    async def close(self) -> None:
        for review_id in list(self._tasks):
            await self.cancel(review_id, _("The hub stopped while the reviewer was working."))

    def is_busy(self, review_id: str) -> bool:
        return review_id in self._tasks or review_id in self.chats

    def require_free(self, review: Review) -> None:
        if review.id in self.chats:
            raise Refusal(
                Code.BUSY, _("The reviewer is open for a chat."), _("Leave the chat, then try again.")
            )
        if review.id in self._tasks:
            raise Refusal(Code.BUSY, _("The reviewer is still working."), _("Wait, or run `handoff cancel`."))

    def start_round(self, review_id: str, asker: Env, whole: ChangeSet | None = None) -> None:
        """`whole` spares `checks` from taking the changes again."""
        self.launch(review_id, self._run_round(review_id, asker, whole), "settled")

    def launch(self, review_id: str, work: Coroutine[Any, Any, None], event: str) -> None:
        self._unsettled.add(review_id)
        task = self._tasks[review_id] = self.services.tasks.spawn("a review", self._guard(review_id, work))

        def finished(_: object) -> None:
            work.close()
            del self._tasks[review_id]
            self._reviews.announce(self._reviews.get(review_id), None if task.cancelled() else event)

        task.add_done_callback(finished)

    async def cancel(self, review_id: str, cause: str) -> None:
        """Returns once the reviewer's processes are gone."""
        if task := self._tasks.get(review_id):
            task.cancel()
            self._fail(review_id, _broken_off(cause))
            await asyncio.wait([task])

    async def _guard(self, review_id: str, work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            self._fail(review_id, failure_from(error))
        self._unsettled.discard(review_id)

    def _fail(self, review_id: str, failure: Failure) -> None:
        with self._reviews.editing(review_id) as review:
            fail_unfinished(review, failure)
        self._unsettled.discard(review_id)

    def _fail_abandoned(self, cause: str) -> None:
        for review_id in self._unsettled - self._tasks.keys():
            with log_fault("failing an abandoned review"):
                self._fail(review_id, _broken_off(cause))

    async def _run_round(self, review_id: str, asker: Env, whole: ChangeSet | None) -> None:
        if not self._reviews.get(review_id).round.packet:
            await self._pack_after_turn(review_id)
        review = self._reviews.get(review_id)
        waiting = [run.reviewer for run in review.round.runs if run.unfinished]
        async with asyncio.TaskGroup() as group:
            if CHECKS in waiting:
                waiting.remove(CHECKS)
                group.create_task(self._attempt(review_id, CHECKS, partial(self._check, review, whole)))
            summary = await self._summarize(review, asker) if waiting else ""
            for name in waiting:
                conversation = ReviewerSession(self.services, review_id, name, asker)
                group.create_task(
                    self._attempt(review_id, name, partial(self._review, conversation, summary))
                )

    async def _pack_after_turn(self, review_id: str) -> None:
        review = self._reviews.get(review_id)
        await self.services.events.until(lambda: not author_is_busy(self.services, review))
        changes = await build_brief.new_changes(self.services, review)
        build_brief.require_changes(review, changes, forced=review.round.forced)
        packed = await build_brief.pack(self.services, self._reviews.get(review_id), changes)
        self._reviews.texts.add(packed.texts)
        with self._reviews.editing(review_id) as review:
            review.round.packet = packed.packet

    async def _attempt(
        self, review_id: str, reviewer: str, get_report: Callable[[], Awaitable[Report]]
    ) -> None:
        """One reviewer's failure leaves the others running."""
        try:
            await take_report(self.services, review_id, reviewer, await get_report())
        except Exception as error:
            with self._reviews.editing(review_id) as review:
                run = review.round.run_of(reviewer)
                run.state, run.failure = "failed", failure_from(error)
                if run.failure.code is Code.STALE:
                    review.seat(reviewer).reported_round = 0

    async def _check(self, review: Review, whole: ChangeSet | None) -> Report:
        changes = whole or await build_brief.whole_changes(self.services, review)
        found = await asyncio.to_thread(run_checks, changes)
        return Report(outcome="request_changes", findings=found[:MAX_FINDINGS])

    async def _summarize(self, review: Review, asker: Env) -> str:
        if not self.services.config.current().review.auto_summarize or not review.round.packet:
            return ""
        conversation = ReviewerSession(self.services, review.id, review.seats[0].name, asker, aside=True)
        prompt = prompts.summary_prompt(self._reviews.texts.get(review.round.packet.brief))
        with log_fault("a brief's summary"):
            spec, env = review.seats[0].spec, conversation.environment()
            return clean(
                await self.services.launcher.ask_once(spec, review.workspace, env, prompt, conversation.spent)
            )[:3000]
        return ""

    async def _review(self, conversation: ReviewerSession, summary: str) -> Report:
        seat = self._reviews.get(conversation.review_id).seat(conversation.reviewer)
        if seat.reported_round:
            try:
                return await conversation.get_report(self._prompt(conversation, summary))
            except Refusal as refusal:
                # Some ACP agents can't resume at all; they get the whole history in each round.
                if refusal.code is not Code.STALE or not seat.spec.acp:
                    raise
        if seat.session:
            with self._reviews.editing(conversation.review_id) as review:
                review.seat(seat.name).session, review.seat(seat.name).reported_round = None, 0
        return await conversation.get_report(self._prompt(conversation, summary))

    def _prompt(self, conversation: ReviewerSession, summary: str) -> str:
        review, texts = self._reviews.get(conversation.review_id), self._reviews.texts
        seat = review.seat(conversation.reviewer)
        unseen = list(enumerate(review.packets, 1))[seat.reported_round :]
        folder = self._reviews.scratch(review, seat.name)
        files = [
            _leave(folder / f"round-{n}.diff", texts.get(packet.diff)) for n, packet in unseen if packet.cut
        ]
        instructions = "" if seat.reported_round else instructions_for(self.services, seat)
        return prompts.round_prompt(
            instructions, [texts.get(packet.brief) for _n, packet in unseen], files, summary
        )


def author_is_busy(services: ReviewServices, review: Review) -> bool:
    author = services.sessions.get(review.recipient)
    return author is not None and author.activity is Activity.BUSY


def _broken_off(cause: str) -> Failure:
    return Failure(Code.REVIEW_FAILED, cause, _("Run `handoff retry`."))


def failure_from(error: BaseException) -> Failure:
    refusal = as_refusal(error)
    return Failure(refusal.code, clean(refusal.message), refusal.next_step)


def _leave(path: Path, text: str) -> str:
    """The reviewer can write this folder, so never follow a link that it may have put there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return str(path)
