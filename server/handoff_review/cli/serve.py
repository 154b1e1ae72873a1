"""`handoff COMMAND …`: find the command's row, read its arguments, run its flow."""

from handoff_review.cli import items, journal, manual, records, reviews
from handoff_review.cli.naming import find_command
from handoff_review.cli.terminal import Interrupted, Terminal, drawn_by
from handoff_review.commands.application import Application
from handoff_review.commands.parser import read_words
from handoff_review.commands.syntax import wants_help, wants_json
from handoff_review.connection import Connection
from handoff_review.runtime.faults import as_refusal
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of

_FLOWS = reviews.FLOWS | items.FLOWS | journal.FLOWS | records.FLOWS
_PLAIN = drawn_by(lambda paint, result: paint.prose(result.sentence()))


async def serve(connection: Connection, app: Application) -> int:
    catalog.set(catalog_for(locale_of(connection.env)))
    words = connection.arguments
    terminal = Terminal(connection, app, as_json=wants_json(words))
    try:
        if wants_help(words):
            terminal.print(*manual.page(terminal.out, words))
            return 0
        command, rest = find_command(words)
        return await _FLOWS.get(command.name, _PLAIN)(terminal, command.name, read_words(command, rest))
    except Interrupted:
        return 130
    except Exception as error:
        return terminal.refuse(as_refusal(error))
