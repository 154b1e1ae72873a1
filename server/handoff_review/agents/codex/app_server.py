"""Codex's app server: the one that its sessions share, or a private one for a single question."""

import contextlib
import itertools
import json
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from websockets import WebSocketException
from websockets.asyncio.client import unix_connect

from handoff_review import __version__
from handoff_review.agents.codex.home import Home
from handoff_review.agents.shared.process import Launch, running

Message = dict[str, Any]


class ServerError(Exception):
    """The server refused a request, and so didn't carry it out."""


class AppServer:
    """A client that sends one request at a time. It leaves the server's approval requests to the person."""

    def __init__(self, send: Callable[[str], Awaitable[None]], incoming: AsyncIterator[Message]) -> None:
        self._send = send
        self._incoming = incoming
        self._numbers = itertools.count()
        self._notifications: deque[Message] = deque()

    async def greet(self) -> None:
        await self.request("initialize", clientInfo={"name": "handoff_review", "version": __version__})
        await self._send(json.dumps({"method": "initialized"}))

    async def request(self, method: str, **params: object) -> Any:
        number = next(self._numbers)
        await self._send(json.dumps({"id": number, "method": method, "params": params}))
        async for message in self._incoming:
            if "method" in message:
                self._notifications.append(message)
            elif message.get("id") == number and "error" in message:
                raise ServerError(message["error"].get("message"))
            elif message.get("id") == number:
                return message["result"]
        raise ConnectionError("Codex's server closed the connection.")

    async def notifications(self) -> AsyncIterator[Message]:
        while self._notifications:
            yield self._notifications.popleft()
        async for message in self._incoming:
            yield message

    async def status_of(self, session: str) -> str:
        """Either "idle" or "active" for a session that runs in this server."""
        return str((await self.request("thread/read", threadId=session))["thread"]["status"]["type"])


@contextlib.asynccontextmanager
async def shared_server(home: Home) -> AsyncIterator[AppServer]:
    """Raises OSError if no server is running, or if it disconnects."""
    try:
        # The link's own path may be too long for a socket.
        path = str(home.socket.resolve())
        async with unix_connect(path, compression=None, max_size=None, ping_interval=None) as socket:
            server = AppServer(socket.send, (json.loads(frame) async for frame in socket))
            await server.greet()
            yield server
    except WebSocketException as error:
        raise ConnectionError(str(error)) from None


async def ask_private_server(launch: Launch, method: str, **params: object) -> Any:
    """`launch` runs `codex app-server`."""
    async with running(launch) as process:

        async def send(text: str) -> None:
            process.send(f"{text}\n")

        server = AppServer(send, process.messages())
        try:
            await server.greet()
            return await server.request(method, **params)
        except ConnectionError:
            raise ServerError(await process.exit_reason()) from None
