"""DSH's patch files, which are YAML lists. We keep parsed nodes, since a value may be `!!js` code."""

import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from yaml import Node, SequenceNode

from handoff_review.agents.shared.settings.files import read_text
from handoff_review.refusal import unusable
from handoff_review.text.i18n import _

_BOM = "\ufeff"


def read_patches(path: Path) -> list[Node]:
    return parse(path, read_text(path))


def parse(path: Path, text: str) -> list[Node]:
    root = _root(path, text)
    return root.value if root else []


def _root(path: Path, text: str) -> SequenceNode | None:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise unusable(path, " ".join(str(error).split())) from None
    if root is None or root.value == "":
        return None
    if not isinstance(root, SequenceNode):
        raise unusable(path, _("it doesn't hold a YAML list"))
    return root


def child(node: Node | None, *keys: str) -> Node | None:
    for key in keys:
        pairs = node.value if node and node.tag.endswith(":map") else ()
        node = next((value for name, value in pairs if name.value == key), None)
    return node


def text_at(node: Node | None, *keys: str) -> str:
    """Empty unless there is plain text at these keys."""
    found = child(node, *keys)
    return found.value if found and found.tag.endswith(":str") else ""


def items_at(node: Node, *keys: str) -> Iterator[Node]:
    found = child(node, *keys)
    return iter(found.value if found and found.tag.endswith(":seq") else ())


def as_node(value: object) -> Node:
    return yaml.SafeDumper(io.StringIO(), default_style='"').represent_data(value)


def dump(rows: Sequence[Node]) -> str:
    return str(yaml.serialize(SequenceNode("tag:yaml.org,2002:seq", list(rows))))


def with_row(path: Path, text: str, row_id: str, row: dict[str, object] | None) -> str:
    """Insert this row, replacing any with its id, or remove it with None. Other text is unchanged."""
    bom, body = text[: text.startswith(_BOM)], text.removeprefix(_BOM)
    while (span := _span_of(path, body, row_id)) is not None:
        body = body[: span[0]] + body[span[1] :]
    if row is not None:
        body = _appended(path, body, json.dumps({"insert": [{"id": row_id, **row}]}, ensure_ascii=False))
    elif body != text.removeprefix(_BOM) and body.strip() and _root(path, body) is None:
        body += f"[]{_newline(body)}"  # DSH refuses a file that holds only comments
    parse(path, body)
    return bom + body


def _span_of(path: Path, text: str, row_id: str) -> tuple[int, int] | None:
    """The row's offsets, including its enclosing `insert` if it is the only row there."""
    root = _root(path, text)
    for patch in root.value if root else ():
        rows = list(items_at(patch, "insert"))
        for row in rows:
            if root and text_at(row, "id") == row_id:
                inner = child(patch, "insert") if len(rows) > 1 else None
                return _item_span(text, inner or root, row if inner else patch)
    return None


def _item_span(text: str, sequence: Node, item: Node) -> tuple[int, int]:
    start, end = item.start_mark.index, _end(item)
    if not _is_flow(sequence):
        dash = text.rindex("-", 0, start)
        return text.rfind("\n", 0, dash) + 1, text.find("\n", end - 1) + 1 or len(text)
    at = sequence.value.index(item)
    if at > 0:
        return _end(sequence.value[at - 1]), end
    return start, sequence.value[1].start_mark.index if sequence.value[1:] else _end(sequence) - 1


def _appended(path: Path, text: str, patch: str) -> str:
    root, newline = _root(path, text), _newline(text)
    if root and root.value and _is_flow(root):
        end = _end(root.value[-1])
        return f"{text[:end]}, {patch}{text[end:]}"
    if root and not root.value:
        text = text[: root.start_mark.index] + text[_end(root) :].lstrip()
    at, indent = len(text), ""
    if root and root.value:
        at, indent = root.end_mark.index, " " * root.start_mark.column
    opening = newline if text[:at] and not text[:at].endswith("\n") else ""
    return f"{text[:at]}{opening}{indent}- {patch}{newline}{text[at:]}"


def _end(node: Node) -> int:
    """The offset where a node's content ends. A block's `end_mark` includes the comments after it."""
    if isinstance(node.value, list) and not _is_flow(node):
        last = node.value[-1]
        return _end(last[1] if isinstance(last, tuple) else last)
    return int(node.end_mark.index)


def _is_flow(node: Node) -> bool:
    return bool(getattr(node, "flow_style", False))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
