"""The journal's rows in the command table, and its views."""

from typing import Any

from handoff_review.commands.command import Command, using
from handoff_review.journal import commands
from handoff_review.journal.commands import OfJournal
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import N_


def _purges(asked: commands.Clear) -> bool:
    return asked.purge


run = using(lambda app: app.journal)

ROWS: tuple[Command[Any], ...] = (
    Command("journal.read", N_("Read the journal"), commands.Read, run(commands.read), default=True),
    Command("journal.list", N_("List every workspace's journal"), Arguments, run(commands.list_journals)),
    Command("journal.append", N_("Add to the journal"), commands.Append, run(commands.append)),
    Command("journal.clear", N_("Clear the journal"), commands.Clear, run(commands.clear), _purges),
    Command("journal.undo", N_("Undo the journal's last clear"), OfJournal, run(commands.undo)),
    Command("journal.status", N_("Show the journal's status"), OfJournal, run(commands.status)),
    Command("journal.flush", N_("Update the journal now"), OfJournal, run(commands.flush)),
    Command(
        "journal.backfill", N_("Add earlier sessions to the journal"), commands.Fill, run(commands.backfill)
    ),
)
