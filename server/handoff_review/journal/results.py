"""What the journal's commands return."""

from dataclasses import asdict

from handoff_review.journal.backfill import BackfillRun
from handoff_review.journal.markdown import how_to_fill
from handoff_review.journal.model.entry import JournalEntry, Source
from handoff_review.journal.repository import UNDO_DAYS, JournalRepository
from handoff_review.journal.summarizer import Day
from handoff_review.runtime.arguments import Result
from handoff_review.text.i18n import _, ngettext
from handoff_review.usage import Usage


class EntryView(Result):
    id: str
    session: str | None
    agent: str | None
    workspace: str
    updated: float
    source: Source
    title: str
    done: str
    result: str
    next: str


def view_of(entry: JournalEntry) -> EntryView:
    return EntryView(
        id=entry.id,
        session=entry.session,
        agent=entry.agent,
        workspace=entry.repository,
        updated=entry.updated,
        source=entry.source,
        **asdict(entry.translated),
    )


class EntryList(Result):
    workspace: str
    entries: list[EntryView]  # newest first

    def sentence(self) -> str:
        return "\n".join(entry.title for entry in self.entries) or how_to_fill()


class ChangedEntries(Result):
    message: str
    entries: list[EntryView]  # those that the command wrote, cleared or brought back

    def sentence(self) -> str:
        return self.message


def _changed(message: str, entries: list[JournalEntry]) -> ChangedEntries:
    return ChangedEntries(message=message, entries=list(map(view_of, entries)))


def appended(entry: JournalEntry) -> ChangedEntries:
    return _changed(_("Added to the journal."), [entry])


def flushed(entries: list[JournalEntry]) -> ChangedEntries:
    return _changed(_("The journal is up to date."), entries)


def purged(entries: list[JournalEntry]) -> ChangedEntries:
    return _changed(_("Deleted {entries} for good.", entries=count_of(len(entries))), entries)


def restored(entries: list[JournalEntry]) -> ChangedEntries:
    return _changed(_("Brought back {entries}.", entries=count_of(len(entries))), entries)


def cleared(entries: list[JournalEntry]) -> ChangedEntries:
    values = {"entries": count_of(len(entries)), "days": UNDO_DAYS}
    message = _("Cleared {entries}. `handoff journal undo` brings them back, for {days} days.", **values)
    return _changed(message if entries else _("There was nothing to clear."), entries)


class JournalView(Result):
    workspace: str
    entries: int
    updated: float | None
    file: str | None


def journal_view(journals: JournalRepository, repository: str) -> JournalView:
    entries, file = journals.entries(repository), journals.file_of(repository)
    return JournalView(
        workspace=repository,
        entries=len(entries),
        updated=entries[0].updated if entries else None,
        file=str(file) if file.exists() else None,
    )


class JournalList(Result):
    workspaces: list[JournalView]

    def sentence(self) -> str:
        return "\n".join(f"{each.workspace}: {count_of(each.entries)}" for each in self.workspaces)


class Spending(Result):
    summaries: int
    tokens: int
    usage: Usage


def spending(days: list[Day]) -> Spending:
    usage = sum((day.usage for day in days), Usage())
    return Spending(summaries=sum(day.summaries for day in days), tokens=usage.tokens, usage=usage)


class JournalStatus(JournalView):
    enabled: bool
    auto_write: bool
    pending: int  # sessions whose entry is out of date
    cleared: int  # entries that `undo` can bring back
    summarizer: str | None
    max_per_day: int
    today: Spending  # this and `total` count every workspace
    total: Spending
    last_failure: str | None

    def sentence(self) -> str:
        lines = [f"{self.workspace}: {count_of(self.entries)}"]
        if not self.enabled:
            lines.append(_("The journal is off (`journal.enabled`)."))
        elif not self.auto_write:
            lines.append(_("Entries are written only by `append` and `flush` (`journal.auto_write`)."))
        if n := self.pending:
            lines.append(ngettext("{n} entry is due for an update.", "{n} entries are due for an update.", n))
        if n := self.cleared:
            lines.append(
                _("Cleared: {entries}. `handoff journal undo` undoes the latest clear.", entries=count_of(n))
            )
        name = self.summarizer
        lines.append(_("Written by {name}.", name=name) if name else _("Written by rules, with no model."))
        if name or self.total.summaries:
            limit = self.max_per_day or "∞"
            today, total = self.today, self.total
            lines.append(
                _(
                    "Today: {n} of {limit} summaries, {tokens:,} tokens.",
                    n=today.summaries,
                    limit=limit,
                    tokens=today.tokens,
                )
            )
            lines.append(
                _("In all: {n} summaries, {tokens:,} tokens.", n=total.summaries, tokens=total.tokens)
            )
        if name and self.last_failure:
            lines.append(_("Written by rules instead: {cause}", cause=self.last_failure))
        return "\n".join([*lines, *([_("Markdown: {path}", path=self.file)] if self.file else [])])


class Backfilled(Result):
    running: bool
    dry_run: bool
    scanned: int
    entries: list[EntryView]
    faults: list[str]

    def sentence(self) -> str:
        if self.running:
            return _("Reading the agents' history. The entries will appear in the journal.")
        values = {"n": self.scanned, "entries": count_of(len(self.entries))}
        if self.dry_run:
            return _("Sessions read: {n}. This would add {entries}.", **values)
        return _("Sessions read: {n}. Added {entries}.", **values)


def backfilled(run: BackfillRun) -> Backfilled:
    added = [view_of(entry) for entry in run.added]
    return Backfilled(
        running=not run.finished, dry_run=run.dry, scanned=run.scanned, entries=added, faults=run.faults
    )


def count_of(entries: int) -> str:
    return ngettext("{n} entry", "{n} entries", entries)
