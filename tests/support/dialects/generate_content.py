"""Google's Gemini API."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS, Dialect, Message, Reply, Request, server_event

_PATH = re.compile(r"(?:/models/(.+)|/v1internal):(?:streamG|g)enerateContent")
_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}
_DAILY_QUOTA = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
}


def _message(role: str, part: dict[str, Any]) -> Message:
    if call := part.get("functionCall"):
        return Message("assistant", f"{call['name']} {json.dumps(call['args'])}")
    if result := part.get("functionResponse"):
        return Message("tool", "\n".join(map(str, result["response"].values())))
    return Message("assistant" if role == "model" else role, part.get("text", ""))


class GenerateContent(Dialect):
    def read(self, request: Request) -> bool:
        if not (found := _PATH.search(request.path)):
            return False
        body = request.body if found[1] else request.body["request"]  # a Google account's is wrapped
        request.model = found[1] or request.body["model"]
        tools = body.get("tools") or []
        request.tools = [one["name"] for tool in tools for one in tool.get("functionDeclarations", [])]
        turns = [{**body.get("systemInstruction", {"parts": []}), "role": "system"}, *body["contents"]]
        request.messages = [_message(turn["role"], part) for turn in turns for part in turn["parts"]]
        return True

    def stream(self, reply: Reply, request: Request) -> Iterator[bytes]:
        parts: list[dict[str, Any]] = [{"text": reply.reasoning, "thought": True}] if reply.reasoning else []
        parts += [{"text": reply.text}] if reply.text or not reply.calls else []
        parts += [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.calls]
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        response = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": usage | {"totalTokenCount": sum(usage.values())},
        }
        response = {"response": response} if "/v1internal" in request.path else response
        yield server_event(response) if "streamGenerate" in request.path else json.dumps(response).encode()

    def content_type(self, request: Request) -> str:
        return "text/event-stream" if "streamGenerate" in request.path else "application/json"

    def error(self, status: int, message: str) -> Any:
        error = {"code": status, "message": message, "status": _STATUSES.get(status, "INTERNAL")}
        return {"error": error | ({"details": [_DAILY_QUOTA]} if status == 429 else {})}
