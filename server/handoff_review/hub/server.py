"""Accepting relays, handing each to its front end, and deciding when to exit."""

import asyncio
import importlib
import json
import logging
import os
import signal
import socket
import struct
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import handoff_review
from handoff_review import places, wire
from handoff_review.commands.application import Application
from handoff_review.connection import Connection, read_frame
from handoff_review.hook import serve as hook
from handoff_review.hub.wiring import Wiring, build
from handoff_review.runtime.faults import as_refusal, store_in_doubt
from handoff_review.store.database import find_damage
from handoff_review.store.salvage import replace_damaged_store
from handoff_review.store.schema import STORE_NAME

log = logging.getLogger(__name__)

FrontEnd = Callable[[Connection, Application], Awaitable[int]]

_IDLE_SECONDS = 600
_TICK_SECONDS = 2
_STOP_SECONDS = 4
_HEADER_SECONDS = 20


class Hub:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._wiring: Wiring | None = None
        self._front_ends: dict[str, FrontEnd] = {}
        self._clients: list[Connection] = []
        self._last_use = time.monotonic()
        self._install = _identity(handoff_review.__file__)
        self._lock = _identity(places.lock_file())
        self._served = False
        self._damaged = False
        self._stopping = asyncio.Event()

    async def serve(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        server = await asyncio.start_unix_server(self._accept, sock=self._listener, backlog=1024)
        while not self._stopping.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _TICK_SECONDS)
            await self._tick()
        server.close()
        if self._wiring:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wiring.close(), _STOP_SECONDS)
            if self._damaged:
                replace_damaged_store(self._wiring.app.folder)

    async def _tick(self) -> None:
        if self._wiring and store_in_doubt.is_set():
            store_in_doubt.clear()
            self._damaged = bool(await asyncio.to_thread(find_damage, self._wiring.app.folder / STORE_NAME))
        if self._wiring:
            await self._wiring.tick()
        working = bool(self._wiring and self._wiring.is_working())
        if working or self._clients:
            self._last_use = time.monotonic()
        answering = any(client.front_end == "cli" for client in self._clients)
        outdated = _identity(handoff_review.__file__) != self._install
        if (
            self._damaged
            or time.monotonic() - self._last_use > _IDLE_SECONDS
            or _identity(places.lock_file())[:1] != self._lock[:1]  # our folder was deleted
            or ((outdated or not self._wiring) and not working and not answering and self._served)
        ):
            self._stopping.set()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            if _peer_uid(writer.get_extra_info("socket")) != os.getuid():
                return
            _kind, header = await asyncio.wait_for(read_frame(reader), _HEADER_SECONDS)
            connection = Connection(header, reader, writer)
            if not self._stopping.is_set():
                await self._serve_client(connection)
        except (asyncio.IncompleteReadError, ConnectionError, TimeoutError, KeyError, ValueError):
            log.warning("A connection didn't start with a relay's header")
        finally:
            writer.close()

    async def _serve_client(self, connection: Connection) -> None:
        self._served = True
        self._clients.append(connection)
        connection.send(wire.HELLO)
        listening = asyncio.create_task(connection.listen())
        try:
            wiring = self._wiring = self._wiring or build()
            front_end = await self._front_end(connection.front_end, wiring)
            await wiring.spool.drain()
            status = await front_end(connection, wiring.app)
        except Exception as error:
            refusal = as_refusal(error)
            if "--json" in connection.arguments:
                connection.write(json.dumps({"error": refusal.as_json()}).encode() + b"\n")
            else:
                connection.write_error(f"{refusal.code}: {refusal.message}\n{refusal.next_step}\n".encode())
            status = 2
        finally:
            listening.cancel()
            self._clients.remove(connection)
            self._last_use = time.monotonic()
        connection.send(wire.EXIT, str(status).encode())

    async def _front_end(self, name: str, wiring: Wiring) -> FrontEnd:
        """Imported on first use, in a thread: pygls and mcp each take about a second to import."""
        if name == "hook":
            return partial(hook.serve, spool=wiring.spool)
        if name not in self._front_ends:
            module = f"handoff_review.{name}.serve"
            self._front_ends[name] = (await asyncio.to_thread(importlib.import_module, module)).serve
        return self._front_ends[name]


def _identity(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_ctime_ns


def _peer_uid(peer: socket.socket) -> int:
    if sys.platform == "linux":
        return int(struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1])
    # LOCAL_PEERCRED, whose struct xucred starts with a version and the uid.
    return int(struct.unpack_from("2I", peer.getsockopt(0, 1, 76))[1])
