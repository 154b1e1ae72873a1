"""The `review_items` tool."""

import json
from collections.abc import Mapping

from mcp import types
from pydantic import BaseModel, ConfigDict

from handoff_review.app.command import Call
from handoff_review.app.items.calls import Calls, ToolCall
from handoff_review.app.languages import catalog_for, locale_of
from handoff_review.core.items.batch import Decision, Item
from handoff_review.core.words import catalog

_TEXT = {"type": "string"}

# Written out because some models' APIs refuse the `$ref` and `anyOf` that pydantic would generate.
TOOL = types.Tool(
    name="review_items",
    title="Ask for verdicts on a list of proposals",
    description=(
        "Get the person's verdict on each of a list of proposals, such as findings, planned changes or"
        " clean-ups. They accept, reject or rewrite each item and may add a note. The call waits until they"
        " submit the whole batch, which can take long. Put all the proposals in one call, each with enough"
        " detail to be judged alone. Not for questions, for choosing between options, or for approval or"
        " permission to act: ask those in the usual way. If `released` is true, nothing was decided."
    ),
    input_schema={
        "type": "object",
        "properties": {
            "title": {**_TEXT, "description": "What the list is about, in a few words."},
            "items": {
                "type": "array",
                "description": "The proposals.",
                "items": {
                    "type": "object",
                    "properties": {
                        "id": {**_TEXT, "description": "Unique in the list. Defaults to item-1, item-2, ..."},
                        "title": {**_TEXT, "description": "The proposal, in one line."},
                        "detail": {**_TEXT, "description": "What it involves and why."},
                    },
                    "required": ["title"],
                },
            },
        },
        "required": ["title", "items"],
    },
    output_schema={
        "type": "object",
        "properties": {
            **dict.fromkeys(("title", "callId", "message"), _TEXT),
            "released": {"type": "boolean"},
            "items": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {
                        **dict.fromkeys(("id", "title", "finalTitle", "finalDetail", "annotation"), _TEXT),
                        "decision": {**_TEXT, "enum": [each.value for each in Decision]},
                    },
                    "required": ["id", "title", "decision"],
                },
            },
        },
        "required": ["title", "callId", "released", "items"],
    },
    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
)


class _Proposal(BaseModel):
    # Text under any other key would never be shown to the person.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: str | None = None
    title: str
    detail: str | None = None


class _Arguments(BaseModel):
    title: str
    items: list[_Proposal]


async def run(call: Call, tool: ToolCall, given: Mapping[str, object]) -> types.CallToolResult:
    catalog.set(catalog_for(locale_of(call.env)))  # For the progress line, which the person reads.
    asked = _Arguments.model_validate(given)
    items = [Item(each.id or "", each.title, each.detail or "") for each in asked.items]
    answer = await call.app.service(Calls).ask(call, tool, asked.title, items)
    # Some agents show the model only the structured content, and others only the text.
    texts = (answer.text, json.dumps(answer.structured, ensure_ascii=False))
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text) for text in texts],
        structured_content=answer.structured,
    )
