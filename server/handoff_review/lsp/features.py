"""Requests about one document: lenses, code actions, hover, folds, text and threads."""

from collections.abc import Sequence
from dataclasses import replace

from lsprotocol import types

from handoff_review.lsp import trees
from handoff_review.lsp.commands.menu import general_choices
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.publish import refresh
from handoff_review.lsp.rpc import to_lsp
from handoff_review.lsp.rpc.converter import CONVERTER, Json
from handoff_review.lsp.sheets import Sheets
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.text.i18n import _
from handoff_review.views.editor import addresses, lenses, threads
from handoff_review.views.editor.actions import apply_fix
from handoff_review.views.editor.comparisons import no_document
from handoff_review.views.editor.documents import marks_in_sides, outside_fences
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Action, Address, Document, Place
from handoff_review.views.records import pages

_QUICK_FIX = types.CodeActionKind.QuickFix


class DocumentFeatures:
    def __init__(self, editor: Editor, sheets: Sheets) -> None:
        self._editor, self._sheets, self._window = editor, sheets, editor.window
        self._reviews = editor.app.reviews.reviews
        self._lenses: dict[str, tuple[tuple[Mark, bool, bool], list[Json]]] = {}  # the last file's, converted
        self._threads: dict[tuple[str, Document], tuple[tuple[object, ...], Json]] = {}

    async def code_lens(self, params: types.CodeLensParams) -> Sequence[types.CodeLens | Json]:
        document = self._editor.document_of(params.text_document.uri)
        if document is None:
            return []
        if batch := self._sheets.batch_in(document):
            return list(map(to_lsp.lens, self._sheets.lenses(batch)))
        marks = await self._window.marks_in(document)
        heading = await lenses.file_lenses(self._window, document, marks) if isinstance(document, str) else []
        return [*map(to_lsp.lens, heading), *self._finding_lenses(marks)]

    def _finding_lenses(self, marks: list[Mark]) -> list[Json]:
        shown = [mark for mark in marks if mark.finding.status == "open"]
        shown = [mark for mark in shown if mark.finding.kept or mark.key == self._editor.finding.key]
        earlier, self._lenses, crowded = self._lenses, {}, len(shown) > lenses.CROWD
        for mark in shown:
            key = mark.key
            version = mark, key == self._editor.finding.key, crowded
            if not (cached := earlier.get(key)) or cached[0] != version:
                found = lenses.finding_lenses(mark, current=version[1], crowded=crowded)
                cached = version, CONVERTER.unstructure(list(map(to_lsp.lens, found)))
            self._lenses[key] = cached
        return [lens for _version, converted in self._lenses.values() for lens in converted]

    async def code_action(self, params: types.CodeActionParams) -> Sequence[types.CodeAction | types.Command]:
        uri, start, end = params.text_document.uri, params.range.start, params.range.end
        document = self._editor.document_of(uri)
        if document is None:
            return []
        # A selection of whole lines ends at the start of the next one.
        last = max(start.line, end.line - (end.character == 0))
        place = Place(document, start.line + 1, last + 1)
        if (actions := self._generated_file_actions(uri, place)) is not None:
            found = [to_lsp.code_action(each, _QUICK_FIX) for each in actions]
        else:
            marks = await self._marks_at(uri, place)
            found = [each for mark in marks for each in self._finding_actions(mark, document)]
            if not self._editor.client.is_plugin:
                found += await self._general_actions(place, {"uri": uri, "line": start.line, "endLine": last})
        if (copy := self._editor.copy_at(uri)) and copy.earlier:
            found.insert(0, to_lsp.code_action(_refresh_action(copy.address, start.line), _QUICK_FIX))
        only = params.context.only
        found = [each for each in found if not only or (each.kind or "") in only]
        return found if self._supports_literals else [each.command for each in found if each.command]

    @property
    def _supports_literals(self) -> bool:
        return self._editor.client.supports("text_document.code_action.code_action_literal_support")

    async def _marks_at(self, uri: str, place: Place) -> list[Mark]:
        is_report = isinstance(place.document, tuple) and place.document[-1] == "report.md"
        marks = await self._window.marks_at(place, await self._editor.lines_at(uri) if is_report else [])
        return self._current_first([mark for mark in marks if mark.finding.status == "open"])

    def _current_first(self, marks: list[Mark]) -> list[Mark]:
        return sorted(marks, key=lambda mark: mark.key != self._editor.finding.key)

    def _generated_file_actions(self, uri: str, place: Place) -> list[Action] | None:
        """The actions in a sheet, a form, a record or the overview. None for any other document."""
        editor, line = self._editor, place.line or 1
        if batch := self._sheets.batch_in(place.document):
            return self._sheets.choices(batch, line)
        if isinstance(place.document, str) and (form := editor.forms.open.get(place.document)):
            return form.choices()
        if record := pages.record_in(place.document):
            return [pages.copy_action(record)]
        copy = editor.copy_at(uri) or editor.overview
        if place.document == trees.OVERVIEW and copy and (buffer := editor.buffers.get(uri)):
            shown = next((each for each in (copy, copy.earlier) if each and buffer.has_text(each.text)), None)
            if shown and line in shown.rows:
                return trees.row_choices(*shown.rows[line])
        return None

    def _finding_actions(self, mark: Mark, document: Document) -> list[types.CodeAction]:
        client, buffer = self._editor.client, self._editor.buffers.by_document.get(document)
        diagnostics = [to_lsp.diagnostic(mark, client)] if mark.finding.kept else None
        found, fix_command = [], apply_fix(mark.key).command
        can_carry_edit = self._supports_literals and isinstance(document, str)
        for action in lenses.finding_choices(self._status_of(mark.review), mark):
            edit = None
            if action.command == fix_command and can_carry_edit and buffer:
                edit = client.workspace_edit(buffer, [to_lsp.fix(mark, buffer, client.columns)])
                action = replace(action, arguments={**action.arguments, "in_editor": True})
            found.append(to_lsp.code_action(action, _QUICK_FIX))
            found[-1].diagnostics, found[-1].edit = diagnostics, edit
        return found

    async def _general_actions(self, place: Place, at: Json) -> list[types.CodeAction]:
        """An editor with no plugin reaches every command from here."""
        choices = await general_choices(self._editor, self._sheets, place)
        choices.append(Action(_("Show the overview"), "editor.overview"))
        titled = (replace(each, title=_("Handoff: {title}", title=each.title)) for each in choices)
        return [to_lsp.code_action(replace(each, arguments={"at": at, **each.arguments})) for each in titled]

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        document = self._editor.document_of(params.text_document.uri)
        if document is None or self._editor.client.draws_threads:
            return None
        place = Place(document, params.position.line + 1)
        marks = [mark for mark in await self._window.marks_in(document) if mark.finding.status == "open"]
        here = self._current_first([mark for mark in marks if mark.touches(place)])
        texts = [threads.hover(self._reviews.get(each.review), each) for each in here]
        contents = types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(texts))
        return types.Hover(contents) if texts else None

    async def folding_range(self, params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
        """None for project files, so that their own language server's folds are used."""
        document = self._editor.document_of(params.text_document.uri)
        if not isinstance(document, tuple) or not document[-1].endswith(".md") or addresses.side_of(document):
            return None
        lines = await self._editor.lines_at(params.text_document.uri)
        starts = [number for number, line in outside_fences(lines) if line.startswith("## ")]
        kind = types.FoldingRangeKind.Region if document[0] == "records" else None
        return [
            types.FoldingRange(start, _last_nonblank(lines, start, end), kind=kind if index else None)
            for index, (start, end) in enumerate(zip(starts, [*starts[1:], len(lines)], strict=False))
        ]

    async def content(self, params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
        address = self._editor.document_of(params.uri)
        if not isinstance(address, tuple):
            raise no_document()
        text = await refresh.virtual_text(self._editor, address)
        self._editor.virtual_documents[address] = params.uri, hash(text)
        return types.TextDocumentContentResult(text)

    async def threads(self, uri: str | None, *, sides: bool) -> list[Json]:
        """VS Code asks for all threads after each change, so the unchanged ones come from a cache."""
        editor, columns = self._editor, self._editor.client.columns
        if uri is None:
            marks = await self._window.marks_in_order()
            if sides:
                marks += await marks_in_sides(editor.app.reviews, list(editor.buffers.by_document))
        else:
            document = editor.document_of(uri)
            marks = await self._window.marks_in(document) if document else []
        marks = [mark for mark in marks if not mark.deleted]
        statuses = {key: self._status_of(key) for key in {mark.review for mark in marks}}
        inputs = {key: _thread_inputs(each) for key, each in statuses.items()}
        uris = {document: uri or editor.uri_of(document) for document in {mark.document for mark in marks}}
        found = {}
        for mark in marks:
            current = mark.key == editor.finding.key
            version = (mark, inputs[mark.review], uris[mark.document], current)
            cached = self._threads.get((mark.key, mark.document))
            if not cached or cached[0] != version:
                thread = to_lsp.thread(
                    statuses[mark.review], mark, uris[mark.document], columns, current=current
                )
                cached = version, thread
            found[mark.key, mark.document] = cached
        if uri is None:
            self._threads = found
        return [thread for _version, thread in found.values()]

    def _status_of(self, review: str) -> ReviewStatus:
        return self._reviews.status_of(self._reviews.get(review))


def _refresh_action(address: Address, line: int) -> Action:
    if address == trees.OVERVIEW:
        return Action(_("Refresh"), "editor.overview")
    return Action(_("Refresh"), "editor.open", {"document": address, "line": line})


def _thread_inputs(status: ReviewStatus) -> object:
    """What a thread depends on, besides its finding."""
    return status.at_rest, status.review.questions, [each.session for each in status.review.reviewers]


def _last_nonblank(lines: Sequence[str], start: int, end: int) -> int:
    return next(number for number in range(end - 1, start - 1, -1) if lines[number].strip())
