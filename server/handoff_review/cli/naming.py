"""Which row of the command table a command line names."""

import difflib
from typing import Any

from handoff_review.app.command import Command
from handoff_review.app.jobs import COMMANDS, LISTED
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _

_VALUED = ("--session", "--review")


def find_command(words: list[str]) -> tuple[Command[Any], list[str]]:
    """The command and the words left for it. The options that all share may come first."""
    leading: list[str] = []
    while words and words[0].partition("=")[0] in ("--json", *_VALUED):
        count = 2 if words[0] in _VALUED else 1
        leading, words = leading + words[:count], words[count:]
    first, rest = (words[0], words[1:]) if words else ("", [])
    if rest and (command := COMMANDS.get(f"{first}.{rest[0]}")):
        return command, leading + rest[1:]
    if "." not in first and first in COMMANDS:
        return COMMANDS[first], leading + rest
    group = [command for name, command in COMMANDS.items() if name.startswith(f"{first}.")]
    default = next((command for command in group if command.default), None)
    if default and (not rest or rest[0].startswith("-")):
        return default, leading + rest
    typed = " ".join(words[:2]) if group else first
    names = [command.name.replace(".", " ") for command in group or LISTED.values()]
    near = difflib.get_close_matches(typed, [*names, "setup", "doctor", "hub"], n=1)
    raise Refusal(
        Code.INVALID,
        _("There is no command `{name}`.", name=typed),
        _("Did you mean `handoff {name}`?", name=near[0]) if near else _("See `handoff --help`."),
    )
