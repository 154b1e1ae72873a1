"""`handoff COMMAND …` in the hub: find the command's row, run it, and show its result."""

from handoff_review.cli import help_pages
from handoff_review.cli.command_line import split_command_line
from handoff_review.cli.terminal import Terminal
from handoff_review.commands.application import Application
from handoff_review.commands.command import A, Command, R, RawArguments
from handoff_review.commands.dispatch import dispatch_and_choose, read_arguments
from handoff_review.commands.front_ends import Interrupted
from handoff_review.commands.parser import read_words
from handoff_review.commands.syntax import wants_help, wants_json
from handoff_review.connection import Connection
from handoff_review.runtime.faults import as_refusal
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of


async def serve(connection: Connection, app: Application) -> int:
    catalog.set(catalog_for(locale_of(connection.env)))
    words = connection.arguments
    terminal = Terminal(connection, app, as_json=wants_json(words))
    try:
        if wants_help(words):
            terminal.print(*help_pages.page(terminal.out, words))
            return 0
        command, rest = split_command_line(words)
        return await _run(terminal, command, read_words(command, rest))
    except Interrupted:
        return 130
    except Exception as error:
        return terminal.refuse(as_refusal(error))


async def _run(terminal: Terminal, command: Command[A, R], given: RawArguments) -> int:
    if command.prepare_in_terminal:
        prepared = await command.prepare_in_terminal(terminal, read_arguments(command, given))
        given = {name: getattr(prepared, name) for name in prepared.model_fields_set}
    asked, result = await dispatch_and_choose(terminal.app, terminal.caller, command, given, terminal.choose)
    return await command.in_terminal(terminal, asked, result)
