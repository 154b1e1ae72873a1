"""`/handoff-review` typed in an agent."""

from handoff_review.commands.application import Application
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.parser import read_slash_command, syntax_of
from handoff_review.commands.table import LISTED
from handoff_review.refusal import Refusal
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import printable
from handoff_review.views.terminal.paint import Painter


async def run(app: Application, caller: Caller, typed: str) -> str:
    paint = Painter.of({}, None)
    if typed.lower().split()[:1] in (["help"], ["--help"], ["-h"], ["?"]) or typed.split()[1:] == ["--help"]:
        return "\n".join(_help(paint))
    try:
        command, given = read_slash_command(typed)
        result = await dispatch(app, caller, command, given)
    except Refusal as refusal:
        return printable(f"{refusal.code}: {refusal.message}\n{refusal.next_step}")
    return "\n".join(command.in_agent(paint, result)) if command.in_agent else printable(result.sentence())


def _help(paint: Painter) -> list[str]:
    rows = []
    for command in (each for each in LISTED.values() if each.slash):
        syntax = syntax_of(command)
        words = [syntax.name] * (command.slash != "default") + [each.usage for each in syntax.positionals]
        rows.append([" ".join(words), syntax.summary])
    return [
        _("After /handoff-review, type one of these. A focus that starts like one goes after --."),
        *paint.table(rows),
    ]
