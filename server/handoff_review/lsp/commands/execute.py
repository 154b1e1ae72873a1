"""Running a command for an editor: as the CLI would for a script, or with a dialogue for a person."""

import asyncio
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from handoff_review.commands.ask_arguments import Filling
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.table import COMMANDS, LISTED
from handoff_review.lsp.commands import outcomes
from handoff_review.lsp.commands.context import BackedOut, CommandContext, Extras
from handoff_review.lsp.commands.table import OWN
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc.server import malformed
from handoff_review.lsp.rpc.to_lsp import PREFIX
from handoff_review.lsp.sheets import Sheets
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.faults import as_refusal
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor.notices import refusal_notice
from handoff_review.views.elements import Action

M = TypeVar("M", bound=BaseModel)

NAMES = [*LISTED, *OWN]
_LAST_WORDS_SECONDS = 2


def read(shape: type[M], given: object) -> M:
    try:
        return shape.model_validate({} if given is None else given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise malformed(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ")) from None


class Commands:
    """A command runs to its end even if the editor goes: only its questions are dropped."""

    def __init__(self, editor: Editor, sheets: Sheets) -> None:
        self._editor, self._sheets = editor, sheets
        self._running: set[asyncio.Task[None]] = set()

    async def execute(self, command: str, arguments: object) -> Any:
        name = command.removeprefix(PREFIX)
        if name not in NAMES or name == command:
            raise Refusal(
                Code.INVALID,
                _("There is no command {name}.", name=one_line(command, 60)),
                _("Ask `handoff/commands` for the list."),
            )
        extras = read(Extras, arguments)
        given = {key: value for key, value in dict(arguments or {}).items() if key not in Extras.model_fields}  # type: ignore[call-overload]
        context = CommandContext(self._editor, self._sheets, extras)
        work = (
            _converse(context, name, given)
            if extras.interactive or name in OWN
            else _obey(context, name, given)
        )
        task = self._editor.app.tasks.spawn("an editor's command", work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        reply = await asyncio.shield(context.reply)
        if isinstance(reply, Refusal):
            raise reply
        return reply

    async def perform(self, action: Action) -> Any:
        return await self.execute(PREFIX + action.command, {"interactive": True, **action.arguments})

    async def finish(self) -> None:
        """Quitting the editor closes a form too, and one that was saved is sent."""
        for form in list(self._editor.forms.open.values()):
            form.submit(form.saved)
        self._editor.client.cancel_requests()
        if self._running:
            await asyncio.wait(self._running, timeout=_LAST_WORDS_SECONDS)


async def _obey(context: CommandContext, name: str, given: dict[str, Any]) -> None:
    try:
        context.hand_back(
            (await dispatch(context.editor.app, context.caller, COMMANDS[name], given)).as_json()
        )
    except Exception as error:
        context.hand_back(as_refusal(error))


async def _converse(context: CommandContext, name: str, given: dict[str, Any]) -> None:
    try:
        if name in OWN:
            await OWN[name].run(context, read(OWN[name].arguments, given))
            return
        await outcomes.prepare(context, name, given)
        filling = Filling(
            context.editor.window, COMMANDS[name], given, context.place, await context.lines(), context.ask
        )
        await filling.complete(context.extras.ask)
        if name == "apply" and not (given.get("in_editor") or given.get("dry_run")):
            given["in_editor"] = await outcomes.fix_in_buffer(context, given["id"])
        result = await context.run(name, given)
        await outcomes.present(context, name, given, result)
        context.hand_back(result.as_json())
    except BackedOut:
        pass
    except Exception as error:
        refusal = as_refusal(error)
        context.editor.say(refusal_notice(name, given | {"folder": context.caller.cwd}, refusal))
        context.hand_back({"error": refusal.as_json()})
    finally:
        context.hand_back()
