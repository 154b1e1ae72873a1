"""`handoff hook AGENT`: one event and its answer, or a plugin's long connection."""

import asyncio
import json
import time

from handoff_review import wire
from handoff_review.commands.application import Application
from handoff_review.connection import Connection
from handoff_review.hook.receiver import Receiver
from handoff_review.hook.spool import Spool
from handoff_review.hook.stream import Stream
from handoff_review.runtime.faults import log_fault
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of


async def serve(connection: Connection, app: Application, spool: Spool) -> int:
    with log_fault("a hook"):
        catalog.set(catalog_for(locale_of(connection.env)))
        receiver = Receiver(app, connection)
        if "--stream" in connection.arguments:
            await Stream(receiver, connection).serve()
        else:
            await _answer_event(receiver, connection, spool)
    return 0


async def _answer_event(receiver: Receiver, connection: Connection, spool: Spool) -> None:
    # Decode before marking it as seen: a truncated event may still arrive complete through the spool.
    payload = receiver.decode(await asyncio.wait_for(connection.stdin.read(), wire.HOOK_WAIT_SECONDS))
    if spool.is_first_sight(connection.at):
        late = time.time() - connection.at > wire.HOOK_WAIT_SECONDS or connection.gone.is_set()
        answer = await receiver.receive(payload, at=connection.at, late=late)
        if answer is not None:
            connection.write(json.dumps(answer).encode())
