"""One model's conversation in a review: its turns, and reading its report out of them."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path

from handoff_review.agents.interface import Assignment, Env, Reply
from handoff_review.agents.shared.tools.lab_socket import lab_socket
from handoff_review.agents.shared.versions import blaming_version
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.messages import prompts, proofs
from handoff_review.reviews.model.report import REPORT_SCHEMA, Report, Severity, read_report
from handoff_review.reviews.model.review import CHECKS, AssignedReviewer, Review
from handoff_review.reviews.model.transitions import outside, reports, rounds
from handoff_review.reviews.pipeline.review_labs import ReviewLabs
from handoff_review.reviews.pipeline.run_tool import RunTool
from handoff_review.reviews.pipeline.take_report import take_report
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.sandbox.protection import Protection
from handoff_review.sessions.repository import SessionRepository
from handoff_review.sessions.reviewer_launcher import ReviewerLauncher, reviewer_for
from handoff_review.sessions.reviewer_login import Login
from handoff_review.store.config import ConfigFile
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line, shorten
from handoff_review.text.model_reply import BadReport
from handoff_review.text.redaction import clean
from handoff_review.usage import Usage
from handoff_review.workspace.git.export import FILES_SUFFIX, export

_MAX_RAW_CHARS = 50_000


@dataclass(frozen=True)
class RoundPrompt:
    text: str
    diffs: dict[Path, str]  # the files that it names, with the digests of their texts


@dataclass(frozen=True)
class ReviewerSessions:
    """What all reviewers' sessions share."""

    reviews: ReviewRepository
    authors: SessionRepository
    launcher: ReviewerLauncher
    timelines: Timelines
    config: ConfigFile
    folder: Path  # the state folder
    labs: ReviewLabs
    activity: dict[tuple[str, str], str] = field(default_factory=dict)  # by review and reviewer
    exporting: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def files_for(self, review: Review) -> str | None:
        """The folder that a revision's reviewers work in. Agents find a session by that path."""
        if not (commit := review.selection.commit):
            return None
        folder = self.folder.resolve() / "reviewers" / f"{review.id}{FILES_SUFFIX}"
        async with self.exporting:
            await asyncio.to_thread(export, review.workspace, commit, folder)
        return str(folder)

    def scratch(self, review_id: str, reviewer: str) -> Path:
        """Short, because agents make sockets in their temp folder."""
        return self.folder / "reviewers" / f"{review_id}-{zlib.crc32(reviewer.encode()):08x}"

    def login(self, review: Review, reviewer: AssignedReviewer, asker: Env) -> Login:
        author = self.reviews.author_of(review)
        return self.launcher.login_for(reviewer.spec, author, asker, follows_author=reviewer.follows_author)

    async def round_prompt(
        self,
        review: Review,
        reviewer: AssignedReviewer | None,
        asker: Env,
        summary: str = "",
        *,
        unstored: str | None = None,
    ) -> RoundPrompt:
        """Holds each brief that the reviewer hasn't reported on.

        A dry run gives this round's brief as `unstored`, and no reviewer if the checks review alone.
        """
        last = len(review.snapshots)
        part, reported = (reviewer.part, reviewer.reported_round) if reviewer else (1, last - 1)
        missed = list(enumerate(review.snapshots, 1))[reported:]
        unseen = {n: brief for n, snapshot in missed if (brief := snapshot.brief_of(part))}
        briefs = [
            unstored if unstored and n == last else self.reviews.texts.get(each.brief)
            for n, each in unseen.items()
        ]
        folder = self.scratch(review.id, reviewer.name if reviewer else CHECKS)
        diffs = {folder / f"round-{n}.diff": each.diff for n, each in unseen.items() if each.cut}
        env, author = asker, self.reviews.author_of(review)
        if reviewer:  # Nothing is sent here, so it is for the turn to refuse another account.
            env = self.launcher.login_for(reviewer.spec, author, asker, follows_author=False).env
        text = prompts.round_prompt(
            "" if reported else _instructions_for(self.config, reviewer),
            [*briefs, proofs.for_reviewer(review, part)],
            list(map(str, diffs)),
            summary,
            has_lab=not await self.labs.unavailable(review, env),
        )
        return RoundPrompt(text, diffs)


