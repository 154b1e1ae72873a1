"""What one editor can do, and the messages that every part of the door sends it."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from lsprotocol import types

from handoff_review.commands.application import Application
from handoff_review.lsp.documents.buffers import Buffer, ColumnCodec
from handoff_review.lsp.rpc.server import EditorServer, dig

Json = dict[str, Any]


class Client:
    def __init__(self, server: EditorServer, app: Application) -> None:
        self._protocol = server.protocol
        self._app = app
        self._tasks: set[asyncio.Task[None]] = set()
        self._gone = asyncio.get_running_loop().create_future()
        self.columns = ColumnCodec("utf-16")

    def can(self, capability: str) -> bool:
        return dig(self._protocol.offered, f"capabilities.{capability}") not in (None, False)

    def option(self, name: str) -> object:
        return dig(self._protocol.offered, f"initializationOptions.{name}")

    @property
    def is_plugin(self) -> bool:
        return bool(self.option("plugin"))

    @property
    def reads_virtual(self) -> bool:
        return self.is_plugin or self.can("workspace.textDocumentContent")

    def notify(self, method: str, params: Json) -> None:
        self._protocol.notify(method, params)

    async def request(self, method: str, params: Json | None = None) -> Any:
        """None if the editor refuses, as it would for a person who backed out."""
        answer = self._protocol.send_request_async(method, params)
        await asyncio.wait([answer, self._gone], return_when=asyncio.FIRST_COMPLETED)
        return answer.result() if answer.done() and not (answer.cancelled() or answer.exception()) else None

    def cancel_requests(self) -> None:
        self._gone.set_result(None)

    def send(self, method: str, params: Json | None = None) -> None:
        """A request whose answer doesn't matter."""
        self._protocol.send_request(method, params)

    def spawn(self, what: str, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """Work that ends with the connection."""
        task = self._app.tasks.spawn(what, work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def workspace_edit(self, buffer: Buffer, edits: list[Json]) -> Json:
        """With the buffer's version where the editor checks it, so that newer typing is never overwritten."""
        if self.can("workspace.workspaceEdit.documentChanges"):
            document = {"uri": buffer.uri, "version": buffer.version}
            return {"documentChanges": [{"textDocument": document, "edits": edits}]}
        return {"changes": {buffer.uri: edits}}

    async def apply_edit(self, edit: Json) -> bool:
        answer = await self.request(types.WORKSPACE_APPLY_EDIT, {"edit": edit})
        return bool(dig(answer, "applied"))
