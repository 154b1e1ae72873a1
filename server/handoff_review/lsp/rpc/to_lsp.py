"""The application's views as JSON. Plain dictionaries, since a file may have thousands of lenses."""

from lsprotocol.types import DiagnosticSeverity

from handoff_review.lsp.documents.buffers import BOM, Buffer, ColumnCodec
from handoff_review.lsp.rpc.client import Json
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.text.markup import printable
from handoff_review.views.editor import actions, threads
from handoff_review.views.editor.comparisons import fix_lines
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Action, Lens, Node

PREFIX = "handoff."
SOURCE = "handoff"

_SEVERITIES = {
    "blocker": DiagnosticSeverity.Error.value,
    "major": DiagnosticSeverity.Warning.value,
    "minor": DiagnosticSeverity.Information.value,
    "nit": DiagnosticSeverity.Hint.value,
}


def span(line: int, start: int, end_line: int, end: int) -> Json:
    """Lines count from 0."""
    return {"start": {"line": line, "character": start}, "end": {"line": end_line, "character": end}}


def range_of(mark: Mark, columns: ColumnCodec) -> Json:
    first, last = mark.edges
    indent = first[: len(first) - len(first.lstrip())] if first.strip() else ""
    return span(mark.line - 1, columns.count(indent), mark.end_line - 1, columns.count(last))


def command(action: Action) -> Json:
    arguments = {"interactive": True, **action.arguments}
    return {"title": action.title, "command": PREFIX + action.command, "arguments": [arguments]}


def named(action: Action) -> Json:
    return command(action) | {"name": action.command}


def lens(each: Lens) -> Json:
    return {"range": span(each.line - 1, 0, each.line - 1, 0), "command": command(each.action)}


def code_action(action: Action, kind: str | None = None) -> Json:
    return {"title": action.title, "command": command(action)} | ({"kind": kind} if kind else {})


def diagnostic(mark: Mark, columns: ColumnCodec) -> Json:
    return {
        "range": range_of(mark, columns),
        "severity": _SEVERITIES[mark.finding.severity],
        "source": SOURCE,
        "code": mark.finding.id,
        "message": threads.plain_text(mark),
        "data": {"review": mark.review},
    }


def fix(mark: Mark, buffer: Buffer, columns: ColumnCodec) -> Json:
    first, last = mark.line - 1, mark.end_line - 1
    start = columns.count(BOM) if buffer.line(first).startswith(BOM) else 0
    return {
        "range": span(first, start, last, columns.count(buffer.line(last))),
        "newText": buffer.ending.join(fix_lines(mark.finding.suggestion or "")),
    }


def thread(standing: ReviewStatus, mark: Mark, uri: str, columns: ColumnCodec) -> Json:
    finding = mark.finding
    return {
        "id": mark.key,
        "uri": uri,
        "range": range_of(mark, columns),
        "group": mark.group,
        "label": threads.label(mark),
        "title": printable(mark.title),
        "detail": printable(mark.detail),
        "severity": finding.severity.value,
        "undecided": mark.undecided,
        "resolved": not finding.kept,
        "outdated": mark.placed.outdated,
        "comments": [
            {"id": each.id, "author": each.author, "role": each.role, "body": each.body}
            | ({"at": each.at} if each.at else {})
            for each in threads.comments(standing.review, mark)
        ],
        "actions": [named(each) for each in actions.finding_steps(standing, mark)],
        "replies": [named(each) | {"field": field} for each, field in threads.replies(standing, mark)],
    }


def node(each: Node, uri: str | None, click: Action | None) -> Json:
    drawn = {
        "id": each.id,
        "kind": each.kind,
        "label": each.label,
        "description": each.description,
        "tooltip": each.tooltip,
        "icon": each.icon,
        "tone": each.tone,
        "hasChildren": each.has_children,
        "expanded": each.expanded,
        "actions": [named(action) for action in each.actions],
    }
    return drawn | ({"uri": uri} if uri else {}) | ({"command": command(click)} if click else {})
