"""Following an editor's documents as they are opened, typed in, saved and closed."""

from lsprotocol import types

from handoff_review.changes.model.versions import MAX_FILE_BYTES
from handoff_review.lsp.documents.buffers import Buffer
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.publish.publisher import Publisher
from handoff_review.lsp.rpc import uris
from handoff_review.lsp.sheets import Sheets
from handoff_review.views.elements import Document


class DocumentSync:
    """These run in the order of the editor's messages and never wait, so typing never does."""

    def __init__(self, editor: Editor, sheets: Sheets, publisher: Publisher) -> None:
        self._editor, self._sheets, self._publisher = editor, sheets, publisher
        self._buffers, self._timelines = editor.buffers, editor.app.timelines

    def _own_file(self, document: Document) -> str | None:
        """The path, if it is a file of the person's."""
        if (
            isinstance(document, tuple)
            or self._editor.temp_files.holds(document)
            or self._sheets.batch_in(document)
        ):
            return None
        return document

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if (document := uris.document_of(item.uri)) is None:
            return
        if len(item.text) > MAX_FILE_BYTES and self._own_file(document):
            return  # No review can hold it, so it isn't worth the hub's memory, nor its time at each key.
        buffer = Buffer(item.uri, document, item.version, item.text)
        self._buffers.open(buffer)
        if batch := self._sheets.batch_in(document):
            self._sheets.opened(batch, buffer)
        elif isinstance(document, str) and (form := self._editor.forms.open.get(document)):
            form.attached = True
        self._publisher.touched(buffer)

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if not (buffer := self._buffers.get(params.text_document.uri)):
            return
        for change in params.content_changes:
            buffer.change(change, self._editor.client.columns)
        buffer.version = params.text_document.version
        self._publisher.touched(buffer)
        if batch := self._sheets.batch_in(buffer.document):
            self._sheets.changed(batch, buffer)
        elif file := self._own_file(buffer.document):
            self._timelines.buffer_changed(file, buffer.text)

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if not (buffer := self._buffers.get(params.text_document.uri)):
            return
        if batch := self._sheets.batch_in(buffer.document):
            self._sheets.saved(batch, buffer)
        elif file := self._own_file(buffer.document):
            self._timelines.buffer_saved(file, buffer.text if params.text is None else params.text)

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if buffer := self._buffers.close(params.text_document.uri):
            self._let_go(buffer)
            self._publisher.touched(buffer)

    def close_all(self) -> None:
        for buffer in self._buffers:
            self._buffers.close(buffer.uri)
            self._let_go(buffer)

    def _let_go(self, buffer: Buffer) -> None:
        editor, document = self._editor, buffer.document
        if isinstance(document, tuple):
            editor.served.pop(document, None)
        elif batch := self._sheets.batch_in(document):
            self._sheets.closed(batch)
        elif self._own_file(document):
            self._timelines.buffer_changed(document, None)
        else:
            if form := editor.forms.open.get(document):
                form.submit(form.saved)
            editor.temp_files.release(document)
