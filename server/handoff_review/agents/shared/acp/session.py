"""One session with an agent over the Agent Client Protocol, as a client that grants only `run`.

Messages stay plain JSON: agents follow different drafts of the schema, and we read little of it.
"""

import io
import itertools
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from handoff_review import __version__
from handoff_review.agents.interface import Env, Payload
from handoff_review.agents.shared import unknown_shapes
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS
from handoff_review.agents.shared.process import Process
from handoff_review.agents.shared.tools.activity import describe
from handoff_review.agents.shared.tools.offer import SERVER
from handoff_review.text.i18n import _
from handoff_review.text.model_reply import MAX_REPORT_CHARS
from handoff_review.usage import Usage

PROTOCOL_VERSION = 1
MAX_REFUSALS = 1000

_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_NO_CAPABILITIES = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
_UPDATES = (
    *("user_message_chunk", "agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update"),
    *("plan", "available_commands_update", "current_mode_update", "config_option_update"),
    *("session_info_update", "usage_update"),
)
_SUBJECTS = ("file_path", "filePath", "pattern", "glob", "path")
# Gemini sends arguments only in the title: `read(path: a.py, line: 3)`.
_SPELLED_CALL = re.compile(r"(read|search)\((.*)\)", re.DOTALL)
_SPELLED_ARGUMENT = re.compile(r"(\w+): (.*?)(?:, (?=\w+: )|$)")
# ACP has no field that names a call's server and tool, so these are the titles that agents give it.
_RUN_TITLE = re.compile(
    rf"(?:mcp_+)?{SERVER}_+run|(?:mcp\.|Tool: ){SERVER}[./]run|run \({SERVER} MCP Server\)"
)


class AgentError(Exception):
    """The agent answered a request with an error, or failed to answer it."""

    def __init__(self, said: str, code: int | None = None) -> None:
        super().__init__(said)
        self.code = code


