"""What a person or an agent can do with the journal."""

import os
import time
from dataclasses import astuple, replace
from typing import Annotated

from pydantic import Field, PositiveInt

from handoff_review.app.command import Arguments, Call, Positional
from handoff_review.app.journal import results
from handoff_review.app.journal.backfill import Backfill, Run
from handoff_review.app.journal.journals import UNDO_DAYS, Journals
from handoff_review.app.journal.results import Changed, count_of, view_of
from handoff_review.app.journal.scribe import Scribe
from handoff_review.app.journal.summarizer import Day, Summarizer
from handoff_review.app.sessions.callers import calling_session
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.journal.entry import MAX_FIELD_CHARS, Entry, Fields, cleaned
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.usage import Usage
from handoff_review.core.words import _

_CALLS_KEPT = 20


class OfJournal(Arguments):
    workspace: str | None = Field(None, title="PATH", description="another workspace's journal")


class OfEntries(OfJournal):
    session: str | None = Field(None, title="ID", min_length=1, description="only this session's entry")
    entry: str | None = Field(None, title="ID", description="only this entry")


class Read(OfEntries):
    limit: PositiveInt | None = Field(None, title="N", description="only the newest N")


class Append(OfJournal):
    text: Annotated[list[str], Positional("TEXT")] = Field([], description="what was done")
    title: str = Field("", title="TEXT", description="the entry's title")
    done: str = Field("", title="TEXT", description="the same as TEXT")
    result: str = Field("", title="TEXT", description="how it turned out")
    next: str = Field("", title="TEXT", description="what is left to do")
    session: str | None = Field(None, title="ID", description="add to this session's entry")
    key: str | None = None  # of a tool call, which acts once however often it is repeated


class Clear(OfEntries):
    purge: bool = Field(False, description="delete for good, along with what was cleared before")
    key: str | None = None


class Fill(Arguments):
    dry_run: bool = Field(False, description="show what would be added, and add nothing")
    per: PositiveInt = Field(4, title="N", description="the newest N sessions of each workspace (4)")
    all: bool = Field(False, description="folders that Handoff Review hasn't seen, too")


async def repository_for(call: Call, asked: OfJournal) -> str:
    """Once any entry on its way has been written."""
    journals = call.app.service(Journals)
    folder = os.path.join(call.cwd, asked.workspace) if asked.workspace else call.cwd
    if asked.workspace and not os.path.isdir(folder):
        if folder in await journals.known():
            return folder
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no workspace {path}.", path=folder),
            _("Run `handoff journal list` for those that have a journal."),
        )
    repository = await call.app.timelines.repository_of(await replace(call, cwd=folder).workspace())
    await call.app.service(Scribe).settled(repository)
    return repository


async def list_journals(call: Call, asked: Arguments) -> results.JournalList:
    here = await repository_for(call, OfJournal())
    # What an agent reads goes to its vendor, so it isn't told of other workspaces.
    others = set() if call.door == "mcp" else await call.app.service(Journals).known() - {here}
    views = sorted((_journal(call, each) for each in others), key=lambda v: (-(v.updated or 0), v.workspace))
    return results.JournalList(workspaces=[_journal(call, here), *views])


def _journal(call: Call, repository: str) -> results.JournalView:
    journals = call.app.service(Journals)
    entries, file = journals.entries(repository), journals.file_of(repository)
    return results.JournalView(
        workspace=repository,
        entries=len(entries),
        updated=entries[0].updated if entries else None,
        file=str(file) if file.exists() else None,
    )


async def read(call: Call, asked: Read) -> results.Entries:
    repository = await repository_for(call, asked)
    entries = _chosen(call.app.service(Journals).entries(repository), asked)[: asked.limit]
    return results.Entries(workspace=repository, entries=list(map(view_of, entries)))


def _chosen(entries: list[Entry], asked: OfEntries) -> list[Entry]:
    return [
        entry
        for entry in entries
        if (entry.session or "").startswith(asked.session or "") and asked.entry in (None, entry.id)
    ]


async def append(call: Call, asked: Append) -> Changed:
    _require_enabled(call)
    journals, sessions = call.app.service(Journals), call.app.service(Sessions)
    repository = await repository_for(call, asked)
    if not (entry := next(iter(_changed_by(journals, asked.key)), None)):
        session = sessions.named(asked.session) if asked.session else sessions.get(call.session)
        session = session or calling_session(call)
        author = (session.id, session.agent) if session else (None, None)
        entry = journals.entry_for(repository, *author)
        entry = replace(_keyed(entry, asked.key), appended=_words(entry, asked), updated=time.time())
        await journals.put(repository, entry)
    return Changed(message=_("Added to the journal."), entries=[view_of(entry)])


