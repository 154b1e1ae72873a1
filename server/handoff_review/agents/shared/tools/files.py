"""`read` and `search`. They keep to the workspace and the scratch folder, with or without a sandbox."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import re2

from handoff_review.agents.shared.tools.offer import ToolError
from handoff_review.text.redaction.secret_files import is_secret_file

_MAX_CHARS = 30_000
_MAX_LINE_CHARS = 2000
_MAX_FILE_BYTES = 64 << 20
_SEARCH_SECONDS = 20
_SKIPPED = {".git", ".jj", "node_modules", "__pycache__"}
_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MARKS_OF_SKIPPED = {"pyvenv.cfg", "CACHEDIR.TAG"}


class Files:
    def __init__(self, bounds_file: str) -> None:
        bounds = json.loads(Path(bounds_file).read_bytes())
        self._workspace, self._scratch = (Path(bounds[key]).resolve() for key in ("workspace", "scratch"))
        self._hidden = {Path(path).resolve() for path in bounds["hidden"]}

    def read(self, path: str, line: int | None = None, lines: int | None = None) -> str:
        target, first = self._admit(path), max(int(line or 1), 1)
        if target.is_dir():
            rows = sorted(entry.name + "/" * entry.is_dir() for entry in target.iterdir())
        elif (content := _content(target)) is None:
            raise ToolError(f"{path} is binary, too large or no regular file.")
        else:
            rows = content.decode(errors="replace").removesuffix("\n").split("\n")
        numbered = islice(enumerate(rows, 1), first - 1, first - 1 + int(lines) if lines else None)
        shown = (f"{number}\t{row}" for number, row in numbered)
        return _fitted(shown, f"of {len(rows)} lines. Give `line` for more") or f"It has {len(rows)} lines."

    def search(self, pattern: str | None = None, path: str | None = None, glob: str | None = None) -> str:
        options = re2.Options()
        options.log_errors = False
        try:
            wanted = re2.compile(f"(?m){pattern}".encode(), options) if pattern else None
        except re2.error as error:
            raise ToolError(f"The pattern isn't valid RE2: {error}") from None
        start, deadline = self._admit(path or "."), time.monotonic() + _SEARCH_SECONDS
        globs = set(_expanded((glob or "*").removeprefix("./")))
        globs |= {each.replace("**/", "") for each in globs}

        def rows() -> Iterator[str]:
            for file in self._walk(start):
                name = str(file).removeprefix(f"{self._workspace}/")
                if time.monotonic() > deadline:
                    yield f"[Out of time at {name}. Give a narrower `path`.]"
                    return
                names = (name, file.name, str(file).removeprefix(f"{start}/"))
                if not any(fnmatch(each, form) for each in names for form in globs):
                    continue
                if not wanted:
                    yield name
                elif self._may_read(file) and wanted.search(content := _content(file) or b""):
                    for number, row in enumerate(content.split(b"\n"), 1):
                        if wanted.search(row):
                            yield f"{name}:{number}:{row.decode(errors='replace')}"

        return _fitted(rows(), "of more. Narrow the search") or "Nothing matches."

    def _admit(self, given: str) -> Path:
        target = (self._workspace / given).resolve()
        if not (target.is_relative_to(self._workspace) or target.is_relative_to(self._scratch)):
            raise ToolError("A reviewer may read only the project and its own temp folder.")
        if not self._may_read(target):
            raise ToolError("A reviewer may not read a secret file.")
        if not target.exists():
            raise ToolError(f"There is no {given}.")
        return target

    def _may_read(self, real: Path) -> bool:
        """The nearest rule wins: the scratch folder lies in a hidden one."""
        for place in (real, *real.parents):
            if place in (self._workspace, self._scratch):
                return not (is_secret_file(str(real)) and real.is_file())
            if place in self._hidden:
                break
        return False

    @staticmethod
    def _walk(start: Path) -> Iterator[Path]:
        """Follows no link, so each path is real."""
        if not start.is_dir():
            yield start
        for folder, inner, names in os.walk(start):
            if folder != str(start) and not _MARKS_OF_SKIPPED.isdisjoint(names):
                inner.clear()
                continue
            inner[:] = sorted(set(inner) - _SKIPPED)
            yield from (file for name in sorted(names) if not (file := Path(folder, name)).is_symlink())


def _expanded(glob: str) -> Iterator[str]:
    """`*.{js,ts}` is `*.js` and `*.ts`."""
    if not (found := _CHOICES.search(glob)):
        yield glob
        return
    for choice in found[1].split(","):
        yield from _expanded(glob[: found.start()] + choice + glob[found.end() :])


def _content(file: Path) -> bytes | None:
    try:
        if not file.is_file() or file.stat().st_size > _MAX_FILE_BYTES:
            return None
        content = file.read_bytes()
    except OSError:
        return None
    return None if b"\0" in content[:8000] else content.replace(b"\r\n", b"\n")


def _fitted(rows: Iterable[str], if_cut: str) -> str:
    kept: list[str] = []
    room = _MAX_CHARS
    for row in rows:
        shown = row if len(row) <= _MAX_LINE_CHARS else f"{row[:_MAX_LINE_CHARS]} [line cut]"
        if (room := room - len(shown) - 1) < 0:
            return "\n".join([*kept, f"[These are {len(kept)} {if_cut}.]"])
        kept.append(shown)
    return "\n".join(kept)
