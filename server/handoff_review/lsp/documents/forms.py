"""Asking the person in an editor that has no way to ask: a small file, filled in like a commit message."""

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
    attached: bool = False  # the editor tells us about it

    @property
    def saved(self) -> str | None:
        """Its text, once the person has saved it."""
        try:
            return Path(self.file).read_text("utf-8-sig", "replace") if os.stat(self.file).st_mtime else None
        except OSError:
            return None

    def submit(self, text: str | None) -> None:
        """None cancels."""
        self.settle(None if text is None else _read(self.prompt, text))

    def settle(self, answer: object) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)

    def choices(self) -> list[Action]:
        picks = [
            Action(
                _("Choose {label}", label=each.label), "editor.submit", {"form": self.file, "choice": each.id}
            )
            for each in self.prompt.choices or ()
        ]
        submit = Action(_("Submit: {title}", title=self.prompt.title), "editor.submit", {"form": self.file})
        return picks if picks and not self.prompt.many else [submit, *picks]


class Forms:
    """A form is sent when it closes after a save, so that saving by itself as one types sends nothing."""

    def __init__(self, shelf: TempFiles) -> None:
        self._shelf = shelf
        self.open: dict[str, Form] = {}

    def make(self, prompt: Prompt) -> Form:
        name = "-".join(re.findall(r"\w+", prompt.title))[:40] or "form"
        file = self._shelf.new_file(name + SUFFIX, _written(prompt))
        os.utime(file, (0, 0))
        form = self.open[file] = Form(prompt, file)
        return form

    async def answer_to(self, form: Form) -> Any:
        try:
            while not form.answer.done():
                await asyncio.wait([form.answer], timeout=0.25)
                if not form.attached and (text := form.saved):
                    form.submit(text)
            return form.answer.result()
        finally:
            del self.open[form.file]
            if not form.attached:
                self._shelf.remove(form.file)


def _written(prompt: Prompt) -> str:
    rows = [
        f"[{'x' if each.picked and prompt.many else ' '}] {number}. {each.label}  {each.description}".rstrip()
        for number, each in enumerate(prompt.choices or (), 1)
    ]
    how = (
        _("Choose with a code action. Or put an x in the box, then save and close this file.")
        if rows
        else _("Write above the line, then save and close this file, or use the code action Submit.")
    )
    notes = (prompt.title, prompt.hint, how, _("Closing it unsaved cancels."))
    return "\n".join([*(rows or [prompt.value]), "", _RULE, *(f"# {one_line(n)}" for n in notes if n), ""])


def _read(prompt: Prompt, text: str) -> str | list[str] | None:
    """What was written below the line counts too; only our own notes there are dropped."""
    above, _rule, below = text.replace("\r\n", "\n").partition(_RULE)
    written = "\n".join([above.rstrip(), *(line for line in below.split("\n") if not line.startswith("#"))])
    if prompt.choices is None:
        return written.strip()
    ticked = set(map(int, _TICKED.findall(written)))
    picked = [each.id for number, each in enumerate(prompt.choices, 1) if number in ticked]
    return picked if prompt.many else picked[0] if len(picked) == 1 else None
