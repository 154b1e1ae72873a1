"""Diagnostics for findings, sheets, outdated copies and a broken config file, sent where they changed."""

import os
from collections import defaultdict

from lsprotocol import types

from handoff_review.lsp.documents.buffers import Buffer
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc import to_lsp
from handoff_review.lsp.sheets import Sheets
from handoff_review.store.config import BrokenConfig
from handoff_review.text.i18n import _
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Document


class Diagnostics:
    def __init__(self, editor: Editor, sheets: Sheets) -> None:
        self._editor, self._sheets = editor, sheets
        self.config_file = os.path.realpath(editor.app.config.path)
        self.marks: list[Mark] = []
        self.dirty: set[Document] = set()  # to send again, since editors shift or drop diagnostics on typing
        self._published: dict[Document, tuple[str, list[Mark]]] = {}

    async def publish(self) -> bool:
        """Returns whether any finding changed or moved."""
        dirty, self.dirty = self.dirty, set()
        before, self.marks = self.marks, await self._editor.window.marks()
        by_document: dict[Document, list[Mark]] = defaultdict(list)
        for mark in self.marks:
            if mark.finding.kept and (isinstance(mark.document, str) or self._editor.client.reads_virtual):
                by_document[mark.document].append(mark)
        for document in (by_document.keys() | self._published.keys()) - self.dirty:
            self._send_findings(document, by_document.get(document, []), force=document in dirty)
        for document in dirty:
            buffer = self._editor.buffers.by_document.get(document)
            if batch := self._sheets.batch_in(document):
                found = self._sheets.diagnostics(batch, buffer) if buffer else []
                self._send(self._editor.uri_of(document), found)
            elif document == self.config_file:
                fault = self._editor.app.config.fault()
                self._send(self._editor.uri_of(document), [_broken(fault)] if fault else [])
            elif isinstance(document, str) and (copy := self._editor.temp_files.copies.get(document)):
                if buffer and buffer.has_text(copy.text):
                    copy.earlier = None
                found = [_outdated(buffer)] if buffer and copy.earlier else []
                self._send(self._editor.uri_of(document), found)
        return before != self.marks

    def _send_findings(self, document: Document, marks: list[Mark], *, force: bool) -> None:
        old_uri, old = self._published.get(document, ("", []))
        if marks == old and not force:
            return
        uri = self._editor.uri_of(document)
        if old_uri not in ("", uri):
            self._send(old_uri, [])
        # Of several on one line, Neovim shows the last.
        ordered = sorted(marks, key=lambda mark: (mark.line, -mark.finding.severity.rank))
        self._send(uri, [to_lsp.diagnostic(mark, self._editor.client) for mark in ordered])
        self._published[document] = uri, marks
        if not marks:
            del self._published[document]

    def _send(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        buffer = self._editor.buffers.get(uri)
        params = types.PublishDiagnosticsParams(uri, diagnostics, buffer.version if buffer else None)
        self._editor.client.server.text_document_publish_diagnostics(params)


def _broken(fault: BrokenConfig) -> types.Diagnostic:
    return types.Diagnostic(
        to_lsp.span(fault.line - 1, 0, fault.line, 0),
        f"{fault.cause}. {fault.next_step}",
        types.DiagnosticSeverity.Error,
        source=to_lsp.SOURCE,
    )


def _outdated(buffer: Buffer) -> types.Diagnostic:
    """We warn and don't edit: an edit leaves the buffer modified, and Helix then refuses to quit."""
    return types.Diagnostic(
        to_lsp.span(0, 0, len(buffer.lines) - 1, 0),
        _("This page is out of date. Reload it, or use the code action Refresh."),
        types.DiagnosticSeverity.Warning,
        source=to_lsp.SOURCE,
    )
