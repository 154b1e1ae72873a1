"""`/handoff-review` typed in an agent."""

from handoff_review.commands.application import Application
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.parser import read_slash_command
from handoff_review.refusal import Refusal
from handoff_review.sessions.callers import Caller
from handoff_review.text.markup import printable


async def run(app: Application, caller: Caller, typed: str) -> str:
    try:
        result = await dispatch(app, caller, *read_slash_command(typed))
    except Refusal as refusal:
        return printable(f"{refusal.code}: {refusal.message}\n{refusal.next_step}")
    return printable(result.sentence())
