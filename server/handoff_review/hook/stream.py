"""A plugin's long connection: JSON lines, with requests in both directions.

The plugin sends `{"id"?, "event", "at"?, "until"?}` and, if it gave an id, gets `{"id", "answer"}`.
`until` is when it lets its agent go on without that answer.
The hub sends `{"request", "message"}` and gets `{"request", "reply"}`.
"""

import asyncio
import itertools
import json
import math
import time
from typing import Any

from handoff_review.agents.interface import Payload
from handoff_review.connection import Connection
from handoff_review.hook.receiver import Receiver
from handoff_review.runtime.faults import BadEvent, log_fault
from handoff_review.wire import MAX_MESSAGE_BYTES


class Stream:
    def __init__(self, receiver: Receiver, connection: Connection) -> None:
        self._receiver = receiver
        self._connection = connection
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Payload]] = {}
        self._open = True

    async def serve(self) -> None:
        try:
            while not self._connection.stdin.at_eof():
                with log_fault("a plugin's message"):
                    if line := await self._read_line():
                        self._dispatch(self._receiver.decode(line))
        finally:
            self._open = False
            for reply in self._waiting.values():
                if not reply.done():
                    reply.set_exception(ConnectionError("the plugin has gone"))

    async def request(self, message: Payload) -> Payload:
        if not self._open:
            raise ConnectionError("the plugin has gone")
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send(request=number, message=message)
        try:
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    async def _read_line(self) -> bytes:
        try:
            return await self._connection.stdin.readline()
        except ValueError:
            raise BadEvent(f"it is over {MAX_MESSAGE_BYTES >> 20} MB") from None

    def _dispatch(self, message: dict[str, Any]) -> None:
        match {"at": 0, "until": 0} | message:
            case {"event": dict(), "at": int() | float(), "until": int() | float()}:
                # Tasks start in order, and the intake keeps that order within each session.
                self._receiver.app.tasks.spawn("a plugin's event", self._answer(message))
            case {"request": int(number), "reply": dict(fields)}:
                if (reply := self._waiting.get(number)) and not reply.done():
                    reply.set_result(fields)
            case {"id": int(number), "knock": True}:  # from `doctor`
                self._send(id=number, answer=None)
            case _:
                self._receiver.note_unreadable()
                raise BadEvent("it is neither an event nor a reply")

    async def _answer(self, message: dict[str, Any]) -> None:
        answer = None
        try:
            late = time.time() > message.get("until", math.inf)
            answer = await self._receiver.receive(
                message["event"], at=message.get("at"), late=late, link=self
            )
        finally:
            if "id" in message:
                self._send(id=message["id"], answer=answer)

    def _send(self, **message: object) -> None:
        self._connection.write(json.dumps(message).encode() + b"\n")
