"""The commands that aren't rows of the command table: those that need no hub, and the servers."""

from handoff_review.cli import hub_control
from handoff_review.cli.targets import TARGET_NAMES
from handoff_review.commands.syntax import JSON, CommandSyntax, Parameter
from handoff_review.text.i18n import N_

SETUP = CommandSyntax(
    "setup",
    N_(
        "Connect the agents and editors that are installed. "
        "It shows what it will change in their settings, and asks first."
    ),
    "setup claude neovim --dry-run",
    [
        TARGET_NAMES,
        Parameter("remove", N_("disconnect them, keeping reviews and config")),
        Parameter("dry_run", N_("show what would change")),
        Parameter("yes", N_("ask nothing"), short="-y"),
        JSON,
    ],
)
DOCTOR = CommandSyntax(
    "doctor",
    N_("Test the hub, agents and editors, and say how to fix each fault. It exits with 1 if it finds one."),
    "doctor codex",
    [
        TARGET_NAMES,
        Parameter("live", N_("also have a real model review a tiny planted bug; it asks first")),
        Parameter("yes", N_("ask nothing"), short="-y"),
        JSON,
    ],
)
_SHELLS = ("bash", "zsh", "fish")
COMPLETION = CommandSyntax(
    "completion",
    N_(
        "Print a script that makes Tab complete `handoff` in your shell. "
        "Save it, and load it from the shell's start-up file."
    ),
    "completion zsh",
    [Parameter("shell", N_("your shell"), "SHELL", _SHELLS, positional=True, required=True), JSON],
)
UI = CommandSyntax(
    "ui",
    N_("Open the full-screen interface. `handoff` alone in a terminal does the same."),
    "ui",
)
LOCAL = (UI, SETUP, DOCTOR, COMPLETION, hub_control.SYNTAX)

_AGENT = Parameter("agent", N_("whose format the event is in"), "AGENT", positional=True, required=True)
# The relay connects these to their own front ends.
SERVERS = (
    CommandSyntax(
        "lsp", N_("Run the language server on standard input and output. Your editor starts it."), "lsp"
    ),
    CommandSyntax(
        "mcp",
        N_("Run the MCP server on standard input and output. Agents get our three tools from it."),
        "mcp",
    ),
    CommandSyntax(
        "hook",
        N_(
            "Record one of an agent's events, read from standard input. "
            "The hooks that `handoff setup` installs run it."
        ),
        "hook claude",
        [_AGENT],
    ),
)
