"""The `handoff` tool: the journal of the caller's own workspace."""

from collections.abc import Mapping
from typing import Literal

from mcp import types
from pydantic import BaseModel, ConfigDict, PositiveInt

from handoff_review.commands.application import Application
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.table import COMMANDS
from handoff_review.items.waiting_calls import ToolCall
from handoff_review.journal.model.notes import LABEL, notes
from handoff_review.journal.repository import JournalRepository
from handoff_review.journal.results import EntryList
from handoff_review.mcp.results import answered
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller

_Action = Literal["list", "read", "append", "clear", "status", "flush"]


class _JournalArguments(BaseModel):
    """No `workspace`, `session` or `purge`: a model reaches only its own journal, and can't destroy it."""

    model_config = ConfigDict(extra="forbid")

    action: _Action
    text: str | None = None
    title: str | None = None
    done: str | None = None
    result: str | None = None
    next: str | None = None
    limit: PositiveInt | None = None


async def run(
    app: Application, caller: Caller, tool: ToolCall, given: Mapping[str, object]
) -> types.CallToolResult:
    asked = _JournalArguments.model_validate(given)
    by_action: dict[str, dict[str, object]] = {
        "read": {"limit": asked.limit or 10},
        "append": asked.model_dump(exclude={"action", "limit"}) | {"key": tool.key},
        "clear": {"key": tool.key},
    }
    result = await dispatch(app, caller, COMMANDS[f"journal.{asked.action}"], by_action.get(asked.action, {}))
    labelled = {"message": LABEL} if isinstance(result, EntryList) else {}
    return answered(labelled | result.as_json(), _readable(app.journal.journals, result))


def _readable(journals: JournalRepository, result: Result) -> str:
    if not isinstance(result, EntryList):
        return result.sentence()
    entries = [entry for view in result.entries if (entry := journals.stored.get(view.id))]
    return notes(entries) if entries else "The journal has no entries."