class ReviewerSession:
    """Also the `ReviewerProgress` that the agent's code reports to."""

    def __init__(
        self, shared: ReviewerSessions, review_id: str, name: str, asker: Env, *, aside: bool = False
    ) -> None:
        """`aside`: outside the round's run, as for a question or an updated report."""
        self._shared, self._reviews = shared, shared.reviews
        self.review_id, self.name, self.asker, self._aside = review_id, name, asker, aside
        self._store: str | None = None
        self._why_no_lab = self._login_kind = ""

    @property
    def _review(self) -> Review:
        return self._reviews.get(self.review_id)

    def started(self, session: str, protection: Protection) -> None:
        self._shared.authors.log.claim(session, self.review_id)
        protection = replace(
            protection, lab=not self._why_no_lab, why_no_lab=self._why_no_lab, login=self._login_kind
        )
        self._reviews.update(
            self.review_id, rounds.reviewer_started, self.name, session, protection, self._store
        )

    def doing(self, activity: str) -> None:
        self._shared.activity[self.review_id, self.name] = one_line(clean(activity), 120)
        self._reviews.announce(self._review, "progress")

    def spent(self, usage: Usage) -> None:
        with self._reviews.transaction("progress"):
            self._reviews.update(self.review_id, rounds.add_usage, None if self._aside else self.name, usage)

    def login(self) -> Login:
        return self._shared.login(self._review, self._review.reviewer(self.name), self.asker)

    async def assignment(self) -> Assignment:
        review, scratch = self._review, self._shared.scratch(self.review_id, self.name)
        reviewer = review.reviewer(self.name)
        title = session_title(self._reviews.title_of(review), review.round.number, reviewer.part)
        assignment = await self._shared.launcher.assignment_for(
            reviewer.spec,
            review.workspace,
            scratch,
            self.login(),
            title,
            await self._shared.files_for(review),
        )
        return replace(assignment, session=reviewer.session)

    @asynccontextmanager
    async def with_lab(self, assignment: Assignment) -> AsyncIterator[Assignment]:
        """With the `run` tool, if anything can be run here. Its socket and its copies last for the block."""
        labs, review = self._shared.labs, self._review
        env = self.login().env  # whose PATH still has the project's own tools
        reason = await labs.unavailable(review, env)
        self._why_no_lab = clean(f"{reason.message} {reason.next_step}") if reason else ""
        if reason:
            yield assignment
            return
        tool = RunTool(lambda: labs.open_round(review, env), self.doing)
        try:
            async with aclosing(tool), lab_socket(assignment.tools_folder, tool.answer) as address:
                yield replace(assignment, lab=address)
        finally:
            self._shared.activity.pop((self.review_id, self.name), None)

    async def say(self, prompt: str, *, wants_report: bool) -> Reply:
        assignment = replace(
            await self.assignment(), prompt=prompt, schema=REPORT_SCHEMA if wants_report else None
        )
        reviewer = reviewer_for(assignment.spec)
        self._login_kind = await asyncio.to_thread(reviewer.login_kind, assignment.spec, assignment.env)
        store = reviewer.store(assignment.env)
        self._store, started = str(store) if store else None, time.time()
        try:
            async with self.with_lab(assignment) as given:
                return await self._shared.launcher.take_turn(
                    given, self, self._shared.config.current().review.timeout_seconds
                )
        except Refusal as refusal:
            # No run fails here, so this is what lets `retry` replace it. Some ACP agents never resume.
            if refusal.code is Code.STALE and self._aside and not assignment.spec.acp:
                self._reviews.update(self.review_id, outside.set_reviewer_gone, self.name, True)
            raise await asyncio.to_thread(blaming_version, refusal, assignment) from None
        finally:
            self._shared.activity.pop((self.review_id, self.name), None)
            await self._check_for_writes(started)

    async def review_round(self, summary: str) -> None:
        """Gives it each brief that it hasn't reported on, and takes in its report."""
        reviewer = self._review.reviewer(self.name)
        if reviewer.reported_round:
            try:
                return await self.request_report(await self._round_prompt(summary))
            except Refusal as refusal:
                # Some ACP agents can't resume at all; they get the whole history in each round.
                if refusal.code is not Code.STALE or not reviewer.spec.acp:
                    raise
        self._reviews.update(self.review_id, rounds.forget_session, self.name)
        return await self.request_report(await self._round_prompt(summary))

    async def request_report(self, prompt: str) -> None:
        report = await self._valid_report(prompt)
        if report.outcome == "could_not_review":
            raise Refusal(
                Code.REVIEW_FAILED,
                _(
                    "The reviewer could not review: {reason}",
                    reason=shorten(clean(report.summary), 1000) or "?",
                ),
                _("Mend the cause and run `handoff retry`."),
            )
        await take_report(self._reviews, self._shared.timelines, self.review_id, self.name, report)

    async def _round_prompt(self, summary: str) -> str:
        review = self._review
        prompt = await self._shared.round_prompt(review, review.reviewer(self.name), self.asker, summary)
        for path, digest in prompt.diffs.items():
            _write_anew(path, self._reviews.texts.get(digest))
        return prompt.text

    async def _valid_report(self, prompt: str) -> Report:
        """A reply that is unreadable or contradicts itself earns one repair turn, and is never a pass."""
        first = await self._read(prompt)
        if isinstance(first, Report) and not first.contradiction:
            return first
        second = await self._read(
            prompts.repair_prompt(str(first.contradiction if isinstance(first, Report) else first))
        )
        readable = [each for each in (first, second) if isinstance(each, Report)]
        if any(each.findings for each in readable) or (
            isinstance(second, Report) and not second.contradiction
        ):
            return combined(readable)
        raise Refusal(
            Code.REVIEW_FAILED,
            _(
                "The reviewer's reply isn't a valid report, even after a second try: {cause}.",
                cause=second.contradiction if isinstance(second, Report) else second,
            ),
            _("Read it with `handoff show`, then run `handoff retry`."),
        )

    async def _read(self, prompt: str) -> Report | BadReport:
        reply = await self.say(prompt, wants_report=True)
        try:
            result: Report | BadReport = await asyncio.to_thread(read_report, reply.structured, reply.text)
        except BadReport as fault:
            result = fault
        if (
            isinstance(result, BadReport)
            or result.contradiction
            or (result.outcome == "could_not_review" and result.findings)
        ):
            raw = reply.text if reply.structured is None else f"{reply.text}\n{reply.structured}"
            self._reviews.update(self.review_id, rounds.keep_raw_reply, self.name, as_raw_reply(raw))
        return result

    async def _check_for_writes(self, since: float) -> None:
        """Where nothing but the brief kept the reviewer from writing, see whether it did."""
        held = self._review.reviewer(self.name).protection
        if not held or held.sandbox or held.tools_limited:
            return
        if written := await self._shared.timelines.written_since(self._review.workspace, since):
            title = _("Files changed while {name} ran unconfined", name=self.name)
            self._reviews.update(
                self.review_id, reports.flag_unconfined_writes, title, clean("\n".join(written[:50]))
            )


