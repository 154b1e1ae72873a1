"""Real files for an editor that can't open virtual documents. Each is deleted once it is closed."""

import os
import shutil
import tempfile
import time
from collections.abc import Container
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from handoff_review import places
from handoff_review.views.elements import Address, Node

_UNOPENED_SECONDS = 60  # an editor that hasn't reported opening a file won't report closing it
_RELOAD_SECONDS = 1  # Emacs reloads a file by closing it and opening it again
_READ_ONLY = 0o400


@dataclass
class RenderedDocument:
    """The text of a virtual document. `TempFiles.copies` holds those that were written to files."""

    address: Address
    text: str
    rows: dict[int, tuple[str, Node]] = field(default_factory=dict)  # an overview's view and node, by line
    earlier: "RenderedDocument | None" = None  # what the editor shows until it reloads the file
    expires: float = field(default_factory=lambda: time.monotonic() + _UNOPENED_SECONDS)  # unless it is open


class TempFiles:
    def __init__(self) -> None:
        self._root = Path(places.editors_folder())
        self._folder: Path | None = None
        self._numbers = count(1)
        self.copies: dict[str, RenderedDocument] = {}

    def new_file(self, name: str, text: str) -> str:
        if self._folder is None:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix="", dir=self._root))
        file = self._folder / str(next(self._numbers)) / name
        file.parent.mkdir(mode=0o700, parents=True)
        file.write_text(text, "utf-8", "replace")
        return str(file)

    def put(self, copy: RenderedDocument) -> str:
        """Reuses an identical file, unless the editor shows an earlier text: it wouldn't reload it."""
        wanted = copy.address, copy.text, None
        same = (
            file for file, each in self.copies.items() if (each.address, each.text, each.earlier) == wanted
        )
        file = next(same, None) or self.new_file(copy.address[-1], copy.text)
        os.chmod(file, _READ_ONLY)
        self.copies[file] = copy
        return file

    def rewrite(self, file: str, copy: RenderedDocument) -> None:
        old, new = self.copies[file], Path(f"{file}.new")
        new.write_text(copy.text, "utf-8", "replace")
        new.chmod(_READ_ONLY)
        new.replace(file)
        self.copies[file] = replace(copy, earlier=old.earlier or old, expires=old.expires)

    def release(self, file: str) -> None:
        if copy := self.copies.get(file):
            copy.expires = time.monotonic() + _RELOAD_SECONDS
        else:
            self.remove(file)

    def remove(self, file: str) -> None:
        if self._folder and Path(file).parent.parent == self._folder:
            self.copies.pop(file, None)
            shutil.rmtree(Path(file).parent, ignore_errors=True)

    def holds(self, file: str) -> bool:
        return Path(file).is_relative_to(self._root)

    def remove_expired(self, in_use: Container[object]) -> None:
        for file, copy in list(self.copies.items()):
            if copy.expires < time.monotonic() and file not in in_use:
                self.remove(file)

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
