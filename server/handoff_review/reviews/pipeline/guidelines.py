"""Finding the project's guidelines for a brief."""

import asyncio
import os
import posixpath

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.changes.service import Timelines

_NAMES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
_MAX_QUOTED = 12


async def find_guidelines(timelines: Timelines, changes: ChangeSet) -> tuple[dict[str, str], list[str]]:
    """Their texts by path, and the paths of those past the limit.

    Each is as it was before the change, so that an author can't write its own rules for the review.
    """
    before: dict[str, str | None] = {file.path: None for file in changes.files}
    before |= {file.old_path or file.path: file.before for file in changes.files}
    hidden = {entry.path for entry in changes.left_out if entry.unseen_work}
    paths = await asyncio.to_thread(_candidates, changes, before.keys() | hidden)
    found: dict[str, str] = {}
    for index, path in enumerate(paths):
        if len(found) == _MAX_QUOTED:
            return found, paths[index:]
        if path in before:
            text = before[path]
        elif path in hidden:
            _branch, commit = await timelines.head(changes.workspace)
            text = await timelines.read_at(changes.workspace, commit, path) if commit else None
        else:
            text = await timelines.read(changes.workspace, path)
        if text and text.strip() and text not in found.values():
            found[path] = text
    return found, []


def _candidates(changes: ChangeSet, changed: set[str]) -> list[str]:
    """Those at the root and above the changed files, the outermost first."""
    folders = {""}
    for file in changes.files:
        folder = file.path
        while (folder := posixpath.dirname(folder)) not in folders:
            folders.add(folder)
    paths = (
        posixpath.join(folder, name)
        for folder in sorted(folders, key=lambda f: (len(f), f))
        for name in _NAMES
    )
    return [
        path
        for path in paths
        if path in changed
        or (os.path.isfile(full := os.path.join(changes.workspace, path)) and not os.path.islink(full))
    ]
