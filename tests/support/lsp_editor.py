"""An editor for tests: pytest-lsp's client, which checks the real `handoff lsp` against what it declared."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from lsprotocol import converters, types
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage
from pytest_lsp import LanguageClient

from tests.support.waiting import PATIENCE
from tests.support.world import HANDOFF, World

T = TypeVar("T")
Json = dict[str, Any]

CONVERTER = converters.get_converter()
for _envelope in (JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage):
    CONVERTER.register_structure_hook(_envelope, lambda given, kind: kind(**given))
# lsprotocol takes every code action that has a command for a bare command.
CONVERTER.register_structure_hook(
    types.Command | types.CodeAction,
    lambda given, _: CONVERTER.structure(given, types.Command if "arguments" in given else types.CodeAction),
)

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_RECORDED = """window/showMessage window/showDocument window/workDoneProgress/create $/progress
    workspace/codeLens/refresh workspace/textDocumentContent/refresh textDocument/publishDiagnostics
    handoff/didChange handoff/status handoff/itemsRequested handoff/closeDocument handoff/showDiff
    handoff/runInTerminal"""
_RESULTS = {"window/showDocument": types.ShowDocumentResult(True)}


class LspEditor:
    """Documents are named by a path in the project, or by a URI."""

    def __init__(self, world: World, *, plugin: bool = True, encoding: str = "utf-16") -> None:
        self.world, self.plugin, self.encoding = world, plugin, encoding
        self.client = LanguageClient(converter_factory=lambda: CONVERTER)
        self.received: dict[str, list[Any]] = defaultdict(list)
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = defaultdict(int)
        self.answers: deque[Any] = deque()  # for `handoff/ask`; a function is given the question
        self.buttons: deque[str] = deque()  # to press when a message offers them
        for method in _RECORDED.split():
            self._on(method, lambda params, method=method: _RESULTS.get(method))
        self._on("handoff/ask", self._answer)
        self._on("window/showMessageRequest", self._press)
        self._on(
            "workspace/applyEdit", lambda params: types.ApplyWorkspaceEditResult(self.apply(params["edit"]))
        )

    def _on(self, method: str, respond: Callable[[Any], Any]) -> None:
        def handle(params):
            self.received[method].append(CONVERTER.unstructure(params))
            return respond(self.received[method][-1])

        self.client.feature(method)(handle)

    def _answer(self, question: Json) -> Any:
        answer = self.answers.popleft() if self.answers else None
        return answer(question) if callable(answer) else answer

    def _press(self, message: Json) -> types.MessageActionItem | None:
        self.received["window/showMessage"].append(message)
        offered = self.buttons and self.buttons[0] in [each["title"] for each in message["actions"]]
        return types.MessageActionItem(self.buttons.popleft()) if offered else None

    async def start(self, *folders: Path, env: dict[str, str] | None = None, **more: Any) -> Json:
        await self.client.start_io(
            str(HANDOFF), "lsp", env=self.world.env | (env or {}), cwd=self.world.project
        )
        capabilities = {
            "general": {"positionEncodings": [self.encoding]},
            "textDocument": {
                "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
            },
            "window": {"workDoneProgress": True, "showDocument": {"support": True}},
            "workspace": {"workspaceEdit": {"documentChanges": True}, "codeLens": {"refreshSupport": True}},
        }
        params = {
            "capabilities": capabilities,
            "workspaceFolders": [
                {"uri": each.as_uri(), "name": each.name} for each in folders or [self.world.project]
            ],
            "initializationOptions": {"plugin": self.plugin},
        }
        result = await self.client.initialize_session(
            CONVERTER.structure(params | more, types.InitializeParams)
        )
        self.encoding = result.capabilities.position_encoding
        return CONVERTER.unstructure(result)["capabilities"]

    async def stop(self) -> None:
        if not self.client.stopped:
            if self.client._server.returncode is None:
                await self.client.shutdown_session()
            await self.client.stop()

    # Messages.

    def _typed(self, method: str, params: Any) -> Any:
        shape = types.METHOD_TO_TYPES.get(method, (None,) * 3)[2]
        return CONVERTER.structure(params, shape) if shape else params

    def notify(self, method: str, params: Any) -> None:
        self.client.protocol.notify(method, self._typed(method, params))

    async def request(self, method: str, params: Any) -> Any:
        asked = self.client.protocol.send_request_async(method, self._typed(method, params))
        return CONVERTER.unstructure(await asyncio.wait_for(asked, PATIENCE))

    async def command(self, name: str, **arguments: Any) -> Any:
        return await self.run({"command": f"handoff.{name}", "arguments": [arguments]})

    async def run(self, command: Json) -> Any:
        """A command as the server sent it."""
        params = {"command": command["command"], "arguments": command["arguments"]}
        return await self.request("workspace/executeCommand", params)

    async def until(self, condition: Callable[[], T]) -> T:
        """The first true value of a function or a coroutine function."""
        deadline = time.monotonic() + PATIENCE
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            recent = {method: received[-2:] for method, received in self.received.items()}
            assert time.monotonic() < deadline, f"Timed out. Last received: {recent}"
            await asyncio.sleep(0.01)

    async def told(self, text: str) -> Json:
        """Waits for a message with that text, and removes it from those received."""
        messages = self.received["window/showMessage"]
        found = await self.until(lambda: next((each for each in messages if text in each["message"]), None))
        messages.remove(found)
        return found

    async def next(self, method: str) -> Json:
        await self.until(lambda: self.received[method])
        return self.received[method].pop(0)

    # Documents.

    def uri(self, name: str | Path) -> str:
        return name if str(name).startswith(("file:", "handoff:")) else (self.world.project / name).as_uri()

    def at(self, name: str, line: int) -> Json:
        return {"uri": self.uri(name), "line": line}

    def open(self, name: str, text: str | None = None) -> str:
        uri = self.uri(name)
        self.texts[uri] = Path(path_of(uri)).read_bytes().decode() if text is None else text
        item = {"uri": uri, "languageId": "plaintext", "version": self.versions[uri], "text": self.texts[uri]}
        self.notify("textDocument/didOpen", {"textDocument": item})
        return self.texts[uri]

    def text(self, name: str) -> str:
        return self.texts[self.uri(name)]

    def type(self, name: str, old: str, new: str) -> None:
        """Replace the first `old`."""
        text = self.text(name)
        start, end = (self._position(text[: text.index(old) + extra]) for extra in (0, len(old)))
        self._change(self.uri(name), [{"range": {"start": start, "end": end}, "text": new}])

    def _position(self, before: str) -> Json:
        codec, size = _CODECS[self.encoding]
        return {
            "line": before.count("\n"),
            "character": len(before.rpartition("\n")[2].encode(codec)) // size,
        }

    def _offset(self, text: str, position: Json) -> int:
        codec, size = _CODECS[self.encoding]
        *above, line = text.split("\n")[: position["line"] + 1]
        return sum(len(each) + 1 for each in above) + len(
            line.encode(codec)[: position["character"] * size].decode(codec)
        )

    def covered(self, name: str, span: Json) -> str:
        text = self.text(name)
        return text[self._offset(text, span["start"]) : self._offset(text, span["end"])]

    def _change(self, uri: str, changes: list[Json]) -> None:
        for change in changes:
            text = self.texts[uri]
            start, end = (self._offset(text, change["range"][edge]) for edge in ("start", "end"))
            self.texts[uri] = text[:start] + change["text"] + text[end:]
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def apply(self, edit: Json) -> bool:
        if "changes" in edit:
            ((uri, edits),) = edit["changes"].items()
        else:
            (change,) = edit["documentChanges"]
            uri, edits = change["textDocument"]["uri"], change["edits"]
            if change["textDocument"]["version"] != self.versions[uri]:
                return False
        self._change(uri, [{"range": each["range"], "text": each["newText"]} for each in reversed(edits)])
        return True

    def save(self, name: str) -> None:
        Path(path_of(self.uri(name))).write_bytes(self.text(name).encode())
        self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(name)}})

    def close(self, name: str) -> None:
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})

    # What the editor shows.

    def diagnostics(self, name: str) -> list[Json]:
        published = [
            each for each in self.received["textDocument/publishDiagnostics"] if each["uri"] == self.uri(name)
        ]
        return list(published[-1]["diagnostics"]) if published else []

    async def shows_findings(self, name: str, lines: dict[str, int]) -> list[Json]:
        """Wait until its diagnostics are these, by id, with lines from 0."""
        await self.until(
            lambda: {each["code"]: each["range"]["start"]["line"] for each in self.diagnostics(name)} == lines
        )
        return self.diagnostics(name)

    async def lenses(self, name: str, line: int | None = None) -> dict[str, Json]:
        """Their commands, by title."""
        found = await self.request("textDocument/codeLens", {"textDocument": {"uri": self.uri(name)}})
        return {
            each["command"]["title"]: each["command"]
            for each in found
            if line in (None, each["range"]["start"]["line"])
        }

    async def actions(self, name: str, line: int) -> dict[str, Json]:
        position = {"line": line, "character": 0}
        params = {"textDocument": {"uri": self.uri(name)}, "range": {"start": position, "end": position}}
        found = await self.request("textDocument/codeAction", params | {"context": {"diagnostics": []}})
        return {each["title"]: each for each in found}

    async def choose(self, name: str, line: int, title: str) -> Any:
        action = (await self.actions(name, line))[title]
        assert "edit" not in action or self.apply(action["edit"])
        return await self.run(action["command"])

    async def content(self, uri: str) -> str:
        return (await self.request("workspace/textDocumentContent", {"uri": uri}))["text"]

    async def tree(self, *labels: str, view: str = "reviews") -> dict[str, Json]:
        """The rows below a path of labels, by label."""
        rows, parent = {}, None
        for label in (*labels, None):
            rows = {
                each["label"]: each
                for each in await self.request("handoff/tree", {"view": view, "parent": parent})
            }
            parent = label and rows[label]["id"]
        return rows

    async def threads(self, name: str | None = None) -> dict[str, Json]:
        found = await self.request("handoff/threads", {"uri": self.uri(name)} if name else {})
        return {each["id"]: each for each in found}

    async def status(self, text: str) -> Json:
        await self.until(
            lambda: self.received["handoff/status"] and self.received["handoff/status"][-1]["text"] == text
        )
        return self.received["handoff/status"][-1]


def path_of(uri: str) -> str:
    return unquote(urlsplit(uri).path)


def action_of(row: Json, name: str) -> Json:
    return next(each for each in row["actions"] if each["name"] == name)
