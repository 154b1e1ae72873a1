"""The `review_items` tool."""

import json
from collections.abc import Mapping

from mcp import types
from pydantic import BaseModel, ConfigDict

from handoff_review.commands.application import Application
from handoff_review.items.model.batch import Item, check_size
from handoff_review.items.waiting_calls import ToolCall
from handoff_review.mcp.results import answered
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of


class _Proposal(BaseModel):
    # Text under any other key would never be shown to the person.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: str | None = None
    title: str
    detail: str | None = None


class _ItemsArguments(BaseModel):
    title: str
    items: list[_Proposal]


async def run(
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
