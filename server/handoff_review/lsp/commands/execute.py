"""Running a command for an editor: as the CLI would for a script, or with a dialogue for a person."""

import asyncio
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from handoff_review.commands.command import A, Command, R, RawArguments
from handoff_review.commands.complete_arguments import complete_arguments, finding_in
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.front_ends import Interrupted
from handoff_review.commands.table import COMMANDS, LISTED
from handoff_review.lsp.commands import navigate
from handoff_review.lsp.commands.context import CommandContext, Extras, PromptDismissed
from handoff_review.lsp.commands.table import EDITOR_COMMANDS
from handoff_review.lsp.commands.ui import LspEditorUI
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc.server import malformed
from handoff_review.lsp.rpc.to_lsp import PREFIX
from handoff_review.lsp.sheets import Sheets
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.faults import as_refusal
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.elements import Action, Notice

M = TypeVar("M", bound=BaseModel)

NAMES = [*LISTED, *EDITOR_COMMANDS]
_SHUTDOWN_SECONDS = 2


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
        context = LspEditorUI(self._editor, self._sheets, extras, command_name=name)
        work = (
            _run_for_person(context, name, given)
            if extras.interactive or name in EDITOR_COMMANDS
            else _run_for_script(context, name, given)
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
            await asyncio.wait(self._running, timeout=_SHUTDOWN_SECONDS)


async def _run_for_script(context: CommandContext, name: str, given: RawArguments) -> None:
    try:
        result = await dispatch(context.editor.app, context.caller, COMMANDS[name], given)
        context.respond(result.as_json())
    except Exception as error:
        context.respond(as_refusal(error))


async def _run_for_person(context: LspEditorUI, name: str, given: RawArguments) -> None:
    context.editor.notices.withdraw(name)
    try:
        if command := EDITOR_COMMANDS.get(name):
            await command.run(context, read(command.arguments, given))
        else:
            await _run_row(context, COMMANDS[name], given)
    except (PromptDismissed, Interrupted):
        pass
    except Exception as error:
        refusal = as_refusal(error)
        context.say(_refusal_notice(Action("", name, given | {"folder": context.caller.cwd}), refusal))
        context.respond({"error": refusal.as_json()})
    finally:
        context.respond()


async def _run_row(context: LspEditorUI, command: Command[A, R], given: RawArguments) -> None:
    await complete_arguments(context, command, given, context.extras.ask)
    if command.finding and "." in (key := finding_in(given)):
        context.make_current(key.upper())
    route = await context.editor.finding.route() if context.extras.advance else []
    asked, result = await context.run(command, given)
    await command.in_editor(context, asked, result)
    if context.extras.advance:
        await navigate.advance(context, route)
    context.respond(result.as_json())


def _refusal_notice(refused: Action, refusal: Refusal) -> Notice:
    tone = "bad" if refusal.code is Code.INTERNAL else "warning"
    return Notice(
        one_line(refusal.message, 600), tone, advice=refusal.next_step, about=refused, topic=refused.command
    )
