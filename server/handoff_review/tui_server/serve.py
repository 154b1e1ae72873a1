"""One connected interface. Each line is JSON: a request, its answer, or `{}` to say that something changed.

The protocol is private: both ends are of one install.
"""

import asyncio
import json
import os
from contextlib import nullcontext, suppress
from hashlib import blake2b
from typing import Any

from handoff_review.commands.application import Application
from handoff_review.connection import Connection
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of
from handoff_review.tui_server.requests import Requests, refusal_json

_PAUSE_SECONDS = 0.15  # between two notices of a change
_POLL_SECONDS = 3  # how soon a file that another program changed shows
_MAX_PAUSE_SECONDS = 5


async def serve(connection: Connection, app: Application) -> int:
    catalog.set(catalog_for(locale_of(connection.env)))
    requests = Requests(app, Caller("cli", connection.cwd, connection.env, connection.pid))
    changed = asyncio.Event()
    # An agent that proposes items is told whether anyone is there to decide them.
    here = await app.timelines.workspace_of(connection.cwd) if os.path.isdir(connection.cwd) else None
    attached = app.items.batches.editor_attached(here) if here else nullcontext()
    with attached, app.events.subscribed(lambda _update: changed.set()):
        async with asyncio.TaskGroup() as tasks:
            announcing = tasks.create_task(_announce(connection, app, changed))
            while line := await connection.stdin.readline():
                tasks.create_task(_answer(connection, requests, json.loads(line)))
            announcing.cancel()
    return 0


async def _announce(connection: Connection, app: Application, changed: asyncio.Event) -> None:
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _POLL_SECONDS)
        changed.clear()
        connection.write(b"{}\n")
        await connection.drain()
        # Computing a session's changes delays its agent's hooks, so slow ones are asked for less often.
        await asyncio.sleep(_PAUSE_SECONDS + min(app.reviews.cache.last_effort * 10, _MAX_PAUSE_SECONDS))


async def _answer(connection: Connection, requests: Requests, asked: dict[str, Any]) -> None:
    """A result whose digest the client already has isn't sent again."""
    try:
        result = await requests.methods[asked["method"]](**asked["params"])
        digest = blake2b(json.dumps(result).encode(), digest_size=8).hexdigest()
        answer = {"digest": digest, "result": None if digest == asked.get("known") else result}
    except Exception as error:
        answer = {"error": refusal_json(as_refusal(error), asked["params"])}
    connection.write(json.dumps({"id": asked["id"], **answer}).encode() + b"\n")