def as_raw_reply(reply: str) -> str:
    return shorten(clean(reply[: 2 * _MAX_RAW_CHARS]), _MAX_RAW_CHARS)


def session_title(subject: str, number: int, part: int) -> str:
    """What the reviewer's own agent lists its session as."""
    return f"Review: {subject} (round {number}{f', part {part}' if part > 1 else ''})"


def combined(readable: list[Report]) -> Report:
    """The last report, with each finding of the first that it has dropped or made milder."""
    first, last, point = readable[0], readable[-1], attrgetter("path", "line", "title")
    repeated = {point(each): each.severity.rank for each in last.findings}
    dropped = [
        each for each in first.findings if repeated.get(point(each), len(Severity)) > each.severity.rank
    ]
    worse = set(map(point, dropped))
    findings = [*(each for each in last.findings if point(each) not in worse), *dropped]
    # Of two statuses for one finding the later counts, so "open" goes last.
    earlier = sorted(last.earlier, key=lambda each: each.status == "open")
    report = last.model_copy(update={"findings": findings, "earlier": earlier})
    if report.outcome == "approve" and report.contradiction:
        return report.model_copy(update={"outcome": "request_changes"})
    return report


def _write_anew(path: Path, text: str) -> None:
    """The reviewer can write this folder, so never follow a link that it may have put there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)


def _instructions_for(config: ConfigFile, reviewer: AssignedReviewer | None) -> str:
    name, template = config.current().review.template, None
    if name:
        path = config.path.parent / Path(name).expanduser()
        try:
            template = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise Refusal(
                Code.INVALID,
                _("The template {path} can't be read: {cause}", path=path, cause=error),
                _("Save it as UTF-8, or correct `review.template`."),
            ) from None
    return prompts.instructions(template, reviewer.spec.instructions if reviewer else "")
