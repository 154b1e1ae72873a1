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
    """The handlers are synchronous, so they run in the order of the editor's messages."""

    def __init__(self, editor: Editor, sheets: Sheets, publisher: Publisher) -> None:
        self._editor, self._sheets, self._publisher = editor, sheets, publisher
        self._buffers, self._timelines = editor.buffers, editor.app.timelines

    def _project_file(self, document: Document) -> str | None:
        """The path, unless it is a virtual document, a sheet or one of our temporary files."""
        if isinstance(document, tuple) or self._sheets.batch_in(document):
            return None
        return None if self._editor.temp_files.holds(document) else document

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if (document := uris.document_of(item.uri)) is None:
            return
        if len(item.text) > MAX_FILE_BYTES and self._project_file(document):
            return  # It is too large to review, so tracking it would only waste memory and time.
        buffer = Buffer(item.uri, document, item.version, item.text)
        self._buffers.open(buffer)
        if batch := self._sheets.batch_in(document):
            self._sheets.opened(batch, buffer)
        elif isinstance(document, str) and (form := self._editor.forms.open.get(document)):
            form.is_open = True
        self._publisher.document_changed(buffer.document)

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if not (buffer := self._buffers.get(params.text_document.uri)):
            return
        for change in params.content_changes:
            buffer.change(change, self._editor.client.columns)
        buffer.version = params.text_document.version
        self._publisher.document_changed(buffer.document)
        if batch := self._sheets.batch_in(buffer.document):
            self._sheets.changed(batch, buffer)
        elif file := self._project_file(buffer.document):
            self._timelines.buffer_changed(file, buffer.text)

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if not (buffer := self._buffers.get(params.text_document.uri)):
            return
        if batch := self._sheets.batch_in(buffer.document):
            self._sheets.saved(batch, buffer)
        elif file := self._project_file(buffer.document):
            self._timelines.buffer_saved(file, buffer.text if params.text is None else params.text)

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if buffer := self._buffers.close(params.text_document.uri):
            self._release(buffer)
            self._publisher.document_changed(buffer.document)

    def close_all(self) -> None:
        for buffer in self._buffers:
            self._buffers.close(buffer.uri)
            self._release(buffer)

    def _release(self, buffer: Buffer) -> None:
        editor, document = self._editor, buffer.document
        if isinstance(document, tuple):
            editor.virtual_documents.pop(document, None)
        elif batch := self._sheets.batch_in(document):
            self._sheets.closed(batch)
        elif self._project_file(document):
            self._timelines.buffer_changed(document, None)
        else:
            if form := editor.forms.open.get(document):
                form.submit(form.saved)
            editor.temp_files.release(document)
