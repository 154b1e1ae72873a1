"""The Anthropic Messages API. `Reply.extra` joins the closing `message_delta`."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS, Dialect, Message, Reply, Request, server_event

_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


def _messages(role: str, content: Any) -> Iterator[Message]:
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content or []:
        if block["type"] == "text":
            yield Message(role, block["text"])
        elif block["type"] == "tool_use":
            yield Message(role, f"{block['name']} {json.dumps(block['input'])}")
        elif block["type"] == "tool_result":
            yield Message("tool", "\n".join(part.text for part in _messages("tool", block.get("content"))))


def _blocks(reply: Reply) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each block as it opens, and the delta that fills it."""
    if reply.reasoning:
        yield {"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": reply.reasoning}
    if reply.text or not reply.calls:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    for call in reply.calls:
        opening = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
        yield opening, {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}


class Anthropic(Dialect):
    def read(self, request: Request) -> bool:
        if not request.path.partition("?")[0].endswith("/messages"):
            return False
        body = request.body
        request.model = body["model"]
        request.tools = [tool["name"] for tool in body.get("tools") or []]
        request.messages = list(_messages("system", body.get("system")))
        for message in body["messages"]:
            request.messages += _messages(message["role"], message["content"])
        return True

    def stream(self, reply: Reply, request: Request) -> Iterator[bytes]:
        def event(name: str, **fields: Any) -> bytes:
            return server_event({"type": name, **fields}, name)

        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        yield event("message_start", message=message | {"model": request.model, "usage": usage})
        for index, (opening, delta) in enumerate(_blocks(reply)):
            yield event("content_block_start", index=index, content_block=opening)
            yield event("content_block_delta", index=index, delta=delta)
            yield event("content_block_stop", index=index)
        ending = {"stop_reason": "tool_use" if reply.calls else "end_turn", **reply.extra}
        yield event("message_delta", delta=ending, usage={"output_tokens": OUTPUT_TOKENS})
        yield event("message_stop")

    def error(self, status: int, message: str) -> Any:
        return {"type": "error", "error": {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}}
