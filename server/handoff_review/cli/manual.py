"""`handoff --help`, `handoff COMMAND --help` and the command reference, from the command table."""

from handoff_review.app.command_line import parser_for
from handoff_review.app.jobs import LISTED
from handoff_review.cli.naming import find_command
from handoff_review.core.words import N_, _

HELP_WORDS = ("--help", "-h")
OTHER_COMMANDS = {
    "setup": N_("Connect agents and editors"),
    "doctor": N_("Check each link, and say how to mend it"),
    "completion": N_("Print a shell's completion script"),
    "hub status|stop": N_("The background process that holds all state"),
    "lsp": N_("The language server, on standard input and output"),
    "mcp": N_("The MCP server, on standard input and output"),
    "hook AGENT": N_("Take one of an agent's events on standard input"),
}


def run(arguments: list[str]) -> int:
    print(help_text(arguments))
    return 0


def help_text(arguments: list[str]) -> str:
    words = [word for word in arguments if word not in (*HELP_WORDS, "--json")]
    rows = {name.replace(".", " "): command.title for name, command in LISTED.items()} | OTHER_COMMANDS
    group = {name: title for name, title in rows.items() if words and name.split()[0] == words[0]}
    if words and not (group.keys() & OTHER_COMMANDS.keys() or (len(words) == 1 and len(group) > 1)):
        return parser_for(find_command(words)[0]).format_help().rstrip()
    heading = [
        _("Have one coding agent's work reviewed by another."),
        "",
        "handoff COMMAND [--json] [--help]",
        "",
    ]
    listing = [f"  {name:<19} {_(title)}" for name, title in (group or rows).items()]
    return "\n".join(listing if words else heading + listing)
