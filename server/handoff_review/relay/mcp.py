"""The relay for `handoff mcp`. Agents don't restart a server that exits, so this one outlives the hub."""

import json
import os
import re
import select

from handoff_review import wire
from handoff_review.mcp.offer import CALL_KEY, opening_result
from handoff_review.relay.channel import Channel, NoHub, write_all

MAX_LINE_BYTES = 8 << 20

_REPEATED_GREETING = "handoff/initialize"
_ID_AT_AN_END = (
    rb'\A\s*\{(?:\s*"(?:jsonrpc|method)":\s*"[^"]*",)*\s*"id":\s*(\d+|"\w*")|"id":\s*(\d+|"\w*")\s*\}\s*\Z'
)
_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603
_QUIET_SECONDS = 0.2

Message = dict[str, object]


def relay_mcp(arguments: list[str]) -> int:
    return _Relay(arguments).run()


class _Relay:
    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self._channel: Channel | None = None
        self._tried_hub = False
        self._input = bytearray()
        self._input_open = True
        self._greeting = b""
        self._unanswered: dict[object, bytes] = {}  # by id

    def run(self) -> int:
        while self._channel or self._input_open:
            hub = [self._channel.socket.fileno()] if self._channel else []
            quiet = None if self._tried_hub else _QUIET_SECONDS
            ready = select.select(hub + [0] * self._input_open, [], [], quiet)[0]
            if not ready:
                self._connect()  # After the handshake, so that the first call finds the hub ready.
            elif not self._channel or ready == [0]:
                self._read_input()
            elif (status := self._read_hub(self._channel)) is not None:
                return status
        return 0

    def _read_input(self) -> None:
        data = os.read(0, 1 << 18)
        self._input += data or b"\n"
        if b"\n" in data or not data:
            *lines, self._input = self._input.split(b"\n")
            for line in lines:
                self._forward(bytes(line))
        # A line that is already too long keeps its two ends, where its id is.
        del self._input[MAX_LINE_BYTES:-256]
        if not data:
            self._input_open = False
            if self._channel:
                self._channel.send(wire.STDIN)

    def _forward(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            found = re.search(_ID_AT_AN_END, line[:256] + b"\0" + line[-256:])
            cause = f"TOO_LARGE: A message holds at most {MAX_LINE_BYTES >> 20} MiB. Send less at a time."
            _write_error(found and json.loads(found[1] or found[2]), _INVALID_REQUEST, cause)
        elif line.strip() and not self._answer_here(message := _parsed(line)):
            connected = self._channel or self._connect()
            line = self._remember(message, line) + b"\n"
            if isinstance(connected, NoHub):
                self._give_up(connected)
            else:
                connected.send(wire.STDIN, line)

    def _answer_here(self, message: Message) -> bool:
        match message:
            case {"method": "notifications/initialized"}:
                return bool(self._greeting)
            case {"jsonrpc": "2.0", "method": str(method), "id": int() | str() as request}:
                result = opening_result(method, message.get("params"), greeted=bool(self._greeting))
            case _:
                return False
        if result:
            write_all(1, _as_line({"id": request, "result": result}))
            self._keep_greeting(message)
            if method == "initialize" and self._channel:
                self._channel.send(wire.STDIN, self._greeting)
        return bool(result)

    def _keep_greeting(self, request: Message) -> None:
        if request.get("method") == "initialize":
            again = _as_line(request | {"id": _REPEATED_GREETING})
            self._greeting = again + _as_line({"method": "notifications/initialized"})

    def _remember(self, message: Message, line: bytes) -> bytes:
        """Record a request until it is answered, and return the line to send. The hub rejects bad ones."""
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as cancelled}}:
                self._unanswered.pop(cancelled, None)
            case {"method": str(method), "id": int() | str() as request}:
                params = message.get("params")
                meta = params.setdefault("_meta", {}) if isinstance(params, dict) else None
                if method == "tools/call" and isinstance(meta, dict):
                    meta[CALL_KEY] = os.urandom(12).hex()
                    line = json.dumps(message).encode()
                self._unanswered[request] = line + b"\n"
        return line

    def _read_hub(self, channel: Channel) -> int | None:
        try:
            frames = channel.receive()
        except NoHub:
            channel.socket.close()
            self._channel = None
            # With nothing unanswered the next message reconnects, so that a stopped hub stays stopped.
            if self._unanswered and self._input_open and isinstance(fault := self._connect(), NoHub):
                self._give_up(fault)
            return None
        for kind, data in frames:
            if kind == wire.STDOUT:
                self._pass_on(data)
            elif kind == wire.STDERR:
                write_all(2, data)
            elif kind == wire.EXIT:
                return int(data)
        return None

    def _pass_on(self, line: bytes) -> None:
        """The hub writes one message to a frame."""
        message = _parsed(line)
        if message.get("id") == _REPEATED_GREETING:
            return
        write_all(1, line)
        request = self._unanswered.pop(message.get("id"), b"") if "method" not in message else b""
        if "result" in message:
            self._keep_greeting(_parsed(request))

    def _connect(self) -> Channel | NoHub:
        self._tried_hub = True
        try:
            self._channel = Channel.open("mcp", self._arguments)
        except NoHub as fault:
            return fault
        for line in filter(None, (self._greeting, *self._unanswered.values())):
            self._channel.send(wire.STDIN, line)
        return self._channel

    def _give_up(self, fault: NoHub) -> None:
        for request in self._unanswered:
            _write_error(request, _INTERNAL_ERROR, f"NO_HUB: {fault} {fault.next_step}")
        self._unanswered.clear()


def _parsed(line: bytes) -> Message:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _as_line(message: Message) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def _write_error(request: object, code: int, cause: str) -> None:
    write_all(1, _as_line({"id": request, "error": {"code": code, "message": cause}}))
