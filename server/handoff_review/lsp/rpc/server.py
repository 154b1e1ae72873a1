"""pygls's protocol, made fit to share a process: every request is answered, and nothing exits or logs."""

import asyncio
import json
from collections.abc import Callable, Generator
from typing import Any

import attrs
from cattrs import Converter
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    lsp_method,
)

from handoff_review import __version__
from handoff_review.lsp.rpc import framing
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

SCHEME = "handoff"

# Making its hooks takes longer than all the rest of a connection's start.
_CONVERTER = converters.get_converter()

# We keep documents ourselves, since pygls splits lines at form feeds too.
_REPLACED = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_EXECUTE_COMMAND,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL,
)


def error_for(refusal: Refusal, code: int = types.LSPErrorCodes.RequestFailed) -> JsonRpcException:
    return JsonRpcException(f"{refusal.message} {refusal.next_step}", code, refusal.as_json())


def malformed(cause: str) -> Refusal:
    return Refusal(
        Code.INVALID,
        _("The editor sent a message that can't be read: {cause}.", cause=cause),
        _("Update the editor's Handoff Review plugin, or its configuration."),
    )


def _too_large() -> Refusal:
    return Refusal(
        Code.TOO_LARGE,
        _("The editor sent a message of over {n} MB.", n=framing.MAX_MESSAGE_BYTES >> 20),
        _("Send less at once."),
    )


