"""`handoff --help` and `handoff COMMAND --help`, from the command table."""

from handoff_review.app.command_line import parser_for
from handoff_review.app.jobs import LISTED
from handoff_review.cli.naming import find_command
from handoff_review.core.words import _

OTHER_COMMANDS = {
    "setup": "Connect agents and editors",
    "doctor": "Check each link, and say how to mend it",
    "completion": "Print a shell's completion script",
    "hub status|stop": "The background process that holds all state",
    "lsp": "The language server, on standard input and output",
    "mcp": "The MCP server, on standard input and output",
    "hook AGENT": "Take one of an agent's events on standard input",
}


def run(arguments: list[str]) -> int:
    words = [word for word in arguments if word not in ("--help", "-h", "--json")]
    rows = {name.replace(".", " "): _(command.title) for name, command in LISTED.items()} | OTHER_COMMANDS
    group = {name: title for name, title in rows.items() if words and name.split()[0] == words[0]}
    if not words:
        print(
            "Have one coding agent's work reviewed by another.\n\nusage: handoff COMMAND [--json] [--help]\n"
        )
    elif not (group.keys() & OTHER_COMMANDS.keys() or (len(words) == 1 and len(group) > 1)):
        print(parser_for(find_command(words)[0]).format_help(), end="")
        return 0
    for name, title in (group or rows).items():
        print(f"  {name:<19} {title}")
    return 0
