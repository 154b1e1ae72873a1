"""The OpenAI Chat Completions API."""

import json
from collections.abc import Iterator
from typing import Any

from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS, Dialect, Message, Reply, Request, server_event


def _text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    texts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    calls = [call["function"] for call in message.get("tool_calls") or []]
    return "\n".join([*texts, *(f"{call['name']} {call['arguments']}" for call in calls)])


class ChatCompletions(Dialect):
    def read(self, request: Request) -> bool:
        if not request.path.endswith("/chat/completions"):
            return False
        request.model = request.body["model"]
        request.tools = [tool["function"]["name"] for tool in request.body.get("tools") or []]
        request.messages = [Message(message["role"], _text(message)) for message in request.body["messages"]]
        return True

    def stream(self, reply: Reply, request: Request) -> Iterator[bytes]:
        def chunk(delta: dict[str, Any], finish: str | None = None, **fields: Any) -> bytes:
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            return server_event({"id": "scripted", "model": request.model, "choices": [choice], **fields})

        yield chunk({"role": "assistant", "content": reply.text})
        for index, call in enumerate(reply.calls):
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            called = {"index": index, "id": call.id, "type": "function", "function": function}
            yield chunk({"tool_calls": [called]})
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        yield chunk({}, "tool_calls" if reply.calls else "stop", usage=usage)
        yield b"data: [DONE]\n\n"
