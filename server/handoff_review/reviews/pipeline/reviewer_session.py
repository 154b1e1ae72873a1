"""One reviewer's turns in a review."""

import asyncio
import time
from dataclasses import dataclass, replace
from pathlib import Path

from handoff_review.agents.interface import Assignment, Env, Reply
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.messages import prompts
from handoff_review.reviews.model import findings
from handoff_review.reviews.model.report import REPORT_SCHEMA, Report, Severity, read_report
from handoff_review.reviews.model.review import CHECKS, AssignedReviewer, Finding
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.services import ReviewServices
from handoff_review.sandbox.protection import Protection
from handoff_review.sessions import reviewer_launcher
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line, shorten
from handoff_review.text.model_reply import BadReport
from handoff_review.text.redaction import clean
from handoff_review.usage import Usage

_MAX_RAW_CHARS = 50_000


@dataclass
class ReviewerSession:
    """Also the `Progress` that the agent's folder reports to."""

    services: ReviewServices
    review_id: str
    reviewer: str
    asker: Env
    aside: bool = False  # outside the round's run: a question, or an updated report

    @property
    def _reviews(self) -> ReviewRepository:
        return self.services.reviews

    def started(self, session: str, protection: Protection) -> None:
        self.services.sessions.log.claim(session, self.review_id)
        with self._reviews.editing(self.review_id) as review:
            seat, run = review.seat(self.reviewer), review.round.run_of(self.reviewer)
            seat.session, seat.protection = session, protection
            if run.state == "starting":
                run.state = "running"

    def doing(self, activity: str) -> None:
        self._reviews.activity[self.review_id, self.reviewer] = one_line(clean(activity), 120)
        self._reviews.announce(self._reviews.get(self.review_id), "progress")

    def spent(self, usage: Usage) -> None:
        with self._reviews.editing(self.review_id, "progress") as review:
            if self.aside:
                review.round.other_usage += usage
            else:
                review.round.run_of(self.reviewer).usage += usage

    def environment(self) -> Env:
        review = self._reviews.get(self.review_id)
        author, seat = self._reviews.author_of(review), review.seat(self.reviewer)
        return self.services.launcher.environment_for(author, self.asker, follows_author=seat.follows_author)

    async def assignment(self) -> Assignment:
        review = self._reviews.get(self.review_id)
        seat, env = review.seat(self.reviewer), self.environment()
        title = f"Review: {self._reviews.title_of(review)} (round {review.round.number})"
        scratch = self._reviews.scratch(review, seat.name)
        assignment = await self.services.launcher.assignment_for(
            seat.spec, review.workspace, scratch, env, title
        )
        return replace(assignment, session=seat.session)

    async def say(self, prompt: str, *, wants_report: bool) -> Reply:
        assignment = replace(
            await self.assignment(), prompt=prompt, schema=REPORT_SCHEMA if wants_report else None
        )
        started = time.time()
        try:
            return await reviewer_launcher.take_turn(
                assignment, self, self.services.config.current().review.timeout_seconds
            )
        finally:
            self._reviews.activity.pop((self.review_id, self.reviewer), None)
            await self._check_tree(started)

    async def _check_tree(self, since: float) -> None:
        """Where nothing but the brief kept the reviewer from writing, see whether it did."""
        review = self._reviews.get(self.review_id)
        held = review.seat(self.reviewer).protection
        if not held or held.sandbox or held.tools_limited:
            return
        if written := await self.services.timelines.written_since(review.workspace, since):
            title = _("Files changed while {name} ran unconfined", name=self.reviewer)
            detail = clean("\n".join(written[:50]))
            with self._reviews.editing(self.review_id) as review:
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
        with self._reviews.editing(self.review_id) as review:
            run = review.round.run_of(self.reviewer)
            run.raw = f"{run.raw}\n\n{shorten(clean(raw[: 2 * _MAX_RAW_CHARS]), _MAX_RAW_CHARS)}".strip()


def instructions_for(services: ReviewServices, seat: AssignedReviewer | None) -> str:
    name, template = services.config.current().review.template, None
    if name:
        path = services.config.path.parent / Path(name).expanduser()
        try:
            template = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise Refusal(
                Code.INVALID,
                _("The template {path} can't be read: {cause}", path=path, cause=error),
                _("Save it as UTF-8, or correct `review.template`."),
            ) from None
    return prompts.instructions(template, seat.spec.instructions if seat else "")
