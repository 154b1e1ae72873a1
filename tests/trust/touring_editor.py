"""An editor that opens everything it is offered, and notes all that it is sent."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcException

from handoff_review.commands.table import TREES
from tests.support.lsp_editor import LspEditor, path_of
from tests.support.world import World
from tests.trust.outputs import Kind, Output

_LOOKING = [f"handoff.editor.{name}" for name in ("open", "compare", "sheet")]
_ASKING = ("editor.menu", "editor.pin", "records.show", "accept")
# Keys of an LSP message whose values aren't drawn. Any other is taken for a label.
_KINDS_BY_KEY = {
    **dict.fromkeys(("arguments", "id", "path", "cwd", "value"), Kind.DATA),
    **dict.fromkeys(("body", "contents"), Kind.MARKDOWN),
    "newText": Kind.FILE,
}
_URI = re.compile(r'"(handoff:/[^"]*)"')


class TouringEditor(LspEditor):
    def __init__(self, world: World, outputs: list[Output], *, plugin: bool) -> None:
        super().__init__(world, plugin=plugin)
        self._outputs = outputs
        self._read: set[str] = set()

    def _add(self, kind: Kind, source: str, text: str) -> None:
        self._outputs.append(Output(kind, source, text))

    async def use(self, name: str, given: dict[str, Any]) -> None:
        """As a script would, and then as a person would."""
        for interactive in (False, True):
            try:
                answer = await self.command(name, **given, interactive=interactive)
            except JsonRpcException as error:
                answer = [error.message, error.data]
            self._add(Kind.DATA, f"LSP {name}", json.dumps(answer))

    async def look_around(self, source: str) -> None:
        # First, since nothing asks which finding once the tree has made one current.
        for name in _ASKING if self.plugin else ():
            asked = len(self.received["handoff/ask"])
            await self.command(name, interactive=True)
            await self.until(lambda n=asked: len(self.received["handoff/ask"]) > n)
        for view in TREES:
            await self._climb(view, None)
        for name in (source, ".env"):
            self.open(name)
            self.save(name)
        await self.until(lambda: self.diagnostics(source))
        document = {"textDocument": {"uri": self.uri(source)}}
        for line in (0, 1):
            position = {"line": line, "character": 0}
            self.received["hover"].append(
                await self.request("textDocument/hover", document | {"position": position})
            )
            self.received["actions"].append([*(await self.actions(source, line)).values()])
        self.received["lenses"].append([*(await self.lenses(source)).values()])
        self.received["threads"].append([*(await self.threads()).values()])
        await self.command("editor.overview")
        await self.read_documents()

    async def _climb(self, view: str, parent: str | None) -> None:
        for node in await self.request("handoff/tree", {"view": view, "parent": parent}):
            self.received[f"tree {view}"].append(node)
            clicks = [node.get("command"), *node["actions"]]
            for click in (each for each in clicks if each and each["command"] in _LOOKING):
                await self.run(click)
            if node["hasChildren"]:
                await self._climb(view, node["id"])

    async def read_documents(self) -> None:
        await self.request("handoff/commands", {})
        heard = {method: list(messages) for method, messages in self.received.items()}
        for method, messages in heard.items():
            label = Kind.MESSAGE if method in ("window/showMessage", "$/progress") else Kind.LABEL
            for kind, key, text in _strings(messages, label):
                self._add(kind, f"LSP {method} {key}", text)
        for uri in set(_URI.findall(json.dumps(heard))) - self._read:
            self._read.add(uri)
            with contextlib.suppress(JsonRpcException):
                self._add(_kind_of(uri), f"LSP {uri}", await self.content(uri))
        for uri in {each["uri"] for each in heard.get("window/showDocument", [])} - self._read:
            self._read.add(uri)
            if (file := Path(path_of(uri))).is_relative_to(self.world.handoff_home) and file.exists():
                self._add(_kind_of(uri), f"LSP {uri}", file.read_text())


def _strings(value: Any, kind: Kind, key: str = "") -> Iterator[tuple[Kind, str, str]]:
    if isinstance(value, str):
        yield kind, key, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            settled = kind not in (Kind.LABEL, Kind.MESSAGE)
            yield from _strings(inner, kind if settled else _KINDS_BY_KEY.get(name, kind), name)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _strings(inner, kind, key)


def _kind_of(uri: str) -> Kind:
    if re.search(r"/(before|after)/|\.diff$", uri):
        return Kind.FILE
    return Kind.MARKDOWN if uri.endswith(".md") else Kind.LABEL
