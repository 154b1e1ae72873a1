"""A Jupyter notebook's change as a patch of its cells' source. Outputs are only named."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from handoff_review.changes.model.change_set import FileChange
from handoff_review.changes.model.patches import HUNK_HEADER
from handoff_review.reviews.model.coverage import Edit
from handoff_review.text.redaction import redact

_SOURCE_KEY = re.compile(r'"source"\s*:\s*')
_CELL = "\0"  # starts the line that stands for a cell's beginning


class _Cell(NamedTuple):
    kind: str
    lines: list[str]
    first_line: int  # of its source, in the file
    outputs: list[Any]


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


def cell_patch(file: FileChange) -> str | None:
    """Redacted, and numbered by the file's own lines. None if a side can't be read as a notebook."""
    try:
        old, new = (list(_cells(text)) if text else [] for text in (file.before, file.after))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    (before, old_numbers), (after, new_numbers) = _as_text(old), _as_text(new)
    sides = replace(file, before=file.before and before, after=file.after and after)
    patch = Edit.of(sides).as_change(certain=True).patch
    lines = [file.patch.partition("\n@@")[0]]
    at_old = at_new = 0
    for line in patch[patch.find("\n@@") + 1 :].split("\n")[:-1] if before != after else ():
        if header := HUNK_HEADER.match(line):
            at_old, at_new = max(int(header[1]) - 1, 0), max(int(header[2]) - 1, 0)
        if header or line[1:2] == _CELL:
            title = "" if header else f" {({'+': 'new ', '-': 'removed '}).get(line[0], '')}{line[2:]} cell"
            if lines[-1].endswith(" @@") and lines[-1].startswith("@@"):
                lines.pop()
            lines.append(f"@@ -{old_numbers[at_old]} +{new_numbers[at_new]} @@{title}")
        else:
            lines.append(line)
        if not header:
            at_old, at_new = at_old + (line[0] != "+"), at_new + (line[0] != "-")
    return "\n".join([*lines, _what_else_changed(old, new, is_source_same=before == after), ""])


def _cells(text: str) -> Iterator[_Cell]:
    keys, decoder = _SOURCE_KEY.finditer(text), json.JSONDecoder()
    line, position = 1, 0
    for cell in json.loads(text)["cells"]:
        source = cell["source"]
        start = next(
            (key.end() for key in keys if decoder.raw_decode(text, key.end())[0] == source), position
        )
        line, position = line + text.count("\n", position, start), start
        code = re.sub(r"\r\n?", "\n", "".join(source).replace(_CELL, " "))  # as the diff counts lines
        lines = redact(code).removesuffix("\n").split("\n")
        kind = re.sub(r"\W", "", cell["cell_type"])
        yield _Cell(kind, lines, line + text.startswith("[\n", start), list(cell.get("outputs", [])))


def _as_text(cells: list[_Cell]) -> tuple[str, list[int]]:
    """With the file's line number for each of its lines, and for its end."""
    lines: list[str] = []
    numbers: list[int] = []
    for cell in cells:
        lines += [_CELL + cell.kind, *cell.lines]
        numbers += [cell.first_line, *range(cell.first_line, cell.first_line + len(cell.lines))]
    return "".join(f"{line}\n" for line in lines), [*numbers, numbers[-1] + 1 if numbers else 0]


def _what_else_changed(old: list[_Cell], new: list[_Cell], *, is_source_same: bool) -> str:
    known = {json.dumps(cell.outputs) for cell in old}
    changed = [
        f"cell {number} ({', '.join(sorted(_output_types(cell.outputs)))})"
        for number, cell in enumerate(new, 1)
        if cell.outputs and json.dumps(cell.outputs) not in known
    ]
    lead = "No cell's source changed." if is_source_same else "Shown by cell source."
    outputs = f" New outputs: {'; '.join(changed)}." if changed else ""
    return f"[{lead}{outputs} Outputs and metadata aren't shown.]"


def _output_types(outputs: list[Any]) -> set[str]:
    outputs = [each for each in outputs if isinstance(each, dict)]
    names = (
        each["data"] if isinstance(each.get("data"), dict) else [each.get("output_type")] for each in outputs
    )
    return {re.sub(r"[^\w/.+-]", "", str(name))[:60] for some in names for name in some}
