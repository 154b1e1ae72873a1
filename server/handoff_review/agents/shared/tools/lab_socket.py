"""The hub's end of `run`: a socket that serves one turn of one reviewer, and nothing else of the hub.

Each connection is one call: a line of JSON with its arguments, and a line back. Hanging up stops the command.
"""

import asyncio
import json
import os
import secrets
import socket
import tempfile
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

MAX_CALL_BYTES = 8 << 20

# Takes the model's unchecked arguments. Returns the text for it, and whether that is an error.
Answer = Callable[[object], Coroutine[Any, Any, tuple[str, bool]]]


@asynccontextmanager
async def lab_socket(folder: Path, answer: Answer) -> AsyncIterator[Path]:
    """On leaving, the socket is gone and no command is still running."""
    calls: set[asyncio.Task[None]] = set()

    def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        calls.add(call := asyncio.create_task(_serve(reader, writer, answer)))
        call.add_done_callback(calls.discard)

    path = folder / f"{secrets.token_hex(6)}.sock"
    server = await asyncio.start_unix_server(connected, sock=_bound_at(path), limit=MAX_CALL_BYTES)
    try:
        yield path
    finally:
        server.close()
        path.unlink(missing_ok=True)
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)


def _bound_at(path: Path) -> socket.socket:
    """Through a short link: a socket's path can't be much over 100 bytes, and threads share one `chdir`."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with tempfile.TemporaryDirectory(prefix="handoff-", dir="/tmp") as short:
        os.symlink(path.parent, f"{short}/to")
        listener.bind(f"{short}/to/{path.name}")
    return listener


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, answer: Answer) -> None:
    with closing(writer), suppress(ConnectionError):
        try:
            arguments = json.loads(await reader.readline())
        except (ValueError, RecursionError):
            await _reply(writer, f"A call is one line of JSON, of at most {MAX_CALL_BYTES >> 20} MiB.", True)
            # Closing with its input unread would reset the connection before the answer is read.
            while await reader.read(1 << 16):
                pass
            return
        work, hung_up = asyncio.create_task(answer(arguments)), asyncio.create_task(reader.read(1))
        try:
            await asyncio.wait([work, hung_up], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                await _reply(writer, *work.result())
        finally:
            work.cancel()
            hung_up.cancel()
            await asyncio.gather(work, hung_up, return_exceptions=True)


async def _reply(writer: asyncio.StreamWriter, text: str, failed: bool) -> None:
    writer.write(json.dumps({"text": text, "failed": failed}).encode() + b"\n")
    await writer.drain()
