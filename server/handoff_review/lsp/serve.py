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
from handoff_review.runtime.event_bus import Update
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.views.elements import Action, Notice


class _TreeParams(Params):
    view: str
    parent: str | None = None
    filters: dict[str, list[str]] | None = None


class _ThreadsParams(Params):
    uri: str | None = None
    sides: bool = False


class _CompleteParams(Params):
    words: list[str]


async def serve(connection: Connection, app: Application) -> int:
    return await EditorConnection(connection, app).serve()


class EditorConnection:
    def __init__(self, connection: Connection, app: Application) -> None:
        self._connection, self._app = connection, app
        self._server = EditorServer(connection, [to_lsp.PREFIX + name for name in NAMES])
        self._client = Client(self._server, app)
        caller = Caller("lsp", connection.cwd, connection.env, connection.pid)
        self._editor = editor = Editor(self._client, app, caller, self._perform, self._refresh_views)
        self._sheets = sheets = Sheets(editor)
        self._commands = Commands(editor, sheets)
        self._publisher = Publisher(editor, sheets)
        self._features = DocumentFeatures(editor, sheets)
        self._syncing = DocumentSync(editor, sheets, self._publisher)
        self._attachments = ExitStack()
        self._started = False
        self._register()

    def _register(self) -> None:
        features, syncing = self._features, self._syncing
        handlers: dict[str, Callable[[Any], Any]] = {
            types.INITIALIZE: self._open_folders,
            types.INITIALIZED: self._initialized,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._open_folders,
            types.WORKSPACE_EXECUTE_COMMAND: self._execute,
            types.WORKSPACE_TEXT_DOCUMENT_CONTENT: features.content,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: self._publisher.progress.cancel,
            types.TEXT_DOCUMENT_DID_OPEN: syncing.opened,
            types.TEXT_DOCUMENT_DID_CHANGE: syncing.changed,
            types.TEXT_DOCUMENT_DID_SAVE: syncing.saved,
            types.TEXT_DOCUMENT_DID_CLOSE: syncing.closed,
            types.TEXT_DOCUMENT_CODE_LENS: features.code_lens,
            types.TEXT_DOCUMENT_CODE_ACTION: features.code_action,
            types.TEXT_DOCUMENT_HOVER: features.hover,
            types.TEXT_DOCUMENT_FOLDING_RANGE: features.folding_range,
            "handoff/tree": self._tree,
            "handoff/threads": self._threads,
            "handoff/commands": self._command_list,
            "handoff/complete": self._complete,
            "handoff/focus": self._focus,
        }
        for method, handler in handlers.items():
            self._server.add_handler(method, self._guarded(handler))

    def _guarded(self, handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """A request's fault goes into its answer. A notification has none, so the person is told."""

        async def answer(params: Any) -> Any:
            try:
                await self._editor.ready.wait()
                return await handler(params)
            except Exception as error:
                raise error_for(as_refusal(error)) from None

        def heed(params: Any) -> None:
            try:
                handler(params)
            except Exception as error:
                refusal = as_refusal(error)
                self._editor.say(Notice(f"{refusal.message} {refusal.next_step}", "bad"))

        return answer if inspect.iscoroutinefunction(handler) else heed

    async def serve(self) -> int:
        try:
            with self._app.events.subscribed(self._hear):
                return await self._server.serve()
        finally:
            self._syncing.close_all()
            await self._commands.finish()
            self._client.close()
            self._attachments.close()
            self._editor.temp_files.close()

    def _hear(self, change: Update) -> None:
        if self._started:
            self._publisher.hear(change)

    async def _perform(self, action: Action) -> object:
        return await self._commands.perform(action)

    def _refresh_views(self) -> None:
        self._publisher.refresh_views()

    def _open_folders(self, params: object) -> None:
        workspace = self._server.workspace
        named = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        self._client.spawn("opening folders", self._attach(list(filter(None, map(uris.path_of, named)))))

    async def _attach(self, folders: list[str]) -> None:
        try:
            await self._editor.open_folders(folders)
        finally:
            self._editor.ready.set()
        self._attachments.close()
        for workspace in self._editor.window.roots:
            self._attachments.enter_context(self._sheets.batches.editor_attached(workspace))
        self._publisher.refresh_views()

    async def _initialized(self, params: object) -> None:
        if not self._started:
            self._started = True
            self._publisher.start(self._connection.drain)

    async def _execute(self, params: types.ExecuteCommandParams) -> Any:
        arguments = params.arguments or [None]
        if len(arguments) > 1:
            raise malformed(_("a command takes one object"))
        return await self._commands.execute(params.command, arguments[0])

    async def _tree(self, params: object) -> list[Json]:
        asked, editor = read(_TreeParams, params), self._editor
        nodes = await trees.nodes(editor, asked.view, asked.parent, asked.filters)
        return [
            to_lsp.node(
                each,
                editor.uri_of(shown) if (shown := each.file or each.document) else None,
                trees.click_of(each),
            )
            for each in nodes
        ]

    async def _threads(self, params: object) -> list[Json]:
        asked = read(_ThreadsParams, params)
        return await self._features.threads(asked.uri, sides=asked.sides)

    async def _command_list(self, params: object) -> list[Json]:
        return await status.command_list(self._editor, self._sheets)

    async def _complete(self, params: object) -> list[str]:
        return await completion.completions(self._editor, read(_CompleteParams, params).words)

    def _focus(self, params: object) -> None:
        place = read(Cursor, params).place(self._editor)
        if place and not self._sheets.batch_in(place.document):
            self._editor.window.focus = place
            self._publisher.focus_changed()
