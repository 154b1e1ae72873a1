"""What a tool call returns."""

from typing import Any

from mcp import types

from handoff_review.refusal import Refusal
from handoff_review.text.markup import printable


def answered(structured: dict[str, Any], *texts: str) -> types.CallToolResult:
    return types.CallToolResult(content=[*map(_block, texts)], structured_content=structured)


def refused(refusal: Refusal) -> types.CallToolResult:
    text = f"{refusal.code}: {refusal.message} {refusal.next_step}"
    return types.CallToolResult(content=[_block(text)], is_error=True)


def _block(text: str) -> types.TextContent:
    """An agent shows it in its terminal."""
    return types.TextContent(type="text", text=printable(text))
