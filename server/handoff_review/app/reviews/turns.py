"""One reviewer's turns in a review."""

import asyncio
import time
from dataclasses import dataclass, replace
from pathlib import Path

from handoff_review.agents.interface import Assignment, Env, Reply
from handoff_review.app import models
from handoff_review.app.reviews.book import Book
from handoff_review.app.services import App
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.markup import one_line, shorten
from handoff_review.core.protection import Protection
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.report import (
    REPORT_SCHEMA,
    BadReport,
    Report,
    Severity,
    read_report,
)
from handoff_review.core.review import findings, prompts
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import CHECKS, Finding, Seat
from handoff_review.core.usage import Usage
from handoff_review.core.words import _

_MAX_RAW_CHARS = 50_000


@dataclass
class Conversation:
    """Also the `Progress` that the agent's folder reports to."""

    app: App
    review_id: str
    reviewer: str
    asker: Env
    aside: bool = False  # outside the round's run: a question, or an updated report

    @property
    def _book(self) -> Book:
        return self.app.service(Book)

    def started(self, session: str, protection: Protection) -> None:
        self.app.service(Sessions).log.claim(session, self.review_id)
        with self._book.editing(self.review_id) as review:
            seat, run = review.seat(self.reviewer), review.round.run_of(self.reviewer)
            seat.session, seat.protection = session, protection
            if run.state == "starting":
                run.state = "running"

    def doing(self, activity: str) -> None:
        self._book.activity[self.review_id, self.reviewer] = one_line(clean(activity), 120)
        self._book.announce(self._book.get(self.review_id), "progress")

    def spent(self, usage: Usage) -> None:
        with self._book.editing(self.review_id, "progress") as review:
            if self.aside:
                review.round.other_usage += usage
            else:
                review.round.run_of(self.reviewer).usage += usage

    def environment(self) -> Env:
        review = self._book.get(self.review_id)
        author, seat = self._book.author_of(review), review.seat(self.reviewer)
        return models.environment_for(self.app, author, self.asker, follows_author=seat.follows_author)

    async def assignment(self) -> Assignment:
        review = self._book.get(self.review_id)
        seat, env = review.seat(self.reviewer), self.environment()
        title = f"Review: {self._book.title_of(review)} (round {review.round.number})"
        scratch = self._book.scratch(review, seat.name)
        assignment = await models.assignment_for(self.app, seat.spec, review.workspace, scratch, env, title)
        return replace(assignment, session=seat.session)

    async def say(self, prompt: str, *, wants_report: bool) -> Reply:
        assignment = replace(
            await self.assignment(), prompt=prompt, schema=REPORT_SCHEMA if wants_report else None
        )
        started = time.time()
        try:
            return await models.take_turn(assignment, self, self.app.config.current().review.timeout_seconds)
        finally:
            self._book.activity.pop((self.review_id, self.reviewer), None)
            await self._check_tree(started)

    async def _check_tree(self, since: float) -> None:
        """Where nothing but the brief kept the reviewer from writing, see whether it did."""
        review = self._book.get(self.review_id)
        held = review.seat(self.reviewer).protection
        if not held or held.sandbox or held.tools_limited:
            return
        if written := await self.app.timelines.written_since(review.workspace, since):
            title = _("Files changed while {name} ran unconfined", name=self.reviewer)
            detail = clean("\n".join(written[:50]))
            with self._book.editing(self.review_id) as review:
                findings.add(review, Finding("", CHECKS, 0, Severity.MAJOR, title, detail))

    async def get_report(self, prompt: str) -> Report:
        """A bad report earns one repair turn. Nothing short of a valid one is ever a pass."""
        reply = await self.say(prompt, wants_report=True)
        try:
            report = await asyncio.to_thread(read_report, reply.structured, reply.text)
        except BadReport as fault:
            self._keep_raw(reply)
            report = await self._repair(fault)
        if report.outcome == "could_not_review":
            raise Refusal(
                Code.REVIEW_FAILED,
                _(
                    "The reviewer could not review: {reason}",
                    reason=shorten(clean(report.summary), 1000) or "?",
                ),
                _("Mend the cause and run `handoff retry`."),
            )
        return report

    async def _repair(self, fault: BadReport) -> Report:
        reply = await self.say(prompts.repair_prompt(str(fault)), wants_report=True)
        try:
            return await asyncio.to_thread(read_report, reply.structured, reply.text)
        except BadReport as again:
            self._keep_raw(reply)
            raise Refusal(
                Code.REVIEW_FAILED,
                _(
                    "The reviewer's reply isn't a valid report, even after a second try: {cause}.",
                    cause=again,
                ),
                _("Read it with `handoff show`, then run `handoff retry`."),
            ) from None

    def _keep_raw(self, reply: Reply) -> None:
        raw = reply.text if reply.structured is None else f"{reply.text}\n{reply.structured}"
        with self._book.editing(self.review_id) as review:
            run = review.round.run_of(self.reviewer)
            run.raw = f"{run.raw}\n\n{shorten(clean(raw[: 2 * _MAX_RAW_CHARS]), _MAX_RAW_CHARS)}".strip()


def instructions_for(app: App, seat: Seat | None) -> str:
    name, template = app.config.current().review.template, None
    if name:
        path = app.config.path.parent / Path(name).expanduser()
        try:
            template = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise Refusal(
                Code.INVALID,
                _("The template {path} can't be read: {cause}", path=path, cause=error),
                _("Save it as UTF-8, or correct `review.template`."),
            ) from None
    return prompts.instructions(template, seat.spec.instructions if seat else "")
