"""One connected editor: its documents and folders, and how to show a document, a message or a prompt."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from itertools import count
from typing import Any

from cachetools import LRUCache
from lsprotocol import types, validators

from handoff_review.commands.application import Application
from handoff_review.commands.table import DOCUMENTS
from handoff_review.lsp.documents.buffers import OpenBuffers
from handoff_review.lsp.documents.forms import Forms
from handoff_review.lsp.documents.temp_files import RenderedDocument, TempFiles
from handoff_review.lsp.notices import Notices
from handoff_review.lsp.rpc import to_lsp, uris
from handoff_review.lsp.rpc.client import Client
from handoff_review.lsp.rpc.converter import Json
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.views.editor import addresses
from handoff_review.views.editor.cache import inside
from handoff_review.views.editor.comparisons import compared_text, no_document, of_fix
from handoff_review.views.editor.current_finding import CurrentFinding
from handoff_review.views.editor.window import Window
from handoff_review.views.elements import Action, Address, Document, Notice, Place, Prompt
from handoff_review.workspace.files.names import real_path

_KEPT_RESULTS = 32


class Editor:
    def __init__(
        self,
        client: Client,
        app: Application,
        caller: Caller,
        perform: Callable[[Action], Awaitable[object]],
        refresh_views: Callable[[], None],
        finding_changed: Callable[[], None],
    ) -> None:
        self.perform, self.refresh_views = perform, refresh_views
        self.client, self.app = client, app
        self.buffers = OpenBuffers()
        self.window = Window(app.reviews, caller, self.buffers.texts)
        self.finding = CurrentFinding(self.window, finding_changed)
        self.temp_files = TempFiles()
        self.forms = Forms(self.temp_files)
        self.ready = asyncio.Event()  # set once the folders' workspaces are known
        self.filters: dict[str, dict[str, list[str]]] = {}  # by view
        self.notices = Notices(client, perform)
        self.refused_answers: dict[tuple[str, str], str] = {}  # by prompt, to offer again
        self.virtual_documents: dict[Address, tuple[str, int]] = {}  # those it has read: URI and text hash
        self.toggled_rows: set[str] = set()  # of the overview, as "view/id"
        self.overview: RenderedDocument | None = None  # as it was last served as a virtual document
        self._results = LRUCache[Address, str](_KEPT_RESULTS)  # commands' output, which can't be rebuilt
        self._result_numbers = count(1)
        self._aliases: dict[str, str] = {}  # each folder's path as the editor names it, by its real path

    async def open_folders(self, paths: list[str]) -> None:
        """A folder opened through a symbolic link keeps that path in everything that we send."""
        self._aliases = {real_path(path): path for path in paths}
        await self.window.open_folders(list(self._aliases))

    def document_of(self, uri: str) -> Document | None:
        """A temporary copy of a virtual document resolves to that document."""
        buffer = self.buffers.get(uri)
        document = buffer.document if buffer else uris.document_of(uri)
        copy = self.temp_files.copies.get(document) if isinstance(document, str) else None
        return copy.address if copy else document

    def copy_at(self, uri: str) -> RenderedDocument | None:
        file = uris.document_of(uri)
        return self.temp_files.copies.get(file) if isinstance(file, str) else None

    def uri_of(self, document: Document) -> str:
        if buffer := self.buffers.by_document.get(document):
            return buffer.uri
        if isinstance(document, tuple):
            return uris.virtual_uri(document)
        real = max((each for each in self._aliases if inside(each, document)), key=len, default="")
        path = self._aliases[real].rstrip("/") + document[len(real.rstrip("/")) :] if real else document
        return uris.file_uri(path)

    async def lines_at(self, uri: str) -> list[str]:
        if buffer := self.buffers.get(uri):
            return buffer.lines
        document = self.document_of(uri)
        return (await self.text_of(document)).split("\n") if isinstance(document, tuple) else []

    async def text_of(self, address: Address) -> str:
        if address in self._results:
            return self._results[address]
        if self.overview and address == self.overview.address:
            return self.overview.text
        if finding := addresses.fix_shown_in(address):  # It is shown in this editor's unsaved text.
            return compared_text(of_fix(self.app.reviews, await self.window.mark(finding)), address)
        if address[0] not in DOCUMENTS:
            raise no_document()
        caller = self.window.caller(self.window.workspace_at(None))
        return await DOCUMENTS[address[0]](self.app, caller, address)

    async def show(self, place: Place) -> None:
        document = place.document
        if isinstance(document, tuple):
            text = await self.text_of(document)
            if self.client.server.options.get("pages") and addresses.is_page(document):
                line = place.line - 1 if place.line else None
                self.client.notify("handoff/showPage", {"uri": self.uri_of(document), "line": line})
                return
            if not self.client.reads_virtual:
                document = self.temp_files.put(RenderedDocument(document, text))
        self.show_uri(self.uri_of(document), place.line)

    async def show_text(self, name: str, text: str) -> None:
        address = ("results", str(next(self._result_numbers)), name)
        self._results[address] = text
        await self.show(Place(address))

    def show_uri(self, uri: str, line: int | None = None) -> None:
        params = types.ShowDocumentParams(uri, take_focus=True)
        if line:
            index = min(max(line - 1, 0), validators.UINTEGER_MAX_VALUE)
            params.selection = to_lsp.span(index, 0, index, 0)
        self.client.spawn("showing a document", self._show(params))

    async def _show(self, params: types.ShowDocumentParams) -> None:
        """Sent to every editor, since Helix supports this request without declaring it."""
        result = await self.client.result_of(self.client.server.window_show_document(params))
        if not (result and result.success):
            self.say(Notice(_("Open {path}", path=uris.path_of(params.uri) or params.uri)))

    def say(self, notice: Notice, *, routine: bool = False) -> None:
        self.notices.say(notice, routine=routine)

    async def ask(self, prompt: Prompt) -> Any:
        """Returns None if the person cancels."""
        choices = prompt.choices
        if self.client.is_plugin:
            params: Json = {"title": prompt.title, "prompt": prompt.hint, "value": prompt.value}
            params |= {"multiline": prompt.multiline, "many": prompt.many}
            params |= {} if choices is None else {"choices": list(map(asdict, choices))}
            return await self.client.result_of(self.client.send("handoff/ask", params))
        if choices and not prompt.many and self.client.supports("window.show_message"):
            titles = [f"{n}. {each.label}  {each.description}".strip() for n, each in enumerate(choices, 1)]
            picked = await self.notices.pick_button(types.MessageType.Info, prompt.title, titles)
            return None if picked is None else choices[picked].id
        form = self.forms.make(prompt)
        self.show_uri(uris.file_uri(form.file), 1)
        return await self.forms.answer_to(form)
