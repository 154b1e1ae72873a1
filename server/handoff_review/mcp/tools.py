"""The tools: `review_items`, `request_review`, and `handoff` for the caller's own journal."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from mcp import types
from pydantic import BaseModel, ConfigDict, PositiveInt

from handoff_review.commands.application import Application
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.table import COMMANDS
from handoff_review.items.model.batch import Item, check_size
from handoff_review.items.waiting_calls import ToolCall
from handoff_review.journal.model.notes import LABEL, notes
from handoff_review.journal.repository import JournalRepository
from handoff_review.journal.results import EntryList
from handoff_review.refusal import Refusal
from handoff_review.reviews.automation import on_request
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import catalog
from handoff_review.text.markup import printable
from handoff_review.text.translations import catalog_for, locale_of
from handoff_review.views.reviews import wording

_CALL_AGAIN = "When you have made the fixes, call request_review again to have them checked."


class _Proposal(BaseModel):
    # Text under any other key would never be shown to the person.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: str | None = None
    title: str
    detail: str | None = None


class _ItemsArguments(BaseModel):
    title: str
    items: list[_Proposal]


async def review_items(
    app: Application, caller: Caller, tool: ToolCall, given: Mapping[str, object]
) -> types.CallToolResult:
    catalog.set(catalog_for(locale_of(caller.env)))  # For the progress line, which the person reads.
    if isinstance(listed := given.get("items"), list):
        check_size(len(listed))  # Validating a million of them first would take seconds.
    asked = _ItemsArguments.model_validate(given)
    items = [Item(each.id or "", each.title, each.detail or "") for each in asked.items]
    answer = await app.items.waiting_calls.ask(caller, tool, asked.title, items)
    # Some agents show the model only the structured content, and others only the text.
    return answered(answer.structured, answer.text, json.dumps(answer.structured, ensure_ascii=False))


class _ReviewArguments(BaseModel):
    """No `reviewer`: the code goes only where the person's settings send it."""

    model_config = ConfigDict(extra="forbid")

    focus: str | None = None


async def request_review(
    app: Application, caller: Caller, tool: ToolCall, given: Mapping[str, object]
) -> types.CallToolResult:
    focus = _ReviewArguments.model_validate(given).focus or ""
    status, feedback = await on_request.request_review(app.reviews, caller, focus, tool.interrupted)
    review = status.review
    headline = f"{wording.headline(status)}. {status.failure.message if status.failure else ''}".strip()
    message = "\n\n".join(filter(None, (headline, feedback, _CALL_AGAIN if feedback else "")))
    facts = {"review": review.id, "round": review.round.number, "outcome": status.outcome}
    return answered(facts | {"message": printable(message)}, message)


class _JournalArguments(BaseModel):
    """No `workspace`, `session` or `purge`: a model reaches only its own journal, and can't destroy it."""

    model_config = ConfigDict(extra="forbid")

    action: Literal["list", "read", "append", "clear", "status", "flush"]
    text: str | None = None
    title: str | None = None
    done: str | None = None
    result: str | None = None
    next: str | None = None
    limit: PositiveInt | None = None


async def handoff(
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


def answered(structured: dict[str, Any], *texts: str) -> types.CallToolResult:
    return types.CallToolResult(content=[*map(_block, texts)], structured_content=structured)


def refused(refusal: Refusal) -> types.CallToolResult:
    text = f"{refusal.code}: {refusal.message} {refusal.next_step}"
    return types.CallToolResult(content=[_block(text)], is_error=True)


def _block(text: str) -> types.TextContent:
    """Escaped, because an agent shows it in its terminal."""
    return types.TextContent(type="text", text=printable(text))