class Protocol(LanguageServerProtocol):
    """Incoming LSP parameters are lsprotocol's types. Our own methods', and all that goes out, are JSON."""

    def __init__(self, server: LanguageServer, converter: Converter) -> None:
        super().__init__(server, converter)
        self.offered: dict[str, Any] | None = None  # the parameters of `initialize`, as they came
        self.commands: list[str] = []
        self.send_bytes: Callable[[bytes], None] = lambda data: None
        self.on_offer: Callable[[dict[str, Any]], None] = lambda offered: None
        self._exited = False
        for method in _REPLACED:
            del self.fm.builtin_features[method]

    async def serve(self, stream: asyncio.StreamReader) -> int:
        """Until the editor goes. Returns the exit status."""
        while not self._exited:
            try:
                message = json.loads(await framing.read_message(stream))
            except EOFError:
                return 0
            except framing.BadFraming:
                self._refuse(None, types.ErrorCodes.ParseError, _("it has no valid Content-Length header"))
                return 1
            except framing.TooLarge as skipped:
                if not skipped.is_document:  # Opening a huge file is no fault, and no review holds one.
                    self._send_error(None, _too_large(), types.ErrorCodes.InvalidRequest)
            except (ValueError, RecursionError):
                self._refuse(None, types.ErrorCodes.ParseError, _("it isn't JSON"))
            else:
                self.handle_message(message)
            await asyncio.sleep(0)  # Reading what is already buffered would never let the hub's others in.
        return 0 if self._shutdown else 1

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result = yield from super().lsp_initialize(params)
        capabilities = result.capabilities
        capabilities.execute_command_provider = types.ExecuteCommandOptions(self.commands)
        capabilities.workspace = types.WorkspaceOptions(
            workspace_folders=types.WorkspaceFoldersServerCapabilities(True, True),
            text_document_content=types.TextDocumentContentOptions([SCHEME]),
        )
        return result

    def handle_message(self, message: Any) -> None:
        match message:
            case {"method": str(method)} if isinstance(key := message.get("id"), str | int | None):
                self._take_call(key, method, message.get("params"))
            case {"id": str() | int() as key} if key in self._result_types:
                error = message.get("error") and types.ResponseError(types.ErrorCodes.InternalError, "")
                self._handle_response(key, message.get("result"), error or None)
            case {"result": _} | {"error": _}:
                pass  # An answer to a question that was dropped.
            case {"id": str() | int() as key}:
                self._refuse(key, types.ErrorCodes.InvalidRequest, _("it isn't a JSON-RPC message"))
            case _:
                self._refuse(None, types.ErrorCodes.InvalidRequest, _("it isn't a JSON-RPC message"))

    def _take_call(self, key: str | int | None, method: str, params: Any) -> None:
        if method == types.EXIT:
            self._exited = True  # pygls's own handler would end the hub.
        elif fault := self._out_of_turn(method):
            if key is not None:
                self._refuse(key, *fault)
        # Every request is answered at once, and a command that has begun can't be taken back.
        elif method != types.CANCEL_REQUEST:
            self._dispatch(key, method, params)

    def _dispatch(self, key: str | int | None, method: str, params: Any) -> None:
        try:
            structured = self._structured(method, params)
        except Exception:
            cause = _("the parameters of {method} are invalid", method=method)
            if key is None:
                text = str(error_for(malformed(cause)))
                self.notify(
                    types.WINDOW_SHOW_MESSAGE, {"type": types.MessageType.Error.value, "message": text}
                )
            else:
                self._refuse(key, types.ErrorCodes.InvalidParams, cause)
            return
        if key is None:
            self._handle_notification(method, structured)
            # pygls keeps a notification's future for good.
            self._request_futures = {k: each for k, each in self._request_futures.items() if not each.done()}
        else:
            self._handle_request(key, method, structured)

    def _out_of_turn(self, method: str) -> tuple[int, str] | None:
        if self.offered is None and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, _("it came before `initialize`")
        if self._shutdown or (self.offered is not None and method == types.INITIALIZE):
            return types.ErrorCodes.InvalidRequest, _("it came after `shutdown`, or is a second `initialize`")
        return None

    def _structured(self, method: str, params: Any) -> Any:
        if method == types.INITIALIZE:
            # Editors' capabilities outgrow lsprotocol's types, and we read only a few of them.
            wanted = {name: params.get(name) for name in ("rootUri", "rootPath", "workspaceFolders")}
            encodings = dig(params, "capabilities.general.positionEncodings")
            wanted["capabilities"] = {"general": {"positionEncodings": encodings}}
            structured = _CONVERTER.structure(wanted, types.InitializeParams)
            self.offered = params
            self.on_offer(params)
            return structured
        known = method in self.fm.features or method in self.fm.builtin_features
        shape: Any = types.METHOD_TO_TYPES.get(method, (None,) * 3)[2] if known else None
        if shape is None or method == types.INITIALIZED:
            return params
        return _CONVERTER.structure(params, shape)

    def _refuse(self, key: str | int | None, code: int, cause: str) -> None:
        self._send_error(key, malformed(cause), code)

    def _send_error(self, key: str | int | None, refusal: Refusal, code: int) -> None:
        error = error_for(refusal, code).to_response_error()
        self._send_data({"jsonrpc": self.VERSION, "id": key, "error": error})

    def get_message_type(self, method: str) -> None:
        return None

    def get_result_type(self, method: str) -> None:
        return None

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        """An envelope's content is JSON already, and may be large: don't copy it."""
        if isinstance(data, JsonRPCResponseMessage):
            return attrs.asdict(data, recurse=False)
        if isinstance(data, JsonRPCNotification | JsonRPCRequestMessage):
            return attrs.asdict(data, recurse=False, filter=lambda _field, value: value is not None)
        return super()._serialize_message(data)

    def _send_data(self, data: Any) -> None:
        """Half a surrogate pair would make some editors drop the connection."""
        text = json.dumps(data, default=self._serialize_message, ensure_ascii=False, separators=(",", ":"))
        self.send_bytes(framing.frame(text.encode("utf-8", "replace")))


class EditorServer(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("handoff", __version__, protocol_cls=Protocol, converter_factory=lambda: _CONVERTER)

    def report_server_error(self, error: Exception, source: object) -> None:
        """Handlers report their own faults, without the message's content."""


def dig(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value
