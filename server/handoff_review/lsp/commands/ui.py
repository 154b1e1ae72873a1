"""The `EditorUI` that a command's row is given."""

from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from handoff_review.commands.application import Application
from handoff_review.lsp.commands import compare, menu, navigate, sheet
from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.rpc import to_lsp
from handoff_review.refusal import Code, Refusal
from handoff_review.sessions.callers import refuse_if_agent
from handoff_review.text.i18n import _
from handoff_review.text.markup import printable
from handoff_review.views.editor import addresses
from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.window import Window
from handoff_review.views.elements import Address, Notice, Place


@dataclass(kw_only=True)
class LspEditorUI(CommandContext):
    command_name: str

    @property
    def app(self) -> Application:
        return self.editor.app

    @property
    def window(self) -> Window:
        return self.editor.window

    def say(self, notice: Notice, *, routine: bool = False) -> None:
        self.editor.say(notice, routine=routine)

    async def tell(self, text: str, *, routine: bool = False) -> None:
        if "\n" in text:
            await self.show_text(f"{self.command_name}.txt", printable(text) + "\n")
        else:
            self.say(Notice("", advice=text) if "`handoff " in text else Notice(text), routine=routine)

    async def show(self, place: Place) -> None:
        await self.editor.show(place)

    async def show_text(self, name: str, text: str) -> None:
        await self.editor.show_text(name, text)

    async def show_overview(self) -> None:
        await menu.show_overview(self, menu.ShowOverview())

    async def show_changes(self, changes: Address) -> None:
        await compare.compare(self, compare.CompareChanges(changes=changes))

    async def show_sheet(self, batch: str) -> None:
        await sheet.open_sheet(self, sheet.OpenSheet(batch=batch))

    async def apply_fix(self, mark: Mark) -> bool:
        client = self.editor.client
        buffer = self.editor.buffers.by_document.get(mark.document)
        if not buffer or not isinstance(mark.document, str) or mark.finding.suggestion is None:
            return False
        refuse_if_agent(self.app.sessions, self.caller)
        self.respond()
        lines = buffer.lines[mark.line - 1 : mark.end_line]
        current = (*lines[:1], *lines[-1:]) == mark.edges
        edit = client.workspace_edit(buffer, [to_lsp.fix(mark, buffer, client.columns)])
        if not current or not await client.apply_edit(edit):
            raise Refusal(
                Code.STALE,
                _("The lines of {id} have changed since the review.", id=mark.finding.id),
                _("Make the fix yourself, or send the finding as feedback."),
            )
        return True

    def make_current(self, finding: str) -> None:
        self.editor.finding.choose(finding)

    async def edit_in_thread(self, mark: Mark) -> bool:
        can = self.editor.client.draws_threads and self.editor.client.shows_findings
        if can:
            await navigate.visit(self, mark, edit=True)
        return can

    async def keep_fix(self, mark: Mark) -> bool:
        editor, client = self.editor, self.editor.client
        if not client.shows_findings:
            return False
        self.respond()
        preview = addresses.patch(addresses.of_fix(mark.review, mark.finding.id))
        params = {"uri": editor.uri_of(mark.document), "preview": editor.uri_of(preview)}
        saved = await client.result_of(client.send("handoff/didApplyFix", params))
        await navigate.visit(self, mark)
        return saved is True

    def run_in_terminal(self, title: str, command: Sequence[str], cwd: str) -> bool:
        client = self.editor.client
        if client.is_plugin:
            client.send("handoff/runInTerminal", {"title": title, "command": command, "cwd": cwd})
        return client.is_plugin

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self.editor.client.spawn("a notice", work)
