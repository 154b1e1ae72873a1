"""Running a command for any door: check its arguments and its caller, then call it."""

from pydantic import ValidationError

from handoff_review.commands.application import Application
from handoff_review.commands.command import A, Command
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Result
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import Caller, refuse_if_agent
from handoff_review.text.i18n import _


async def dispatch(app: Application, caller: Caller, command: Command[A], given: object) -> Result:
    """Raises nothing but a Refusal."""
    try:
        arguments = read_arguments(command, given)
        if command.people_only and command.people_only(arguments):
            refuse_if_agent(app.sessions, caller)
        return await command.run(app, caller, arguments)
    except Exception as error:
        raise as_refusal(error) from None


def read_arguments(command: Command[A], given: object) -> A:
    try:
        return command.arguments.model_validate(given)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        raise misuse(command.name, "; ".join(faults)) from None


def misuse(name: str, cause: str) -> Refusal:
    return Refusal(Code.INVALID, cause, _("See `handoff {command} --help`.", command=name.replace(".", " ")))
