"""A reviewer's `run` tool: from the model's arguments to a lab, and back as text."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from handoff_review.lab.model.contents import Side
from handoff_review.lab.runner import Lab
from handoff_review.runtime.faults import as_refusal
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean

_SIDES: dict[str, tuple[Side, ...]] = {
    "after": ("after",),
    "before": ("before",),
    "both": ("after", "before"),
}
_HEADINGS = {"after": "After the change", "before": "Before the change"}


class RunCall(BaseModel):
    model_config = ConfigDict(extra="ignore", defer_build=True)

    command: str
    files: dict[str, str] | None = None
    on: Literal["after", "before", "both"] | None = None

    @field_validator("files", mode="before")
    @classmethod
    def _by_path(cls, given: object) -> object:
        if isinstance(given, list) and all(isinstance(each, dict) for each in given):
            return {str(each.get("path") or ""): each.get("text", each.get("content")) for each in given}
        return given


class RunTool:
    """One turn's. It opens its own lab at the first call, so sessions that run at once never meet."""

    def __init__(self, open_lab: Callable[[], Awaitable[Lab]], doing: Callable[[str], None]) -> None:
        self._open_lab, self._doing = open_lab, doing
        self._lab: Lab | None = None
        self._opening = asyncio.Lock()

    async def answer(self, arguments: object) -> tuple[str, bool]:
        """The text for the model, and whether nothing could be run. A command that fails is no error."""
        try:
            call = RunCall.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:5])
            return f"{' '.join(faults)} Follow the tool's schema and call again.", True
        self._doing(_("Running {command}", command=call.command[:1000]))
        answers = await asyncio.gather(*(self._run(call, side) for side in _SIDES[call.on or "after"]))
        return "\n\n".join(text for text, _failed in answers), all(failed for _text, failed in answers)

    async def _run(self, call: RunCall, side: Side) -> tuple[str, bool]:
        try:
            async with self._opening:
                self._lab = self._lab or await self._open_lab()
            result = await self._lab.run(call.command, side=side, files=call.files, replace=True)
        except Exception as error:
            refusal = as_refusal(error)
            return clean(f"{_HEADINGS[side]}: not run. {refusal.message} {refusal.next_step}"), True
        ending = result.why_stopped or f"exit code {result.exit_code}."
        return f"{_HEADINGS[side]} ({result.seconds:.1f} s): {ending}\n{result.output}".rstrip(), False

    async def aclose(self) -> None:
        if self._lab:
            await self._lab.close()
