"""What a person or an agent can do with the journal."""

import os
import time
from dataclasses import astuple, replace
from typing import Annotated

from pydantic import Field, PositiveInt

from handoff_review.journal import results
from handoff_review.journal.backfill import BackfillRun
from handoff_review.journal.model.entry import JournalEntry
from handoff_review.journal.model.fields import MAX_FIELD_CHARS, Fields, cleaned
from handoff_review.journal.repository import JournalRepository
from handoff_review.journal.results import ChangedEntries, view_of
from handoff_review.journal.services import JournalServices
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments, Positional
from handoff_review.sessions.callers import Caller, calling_session
from handoff_review.store.config import ConfigFile
from handoff_review.text.i18n import _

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
    key: str | None = None  # identifies a tool call, so that a repeated call acts once


class Clear(OfEntries):
    purge: bool = Field(False, description="delete for good, along with what was cleared before")
    key: str | None = None


class Fill(Arguments):
    dry_run: bool = Field(False, description="show what would be added, and add nothing")
    per: PositiveInt = Field(4, title="N", description="the newest N sessions of each workspace (4)")
    all: bool = Field(False, description="folders that Handoff Review hasn't seen, too")


async def _repository(services: JournalServices, caller: Caller, asked: OfJournal) -> str:
    """The repository that the command is about. Waits for its entries that are being written."""
    folder = os.path.join(caller.cwd, asked.workspace) if asked.workspace else caller.cwd
    if asked.workspace and not os.path.isdir(folder):
        if folder in await services.journals.known():
            return folder
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no workspace {path}.", path=folder),
            _("Run `handoff journal list` for those that have a journal."),
        )
    workspace = await replace(caller, cwd=folder).workspace(services.timelines)
    repository = await services.timelines.repository_of(workspace)
    await services.writer.settled(repository)
    return repository


async def list_journals(services: JournalServices, caller: Caller, asked: Arguments) -> results.JournalList:
    here = await _repository(services, caller, OfJournal())
    # What an agent reads goes to its vendor, so it isn't told of other workspaces.
    others = set() if caller.via == "mcp" else await services.journals.known() - {here}
    first, *rest = (results.journal_view(services.journals, each) for each in (here, *others))
    rest.sort(key=lambda view: (-(view.updated or 0), view.workspace))
    return results.JournalList(workspaces=[first, *rest])


async def read(services: JournalServices, caller: Caller, asked: Read) -> results.EntryList:
    repository = await _repository(services, caller, asked)
    entries = _chosen(services.journals.entries(repository), asked)[: asked.limit]
    return results.EntryList(workspace=repository, entries=list(map(view_of, entries)))


def _chosen(entries: list[JournalEntry], asked: OfEntries) -> list[JournalEntry]:
    return [
        entry
        for entry in entries
        if (entry.session or "").startswith(asked.session or "") and asked.entry in (None, entry.id)
    ]


async def append(services: JournalServices, caller: Caller, asked: Append) -> ChangedEntries:
    _require_enabled(services.config)
    journals, sessions = services.journals, services.sessions
    repository = await _repository(services, caller, asked)
    if not (entry := next(iter(_changed_by(journals, asked.key)), None)):
        session = sessions.named(asked.session) if asked.session else sessions.get(caller.session)
        session = session or calling_session(sessions, caller)
        author = (session.id, session.agent) if session else (None, None)
        entry = journals.entry_for(repository, *author)
        entry = replace(
            _with_call_key(entry, asked.key), appended=_appended_fields(entry, asked), updated=time.time()
        )
        await journals.put(repository, entry)
    return results.appended(entry)


def _appended_fields(entry: JournalEntry, asked: Append) -> Fields:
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


async def clear(services: JournalServices, caller: Caller, asked: Clear) -> ChangedEntries:
    journals, repository = services.journals, await _repository(services, caller, asked)
    if asked.purge:
        entries = _chosen([*journals.entries(repository), *journals.entries(repository, cleared=True)], asked)
        await journals.delete(repository, *entries)
        return results.purged(entries)
    if not (entries := _changed_by(journals, asked.key)):
        now = time.time()
        entries = [
            replace(_with_call_key(e, asked.key), cleared=now)
            for e in _chosen(journals.entries(repository), asked)
        ]
        await journals.put(repository, *entries)
    return results.cleared(entries)


def _changed_by(journals: JournalRepository, key: str | None) -> list[JournalEntry]:
    return [entry for entry in journals.stored.all() if key in entry.calls]


def _with_call_key(entry: JournalEntry, key: str | None) -> JournalEntry:
    return replace(entry, calls=(*entry.calls, key)[-_CALLS_KEPT:]) if key else entry


async def undo(services: JournalServices, caller: Caller, asked: OfJournal) -> ChangedEntries:
    restored = await services.journals.undo_clear(await _repository(services, caller, asked))
    if not restored:
        raise Refusal(Code.NOT_FOUND, _("There is no clear to undo."), _("Run `handoff journal status`."))
    return results.restored(restored)


async def flush(services: JournalServices, caller: Caller, asked: OfJournal) -> ChangedEntries:
    _require_enabled(services.config)
    repository = await _repository(services, caller, asked)
    sessions = await services.writer.flush(repository)
    return results.flushed(
        [each for each in services.journals.entries(repository) if each.session in sessions]
    )


async def status(services: JournalServices, caller: Caller, asked: OfJournal) -> results.JournalStatus:
    repository = await _repository(services, caller, asked)
    settings, summarizer = services.config.current().journal, services.summarizer
    days = summarizer.days.all()
    return results.JournalStatus(
        **dict(results.journal_view(services.journals, repository)),
        enabled=settings.enabled,
        auto_write=settings.auto_write,
        pending=len(services.writer.behind(repository)),
        cleared=len(services.journals.entries(repository, cleared=True)),
        summarizer=settings.summarizer or None,
        max_per_day=settings.max_per_day,
        today=results.spending([summarizer.today]),
        total=results.spending(days),
        last_failure=days[-1].failure if days else None,
    )


async def backfill(services: JournalServices, caller: Caller, asked: Fill) -> results.Backfilled:
    _require_enabled(services.config)
    here = await _repository(services, caller, OfJournal())
    known = None if asked.all else await services.journals.known() | {here}
    run = BackfillRun(asked.per, known, asked.dry_run)
    services.backfill.start(run, caller.env)
    return results.backfilled(run)


def _require_enabled(config: ConfigFile) -> None:
    if not config.current().journal.enabled:
        raise Refusal(
            Code.INVALID,
            _("The journal is off."),
            _("Turn it on with `handoff config set journal.enabled true`."),
        )