class AcpSession:
    """Sends one request at a time, and reads the agent's messages only while waiting for its response."""

    def __init__(
        self, process: Process, workspace: Path, doing: Callable[[str], None], tools: Sequence[str] = ()
    ) -> None:
        """`tools` is the command of our MCP server, if the agent is to be told of it."""
        self._servers = [{"name": SERVER, "command": tools[0], "args": tools[1:], "env": []}] if tools else []
        self._runs: set[object] = set()  # ids of calls to `run`
        self.id = ""
        self.usage = Usage()
        self._process = process
        self._incoming = process.messages()
        self._workspace = workspace
        self._doing = doing
        self._numbers = itertools.count()
        self._capabilities: Payload = {}
        self._logins: list[Payload] = []
        self._state: dict[str, Any] = {}  # the session's modes, models and configuration options
        self._reply = io.StringIO()
        self._message: object = None
        self._dollars_before: float | None = None
        self._prompted = False
        self._refusals = 0

    async def request(self, method: str, **params: object) -> Payload:
        """Adds the session's id. Raises AgentError, or ConnectionError when the agent has gone."""
        number = next(self._numbers)
        self._send(id=number, method=method, params=({"sessionId": self.id} if self.id else {}) | params)
        async for message in self._incoming:
            if "method" in message:
                self._handle(message)
            elif message.get("id") in (number, None) and isinstance(error := message.get("error"), dict):
                data = error.get("data")
                details = data.get("details") if isinstance(data, dict) else data
                raise AgentError(f"{error.get('message') or ''} {details or ''}".strip(), error.get("code"))
            elif message.get("id") == number:
                return message.get("result") or {}
        raise ConnectionError

    async def initialize(self) -> None:
        client = {"name": "handoff-review", "version": __version__}
        greeting = await self.request(
            "initialize",
            protocolVersion=PROTOCOL_VERSION,
            clientCapabilities=_NO_CAPABILITIES,
            clientInfo=client,
        )
        if (version := greeting.get("protocolVersion")) != PROTOCOL_VERSION:
            raise AgentError(
                _(
                    "it speaks version {theirs} of the Agent Client Protocol, and we speak {ours}.",
                    theirs=version or "?",
                    ours=PROTOCOL_VERSION,
                )
            )
        self._capabilities = greeting.get("agentCapabilities") or {}
        self._logins = list(greeting.get("authMethods") or ())

    async def authenticate(self, env: Env) -> bool:
        """By the one method whose key is set, or the only one. False rather than choose between accounts."""
        methods = [method for method in self._logins if method.get("type") != "terminal"]
        with_key = [method for method in methods if all(map(env.get, _variables_of(method)))]
        if len(fitting := with_key or (methods if len(self._logins) == 1 else [])) != 1:
            return False
        await self.request("authenticate", methodId=fitting[0]["id"])
        return True

    def can(self, feature: str) -> bool:
        if feature == "load":
            return bool(self._capabilities.get("loadSession"))
        return (self._capabilities.get("sessionCapabilities") or {}).get(feature) is not None

    async def open(self, method: str, **params: object) -> None:
        """`session/new`, `session/resume` or `session/load`."""
        self._state = dict(
            await self.request(method, cwd=str(self._workspace), mcpServers=self._servers, **params)
        )
        self.id = str(params.get("sessionId") or self._state.get("sessionId") or "")
        if method == "session/new":
            self._dollars_before = 0
        if not self.id:
            raise AgentError(_("it opened a session with no id."))

    async def lists(self, session: str) -> bool:
        after: dict[str, object] = {}
        while True:
            page = await self.request("session/list", cwd=str(self._workspace), **after)
            if any(listed.get("sessionId") == session for listed in page.get("sessions") or ()):
                return True
            if not page.get("nextCursor"):
                return False
            after = {"cursor": page["nextCursor"]}

    async def choose(self, category: str, value: str) -> None:
        """Set the "model", "mode" or "thought_level"."""
        offered = self._state.get("configOptions") or ()
        if option := next((one for one in offered if category in (one.get("category"), one.get("id"))), None):
            if option.get("currentValue") != value:
                self._state |= await self.request(
                    "session/set_config_option", configId=option["id"], value=value
                )
        elif self._state.get(f"{category}s"):
            await self.request(f"session/set_{category}", **{f"{category}Id": value})
        else:
            raise AgentError(_("it has no such setting."))

    async def prompt(self, text: str) -> str:
        """The agent's last message, if it finished its turn."""
        self._prompted = True
        ended = await self.request("session/prompt", prompt=[{"type": "text", "text": text}])
        with suppress(*SHAPE_ERRORS):
            self._count_tokens(ended["usage"])
        if (reason := ended.get("stopReason")) != "end_turn":
            raise AgentError(_("it stopped before it had finished ({reason}).", reason=reason))
        return self._reply.getvalue()

    def _send(self, **message: object) -> None:
        self._process.send(json.dumps({"jsonrpc": "2.0", **message}) + "\n")

    def _handle(self, message: Payload) -> None:
        if "id" in message:
            self._answer(message)
        elif message["method"] == "session/update" and self.id in ("", message["params"].get("sessionId")):
            with unknown_shapes.skipping(self._process.title, "reply"):
                self._update(message["params"]["update"])
            if self._reply.tell() > MAX_REPORT_CHARS:
                raise AgentError(_("its reply ran past {n:,} characters.", n=MAX_REPORT_CHARS))

    def _answer(self, request: Payload) -> None:
        asks = request["method"] == "session/request_permission"
        options = (request["params"].get("options") or []) if asks else []
        if asks and self._servers and self._is_run(request["params"].get("toolCall") or {}):
            self._send(id=request["id"], result={"outcome": _choice(options, "allow_once")})
            return
        self._refusals += 1
        if self._refusals > MAX_REFUSALS:
            raise AgentError(_("it kept asking for what a reviewer isn't given."))
        if asks:
            self._send(id=request["id"], result={"outcome": _choice(options, "reject_once")})
        else:
            self._send(id=request["id"], error=_METHOD_NOT_FOUND)

    def _is_run(self, call: Payload) -> bool:
        """A later message about a call may have only its id."""
        if not call.get("title"):
            return call.get("toolCallId") in self._runs
        if is_run := bool(_RUN_TITLE.fullmatch(str(call["title"]))):
            self._runs.add(call.get("toolCallId") or object())
        return is_run

    def _update(self, update: Payload) -> None:
        kind = update.get("sessionUpdate")
        unknown_shapes.note_unless_among(_UPDATES, self._process.title, "reply", kind)
        if kind == "usage_update":
            self._count_dollars(update.get("cost") or {})
        elif not self._prompted:
            return
        elif kind == "agent_message_chunk":
            starts_over = (update.get("_meta") or {}).get("reset")
            if starts_over or update.get("messageId") != self._message:
                self._reply, self._message = io.StringIO(), update.get("messageId")
            self._reply.write(update["content"].get("text") or "")
        elif kind in ("tool_call", "tool_call_update"):
            if kind == "tool_call":
                self._reply = io.StringIO()
            # The lab says what it runs.
            if not self._is_run(update) and (activity := self._activity(update)):
                self._doing(activity)

    def _count_tokens(self, used: Payload) -> None:
        """Agents differ on whether cached tokens count as input. The total holds them all."""
        read, written, total = (int(used.get(f"{kind}Tokens") or 0) for kind in ("input", "output", "total"))
        self.usage += Usage(max(total - written, read), written)

    def _count_dollars(self, cost: Payload) -> None:
        """The amount is the session's running total."""
        if cost.get("currency") != "USD":
            return
        if self._prompted and self._dollars_before is not None:
            self.usage += Usage(dollars=cost["amount"] - self._dollars_before)
        self._dollars_before = cost["amount"]

    def _activity(self, call: Payload) -> str:
        given, title = call.get("rawInput"), str(call.get("title") or "")
        is_new = call["sessionUpdate"] == "tool_call"
        if is_new and (spelled := _SPELLED_CALL.fullmatch(title)):
            title, given = spelled[1], dict(_SPELLED_ARGUMENT.findall(spelled[2]))
        subjects = [place.get("path") for place in call.get("locations") or ()]
        subjects[:0] = [given.get(key) for key in _SUBJECTS] if isinstance(given, dict) else []
        subject = str(next(filter(None, subjects), ""))
        names = {call.get("kind"), title.rpartition("_")[2]}  # as in `lab_read`
        tool = "read" if "read" in names else "search" if names & {"search", "grep", "glob"} else ""
        if subject and tool:
            return describe(tool, {"path": subject, "pattern": subject}, self._workspace)
        return title if is_new and not tool else ""


def _variables_of(method: Payload) -> list[str]:
    """Those that it lists, else the one that its id spells, as `openai-api-key` does."""
    listed = [each["name"] for each in method.get("vars") or () if not each.get("optional")]
    return listed or [method["id"].upper().replace("-", "_")]


def _choice(options: list[Payload], kind: str) -> Payload:
    """Only ever for once: cancelling may end the turn, and "always" could outlive the review."""
    for option in options:
        if option.get("kind") == kind:
            return {"outcome": "selected", "optionId": option["optionId"]}
    return {"outcome": "cancelled"}
