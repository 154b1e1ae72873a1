"""A batch of items as an editable file, kept in sync with the stored draft that all editors share."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from handoff_review import places
from handoff_review.items.files import sheet_in
from handoff_review.items.model.batch import Batch, Decision
from handoff_review.items.model.sheet import Block, Sheet, closed_notice, lines_of, read_sheet
from handoff_review.lsp.documents.buffers import Buffer, ColumnCodec, whole_lines
from handoff_review.lsp.documents.forms import SUFFIX
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc import to_lsp
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.line_diff import hunks
from handoff_review.text.markup import one_line
from handoff_review.views.elements import Action, Document, Lens, Notice, Place


class Sheets:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.batches = editor.app.items.batches
        self._folder = Path(os.path.realpath(places.run_folder()), "sheets")
        self._pushed: defaultdict[str, list[str]] = defaultdict(list)  # by batch: texts yet to echo back
        self._announced: set[str] = set()
        self.focus: Place | None = None  # unlike the window's, it may be a sheet

    def file_of(self, batch: Batch) -> str:
        return str(self._folder / f"{batch.id}{SUFFIX}")

    def batch_in(self, document: Document | None) -> Batch | None:
        """The batch whose editable file this is."""
        if isinstance(document, str) and document.endswith(SUFFIX) and Path(document).parent == self._folder:
            return self.batches.stored.get(Path(document).stem)
        return None

    def batch_shown(self, document: Document) -> str | None:
        """The batch that a command in this document is about. A sheet never leaves that to a default."""
        if isinstance(document, tuple):
            return document[1] if document[0] == "items" and len(document) > 1 else None
        if batch := self.batch_in(document):
            return batch.id
        if document.endswith(SUFFIX):
            raise no_sheet()
        return None

    def _buffer(self, batch: Batch) -> Buffer | None:
        return self._editor.buffers.by_document.get(self.file_of(batch))

    async def waiting(self) -> list[Batch]:
        if not any(batch.waiting for batch in self.batches.stored.all()):
            return []
        workspaces = self._editor.window.workspaces()
        found = {batch.id: batch for each in workspaces for batch in await self.batches.in_workspace(each)}
        return [batch for batch in found.values() if batch.waiting]

    def uri_of(self, batch: Batch) -> str:
        """Also rewrites the file, unless this editor has it open."""
        if not self._buffer(batch):
            self._write(batch)
        return self._editor.uri_of(self.file_of(batch))

    def _write(self, batch: Batch) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        text, file = self.batches.sheet_text(batch), Path(self.file_of(batch))
        if _read_text(file) != text:
            file.write_text(text, "utf-8")
        self._baseline_file(batch).write_text(text, "utf-8")

    def _baseline_file(self, batch: Batch) -> Path:
        """Holds the sheet as last written or saved. A buffer that differs was edited while disconnected."""
        return self._folder / f".{batch.id}"

    async def announce(self) -> None:
        """Tells the editor of new batches, and deletes the files of those that are no longer waiting."""
        waiting = {batch.id for batch in self.batches.stored.all() if batch.waiting}
        for file in self._folder.glob("*"):
            if file.name.lstrip(".").partition(".")[0] not in waiting:
                file.unlink(missing_ok=True)
        self._announced &= waiting
        for batch in await self.waiting():
            if batch.id not in self._announced:
                self._announced.add(batch.id)
                params = {"batch": batch.id, "uri": self.uri_of(batch)}
                self._editor.client.notify("handoff/itemsRequested", params)
                text = ngettext(
                    "{n} item waits for your verdict: {title} ({author})",
                    "{n} items wait for your verdict: {title} ({author})",
                    len(batch.items),
                    title=batch.title,
                    author=one_line(self.batches.author_of(batch), 60),
                )
                self._editor.say(Notice(text, offers=(open_sheet(batch),)))

    def opened(self, batch: Batch, buffer: Buffer) -> None:
        if buffer.has_text(_read_text(self._baseline_file(batch)) or ""):
            self.follow(batch)
        else:
            self.batches.save_draft(batch.id, buffer.text)

    def changed(self, batch: Batch, buffer: Buffer) -> None:
        """An echo of our own edit isn't stored: another editor may have changed the draft since."""
        pushed, text = self._pushed[batch.id], whole_lines(buffer.text)
        if text in pushed:
            del pushed[: pushed.index(text) + 1]
            self.follow(batch)
        else:
            pushed.clear()
            self.batches.save_draft(batch.id, buffer.text)

    def saved(self, batch: Batch, buffer: Buffer) -> None:
        self._baseline_file(batch).write_text(buffer.text, "utf-8", "replace")

    def closed(self, batch: Batch) -> None:
        self._pushed.pop(batch.id, None)
        if batch.waiting:
            self._write(batch)
        else:
            self._remove(batch)

    def _remove(self, batch: Batch) -> None:
        for file in (Path(self.file_of(batch)), self._baseline_file(batch)):
            file.unlink(missing_ok=True)

    def follow(self, batch: Batch) -> None:
        """Updates this editor's buffer to match the draft. Only one edit is in flight at a time."""
        buffer, client = self._buffer(batch), self._editor.client
        if not batch.waiting:
            if not buffer:
                self._remove(batch)
            elif client.is_plugin:
                client.notify("handoff/closeDocument", {"uri": buffer.uri})
        elif buffer and not self._pushed[batch.id]:
            draft = whole_lines("\n".join(lines_of(self.batches.sheet_text(batch))))
            if edits := _edits_between(buffer, draft, client.columns):
                self._pushed[batch.id].append(draft)
                client.spawn("a sheet", self._push(batch, client.workspace_edit(buffer, edits)))

    async def _push(self, batch: Batch, edit: types.WorkspaceEdit) -> None:
        if not await self._editor.client.apply_edit(edit):
            self._pushed.pop(batch.id, None)

    def mark(self, batch: Batch, decision: Decision, item: str | None) -> None:
        lines = lines_of(self.batches.sheet_text(batch))
        for edit in self.batches.sheet(batch).edits(decision, None if item is None else [item]):
            lines[edit.line] = edit.text + lines[edit.line][edit.length :]
        self.batches.save_draft(batch.id, "\n".join(lines), "marked")
        self.follow(batch)  # Before the cursor moves, since a key typed ahead of the edit would undo it.

    def read(self, batch: Batch) -> Sheet:
        buffer = self._buffer(batch)
        return read_sheet(batch, buffer.text) if buffer else self.batches.sheet(batch)

    def lenses(self, batch: Batch) -> list[Lens]:
        if not batch.waiting:
            return []
        sheet = self.read(batch)
        return [Lens(1, each) for each in _batch_actions(batch, sheet)] + [
            Lens(block.line + 1, each) for block in sheet.blocks for each in _item_actions(batch, block)
        ]

    def choices(self, batch: Batch, line: int) -> list[Action]:
        if not batch.waiting:
            return []
        sheet = self.read(batch)
        block = sheet.block_at(line - 1)
        return (_item_actions(batch, block) if block else []) + _batch_actions(batch, sheet)

    def diagnostics(self, batch: Batch, buffer: Buffer) -> list[types.Diagnostic]:
        columns = self._editor.client.columns
        if not batch.waiting:  # A plain editor can't be told to close it.
            first_line = to_lsp.span(0, 0, 0, columns.count(buffer.line(0)))
            severity = types.DiagnosticSeverity.Information
            return [types.Diagnostic(first_line, closed_notice(batch), severity, source=to_lsp.SOURCE)]
        return [
            types.Diagnostic(
                to_lsp.span(each.line, 0, each.line, columns.count(buffer.line(each.line))),
                each.message,
                types.DiagnosticSeverity.Error if each.blocks else types.DiagnosticSeverity.Warning,
                source=to_lsp.SOURCE,
            )
            for each in self.read(batch).problems
        ]