def _words(entry: Entry, asked: Append) -> Fields:
    given = Fields(asked.title, " ".join([*asked.text, asked.done]).strip(), asked.result, asked.next)
    if max(map(len, astuple(entry.appended.followed_by(given)))) > MAX_FIELD_CHARS:
        raise Refusal(
            Code.TOO_LARGE,
            _("Each part of an entry holds at most {n:,} characters.", n=MAX_FIELD_CHARS),
            _("Shorten it. Nothing was added."),
        )
    if (words := cleaned(given)) == Fields():
        raise Refusal(
            Code.INVALID, _("There is nothing to add."), _("Give a text, or a title, result or next.")
        )
    return entry.appended.followed_by(words)


async def clear(call: Call, asked: Clear) -> Changed:
    journals, repository = call.app.service(Journals), await repository_for(call, asked)
    if asked.purge:
        entries = _chosen([*journals.entries(repository), *journals.entries(repository, cleared=True)], asked)
        await journals.delete(repository, *entries)
        message = _("Deleted {entries} for good.", entries=count_of(len(entries)))
        return Changed(message=message, entries=list(map(view_of, entries)))
    if not (entries := _changed_by(journals, asked.key)):
        now = time.time()
        entries = [
            replace(_keyed(e, asked.key), cleared=now) for e in _chosen(journals.entries(repository), asked)
        ]
        await journals.put(repository, *entries)
    message = _(
        "Cleared {entries}. `handoff journal undo` brings them back, for {days} days.",
        entries=count_of(len(entries)),
        days=UNDO_DAYS,
    )
    return Changed(
        message=message if entries else _("There was nothing to clear."), entries=list(map(view_of, entries))
    )


def _changed_by(journals: Journals, key: str | None) -> list[Entry]:
    return [entry for entry in journals.stored.all() if key in entry.calls]


def _keyed(entry: Entry, key: str | None) -> Entry:
    return replace(entry, calls=(*entry.calls, key)[-_CALLS_KEPT:]) if key else entry


async def undo(call: Call, asked: OfJournal) -> Changed:
    restored = await call.app.service(Journals).undo_clear(await repository_for(call, asked))
    if not restored:
        raise Refusal(Code.NOT_FOUND, _("There is no clear to undo."), _("Run `handoff journal status`."))
    message = _("Brought back {entries}.", entries=count_of(len(restored)))
    return Changed(message=message, entries=list(map(view_of, restored)))


async def flush(call: Call, asked: OfJournal) -> Changed:
    _require_enabled(call)
    repository = await repository_for(call, asked)
    sessions = await call.app.service(Scribe).flush(repository)
    entries = [
        view_of(each) for each in call.app.service(Journals).entries(repository) if each.session in sessions
    ]
    return Changed(message=_("The journal is up to date."), entries=entries)


async def status(call: Call, asked: OfJournal) -> results.Status:
    app, repository = call.app, await repository_for(call, asked)
    settings, summarizer = app.config.current().journal, app.service(Summarizer)
    days = summarizer.days.all()
    return results.Status(
        **dict(_journal(call, repository)),
        enabled=settings.enabled,
        auto_write=settings.auto_write,
        pending=len(app.service(Scribe).behind(repository)),
        cleared=len(app.service(Journals).entries(repository, cleared=True)),
        summarizer=settings.summarizer or None,
        max_per_day=settings.max_per_day,
        today=_spending([summarizer.today]),
        total=_spending(days),
        last_failure=days[-1].failure if days else None,
    )


def _spending(days: list[Day]) -> results.Spending:
    usage = sum((day.usage for day in days), Usage())
    return results.Spending(summaries=sum(day.summaries for day in days), tokens=usage.tokens, usage=usage)


async def backfill(call: Call, asked: Fill) -> results.Backfilled:
    _require_enabled(call)
    here = await repository_for(call, OfJournal())
    run = Run(
        asked.per, None if asked.all else await call.app.service(Journals).known() | {here}, asked.dry_run
    )
    call.app.service(Backfill).start(run, call.env)
    return results.backfilled(run)


def _require_enabled(call: Call) -> None:
    if not call.app.config.current().journal.enabled:
        raise Refusal(
            Code.INVALID,
            _("The journal is off."),
            _("Turn it on with `handoff config set journal.enabled true`."),
        )
