"""Asking the configured model for an entry, within the daily limit, and counting what it costs."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import date

from handoff_review.app import models
from handoff_review.app.faults import as_refusal
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.journal.entry import Fields, clean
from handoff_review.core.journal.facts import Facts
from handoff_review.core.journal.summary import prompt_for, read_summary
from handoff_review.core.report import BadReport
from handoff_review.core.session import Session
from handoff_review.core.usage import Usage
from handoff_review.core.words import _
from handoff_review.store.documents import Documents


@dataclass(frozen=True)
class Day:
    id: str  # the local date
    summaries: int = 0  # asked for, whatever came of them
    usage: Usage = field(default_factory=Usage)
    failure: str | None = None  # why the latest one fell back to the rules


class Summarizer(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self.days = Documents(app.database, "journal_days", Day)
        self._one_at_a_time = asyncio.Lock()

    @property
    def today(self) -> Day:
        key = date.today().isoformat()
        return self.days.get(key) or Day(key)

    async def summarize(self, session: Session, facts: Facts) -> Fields | None:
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
        limit = self.app.config.current().journal.max_per_day
        if limit and self.today.summaries >= limit:
            return _("Today's {n} summaries are used up (`journal.max_per_day`).", n=limit)
        if self.app.service(Sessions).contact(session).env is None:
            return _("The session's login is no longer known, since the hub has restarted.")
        return None

    async def _ask(self, session: Session, facts: Facts) -> str:
        settings = self.app.config.current()
        spec = models.spec_named(settings.journal.summarizer, settings, session)
        env = models.environment_for(self.app, session, {})
        self.days.put(replace(self.today, summaries=self.today.summaries + 1))
        return await models.ask_once(self.app, spec, session.workspace, env, prompt_for(facts), self._spent)

    def _spent(self, usage: Usage) -> None:
        self.days.put(replace(self.today, usage=self.today.usage + usage))
