"""Views as LSP types, and as the JSON of our own messages (docs/protocol.md)."""

from collections.abc import Callable

from lsprotocol import types

from handoff_review.lsp.documents.buffers import BOM, Buffer, ColumnCodec
from handoff_review.lsp.rpc.client import Client
from handoff_review.lsp.rpc.converter import CONVERTER, Json
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.text.markup import printable
from handoff_review.views.editor import actions, threads
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Action, Document, Lens, Node

PREFIX = "handoff."
SOURCE = "handoff"

_SEVERITIES = {
    "blocker": types.DiagnosticSeverity.Error,
    "major": types.DiagnosticSeverity.Warning,
    "minor": types.DiagnosticSeverity.Information,
    "nit": types.DiagnosticSeverity.Hint,
}


def span(line: int, start: int, end_line: int, end: int) -> types.Range:
    """Lines count from 0."""
    return types.Range(types.Position(line, start), types.Position(end_line, end))


def range_of(mark: Mark, columns: ColumnCodec) -> types.Range:
    first, last = mark.edges
    indent = first[: len(first) - len(first.lstrip())] if first.strip() else ""
    return span(mark.line - 1, columns.count(indent), mark.end_line - 1, columns.count(last))


def command_json(action: Action) -> Json:
    arguments = {"interactive": True, **action.arguments}
    return {"title": action.title, "command": PREFIX + action.command, "arguments": [arguments]}


def _action_json(action: Action) -> Json:
    return command_json(action) | {"name": action.command}


def lens(each: Lens) -> types.CodeLens:
    start = types.Position(each.line - 1, 0)
    return types.CodeLens(types.Range(start, start), types.Command(**command_json(each.action)))


def code_action(action: Action, kind: types.CodeActionKind | None = None) -> types.CodeAction:
    return types.CodeAction(action.title, kind, command=types.Command(**command_json(action)))


def diagnostic(mark: Mark, client: Client) -> types.Diagnostic:
    """Beside threads, diagnostics are only a list: each takes one line, and VS Code would leave out hints."""
    severity, is_listed = _SEVERITIES[mark.finding.severity], client.draws_threads
    return types.Diagnostic(
        range_of(mark, client.columns),
        threads.headline(mark) if is_listed else threads.plain_text(mark),
        min(severity, types.DiagnosticSeverity.Information) if is_listed else severity,
        code=mark.finding.id,
        source=SOURCE,
        data={"review": mark.review},
    )


def fix(mark: Mark, buffer: Buffer, columns: ColumnCodec) -> types.TextEdit:
    first, last = mark.line - 1, mark.end_line - 1
    start = columns.count(BOM) if buffer.line(first).startswith(BOM) else 0
    return types.TextEdit(
        span(first, start, last, columns.count(buffer.line(last))),
        buffer.ending.join(mark.placed.lines_to_write()),
    )


def thread(status: ReviewStatus, mark: Mark, uri: str, columns: ColumnCodec, *, current: bool) -> Json:
    finding = mark.finding
    return {
        "id": mark.key,
        "uri": uri,
        "range": CONVERTER.unstructure(range_of(mark, columns)),
        "group": mark.group,
        "label": threads.marked(threads.label(mark)) if current else threads.label(mark),
        "current": current,
        "own": actions.is_own(mark),
        "title": printable(mark.title),
        "detail": printable(mark.detail),
        "severity": finding.severity.value,
        "undecided": mark.undecided,
        "resolved": not finding.kept,
        "outdated": mark.placed.outdated,
        "comments": [
            {
                "id": each.id,
                "author": each.author,
                "role": each.role,
                "body": threads.with_spaced_tables(each.body),
            }
            | ({"at": each.at} if each.at else {})
            for each in threads.comments(status.review, mark)
        ],
        "actions": [_action_json(each) for each in actions.finding_steps(status, mark)],
        "replies": [_action_json(each) | {"field": field} for each, field in threads.replies(status, mark)],
    }


def node(each: Node, uri_of: Callable[[Document], str], click: Action | None) -> Json:
    fields = {
        "id": each.id,
        "kind": each.kind,
        "label": each.label,
        "description": each.description,
        "tooltip": each.tooltip,
        "icon": each.icon,
        "tone": each.tone,
        "hasChildren": each.has_children,
        "expanded": each.expanded,
        "lead": each.lead,
        "checked": each.checked,
        "current": each.current,
        "actions": [_action_json(action) for action in each.actions],
    }
    uri = {"uri": uri_of(document)} if (document := each.file or each.document) else {}
    return fields | uri | ({"command": command_json(click)} if click else {})
