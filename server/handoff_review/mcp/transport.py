"""A relay's connection as the lines that the `mcp` library reads and writes."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from mcp.types import INVALID_REQUEST, PARSE_ERROR

from handoff_review.connection import Connection
from handoff_review.text.markup import well_formed

_LAST_ANSWERS_SECONDS = 10


class Transport:
    """Does three things that the library doesn't: it answers lines that aren't JSON-RPC, lets an
    interrupted call return its result, and finishes the requests that came just before the input's end.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._interrupts: dict[object, asyncio.Event] = {}  # by unanswered request
        self._all_answered = asyncio.Event()
        self._shook_hands = False

    def interrupt_of(self, request: object) -> asyncio.Event:
        """Set once the caller has stopped waiting."""
        if request not in self._interrupts:
            (cancelled := asyncio.Event()).set()
            return cancelled
        return self._interrupts[request]

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._connection.stdin:
            if message := self._admit(line):
                yield well_formed(json.dumps(message, ensure_ascii=False))
        for interrupt in self._interrupts.values():
            interrupt.set()
        if self._interrupts:
            self._all_answered.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._all_answered.wait(), _LAST_ANSWERS_SECONDS)

    def _admit(self, line: bytes) -> Any:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as error:
            return self._reject(None, PARSE_ERROR, f"Send one JSON-RPC message to a line: {error}")
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as request}}:
                self.interrupt_of(request).set()
                # The protocol that has no handshake forbids any answer to a cancelled request.
                if self._shook_hands:
                    return None
                self._interrupts.pop(request, None)
            case {"method": method, "id": int() | str() as request} if not isinstance(request, bool):
                if request in self._interrupts:
                    return self._reject(None, INVALID_REQUEST, f"The id {request!r} is in use.")
                self._interrupts[request] = asyncio.Event()
                self._shook_hands |= method == "initialize"
            case {"method": str()} | {"result": _} | {"error": _}:
                pass
            case {"id": int() | str() as request}:
                return self._reject(request, INVALID_REQUEST, "A request needs a `method`.")
            case _:
                return self._reject(
                    None, INVALID_REQUEST, "A message must be one JSON object with a `method`."
                )
        return message

    def _reject(self, request: int | str | None, code: int, cause: str) -> None:
        reply = {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": cause}}
        self._connection.write(f"{json.dumps(reply)}\n".encode())

    async def write(self, line: str) -> None:
        self._connection.write(line.encode())
        if "method" not in (message := json.loads(line)):
            self._interrupts.pop(message.get("id"), None)
        if not self._interrupts:
            self._all_answered.set()

    async def flush(self) -> None:
        pass
