"""The program that a reviewer's agent starts to get our tools: `SOCKET BOUNDS [list | TOOL]`.

It is an MCP server on its standard streams. With the third argument it answers once, for an agent that calls
tools as commands. SOCKET leads to this turn's lab, and BOUNDS is a file that says what may be read; either
may be empty. The `mcp` library would take a second to import, and agents don't wait for a slow server.
"""

import json
import os
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

from handoff_review import __version__
from handoff_review.agents.shared.tools import offer
from handoff_review.agents.shared.tools.offer import ToolError

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_PROGRESS_SECONDS = 10  # some agents give up on a call that is silent for a minute
_NOT_FOUND, _PARSE_ERROR = -32601, -32700


class Tools:
    def __init__(self, address: str, bounds: str) -> None:
        self._address, self._bounds = address, bounds
        self.offered = [*([offer.RUN] if address else []), *([offer.READ, offer.SEARCH] if bounds else [])]
        if address:
            os.chdir(os.path.dirname(address))  # a socket's path can't be much over 100 bytes

    def call(self, name: object, arguments: Any, link: socket.socket) -> tuple[str, bool]:
        """The text for the model, and whether it is an error. Shutting `link` down stops a command."""
        try:
            if name not in (names := [tool["name"] for tool in self.offered]):
                raise ToolError(f"No such tool. There are: {names}.")
            if name == "run":
                return self._run(arguments, link)
            from handoff_review.agents.shared.tools.files import Files

            files = Files(self._bounds)
            return (files.read(**arguments) if name == "read" else files.search(**arguments)), False
        except (ToolError, OSError, RuntimeError) as error:
            return str(error), True
        except (TypeError, ValueError, AttributeError) as error:
            return f"{error}. Follow the tool's schema and call again.", True

    def _run(self, arguments: object, link: socket.socket) -> tuple[str, bool]:
        try:
            link.connect(os.path.basename(self._address))
            link.sendall(json.dumps(arguments).encode() + b"\n")
            answer = json.loads(link.makefile("rb").readline())
        except (OSError, ValueError):
            raise ToolError("The lab has closed. Go on without running anything.") from None
        return answer["text"], answer["failed"]


class McpServer:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._calls: dict[object, socket.socket] = {}  # by request
        self._writing = threading.Lock()

    def serve(self) -> None:
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                self._handle(json.loads(line))
            except (ValueError, RecursionError):
                self._send(id=None, error={"code": _PARSE_ERROR, "message": "Send one message to a line."})

    def _handle(self, message: object) -> None:
        match message:
            case {"method": "initialize", "id": request, "params": {"protocolVersion": version}}:
                result: object = {
                    "protocolVersion": version if version in _VERSIONS else _VERSIONS[-1],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": offer.SERVER, "version": __version__},
                }
                self._send(id=request, result=result)
            case {"method": "ping", "id": request}:
                self._send(id=request, result={})
            case {"method": "tools/list", "id": request}:
                self._send(id=request, result={"tools": self._tools.offered})
            case {"method": "tools/call", "id": int() | str() as request, "params": dict(params)}:
                link = self._calls[request] = socket.socket(socket.AF_UNIX)
                threading.Thread(target=self._call, args=(request, params, link), daemon=True).start()
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as request}}:
                with suppress(KeyError, OSError):
                    self._calls.pop(request).shutdown(socket.SHUT_RDWR)
            case {"method": _, "id": request}:
                self._send(id=request, error={"code": _NOT_FOUND, "message": "Method not found"})

    def _call(self, request: object, params: dict[str, Any], link: socket.socket) -> None:
        done = threading.Event()
        match params:
            case {"_meta": {"progressToken": token}}:
                threading.Thread(target=self._report_progress, args=(token, done), daemon=True).start()
        with link:
            text, failed = self._tools.call(params.get("name"), params.get("arguments") or {}, link)
        done.set()
        if self._calls.pop(request, None):
            self._send(id=request, result={"content": [{"type": "text", "text": text}], "isError": failed})

    def _report_progress(self, token: object, done: threading.Event) -> None:
        seconds = 0
        while not done.wait(_PROGRESS_SECONDS):
            seconds += _PROGRESS_SECONDS
            self._send(method="notifications/progress", params={"progressToken": token, "progress": seconds})

    def _send(self, **message: object) -> None:
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def _declaration(tool: dict[str, Any]) -> dict[str, Any]:
    """In Gemini's form. It checks each call against this, so both forms of `files` are spelled out."""
    given = dict(tool["inputSchema"]["properties"])
    if "files" in given:
        given["files"] = {"anyOf": [given["files"], {"type": "object"}]}
    schema = tool["inputSchema"] | {"properties": given}
    return {"name": tool["name"], "description": tool["description"], "parametersJsonSchema": schema}


def main(address: str, bounds: str, once: str = "") -> None:
    tools = Tools(address, bounds)
    if not once:
        McpServer(tools).serve()
    elif once == "list":
        print(json.dumps(list(map(_declaration, tools.offered))))
    else:
        text, _failed = tools.call(once, json.load(sys.stdin.buffer), socket.socket(socket.AF_UNIX))
        sys.stdout.buffer.write(text.encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
