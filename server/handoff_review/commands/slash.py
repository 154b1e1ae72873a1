"""`/handoff-review` typed in an agent."""

from typing import Any

from handoff_review.commands.application import Application
from handoff_review.commands.command import Command
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.parser import read_words
from handoff_review.commands.table import COMMANDS
from handoff_review.refusal import Refusal
from handoff_review.sessions.callers import Caller
from handoff_review.text.markup import printable

# A focus may well start with one of these, so each is a sub-command only when it stands alone.
_ALONE = ("stop", "cancel", "retry")


async def run(app: Application, caller: Caller, typed: str) -> str:
    try:
        result = await dispatch(app, caller, *read_typed(typed))
    except Refusal as refusal:
        return printable(f"{refusal.code}: {refusal.message}\n{refusal.next_step}")
    return printable(result.sentence())


def read_typed(typed: str) -> tuple[Command[Any], dict[str, Any]]:
    """This is prose, not a shell's line: quotes mean nothing, and options come first or not at all."""
    words = typed.split()
    command = COMMANDS["review"]
    named = COMMANDS.get(words[0]) if words else None
    if named and (named.slash or (len(words) == 1 and named.name in _ALONE)):
        command, words = named, words[1:]
    if not words or words[0].startswith("--"):
        if command.name == "feedback" and "--note" in words:
            at = words.index("--note") + 1
            words = [*words[: at - 1], f"--note={' '.join(words[at:])}"]
        return command, read_words(command, words)
    if command.name == "feedback":
        return command, {"note": typed.split(maxsplit=1)[1].strip()}
    return command, read_words(command, ["--", *words])
