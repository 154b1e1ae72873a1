"""Prompts for an editor that has no input box: a small file, filled in like a commit message."""

import asyncio
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handoff_review.lsp.documents.temp_files import TempFiles
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.elements import Action, Prompt

SUFFIX = ".handoff"
_RULE = "# " + "─" * 60
_TICKED = re.compile(r"^\[\S\] (\d+)\.", re.MULTILINE)


@dataclass
class Form:
    prompt: Prompt
    file: str
    answer: asyncio.Future[Any] = field(default_factory=lambda: asyncio.get_running_loop().create_future())
    is_open: bool = False  # the editor sent `didOpen` for it; otherwise the file is polled

    @property
    def saved(self) -> str | None:
        """Its text, once the person has saved it."""
        try:
            return Path(self.file).read_text("utf-8-sig", "replace") if os.stat(self.file).st_mtime else None
        except OSError:
            return None

    def submit(self, text: str | None) -> None:
        """None cancels."""
        self.settle(None if text is None else _parse(self.prompt, text))

    def settle(self, answer: object) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)

    def choices(self) -> list[Action]:
        submit = Action(_("Submit: {title}", title=self.prompt.title), "editor.submit", {"form": self.file})
        picks = [
            Action(
                _("Choose {label}", label=each.label), submit.command, {"form": self.file, "choice": each.id}
            )
            for each in self.prompt.choices or ()
        ]
        return picks if picks and not self.prompt.many else [submit, *picks]


class Forms:
    """A form is submitted when it is closed after a save, so that auto-save doesn't submit it early."""

    def __init__(self, temp_files: TempFiles) -> None:
        self._temp_files = temp_files
        self.open: dict[str, Form] = {}

    def make(self, prompt: Prompt) -> Form:
        name = "-".join(re.findall(r"\w+", prompt.title))[:40] or "form"
        file = self._temp_files.new_file(name + SUFFIX, _render(prompt))
        os.utime(file, (0, 0))  # Any other time means that the person saved it.
        form = self.open[file] = Form(prompt, file)
        return form

    async def answer_to(self, form: Form) -> Any:
        try:
            while not form.answer.done():
                await asyncio.wait([form.answer], timeout=0.25)
                if not form.is_open and (text := form.saved):
                    form.submit(text)
            return form.answer.result()
        finally:
            del self.open[form.file]
            if not form.is_open:
                self._temp_files.remove(form.file)


def _render(prompt: Prompt) -> str:
    rows = [
        f"[{'x' if each.picked and prompt.many else ' '}] {number}. {each.label}  {each.description}".rstrip()
        for number, each in enumerate(prompt.choices or (), 1)
    ]
    instructions = (
        _("Choose with a code action. Or put an x in the box, then save and close this file.")
        if rows
        else _("Write above the line, then save and close this file, or use the code action Submit.")
    )
    notes = (prompt.title, prompt.hint, instructions, _("Closing it unsaved cancels."))
    return "\n".join([*(rows or [prompt.value]), "", _RULE, *(f"# {one_line(n)}" for n in notes if n), ""])


def _parse(prompt: Prompt, text: str) -> str | list[str] | None:
    """Text below the rule counts too, except for comment lines."""
    above, _rule, below = text.replace("\r\n", "\n").partition(_RULE)
    written = "\n".join([above.rstrip(), *(line for line in below.split("\n") if not line.startswith("#"))])
    if prompt.choices is None:
        return written.strip()
    ticked = set(map(int, _TICKED.findall(written)))
    picked = [each.id for number, each in enumerate(prompt.choices, 1) if number in ticked]
    return picked if prompt.many else picked[0] if len(picked) == 1 else None
