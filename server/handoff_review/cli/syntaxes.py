"""The commands that aren't rows of the command table: those that need no hub, and the servers."""

from handoff_review.cli import hub_control
from handoff_review.cli.setup.targets import TARGET_NAMES
from handoff_review.commands.syntax import JSON, CommandSyntax, Parameter
from handoff_review.text.i18n import N_

SETUP = CommandSyntax(
    "setup",
    N_("Connect agents and editors"),
    [
        TARGET_NAMES,
        Parameter("remove", N_("disconnect them, keeping reviews and config")),
        Parameter("dry_run", N_("show what would change")),
        Parameter("yes", N_("ask nothing"), short="-y"),
        JSON,
    ],
)
DOCTOR = CommandSyntax("doctor", N_("Check each link, and say how to mend it"), [TARGET_NAMES, JSON])
_SHELLS = ("bash", "zsh", "fish")
COMPLETION = CommandSyntax(
    "completion",
    N_("Print a shell's completion script"),
    [Parameter("shell", N_("your shell"), "SHELL", _SHELLS, positional=True, required=True), JSON],
)
LOCAL = (SETUP, DOCTOR, COMPLETION, hub_control.SYNTAX)

_AGENT = Parameter("agent", N_("whose format the event is in"), "AGENT", positional=True, required=True)
# The relay connects these to their own front ends.
SERVERS = (
    CommandSyntax("lsp", N_("The language server, on standard input and output")),
    CommandSyntax("mcp", N_("The MCP server, on standard input and output")),
    CommandSyntax("hook", N_("Take one of an agent's events on standard input"), [_AGENT]),
)
