"""Running a command for any front end: check its arguments and its caller, then call its handler."""

from collections.abc import Awaitable, Callable

from pydantic import ValidationError

from handoff_review.commands.application import Application
from handoff_review.commands.command import A, Command, R, RawArguments
from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import Caller, refuse_if_agent
from handoff_review.text.i18n import _


async def dispatch(app: Application, caller: Caller, command: Command[A, R], given: object) -> R:
    """Raises nothing but a Refusal."""
    try:
        arguments = read_arguments(command, given)
        if command.people_only(arguments):
            refuse_if_agent(app.sessions, caller)
        return await command.run(app, caller, arguments)
    except Exception as error:
        raise as_refusal(error) from None


async def dispatch_and_choose(
    app: Application,
    caller: Caller,
    command: Command[A, R],
    given: RawArguments,
    choose: Callable[[Ambiguous], Awaitable[str]],
) -> tuple[A, R]:
    """Where several sessions, reviews or batches fit, the person's choice is added to `given`."""
    while True:
        asked = read_arguments(command, given)
        try:
            return asked, await dispatch(app, caller, command, asked)
        except Ambiguous as several:
            given[several.option] = several.argument(await choose(several))


def read_arguments(command: Command[A, R], given: object) -> A:
    try:
        return command.arguments.model_validate(given)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        next_step = _("See `handoff {command} --help`.", command=command.name.replace(".", " "))
        raise Refusal(Code.INVALID, "; ".join(faults), next_step) from None
