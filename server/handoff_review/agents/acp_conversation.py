"""One session with an agent over the Agent Client Protocol, as a client that grants nothing.

Messages stay plain JSON: agents follow different drafts of the schema, and we read little of it.
"""

import asyncio
import contextlib
import importlib
import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from handoff_review import __version__
from handoff_review.agents.interface import Payload
from handoff_review.agents.process import Process
from handoff_review.core.usage import Usage
from handoff_review.core.words import _

_NO_CAPABILITIES = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
_SUBJECTS = ("file_path", "filePath", "pattern", "path", "command")


class AgentError(Exception):
    """The agent answered a request with an error."""

    def __init__(self, code: int, said: str) -> None:
        super().__init__(said)
        self.code = code


class Conversation:
    def __init__(self, process: Process, workspace: Path, doing: Callable[[str], None]) -> None:
        from acp.connection import Connection

        self.id = ""
        self.usage = Usage()
        self.state: dict[str, Any] = {}  # the session's modes, models and configuration options
        self.ending: Payload = {}  # the answer to the prompt, for agents that add fields of their own
        self._capabilities: Payload = {}
        self._workspace = workspace
        self._doing = doing
        self._reply: list[str] = []
        self._message: object = None
        self._dollars_before: float | None = None
        self._prompted = False
        self.connection = Connection(self._handle, process.stdin, process.stdout)

    async def request(self, method: str, **params: object) -> Payload:
        """Raises AgentError, or ConnectionError when the agent has gone. Adds the session's id."""
        from acp import RequestError

        try:
            result = await self.connection.send_request(
                method, ({"sessionId": self.id} if self.id else {}) | params
            )
        except RequestError as error:
            details = error.data.get("details") if isinstance(error.data, dict) else error.data
            raise AgentError(error.code, f"{error} {details or ''}".strip()) from None
        return result if isinstance(result, dict) else {}

    async def initialize(self) -> None:
        client = {"name": "handoff-review", "version": __version__}
        greeting = await self.request(
            "initialize", protocolVersion=1, clientCapabilities=_NO_CAPABILITIES, clientInfo=client
        )
        self._capabilities = greeting.get("agentCapabilities") or {}

    def can(self, feature: str) -> bool:
        if feature == "load":
            return bool(self._capabilities.get("loadSession"))
        return (self._capabilities.get("sessionCapabilities") or {}).get(feature) is not None

    async def open(self, method: str, **params: object) -> None:
        """`session/new`, `session/resume` or `session/load`."""
        self.state = dict(await self.request(method, cwd=str(self._workspace), mcpServers=[], **params))
        self.id = str(params.get("sessionId") or self.state.get("sessionId") or "")
        if method == "session/new":
            self._dollars_before = 0
        if not self.id:
            raise AgentError(0, _("it opened a session with no id."))

    async def lists(self, session: str) -> bool:
        after: dict[str, object] = {}
        while True:
            page = await self.request("session/list", cwd=str(self._workspace), **after)
            if any(listed.get("sessionId") == session for listed in page.get("sessions") or ()):
                return True
            if not page.get("nextCursor"):
                return False
            after = {"cursor": page["nextCursor"]}

    def option(self, category: str) -> Payload | None:
        offered = self.state.get("configOptions") or ()
        return next((each for each in offered if category in (each.get("category"), each.get("id"))), None)

    async def choose(self, category: str, value: str) -> bool:
        """Set the "model", "mode" or "thought_level". False if the agent offers no such setting."""
        if option := self.option(category):
            if option.get("currentValue") != value:
                self.state |= await self.request(
                    "session/set_config_option", configId=option["id"], value=value
                )
            return True
        if self.state.get(f"{category}s"):
            await self.request(f"session/set_{category}", **{f"{category}Id": value})
            return True
        return False

    async def prompt(self, text: str) -> tuple[str, str]:
        """The agent's last message, and why it stopped."""
        await asyncio.sleep(0)  # lets a loaded session's replay finish, so that it isn't taken for the reply
        self._prompted = True
        ended = await self.request("session/prompt", prompt=[{"type": "text", "text": text}])
        if used := ended.get("usage"):
            # Agents differ on whether cached tokens count as input. The total holds them all.
            output = used.get("outputTokens") or 0
            total = max(used.get("totalTokens") or 0, (used.get("inputTokens") or 0) + output)
            self.usage += Usage(total - output, output)
        self.ending = ended
        return "".join(self._reply), str(ended.get("stopReason"))

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Payload | None:
        from acp import RequestError

        if method == "session/request_permission":
            return {"outcome": _refusal(params.get("options") or [])}
        if not is_notification:
            raise RequestError.method_not_found(method)
        if method == "session/update" and params.get("sessionId") == (self.id or params.get("sessionId")):
            self._update(params["update"])
        return None

    def _update(self, update: Payload) -> None:
        kind = update.get("sessionUpdate")
        if kind == "usage_update":
            self._count_dollars(update.get("cost") or {})
        elif not self._prompted:
            return
        elif kind == "agent_message_chunk":
            starts_over = (update.get("_meta") or {}).get("reset")
            if starts_over or update.get("messageId") != self._message:
                self._reply, self._message = [], update.get("messageId")
            self._reply.append(update["content"].get("text") or "")
        elif kind in ("tool_call", "tool_call_update"):
            if kind == "tool_call":
                self._reply = []
            if activity := self._activity(update):
                self._doing(activity)

    def _count_dollars(self, cost: Payload) -> None:
        """The amount is the session's running total."""
        if cost.get("currency") != "USD":
            return
        if self._prompted and self._dollars_before is not None:
            self.usage += Usage(dollars=cost["amount"] - self._dollars_before)
        self._dollars_before = cost["amount"]

    def _activity(self, call: Payload) -> str:
        given = call.get("rawInput")
        subjects = [place.get("path") for place in call.get("locations") or ()]
        subjects[:0] = [given.get(key) for key in _SUBJECTS] if isinstance(given, dict) else []
        subject = str(next(filter(None, subjects), "")).removeprefix(f"{self._workspace}{os.sep}")
        names = {call.get("kind"), call.get("title")}
        if subject and "read" in names:
            return _("Reading {path}", path=subject)
        if subject and names & {"search", "grep", "glob"}:
            return _("Searching for {pattern}", pattern=subject)
        return str(call.get("title") or "") if call["sessionUpdate"] == "tool_call" else ""


def _refusal(options: list[Payload]) -> Payload:
    """Rejecting lets the turn go on; cancelling may end it. "Always" could outlive the review."""
    for option in options:
        if option.get("kind") == "reject_once":
            return {"outcome": "selected", "optionId": option["optionId"]}
    return {"outcome": "cancelled"}


@contextlib.asynccontextmanager
async def conversing(
    process: Process, workspace: Path, doing: Callable[[str], None]
) -> AsyncIterator[Conversation]:
    # The library takes most of a second to load, which the agent spends starting up anyway.
    await asyncio.to_thread(importlib.import_module, "acp.connection")
    conversation = Conversation(process, workspace, doing)
    try:
        yield conversation
    finally:
        with contextlib.suppress(ConnectionError):
            await conversation.connection.close()
