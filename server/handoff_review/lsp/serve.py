"""`handoff lsp`: one pygls server for each editor, inside the hub."""

import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from lsprotocol import types

from handoff_review.commands.application import Application
from handoff_review.connection import Connection
from handoff_review.lsp import trees
from handoff_review.lsp.commands import completion
from handoff_review.lsp.commands.context import Cursor, Params
from handoff_review.lsp.commands.execute import NAMES, Commands, read
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.features import DocumentFeatures
from handoff_review.lsp.publish import status
from handoff_review.lsp.publish.publisher import Publisher
from handoff_review.lsp.rpc import to_lsp, uris
from handoff_review.lsp.rpc.client import Client
from handoff_review.lsp.rpc.converter import Json
from handoff_review.lsp.rpc.server import EditorServer, error_for, malformed
from handoff_review.lsp.sheets import Sheets
from handoff_review.lsp.sync import DocumentSync
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.views.elements import Notice


class _TreeParams(Params):
    view: str
    parent: str | None = None
    filters: dict[str, list[str]] | None = None


class _ThreadsParams(Params):
    uri: str | None = None
    sides: bool = False


class _SelectParams(Params):
    at: Cursor | None = None
    finding: str | None = None


class _CompleteParams(Params):
    words: list[str]


async def serve(connection: Connection, app: Application) -> int:
    return await EditorConnection(connection, app).serve()


class EditorConnection:
    """Builds the parts that serve one editor, and routes each LSP method to one of them."""

    def __init__(self, connection: Connection, app: Application) -> None:
        self._server = EditorServer(connection, [to_lsp.PREFIX + name for name in NAMES])
        self._client = Client(self._server, app)
        self._editor: Editor = Editor(
            self._client,
            app,
            Caller("lsp", connection.cwd, connection.env, connection.pid),
            perform=lambda action: self._commands.perform(action),
            refresh_views=lambda: self._publisher.refresh_views(),
            finding_changed=lambda: self._publisher.finding_changed(),
        )
        self._sheets = Sheets(self._editor)
        self._commands: Commands = Commands(self._editor, self._sheets)
        self._publisher: Publisher = Publisher(self._editor, self._sheets, connection.drain)
        self._features = DocumentFeatures(self._editor, self._sheets)
        self._sync = DocumentSync(self._editor, self._sheets, self._publisher)
        self._attachments = ExitStack()
        handlers: dict[str, Callable[[Any], Any]] = {
            types.INITIALIZE: self._open_folders,
            types.INITIALIZED: self._publisher.start,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._open_folders,
            types.WORKSPACE_EXECUTE_COMMAND: self._execute,
            types.WORKSPACE_TEXT_DOCUMENT_CONTENT: self._features.content,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: self._publisher.progress.cancel,
            types.TEXT_DOCUMENT_DID_OPEN: self._sync.opened,
            types.TEXT_DOCUMENT_DID_CHANGE: self._sync.changed,
            types.TEXT_DOCUMENT_DID_SAVE: self._sync.saved,
            types.TEXT_DOCUMENT_DID_CLOSE: self._sync.closed,
            types.TEXT_DOCUMENT_CODE_LENS: self._features.code_lens,
            types.TEXT_DOCUMENT_CODE_ACTION: self._features.code_action,
            types.TEXT_DOCUMENT_HOVER: self._features.hover,
            types.TEXT_DOCUMENT_FOLDING_RANGE: self._features.folding_range,
            "handoff/tree": self._tree,
            "handoff/threads": self._threads,
            "handoff/commands": self._command_list,
            "handoff/complete": self._complete,
            "handoff/focus": self._focus,
            "handoff/select": self._select,
        }
        for method, handler in handlers.items():
            self._server.add_handler(method, self._guarded(handler))

    def _guarded(self, handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Reports a coroutine's error in the response, and a plain function's as a message to the person."""

        async def on_request(params: Any) -> Any:
            try:
                await self._editor.ready.wait()
                return await handler(params)
            except Exception as error:
                raise error_for(as_refusal(error)) from None

        def on_notification(params: Any) -> None:
            try:
                handler(params)
            except Exception as error:
                refusal = as_refusal(error)
                self._editor.say(Notice(refusal.message, "bad", advice=refusal.next_step))

        return on_request if inspect.iscoroutinefunction(handler) else on_notification

    async def serve(self) -> int:
        try:
            with self._editor.app.events.subscribed(self._publisher.on_update):
                return await self._server.serve()
        finally:
            self._sync.close_all()
            await self._commands.finish()
            self._client.close()
            self._attachments.close()
            self._editor.temp_files.close()

    def _open_folders(self, params: object) -> None:
        workspace = self._server.workspace
        folders = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        self._client.spawn("opening folders", self._attach(list(filter(None, map(uris.path_of, folders)))))

    async def _attach(self, folders: list[str]) -> None:
        try:
            await self._editor.open_folders(folders)
        finally:
            self._editor.ready.set()
        self._attachments.close()
        for workspace in self._editor.window.roots:
            self._attachments.enter_context(self._sheets.batches.editor_attached(workspace))
        self._publisher.refresh_views()

    async def _execute(self, params: types.ExecuteCommandParams) -> Any:
        arguments = params.arguments or [None]
        if len(arguments) > 1:
            raise malformed(_("a command takes one object"))
        return await self._commands.execute(params.command, arguments[0])

    async def _tree(self, params: object) -> list[Json]:
        query = read(_TreeParams, params)
        nodes = await trees.nodes(self._editor, query.view, query.parent, query.filters)
        return [to_lsp.node(each, self._editor.uri_of, trees.click_of(each)) for each in nodes]

    async def _threads(self, params: object) -> list[Json]:
        query = read(_ThreadsParams, params)
        return await self._features.threads(query.uri, sides=query.sides)

    async def _command_list(self, params: object) -> list[Json]:
        return await status.command_list(self._editor, self._sheets)

    async def _complete(self, params: object) -> list[str]:
        return await completion.completions(self._editor, read(_CompleteParams, params).words)

    def _select(self, params: object) -> None:
        chosen = read(_SelectParams, params)
        if chosen.finding:
            self._editor.finding.choose(chosen.finding)
        elif chosen.at and (place := chosen.at.place(self._editor)):
            buffer = self._editor.buffers.get(chosen.at.uri)
            self._editor.finding.cursor_moved(place, buffer.lines if buffer else [])

    def _focus(self, params: object) -> None:
        place = read(Cursor, params).place(self._editor)
        self._sheets.focus = place
        if place and not self._sheets.batch_in(place.document):
            self._editor.window.focus = place
            self._publisher.focus_changed()
