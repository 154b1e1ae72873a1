"""A pygls server that can share its process with others: it answers every request, and never exits."""

import asyncio
import json
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound
from pygls.lsp.server import LanguageServer
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    lsp_method,
)

from handoff_review import __version__
from handoff_review.connection import Connection
from handoff_review.lsp.rpc import framing
from handoff_review.lsp.rpc.converter import CONVERTER, Json
from handoff_review.lsp.rpc.uris import SCHEME
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _, catalog
from handoff_review.text.translations import catalog_for, locale_of

_VERSION = LanguageServerProtocol.VERSION
_INITIALIZE_FIELDS = ("rootUri", "rootPath", "workspaceFolders", "locale", "initializationOptions")

# pygls can't turn off its own handlers, so ours get other names. Its documents split lines at form feeds,
# and its commands keep every result until the editor quits.
_ALIASES = {
    method: f"handoff/own/{method}"
    for method in (
        types.TEXT_DOCUMENT_DID_OPEN,
        types.TEXT_DOCUMENT_DID_CHANGE,
        types.TEXT_DOCUMENT_DID_CLOSE,
        types.WORKSPACE_EXECUTE_COMMAND,
    )
}


def error_for(refusal: Refusal, code: int = types.LSPErrorCodes.RequestFailed) -> JsonRpcException:
    return JsonRpcException(f"{refusal.message} {refusal.next_step}", code, refusal.as_json())


def malformed(cause: str) -> Refusal:
    return Refusal(
        Code.INVALID,
        _("The editor sent a message that can't be read: {cause}.", cause=cause),
        _("Update the editor's Handoff Review plugin, or its configuration."),
    )


class _EditorProtocol(LanguageServerProtocol):
    """Declares the capabilities that pygls can't work out from the handlers."""

    def __init__(self, server: LanguageServer, converter: Converter, commands: list[str]) -> None:
        super().__init__(server, converter)
        self._command_names = commands

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result = yield from super().lsp_initialize(params)
        result.capabilities.text_document_sync = types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        )
        result.capabilities.execute_command_provider = types.ExecuteCommandOptions(self._command_names)
        result.capabilities.workspace = types.WorkspaceOptions(
            workspace_folders=types.WorkspaceFoldersServerCapabilities(True, True),
            text_document_content=types.TextDocumentContentOptions([SCHEME]),
        )
        return result


