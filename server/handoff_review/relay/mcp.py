"""The relay for `handoff mcp`. Agents don't restart a server that exits, so this one outlives the hub."""

import json
import os
import re
import select

from handoff_review import wire
from handoff_review.relay.channel import Channel, NoHub, write_all

KEY = "handoff/key"  # in a tool call's `_meta`; the hub acts once for each
MAX_LINE_BYTES = 8 << 20

_REPEATED_GREETING = "handoff/initialize"
_ID_AT_AN_END = (
    rb'\A\s*\{(?:\s*"(?:jsonrpc|method)":\s*"[^"]*",)*\s*"id":\s*(\d+|"\w*")|"id":\s*(\d+|"\w*")\s*\}\s*\Z'
)
_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603


def relay_mcp(arguments: list[str]) -> int:
    return _Relay(arguments).run()


class _Relay:
    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self._channel: Channel | None = Channel.open("mcp", arguments)
        self._input = bytearray()
        self._input_open = True
        self._greeting = b""
        self._unanswered: dict[object, bytes] = {}  # by id

    def run(self) -> int:
        while self._channel or self._input_open:
            hub = [self._channel.socket.fileno()] if self._channel else []
            ready = select.select(hub + [0] * self._input_open, [], [])[0]
            if not self._channel or ready == [0]:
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
        elif line.strip():
            connected = self._channel or self._reconnect()
            line = self._remember(line) + b"\n"
            if isinstance(connected, NoHub):
                self._give_up(connected)
            else:
                connected.send(wire.STDIN, line)

    def _remember(self, line: bytes) -> bytes:
        """Returns the line to send. The hub says what is wrong with one that we can't read."""
        match message := _parsed(line):
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as cancelled}}:
                self._unanswered.pop(cancelled, None)
            case {"method": str(method), "id": int() | str() as request}:
                params = message.get("params")
                meta = params.setdefault("_meta", {}) if isinstance(params, dict) else None
                if method == "tools/call" and isinstance(meta, dict):
                    meta[KEY] = os.urandom(12).hex()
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
            if self._unanswered and self._input_open and isinstance(fault := self._reconnect(), NoHub):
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
        if "result" in message and (asked := _parsed(request)).get("method") == "initialize":
            again = (
                asked | {"id": _REPEATED_GREETING},
                {"jsonrpc": "2.0", "method": "notifications/initialized"},
            )
            self._greeting = "".join(f"{json.dumps(each)}\n" for each in again).encode()

    def _reconnect(self) -> Channel | NoHub:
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


def _parsed(line: bytes) -> dict[str, object]:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _write_error(request: object, code: int, cause: str) -> None:
    reply = {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": cause}}
    write_all(1, f"{json.dumps(reply)}\n".encode())
