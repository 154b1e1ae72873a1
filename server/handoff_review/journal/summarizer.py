"""Asking the configured model for an entry, within the daily limit, and counting what it costs."""

import asyncio
import sqlite3
from dataclasses import dataclass, field, replace
from datetime import date

from handoff_review.journal.model.entry import Fields, clean
from handoff_review.journal.model.facts import SessionFacts
from handoff_review.journal.model.summary import prompt_for, read_summary
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions import reviewer_launcher
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.sessions.reviewer_launcher import ReviewerLauncher
from handoff_review.store.config import ConfigFile
from handoff_review.store.documents import Documents
from handoff_review.text.i18n import _
from handoff_review.text.model_reply import BadReport
from handoff_review.usage import Usage


@dataclass(frozen=True)
class Day:
    id: str  # the local date
    summaries: int = 0  # asked for, whatever came of them
    usage: Usage = field(default_factory=Usage)
    failure: str | None = None  # why the latest one fell back to the rules


class Summarizer:
    def __init__(
        self,
        database: sqlite3.Connection,
        sessions: SessionRepository,
        launcher: ReviewerLauncher,
        config: ConfigFile,
    ) -> None:
        self._sessions = sessions
        self._launcher = launcher
        self._config = config
        self.days = Documents(database, "journal_days", Day)
        self._one_at_a_time = asyncio.Lock()

    @property
    def today(self) -> Day:
        key = date.today().isoformat()
        return self.days.get(key) or Day(key)

    async def summarize(self, session: Session, facts: SessionFacts) -> Fields | None:
        """None leaves the entry to the rules."""
        async with self._one_at_a_time:
            fields, failure = None, self._obstacle(session)
            try:
                fields = None if failure else read_summary(await self._ask(session, facts))
            except BadReport as fault:
                failure = _("The summarizer's reply wasn't an entry: {cause}.", cause=fault)
            except Exception as error:
                failure = clean(as_refusal(error).message, 500)
            self.days.put(replace(self.today, failure=failure))
            return fields

    def _obstacle(self, session: Session) -> str | None:
        limit = self._config.current().journal.max_per_day
        if limit and self.today.summaries >= limit:
            return _("Today's {n} summaries are used up (`journal.max_per_day`).", n=limit)
        if self._sessions.contact(session).env is None:
            return _("The session's login is no longer known, since the hub has restarted.")
        return None

    async def _ask(self, session: Session, facts: SessionFacts) -> str:
        settings = self._config.current()
        spec = reviewer_launcher.spec_named(settings.journal.summarizer, settings, session)
        env = self._launcher.environment_for(session, {})
        self.days.put(replace(self.today, summaries=self.today.summaries + 1))
        return await self._launcher.ask_once(spec, session.workspace, env, prompt_for(facts), self._spent)

    def _spent(self, usage: Usage) -> None:
        self.days.put(replace(self.today, usage=self.today.usage + usage))
