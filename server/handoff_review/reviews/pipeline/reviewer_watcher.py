"""Following reviewers' sessions between our turns, when the person may delete them or ask them again.

It reads the agent's own store, so it also learns what happened while no hub was running.
"""

import asyncio
import re
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from cachetools import LRUCache

from handoff_review.agents.interface import StoredTurn
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code
from handoff_review.reviews.model.repeats import RepeatMatcher
from handoff_review.reviews.model.report import Report, read_report
from handoff_review.reviews.model.review import AssignedReviewer, Failure, Review
from handoff_review.reviews.model.transitions import outside
from handoff_review.reviews.pipeline.draft_findings import draft_findings
from handoff_review.reviews.pipeline.reviewer_session import as_raw_reply, combined
from handoff_review.reviews.pipeline.runner import Runner
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.runtime.faults import log_fault
from handoff_review.sessions.reviewer_launcher import reviewer_for
from handoff_review.text.i18n import _
from handoff_review.text.model_reply import BadReport

# Most replies in a chat are prose, and some quote other JSON.
_MEANT_AS_REPORT = re.compile(
    r'"(?:outcome|verdict)"\s*:\s*"\W*(?:approv|request|changes|could)', re.IGNORECASE
)
_REMEMBERED_SESSIONS = 1024


class ReviewerWatcher:
    def __init__(self, reviews: ReviewRepository, runner: Runner, timelines: Timelines) -> None:
        self._reviews = reviews
        self._runner = runner
        self._timelines = timelines
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # By session: its transcript, which is slow to search for, and its size when last read. None if gone.
        self._read: LRUCache[str | None, tuple[Path, int] | None] = LRUCache(_REMEMBERED_SESSIONS)

    async def tick(self) -> None:
        for review in self._reviews.open():
            await self.catch_up(review.id, search_again=False)

    async def catch_up(self, review_id: str, *, search_again: bool = True) -> Review:
        """`search_again` also looks for sessions that were gone, as the person may have restored one."""
        async with self._locks.setdefault(review_id, asyncio.Lock()):
            for reviewer in self._reviews.get(review_id).reviewers:
                if search_again or reviewer.session not in self._read or self._read[reviewer.session]:
                    with log_fault("reading a reviewer's session"):
                        await self._follow(review_id, reviewer)
        return self._reviews.get(review_id)

    async def _follow(self, review_id: str, reviewer: AssignedReviewer) -> None:
        session, store = reviewer.session, reviewer.store
        if not session or not store or not self._is_idle(review_id, reviewer):
            return
        found, turns = await asyncio.to_thread(
            _read_session, reviewer, Path(store), session, self._read.get(session)
        )
        if not self._is_idle(review_id, reviewer):
            return
        # A session that has never reported may never have been stored, and the next round replaces it.
        gone = found is None and reviewer.reported_round > 0
        self._reviews.update(review_id, outside.set_reviewer_gone, reviewer.name, gone)
        # A turn of ours that came later has the last word.
        ours = [turn for turn in turns if not turn.by_person]
        for turn in turns[turns.index(ours[-1]) + 1 :] if ours else ():
            if turn.at > reviewer.read_until and not await self._take(review_id, reviewer, turn, ours):
                return
        self._read[session] = found

    def _is_idle(self, review_id: str, reviewer: AssignedReviewer) -> bool:
        """Whether it still has that session, and no turn of ours is under way."""
        review = self._reviews.get(review_id)
        is_same = any(
            (each.name, each.session) == (reviewer.name, reviewer.session) for each in review.reviewers
        )
        return is_same and not (
            review.closed or review.round.unfinished or self._runner.is_running(review_id)
        )

    async def _take(
        self, review_id: str, reviewer: AssignedReviewer, turn: StoredTurn, ours: list[StoredTurn]
    ) -> bool:
        """False if the review has moved on meanwhile."""
        reviews, name = self._reviews, reviewer.name
        report = await asyncio.to_thread(_report_in, turn.reply)
        if report is None:
            return True
        review = reviews.get(review_id)
        findings = report.findings if isinstance(report, Report) else []
        drafts = await draft_findings(reviews.texts, self._timelines, review, name, findings)
        if (
            not self._is_idle(review_id, reviewer)
            or reviews.get(review_id).round.opened != review.round.opened
        ):
            return False
        if isinstance(report, BadReport):
            cause = _("The report that you asked the reviewer for can't be used: {cause}.", cause=report)
            failure = Failure(
                Code.REVIEW_FAILED, cause, _("Read it with `handoff show`, then run `handoff retry`.")
            )
            with reviews.transaction("settled"):
                reviews.update(
                    review_id,
                    outside.take_unreadable_report,
                    name,
                    as_raw_reply(turn.reply),
                    failure,
                    turn.at,
                )
            return True
        briefed = review.round.run_of(name).state == "done" or self._has_brief(review, name, ours)
        rejections, matcher = reviews.rejections.of(review.repository), RepeatMatcher(reviews.texts.find)
        with reviews.transaction("settled"):
            reviews.update(
                review_id,
                outside.take_report,
                name,
                report,
                drafts,
                rejections,
                matcher,
                turn.at,
                briefed=briefed,
            )
        return True

    def _has_brief(self, review: Review, name: str, ours: list[StoredTurn]) -> bool:
        given = review.round.snapshot and review.round.snapshot.brief_of(review.reviewer(name).part)
        brief = given and self._reviews.texts.get(given.brief).strip()
        return any(brief in turn.prompt for turn in ours) if brief else False


def _read_session(
    reviewer: AssignedReviewer, store: Path, session: str, last: tuple[Path, int] | None
) -> tuple[tuple[Path, int] | None, list[StoredTurn]]:
    """Its transcript and size, or None if it is gone; and its turns, if it has grown since `last`."""
    agent = reviewer_for(reviewer.spec)
    transcript = last[0] if last and last[0].exists() else agent.transcript(store, session)
    with suppress(FileNotFoundError):
        if transcript and not agent.is_archived(store, session):
            found = transcript, transcript.stat().st_size
            return found, [] if found == last else agent.turns(transcript)
    return None, []


def _report_in(reply: str) -> Report | BadReport | None:
    """None for a reply that says nothing new about the outcome or the findings."""
    try:
        report = read_report(None, reply)
    except BadReport as fault:
        return fault if _MEANT_AS_REPORT.search(reply) else None
    if report.outcome == "could_not_review":
        return BadReport("it could not review, yet has findings") if report.findings else None
    if report.contradiction and not report.findings:
        return BadReport(report.contradiction)
    return combined([report])
