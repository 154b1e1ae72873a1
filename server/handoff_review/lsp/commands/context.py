"""One command that a person ran: where their cursor was, and the questions put to them on the way."""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from handoff_review.commands.command import A, Command, R, RawArguments
from handoff_review.commands.dispatch import dispatch_and_choose
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.sheets import Sheets
from handoff_review.refusal import Ambiguous
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor.current_finding import rank
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Choice, Place, Prompt


class Params(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Cursor(Params):
    uri: str
    line: NonNegativeInt | None = None
    end_line: NonNegativeInt | None = Field(None, alias="endLine")

    def place(self, editor: Editor) -> Place | None:
        document = editor.document_of(self.uri)
        if document is None or self.line is None:
            return Place(document) if document else None
        return Place(document, self.line + 1, max(self.line, self.end_line or 0) + 1)


class Extras(Params):
    """What an editor may add to any command's arguments."""

    interactive: bool = False
    ask: list[str] = []
    at: Cursor | None = None
    folder: str | None = None
    advance: bool = False


class PromptDismissed(Exception):
    """The person didn't answer, so the command ends silently."""


@dataclass
class CommandContext:
    editor: Editor
    sheets: Sheets
    extras: Extras
    reply: asyncio.Future[Any] = field(default_factory=lambda: asyncio.get_running_loop().create_future())
    _typed: list[tuple[str, str]] = field(default_factory=list)

    @property
    def place(self) -> Place | None:
        return self.extras.at.place(self.editor) if self.extras.at else self.editor.window.focus

    @property
    def batch(self) -> str | None:
        """The id of the batch whose sheet is in front, waiting or not."""
        place = self.place if self.extras.at else self.sheets.focus
        return self.sheets.batch_shown(place.document) if place else None

    @property
    def caller(self) -> Caller:
        window = self.editor.window
        return window.caller(self.extras.folder or window.workspace_at(self.place))

    @property
    def location(self) -> dict[str, Any]:
        """The cursor and folder, to pass on to a command that this one runs."""
        return self.extras.model_dump(by_alias=True, exclude_defaults=True)

    async def lines(self) -> list[str]:
        return await self.editor.lines_at(self.extras.at.uri) if self.extras.at else []

    async def findings_meant(self) -> list[Mark]:
        """The current finding. Where we hear of no cursor moves, those at the cursor come before it."""
        current, client = await self.editor.finding.mark(), self.editor.client
        if current and client.shows_findings:
            return [current]
        if client.shows_findings and client.draws_threads:
            return []  # The person scrolls through threads, and the cursor may be far out of sight.
        here = await self.editor.window.marks_at(self.place, await self.lines()) if self.place else []
        if current and (not here or any(mark.key == current.key for mark in here)):
            return [current]
        return sorted(here, key=rank)

    def respond(self, result: object = None) -> None:
        """Answer the editor's request. Helix and eglot give up on one that waits for the person."""
        if not self.reply.done():
            self.reply.set_result(result)

    async def ask(self, prompt: Prompt) -> Any:
        """If the command is then refused, the typed text is offered again next time."""
        self.respond()
        key, typed = (prompt.title, prompt.hint), self.editor.refused_answers
        answer = await self.editor.ask(replace(prompt, value=typed.get(key, prompt.value)))
        if not _fits(answer, prompt):
            raise PromptDismissed
        if prompt.choices is None:
            typed[key] = answer
            self._typed.append(key)
        return answer

    async def run(self, command: Command[A, R], given: RawArguments) -> tuple[A, R]:
        done = await dispatch_and_choose(self.editor.app, self.caller, command, given, self._choose)
        for key in self._typed:
            self.editor.refused_answers.pop(key, None)
        return done

    async def _choose(self, several: Ambiguous) -> str:
        choices = tuple(
            Choice(key, one_line(label, 100), "" if key == label else key[:8])
            for key, label in several.choices.items()
        )
        return str(await self.ask(Prompt(_which(several.option), choices=choices)))


def _which(option: str) -> str:
    titles = {"review": _("Which review?"), "batch": _("Which batch?"), "reviewer": _("Which reviewer?")}
    return titles.get(option, _("Which session?"))


def _fits(answer: object, prompt: Prompt) -> bool:
    if prompt.choices is None:
        return isinstance(answer, str)
    ids = [each.id for each in prompt.choices]
    return isinstance(answer, list) and all(each in ids for each in answer) if prompt.many else answer in ids
