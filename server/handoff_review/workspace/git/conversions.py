"""How files on disk differ from what git stores: by line endings, an encoding or a filter."""

import functools
import tempfile
from collections.abc import Collection

from handoff_review.changes.model.encoding import join, split
from handoff_review.changes.model.lines import with_endings_of
from handoff_review.changes.model.versions import Version
from handoff_review.refusal import Refusal
from handoff_review.workspace.git.command import Git, fields, null_ended

_REWRITING = ("filter", "ident", "working-tree-encoding")


class Conversions:
    """For some of a repository's paths, as its attributes and settings are now."""

    def __init__(self, git: Git, prefix: str, scratch: str, paths: Collection[str]) -> None:
        self._git, self._prefix, self._scratch = git, prefix, scratch
        self._attributes: dict[str, dict[str, str]] = {}
        if paths:
            local = null_ended(path.removeprefix(prefix) for path in paths)
            # Without an index to load, this takes no longer in a large repository.
            bare = git.using(GIT_INDEX_FILE=f"{scratch}/no-index")
            rows = fields(bare.run("check-attr", "--stdin", "-z", "--all", input=local))
            for path, name, value in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
                self._attributes.setdefault(prefix + path, {})[name] = value

    def is_rewritten(self, path: str) -> bool:
        """Whether git converts more than its line endings."""
        attributes = self._attributes.get(path)
        return bool(attributes and any(attributes.get(name, "unset") != "unset" for name in _REWRITING))

    def checked_out(self, path: str, blob: str) -> bytes | None:
        """A rewritten file's form on disk. None if its filter fails, or is one that we don't run."""
        if not self._may_filter(path):
            return None
        try:
            return self._git.run("cat-file", "--filters", self._path_option(path), blob)
        except Refusal:
            return None

    def as_stored(self, version: Version, path: str) -> Version:
        """`path` is the file's name today."""
        if version.data is None or not self._may_filter(path):
            return version
        with tempfile.TemporaryDirectory(dir=self._scratch) as objects:
            git = self._git.using(GIT_OBJECT_DIRECTORY=objects)
            blob = git.run("hash-object", "-w", "--stdin", self._path_option(path), input=version.data)
            return version.with_data(git.run("cat-file", "blob", blob.decode().strip()))

    def with_endings_like(self, today: Version, committed: bytes) -> bytes:
        """With autocrlf and the like, several files on disk are one blob. Pick the one closest to today's."""
        if today.data is None or (b"\r" not in committed and b"\r" not in today.data):
            return committed
        # Git leaves a file alone that was committed with carriage returns, or that has a lone one.
        is_kept = b"\r" in committed and not self.is_rewritten(today.path)
        if is_kept or not self.normalises_endings(today.path):
            return committed
        form, lines = split(committed)
        adapted = with_endings_of(split(today.data)[1], lines)
        return committed if any(line[-1] == "\r" for line in adapted) else join(form, adapted)

    def normalises_endings(self, path: str) -> bool:
        attributes = self._attributes.get(path, {})
        if "text" in attributes:
            return attributes["text"] != "unset"
        return "eol" in attributes or self._has_autocrlf

    @functools.cached_property
    def _has_autocrlf(self) -> bool:
        return self._git.line("config", "--type=bool-or-str", "core.autocrlf") in ("true", "input")

    def _may_filter(self, path: str) -> bool:
        """Git LFS would download files of any size, and copy them into the git folder."""
        name = self._attributes.get(path, {}).get("filter")
        return name is None or (name != "lfs" and name not in self._own_filters)

    @functools.cached_property
    def _own_filters(self) -> set[str]:
        return {key.removeprefix("filter.").rpartition(".")[0] for key in self._git.filter_overrides()}

    def _path_option(self, path: str) -> str:
        return f"--path={path.removeprefix(self._prefix)}"
