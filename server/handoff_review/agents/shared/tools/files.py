"""`read` and `search`. They keep to the workspace and the scratch folder, with or without a sandbox.

Each call judges the files as they are then. A sandbox hides only those that were secret at its start.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cache
from itertools import islice
from pathlib import Path

import re2

from handoff_review.agents.shared.tools.offer import ToolError
from handoff_review.changes.model.encoding import is_binary, readable, unwrap
from handoff_review.changes.model.versions import REGULAR, version_of
from handoff_review.text.redaction.secret_files import (
    HISTORIES,
    is_code_or_template,
    is_renamed_env_file,
    is_secret_file,
)

# Of one answer. Agents put a longer one in a file that the model can't read.
_MAX_BYTES, _MAX_LINES = 30_000, 1900
_MAX_MATCH_BYTES = 2000
_MAX_FILE_BYTES = 64 << 20
_SEARCH_SECONDS = 20
_SKIPPED = {*HISTORIES, "node_modules", "__pycache__"}
_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WHOLE_FOLDER = re.compile(r"/\**$")
_MAX_NAMED_FOLDERS = 20
_MARKS_OF_SKIPPED = {"pyvenv.cfg", "CACHEDIR.TAG"}
_SECRET = "A reviewer may not read secret files or version history."


class Files:
    def __init__(self, bounds_file: str) -> None:
        bounds = json.loads(Path(bounds_file).read_bytes())
        self._workspace, self._scratch = (Path(bounds[key]).resolve() for key in ("workspace", "scratch"))
        # Secret files come by their real paths, and may be thousands.
        self._hidden = {path if is_secret_file(path) else os.path.realpath(path) for path in bounds["hidden"]}
        self._hashes, self._denied = set(bounds["hashes"]), bounds["denied"]
        self._project = Path(bounds["project"]).resolve()
        self._ignore_rules = cache(_ignore_rules)

    def read(self, path: str, line: int | None = None, lines: int | None = None) -> str:
        target, first = self._admit(path), max(int(line or 1), 1)
        if target.is_dir():
            rows = sorted(entry.name + "/" * entry.is_dir() for entry in target.iterdir())
        elif (content := _content(target)) is None:
            raise ToolError(f"{path} is binary, too large or no regular file.")
        elif self._is_copy(target, content):
            raise ToolError(_SECRET)
        else:
            rows = readable(content)[0].removesuffix("\n").split("\n")
        numbered = islice(enumerate(rows, 1), first - 1, first - 1 + int(lines) if lines else None)
        # A brief cuts long lines and sends the reviewer here, so one line may fill the answer.
        shown = (_cut(f"{number}\t{row}", _MAX_BYTES - 100) for number, row in numbered)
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

        ignored: list[str] = []

        def rows() -> Iterator[str]:
            for file in self._walk(start, ignored):
                name = str(file).removeprefix(f"{self._workspace}/")
                if time.monotonic() > deadline:
                    yield f"[Out of time at {name}. Give a narrower `path`.]"
                    return
                names = (name, file.name, str(file).removeprefix(f"{start}/"))
                if not any(fnmatch(each, form) for each in names for form in globs):
                    continue
                if not wanted:
                    yield name
                elif wanted.search(_searchable(content := _content(file) or b"")):
                    if not self._may_read(file) or self._is_copy(file, content):
                        continue
                    for number, row in enumerate(readable(content)[0].split("\n"), 1):
                        if wanted.search(row.encode()):
                            yield _cut(f"{name}:{number}:{row}", _MAX_MATCH_BYTES)

        found = _fitted(rows(), "of more. Narrow the search") or "Nothing matches."
        named = ", ".join(ignored[:_MAX_NAMED_FOLDERS]) + ", …" * (len(ignored) > _MAX_NAMED_FOLDERS)
        return f"{found}\n[Git ignores {named}. To search one, give it as `path`.]" if ignored else found

    def _admit(self, given: str) -> Path:
        target = (self._workspace / given).resolve()
        if not (target.is_relative_to(self._workspace) or target.is_relative_to(self._scratch)):
            raise ToolError("A reviewer may read only the project and its own temp folder.")
        if not self._may_read(target):
            raise ToolError(_SECRET)
        if not target.exists():
            raise ToolError(f"There is no {given}.")
        return target

    def _may_read(self, real: Path) -> bool:
        """The nearest rule wins: the scratch folder lies in a hidden one."""
        for place in (real, *real.parents):
            if place in (self._workspace, self._scratch):
                return not (is_secret_file(str(real)) and real.is_file())
            if str(place) in self._hidden or place.name.lower() in HISTORIES or self._is_denied(place):
                break
        return False

    def _is_denied(self, real: Path) -> bool:
        """The person's rules name their own checkout, also where we read a copy of a commit."""
        if not real.is_relative_to(self._workspace):
            return False
        own = str(self._project / real.relative_to(self._workspace))
        return any(fnmatch(own, glob) for glob in self._denied)

    def _is_copy(self, file: Path, content: bytes) -> bool:
        """What `cp .env notes` or `mv .env old-env` leaves."""
        is_known = hashlib.sha256(content).hexdigest() in self._hashes and not is_code_or_template(file.name)
        return is_known or is_renamed_env_file(file.name, unwrap(content)[1])

    def _is_ignored(self, folder: Path) -> bool:
        """Only by a rule that spells its name out. Built files would fill an answer before the source."""
        for above in folder.relative_to(self._workspace).parents:
            rules = self._ignore_rules(self._workspace / above)
            path = folder.relative_to(self._workspace / above)
            forms = (folder.name, f"**/{folder.name}", str(path), f"/{path}")
            if any(f"!{form}" in rules for form in forms):
                return False
            if not rules.isdisjoint(forms):
                return True
        return False

    def _walk(self, start: Path, ignored: list[str]) -> Iterator[Path]:
        """Follows no link, so each path is real. Notes the ignored folders that it passes over."""
        if not start.is_dir():
            yield start
        for folder, inner, names in os.walk(start):
            if folder != str(start) and not _MARKS_OF_SKIPPED.isdisjoint(names):
                inner.clear()
                continue
            inner[:] = sorted(set(inner) - _SKIPPED)
            for each in [Path(folder, name) for name in inner]:
                if each.is_relative_to(self._workspace) and self._is_ignored(each):
                    inner.remove(each.name)
                    ignored.append(str(each.relative_to(self._workspace)))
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
    # As in a brief, a program with a NUL in it is text.
    return None if is_binary(content) and version_of(file.name, REGULAR, content[:8000]).hidden else content


def _searchable(content: bytes) -> bytes:
    """Guessing each file's encoding would be slow."""
    return unwrap(content)[1].replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _ignore_rules(folder: Path) -> set[str]:
    text = (_content(folder / ".gitignore") or b"").decode(errors="replace")
    return {_WHOLE_FOLDER.sub("", line.strip()) for line in text.splitlines()}


def _cut(row: str, most: int) -> str:
    data = row.encode(errors="replace")
    return row if len(data) <= most else f"{data[:most].decode(errors='ignore')} [line cut]"


def _fitted(rows: Iterable[str], if_cut: str) -> str:
    kept: list[str] = []
    room = _MAX_BYTES
    for row in rows:
        if (room := room - len(row.encode(errors="replace")) - 1) < 0 or len(kept) == _MAX_LINES:
            return "\n".join([*kept, f"[These are {len(kept)} {if_cut}.]"])
        kept.append(row)
    return "\n".join(kept)
