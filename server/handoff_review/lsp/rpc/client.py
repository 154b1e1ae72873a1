"""The editor's end of a connection: what it supports, and requests and tasks that end with the connection."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cached_property
from typing import Any

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]  # public, but no `__all__`

from handoff_review.commands.application import Application
from handoff_review.lsp.documents.buffers import Buffer, ColumnCodec
from handoff_review.lsp.rpc.converter import Json
from handoff_review.lsp.rpc.server import EditorServer


class Client:
    """Standard messages go through the typed methods of `server`; `notify` and `send` are for our own."""

    def __init__(self, server: EditorServer, app: Application) -> None:
        self.server = server
        self._app = app
        self._tasks: set[asyncio.Task[None]] = set()
        self._disconnected = asyncio.get_running_loop().create_future()

    @cached_property
    def columns(self) -> ColumnCodec:
        return ColumnCodec(self.server.workspace.position_encoding or "utf-16")

    def supports(self, capability: str) -> bool:
        return bool(get_capability(self.server.client_capabilities, capability))

    @property
    def is_plugin(self) -> bool:
        return bool(self.server.options.get("plugin"))

    @property
    def draws_threads(self) -> bool:
        return bool(self.server.options.get("threads"))

    @property
    def shows_findings(self) -> bool:
        """It reports its cursor's moves, and brings a finding into view in its own way."""
        return bool(self.server.options.get("currentFinding"))

    @property
    def reads_virtual(self) -> bool:
        return self.is_plugin or self.supports("workspace.text_document_content")

    def notify(self, method: str, params: Json) -> None:
        self.server.protocol.notify(method, params)

    def send(self, method: str, params: Json) -> Future[Any]:
        return self.server.protocol.send_request(method, params)

    async def result_of(self, request: Future[Any]) -> Any:
        """None if the editor answers with an error or disconnects, as if the person had cancelled."""
        response = asyncio.wrap_future(request)
        await asyncio.wait([response, self._disconnected], return_when=asyncio.FIRST_COMPLETED)
        return response.result() if response.done() and not response.cancelled() else None

    def cancel_requests(self) -> None:
        self._disconnected.set_result(None)

    def spawn(self, what: str, work: Coroutine[Any, Any, object]) -> None:
        task = self._app.tasks.spawn(what, work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def workspace_edit(self, buffer: Buffer, edits: list[types.TextEdit]) -> types.WorkspaceEdit:
        """Names the buffer's version if the editor checks it, so that newer typing is never overwritten."""
        if self.supports("workspace.workspace_edit.document_changes"):
            document = types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version)
            return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])
        return types.WorkspaceEdit(changes={buffer.uri: edits})

    async def apply_edit(self, edit: types.WorkspaceEdit) -> bool:
        result = await self.result_of(self.server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit)))
        return bool(result and result.applied)
