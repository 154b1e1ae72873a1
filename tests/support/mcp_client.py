"""A small MCP client of the real `handoff mcp`, for tests that need no real agent."""

import itertools
import json
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.support.waiting import PATIENCE, wait_until
from tests.support.world import World

GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


class McpClient:
    def __init__(
        self,
        world: World,
        *,
        session: str | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        greet: bool = True,
    ) -> None:
        self.process = world.spawn("handoff", "mcp", cwd=cwd, env=env)
        self.received: list[dict[str, Any]] = []
        self._meta = {"sessionId": session} if session else {}
        self._ids = itertools.count(1)
        self._arrived = threading.Condition()
        threading.Thread(target=self._read, daemon=True).start()
        if greet:
            self.greeting = self.response(self.request("initialize", GREETING))["result"]
            self.send({"method": "notifications/initialized"})

    def _read(self) -> None:
        for line in self.process.stdout:
            with self._arrived:
                self.received.append(json.loads(line))
                self._arrived.notify_all()

    def send_line(self, line: str) -> None:
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def send(self, message: dict[str, Any]) -> None:
        self.send_line(json.dumps({"jsonrpc": "2.0", **message}))

    def request(self, method: str, params: dict[str, Any] | None = None) -> int:
        request = next(self._ids)
        self.send({"id": request, "method": method, "params": params or {}})
        return request

    def responses(self, request: object) -> list[dict[str, Any]]:
        return [each for each in self.received if "method" not in each and each.get("id") == request]

    def response(self, request: object) -> dict[str, Any]:
        with self._arrived:
            found = self._arrived.wait_for(lambda: self.responses(request), PATIENCE)
        assert found, f"No answer to {request!r} among {self.received[-3:]}"
        return found[0]

    def begin(self, tool: str, arguments: Any, **meta: object) -> int:
        """Start a call, and return its request's id."""
        return self.request("tools/call", {"name": tool, "arguments": arguments, "_meta": self._meta | meta})

    def result(self, request: int) -> dict[str, Any]:
        return self.response(request)["result"]

    def call(self, tool: str, arguments: Any, **meta: object) -> dict[str, Any]:
        return self.result(self.begin(tool, arguments, **meta))

    def cancel(self, request: int) -> None:
        self.send({"method": "notifications/cancelled", "params": {"requestId": request}})

    def propose(self, title: str, *items: str | dict[str, Any], **meta: object) -> tuple[int, str]:
        """Call `review_items` and return, once its batch is waiting, the request's id and the batch's."""
        listed = [{"title": item} if isinstance(item, str) else item for item in items]
        request = self.begin("review_items", {"title": title, "items": listed}, progressToken=title, **meta)

        def progress() -> list[str]:
            sent = [
                each["params"] for each in self.received if each.get("method") == "notifications/progress"
            ]
            return [each["message"] for each in sent if each["progressToken"] == title]

        message = wait_until(progress, lambda: f"the batch {title!r}; got {self.received[-2:]}")[0]
        return request, message.rstrip("`").split()[-1]


def text_of(result: dict[str, Any]) -> str:
    return "\n".join(block["text"] for block in result["content"])
