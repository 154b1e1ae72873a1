"""The connection to the hub, which is made again when the hub goes."""

import asyncio
import json
import socket
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from handoff_review import wire
from handoff_review.connection import read_frame
from handoff_review.relay.channel import Channel, NoHub
from handoff_review.text.i18n import _

Json = dict[str, Any]
_RETRY_SECONDS = 1
_PATIENCE_SECONDS = 30  # later keys wait for some answers


class Refused(Exception):
    def __init__(self, message: str, buttons: list[Json] | None = None) -> None:
        super().__init__(message)
        self.buttons = buttons or []


class HubClient:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._writer: asyncio.StreamWriter | None = None
        self._answers: dict[int, asyncio.Future[Json]] = {}
        self._ids = count()
        self.connected = asyncio.Event()

    async def stay_connected(self, channel: Channel | None) -> None:
        while True:
            with suppress(NoHub, ConnectionError, asyncio.IncompleteReadError):
                await self._listen(channel or await asyncio.to_thread(Channel.open, "tui_server", [], wait=5))
            channel = None
            self._changed()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _listen(self, channel: Channel) -> None:
        reader, self._writer = await asyncio.open_unix_connection(
            sock=socket.socket(fileno=channel.socket.detach())
        )
        self.connected.set()
        self._changed()
        try:
            while True:
                kind, data = await read_frame(reader)
                if kind == wire.STDERR:
                    self._fail(data.decode(errors="replace"))
                elif kind == wire.STDOUT:
                    self._take(json.loads(data))
        finally:
            self.connected.clear()
            self._writer.close()
            self._fail(_("The hub stopped before it answered. Check whether that was done."))

    def _take(self, message: Json) -> None:
        if not message:
            self._changed()
        elif (answer := self._answers.pop(message["id"], None)) and not answer.done():
            answer.set_result(message)

    def give_up(self) -> None:
        """Nothing waits for the hub from now on."""
        self.connected.clear()
        self._fail("")

    def _fail(self, message: str) -> None:
        for key in list(self._answers):
            self._take({"id": key, "error": {"message": message}})

    def send(self, method: str, params: Json, known: str = "") -> asyncio.Future[Json]:
        """It leaves at once, so the hub gets requests in the order of the keys."""
        if not self._writer or not self.connected.is_set():
            raise Refused(_("The hub is starting again. Try once more in a moment."))
        key = next(self._ids)
        self._answers[key] = answer = asyncio.get_running_loop().create_future()
        silence = {"id": key, "error": {"message": _("The hub hasn't answered yet.")}}
        timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._take, silence)
        answer.add_done_callback(lambda _answer: timer.cancel())
        request = {"id": key, "method": method, "params": params, "known": known}
        self._writer.write(wire.frame(wire.STDIN, json.dumps(request).encode() + b"\n"))
        return answer

    async def ask(self, method: str, **params: object) -> Any:
        return result_of(await self.send(method, params))

    async def ask_if_changed(self, method: str, known: str, **params: object) -> tuple[Any, str]:
        """The result and its digest. The result is None if its digest is `known`."""
        answer = await self.send(method, params, known)
        return result_of(answer), answer["digest"]


def result_of(answer: Json) -> Any:
    if "error" in answer:
        raise Refused(**answer["error"])
    return answer["result"]
