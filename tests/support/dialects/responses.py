"""The OpenAI Responses API. A call with a string for arguments is a custom tool's; `extra` joins its item."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS, Dialect, Message, Reply, Request, server_event

_ERROR_TYPES = {401: "invalid_api_key", 429: "usage_limit_reached"}


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or [])


def _message(item: dict[str, Any]) -> Message:
    kind = item.get("type", "message")
    if kind.endswith("_call"):
        return Message("assistant", f"{item.get('name')} {item.get('arguments') or item.get('input')}")
    if kind.endswith("_output"):
        return Message("tool", _text(item.get("output")))
    role = item.get("role", "assistant")
    return Message("system" if role == "developer" else role, _text(item.get("content")))


def _tool_names(tools: list[dict[str, Any]] | None, prefix: str = "") -> Iterator[str]:
    for tool in tools or []:
        if tool["type"] == "namespace":
            yield from _tool_names(tool["tools"], "" if tool["name"] == "functions" else f"{tool['name']}__")
        else:
            yield prefix + tool.get("name", tool["type"])


def _items(reply: Reply) -> Iterator[dict[str, Any]]:
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        yield {"type": "reasoning", "id": f"rs_{uuid.uuid4().hex}", "summary": summary}
    if reply.text or not reply.calls:
        content = [{"type": "output_text", "text": reply.text}]
        yield {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content}
    for call in reply.calls:
        named = {"call_id": call.id, "name": call.name, **call.extra}
        if isinstance(call.arguments, str):
            yield {"type": "custom_tool_call", "input": call.arguments, **named}
        else:
            yield {"type": "function_call", "arguments": json.dumps(call.arguments), **named}


class Responses(Dialect):
    def read(self, request: Request) -> bool:
        if not request.path.endswith("/responses"):
            return False
        body = request.body
        request.model = body["model"]
        request.messages = [Message("system", body["instructions"])] if body.get("instructions") else []
        request.tools = list(_tool_names(body.get("tools")))
        for item in body["input"]:
            request.tools += _tool_names(item.get("tools"))
            if "tools" not in item:
                request.messages.append(_message(item))
        return True

    def stream(self, reply: Reply, request: Request) -> Iterator[bytes]:
        def event(name: str, **fields: Any) -> bytes:
            return server_event({"type": name, **fields}, name)

        response = {"id": f"resp_{uuid.uuid4().hex}"}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = sum(usage.values())
        yield event("response.created", response=response)
        for item in _items(reply):
            yield event("response.output_item.done", item=item)
        yield event("response.completed", response=response | {"usage": usage})

    def error(self, status: int, message: str) -> Any:
        return {"error": {"type": _ERROR_TYPES.get(status, "server_error"), "message": message}}
