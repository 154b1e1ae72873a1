"""Which changed files nobody wrote by hand, and which were only reformatted."""

import ast
import inspect
import io
import re
import tokenize
import warnings
from collections.abc import Iterable

from handoff_review.changes.model.change_set import FileChange
from handoff_review.reviews.model.coverage import Edit, without_reflow
from handoff_review.reviews.model.review import Kind

_GENERATED_NAMES = {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum"}
_GENERATED_FOLDERS = {"dist", "vendor", "generated"}
_GENERATED_ENDING = re.compile(r"(\.lockb?|\.(js|css)\.map|\.snap|\.pb\.go|_pb2\.pyi?|\.generated\.\w+)$")
_GENERATED_HEADER = re.compile(
    r"(?:.*\n){0,4}?\W*(@generated\b|(Code generated|Generated|Auto-?generated) by .*DO NOT EDIT)"
)
_MINIFIABLE = (".js", ".mjs", ".cjs", ".css", ".json", ".svg", ".html")
_FORMATTER_SIGNS = b" \t\"'\\(),;"
_OLD_LINE, _NEW_LINE = re.compile(rb"\n[- ](.*)"), re.compile(rb"\n[+ ](.*)")
_MOST_PARSED_CHARS = 2_000_000  # for one change; the files past it count as edited


def kinds_of(files: Iterable[FileChange], *, parses: bool = True) -> dict[str, Kind]:
    """By path. An ordinary edit has no entry."""
    kinds: dict[str, Kind] = {}
    room = _MOST_PARSED_CHARS if parses else 0
    for file in files:
        if _is_generated(file):
            kinds[file.path] = "generated"
        elif _is_minified(file):
            kinds[file.path] = "minified"
        elif room > 0 and _may_be_formatting(file):
            room -= len(file.after or "")
            if _is_formatting(file):
                kinds[file.path] = "formatting"
    return kinds


def _is_generated(file: FileChange) -> bool:
    """Both sides must say so, or adding a header would hide an edit."""
    sides = [(file.old_path or file.path, file.before), (file.path, file.after)]
    return all(_says_generated(path, text) for path, text in sides if text is not None)


def _says_generated(path: str, text: str) -> bool:
    *folders, name = path.split("/")
    if name in _GENERATED_NAMES or not _GENERATED_FOLDERS.isdisjoint(folders):
        return True
    head = text[:500]
    return bool(_GENERATED_ENDING.search(name) or ("enerated" in head and _GENERATED_HEADER.match(head)))


def _is_minified(file: FileChange) -> bool:
    text = file.after or file.before or ""
    if not file.path.endswith(_MINIFIABLE):
        return False
    return file.path.endswith((".min.js", ".min.css")) or (len(text) > 5000 and text.count("\n") <= 5)


def _may_be_formatting(file: FileChange) -> bool:
    """A cheap test on the patch, which nearly every real edit fails."""
    if file.status != "modified" or file.modes[0] != file.modes[1] or not file.added + file.removed:
        return False
    hunks = file.patch.partition("\n@@")[2].lower().encode(errors="replace")
    old, new = b"".join(_OLD_LINE.findall(hunks)), b"".join(_NEW_LINE.findall(hunks))
    return old.translate(None, _FORMATTER_SIGNS) == new.translate(None, _FORMATTER_SIGNS)


def _is_formatting(file: FileChange) -> bool:
    if not file.path.endswith((".py", ".pyi")):
        return without_reflow(Edit.of(file)).is_empty
    try:
        return _python_meaning(file.before or "") == _python_meaning(file.after or "")
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return False


def _python_meaning(text: str) -> tuple[str, list[str]]:
    """Its syntax tree and its comments. Formatters also change quotes, brackets and a docstring's indent."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None
        elif isinstance(node, ast.Expr) and isinstance(said := node.value, ast.Constant):
            said.value = _plain_docstring(said.value) if isinstance(said.value, str) else said.value
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    comments = [each.string.strip("# ") for each in tokens if each.type == tokenize.COMMENT]
    return ast.dump(tree), comments + re.findall(r"\A#!.*", text)


def _plain_docstring(text: str) -> str:
    return "\n".join(line.rstrip() for line in inspect.cleandoc(text).strip().split("\n"))