def no_sheet() -> Refusal:
    return Refusal(Code.NOT_FOUND, _("This isn't the sheet of a batch."), _("Open one from the Items view."))


def open_sheet(batch: Batch) -> Action:
    return Action(_("Open the sheet of {id}", id=batch.id), "editor.sheet", {"batch": batch.id})


def _batch_actions(batch: Batch, sheet: Sheet) -> list[Action]:
    arguments = {"batch": batch.id}
    submit = _("Submit")
    if sheet.undecided:
        submit = ngettext("Submit ({n} undecided)", "Submit ({n} undecided)", sheet.undecided)
    elif sheet.errors:
        submit = _("Submit ({n} to correct)", n=len(sheet.errors))
    return [
        Action(submit, "items.submit", arguments),
        Action(_("Accept all"), "editor.mark", arguments | {"decision": "accept"}),
        Action(_("Reject all"), "editor.mark", arguments | {"decision": "reject"}),
    ]


def _item_actions(batch: Batch, block: Block) -> list[Action]:
    titles = {Decision.ACCEPT: _("Accept"), Decision.REJECT: _("Reject"), Decision.EDIT: _("Edit")}
    return [
        Action(
            f"✓ {title}" if decision is block.decision else title,
            "editor.mark",
            {"batch": batch.id, "item": block.item.id, "decision": decision.value},
        )
        for decision, title in titles.items()
    ]


def _read_text(file: Path) -> str | None:
    with suppress(Refusal):
        return sheet_in(file)
    return None


def _edits_between(buffer: Buffer, new: str, columns: ColumnCodec) -> list[types.TextEdit]:
    """Only the lines that differ, so that the cursor doesn't move."""
    lines, last = new.split("\n"), len(buffer.lines) - 1
    edits = []
    for hunk in hunks(whole_lines(buffer.text), new):
        replacement = "".join(lines[number] + buffer.ending for number in hunk.new)
        end = (hunk.old.stop, 0) if hunk.old.stop <= last else (last, columns.count(buffer.line(last)))
        start = (hunk.old.start, 0) if hunk.old.start <= last else end
        lead = buffer.ending if hunk.old.start > last else ""
        edits.append(types.TextEdit(to_lsp.span(*start, *end), lead + replacement))
    return edits
