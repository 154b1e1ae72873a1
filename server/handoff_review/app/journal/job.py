"""The journal's rows in the command table, and its views."""

from typing import Any

from handoff_review.app.command import Arguments, Command, Job
from handoff_review.app.journal import commands, views
from handoff_review.app.journal.commands import OfJournal
from handoff_review.app.journal.scribe import Scribe
from handoff_review.core.words import N_


def _purges(asked: commands.Clear) -> bool:
    return asked.purge


_COMMANDS: tuple[Command[Any], ...] = (
    Command("journal.read", N_("Read the journal"), commands.Read, commands.read, default=True),
    Command("journal.list", N_("List every workspace's journal"), Arguments, commands.list_journals),
    Command("journal.append", N_("Add to the journal"), commands.Append, commands.append),
    Command("journal.clear", N_("Clear the journal"), commands.Clear, commands.clear, _purges),
    Command("journal.undo", N_("Undo the journal's last clear"), OfJournal, commands.undo),
    Command("journal.status", N_("Show the journal's status"), OfJournal, commands.status),
    Command("journal.flush", N_("Update the journal now"), OfJournal, commands.flush),
    Command("journal.backfill", N_("Add earlier sessions to the journal"), commands.Fill, commands.backfill),
)

JOB = Job(_COMMANDS, (Scribe,), {"journal": views.tree}, {"journal": views.document})
