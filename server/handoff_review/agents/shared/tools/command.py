"""The command that gives an agent our tools."""

import hashlib
import heapq
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from handoff_review.agents.interface import Assignment
from handoff_review.files import write_atomically

_HASHED_FILES = 100  # more would slow the start
_HASHED_SIZES = range(8, 1 << 20)  # anything shorter may be the same by chance


def tools_command(assignment: Assignment, denied: Sequence[str] = ()) -> list[str]:
    """Writes a file. `denied` are globs of real paths in the project that `read` and `search` must refuse."""
    bounds = {
        "workspace": assignment.workspace,
        "project": assignment.project,
        "scratch": assignment.scratch,
        "hidden": (*assignment.hidden, *assignment.histories),
        "hashes": list(_secret_hashes(assignment)),
        "denied": denied,
    }
    file = assignment.tools_folder / "bounds.json"
    write_atomically(file, json.dumps(bounds, default=str).encode())
    return _command(assignment, str(file))


def run_only_command(assignment: Assignment) -> list[str]:
    """For an agent that keeps its own reading tools. Empty if nothing can be run."""
    return _command(assignment, "") if assignment.lab else []


def _command(assignment: Assignment, bounds_file: str) -> list[str]:
    # -E and -P keep the workspace from supplying modules.
    return [sys.executable, "-EP", "-m", str(__package__), str(assignment.lab or ""), bounds_file]


def _secret_hashes(assignment: Assignment) -> Iterator[str]:
    """Of the secret files nearest the top, so that a copy is known under any name."""
    root = os.path.join(assignment.workspace.resolve(), "")
    inside = (path for path in map(str, assignment.hidden) if path.startswith(root))
    for path in heapq.nsmallest(_HASHED_FILES, inside, key=lambda path: path.count("/")):
        with suppress(OSError):
            if os.path.getsize(path) in _HASHED_SIZES:
                with open(path, "rb") as file:
                    yield hashlib.file_digest(file, "sha256").hexdigest()
