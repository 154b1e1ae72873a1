"""Running a command for any door: check its arguments and its caller, then call it."""

from pydantic import ValidationError

from handoff_review.app.command import A, Call, Command, Result
from handoff_review.app.faults import as_refusal
from handoff_review.app.sessions.callers import refuse_if_agent
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _


async def dispatch(call: Call, command: Command[A], given: object) -> Result:
    """Raises nothing but a Refusal."""
    try:
        arguments = read_arguments(command, given)
        if command.people_only and command.people_only(arguments):
            refuse_if_agent(call)
        return await command.run(call, arguments)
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
