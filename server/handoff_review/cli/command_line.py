"""Which row of the command table a command line names."""

from handoff_review.cli.syntaxes import LOCAL, SERVERS
from handoff_review.commands.command import AnyCommand
from handoff_review.commands.parser import find_command, members_of
from handoff_review.commands.table import COMMANDS, LISTED
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.nearest import nearest

_SHARED_OPTIONS = ("--session", "--review")


def first_words() -> list[str]:
    names = [*(each.name for each in (*LOCAL, *SERVERS)), *LISTED, "--help", "--version"]
    return list(dict.fromkeys(name.partition(".")[0] for name in names))


def split_command_line(words: list[str]) -> tuple[AnyCommand, list[str]]:
    """The command and the words left for it. --json, --session and --review may come first."""
    leading: list[str] = []
    while words and words[0].partition("=")[0] in ("--json", *_SHARED_OPTIONS):
        count = 2 if words[0] in _SHARED_OPTIONS else 1
        leading, words = leading + words[:count], words[count:]
    if found := find_command(words, COMMANDS):
        return found[0], leading + found[1]
    first, second, *_rest = [*words, "", ""]
    if members := members_of(first):
        raise _unknown(f"{first} ", second, list(members))
    raise _unknown("", first, first_words())


def _unknown(group: str, typed: str, known: list[str]) -> Refusal:
    cause = _("There is no command `{name}`.", name=one_line(group + typed))
    if not typed:
        cause = _("No command was given.")
    elif typed in known:
        cause = _("Options go after `{name}`.", name=typed)
    if near := nearest(typed, known):
        return Refusal(Code.INVALID, cause, _("Did you mean `handoff {name}`?", name=group + near))
    return Refusal(Code.INVALID, cause, _("See `handoff {group}--help`.", group=group))
