"""Collecting the facts that we hold about a session."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from handoff_review.changes.model.change_set import ChangeSet, Scope
from handoff_review.changes.service import Timelines
from handoff_review.journal.model.facts import ReviewFacts, SessionFacts, gather
from handoff_review.journal.model.fields import clean
from handoff_review.journal.repository import JournalRepository
from handoff_review.runtime.faults import log_fault
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository

# Given a session's id: how its latest review went.
DescribeReview = Callable[[str], Awaitable[ReviewFacts | None]]


class FactCollector:
    def __init__(
        self,
        journals: JournalRepository,
        sessions: SessionRepository,
        timelines: Timelines,
        describe_review: DescribeReview,
    ) -> None:
        self._journals = journals
        self._sessions = sessions
        self._timelines = timelines
        self._describe_review = describe_review

    async def facts_of(self, session: Session, home: str) -> dict[str, SessionFacts]:
        """Facts by repository: the session's own, unless it did nothing, and others that it changed."""
        changed: dict[str, list[ChangeSet]] = {home: []}
        for workspace in (session.workspace, *session.elsewhere):
            with log_fault("a session's changes"):
                changes = await self._timelines.changes(workspace, session.id, Scope(skip_merged=False))
                own = workspace == session.workspace
                repository = home if own else await self._journals.repository_of(workspace)
                if not changes.empty:
                    changed.setdefault(repository, []).append(changes)
        log = self._sessions.log.read(session.id)
        if review := await self._describe_review(session.id):
            review = replace(review, findings=tuple(clean(each, 120) for each in review.findings))
        found = {}
        for repository, sets in changed.items():
            files = [file.path for each in sets for file in each.files]
            files += [
                entry.path for each in sets for entry in each.left_out if entry.unseen_work and entry.path
            ]
            last_change = max((each.last_change_at or 0 for each in sets), default=None)
            facts = gather(session.traits.title or "", log, list(dict.fromkeys(files)), last_change)
            if facts.prompts or facts.files:
                found[repository] = replace(facts, review=review)
        return found