class EditorServer(LanguageServer):
    """Reads and checks each message before pygls gets it, since pygls leaves a malformed one unanswered."""

    def __init__(self, connection: Connection, commands: list[str]) -> None:
        protocol = partial(_EditorProtocol, commands=commands)
        super().__init__("handoff", __version__, protocol_cls=protocol, converter_factory=lambda: CONVERTER)
        self.options: Json = {}  # the editor's `initializationOptions`
        self._connection = connection
        self._output = framing.MessageWriter(connection.write)
        self._methods = {types.SHUTDOWN}  # those that have a handler
        self._initialized = self._shut_down = self._exited = False
        self.protocol.set_writer(self._output, include_headers=False)

    def add_handler(self, method: str, handler: Callable[[Any], Any]) -> None:
        """The handler gets lsprotocol's type for a standard method, and JSON for one of ours."""
        self._methods.add(method)
        self.feature(_ALIASES.get(method, method))(handler)

    def report_server_error(self, error: Exception, source: object) -> None:
        """Does nothing: handlers report their own errors, without quoting the message."""

    async def serve(self) -> int:
        """Runs until the editor disconnects, and returns the exit status."""
        while not self._exited:
            try:
                message = json.loads(await framing.read_message(self._connection.stdin))
            except EOFError:
                return 0
            except framing.BadFraming:
                self._refuse(None, types.ErrorCodes.ParseError, _("it has no valid Content-Length header"))
                return 1
            except framing.TooLarge as skipped:
                if not skipped.is_document:  # Opening a huge file isn't an error, and no review holds one.
                    cause = _("The editor sent a message of over {n} MB.", n=framing.MAX_MESSAGE_BYTES >> 20)
                    refusal = Refusal(Code.TOO_LARGE, cause, _("Send less at once."))
                    self._send_error(None, error_for(refusal, types.ErrorCodes.InvalidRequest))
            except (ValueError, RecursionError):
                self._refuse(None, types.ErrorCodes.ParseError, _("it isn't JSON"))
            else:
                self._receive(message)
            await asyncio.sleep(0)  # Reading buffered input never yields to the hub's other tasks.
        return 0 if self._shut_down else 1

    def _receive(self, message: Any) -> None:
        match message:
            case {"method": str(method)} if isinstance(key := message.get("id"), str | int | None):
                self._receive_call(key, method, message.get("params"))
            case {"id": str(key)} if "method" not in message:  # pygls gives our requests string ids.
                self._receive_response(key, None if message.get("error") else message.get("result"))
            case {"result": _} | {"error": _}:
                pass  # A response to nothing that we sent.
            case {"id": str() | int() as key}:
                self._refuse(key, types.ErrorCodes.InvalidRequest, _("it isn't a JSON-RPC message"))
            case _:
                self._refuse(None, types.ErrorCodes.InvalidRequest, _("it isn't a JSON-RPC message"))

    def _receive_response(self, key: str, result: object) -> None:
        """An error or an unreadable result counts as null, which is also what a cancelled prompt returns."""
        try:
            response = self.protocol.structure_message({"jsonrpc": _VERSION, "id": key, "result": result})
        except JsonRpcException:
            response = JsonRPCResponseMessage(key, _VERSION, None)
        self.protocol.handle_message(response)

    def _receive_call(self, key: str | int | None, method: str, params: Any) -> None:
        if method == types.EXIT:
            self._exited = True  # pygls's own handler would end the hub.
        elif error := self._lifecycle_error(method):
            if key is not None:
                self._refuse(key, *error)
        elif method in self._methods:
            self._dispatch(key, method, params)
        elif key is not None:
            self._send_error(key, JsonRpcMethodNotFound.of(method))
        # Other notifications are dropped, even `$/cancelRequest`: a command that has begun can't be undone.

    def _lifecycle_error(self, method: str) -> tuple[int, str] | None:
        if not self._initialized and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, _("it came before `initialize`")
        if self._shut_down or (self._initialized and method == types.INITIALIZE):
            return types.ErrorCodes.InvalidRequest, _("it came after `shutdown`, or is a second `initialize`")
        return None

    def _dispatch(self, key: str | int | None, method: str, given: Any) -> None:
        try:
            params = _read_params(method, given)
        except Exception:
            cause = _("the parameters of {method} are invalid", method=method)
            if key is None:
                text = str(error_for(malformed(cause)))
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, text))
            else:
                self._refuse(key, types.ErrorCodes.InvalidParams, cause)
            return
        if method == types.INITIALIZE:
            self._initialized, options = True, params.initialization_options
            self.options = options if isinstance(options, dict) else {}
            # Set in the reading task, whose context every handler and background task inherits.
            catalog.set(catalog_for(params.locale or locale_of(self._connection.env)))
        self._shut_down = method == types.SHUTDOWN
        method = _ALIASES.get(method, method)
        self.protocol.handle_message(
            JsonRPCNotification(method, _VERSION, params)
            if key is None
            else JsonRPCRequestMessage(key, method, _VERSION, params)
        )

    def _refuse(self, key: str | int | None, code: int, cause: str) -> None:
        self._send_error(key, error_for(malformed(cause), code))

    def _send_error(self, key: str | int | None, error: JsonRpcException) -> None:
        """lsprotocol's response type would leave out a null id, which JSON-RPC requires."""
        body = {"jsonrpc": _VERSION, "id": key, "error": CONVERTER.unstructure(error.to_response_error())}
        self._output.write(json.dumps(body).encode())


def _read_params(method: str, given: Any) -> Any:
    if method == types.INITIALIZE:  # A field that we don't use is no reason to refuse an editor.
        used = {name: given.get(name) for name in _INITIALIZE_FIELDS}
        given = used | {"capabilities": given.get("capabilities") or {}}
    cls: Any = types.METHOD_TO_TYPES.get(method, (None,) * 3)[2]
    return given if cls is None or method == types.INITIALIZED else CONVERTER.structure(given, cls)
