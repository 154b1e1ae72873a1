"""Finding the project's guidelines for a brief."""

import asyncio
import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.changes.model.omissions import is_among
from handoff_review.changes.model.versions import EXECUTABLE, REGULAR
from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.review import Snapshot
from handoff_review.reviews.texts import Texts
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.git.roots import relative_to

_NAMES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
_MAX_QUOTED = 12
_MAX_IMPORTS = 50
_CODE = re.compile(r"^[ \t]*(```|~~~).*?(^[ \t]*\1|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s#])+)")


async def find_guidelines(
    timelines: Timelines,
    texts: Texts,
    changes: ChangeSet,
    earlier: Sequence[Snapshot],
    excluded: Sequence[str],
    base: str | None = None,
) -> tuple[dict[str, str], list[str]]:
    """Their texts by path, with those that they import, and the paths of those past the limit.

    Each is as it was before the first round, so that an author can't write its own rules for the review.
    With `base`, all are that commit's, and the working tree isn't read.
    """

    async def plain_files(paths: list[str]) -> set[str]:
        if base:
            files = await timelines.files_at(changes.workspace, base, paths)
            return {path for path in paths if files[path].now.mode in (REGULAR, EXECUTABLE)}
        return await asyncio.to_thread(
            lambda: {path for path in paths if _is_plain_file(changes.workspace, path)}
        )

    before: dict[str, str | None] = {file.path: None for file in changes.files}
    before |= {file.old_path or file.path: file.before for file in changes.files}
    origins = _origins(earlier)
    hidden = {entry.path for entry in changes.left_out if entry.unseen_work}
    if base:  # in a later round, a change's old side is the author's own
        before, origins, hidden = {}, {}, set()
    changed = {*before, *origins}
    paths = await asyncio.to_thread(_candidates, changes)
    present = {*changed, *hidden, *await plain_files(paths)}
    paths = [path for path in paths if path in present]
    found: dict[str, str] = {}
    most = len(paths) + _MAX_IMPORTS
    for index, path in enumerate(paths):  # it grows
        if len(found) == _MAX_QUOTED:
            return found, paths[index:]
        if path in changed:
            text = texts.get_optional(origins[path]) if path in origins else before[path]
        elif path in hidden:
            _branch, commit = await timelines.head(changes.workspace)
            text = await timelines.read_at(changes.workspace, commit, path) if commit else None
        else:
            text = await timelines.read(changes.workspace, path, base)
        if text and text.strip() and text not in found.values():
            found[path] = text
            for each in _imports(changes.workspace, path, text):
                if each in paths or len(paths) == most or is_among(each, excluded):
                    continue
                if each in changed or await plain_files([each]):
                    paths.append(each)
    return found, []


def _origins(snapshots: Sequence[Snapshot]) -> dict[str, str | None]:
    """By path, the digest of each briefed file as it was before its first round."""
    origins: dict[str, str | None] = {}
    for snapshot in reversed(snapshots):
        origins |= {file.path: None for file in snapshot.files}
        origins |= {file.origin.path: file.origin.digest for file in snapshot.files}
    return origins


def _imports(workspace: str, path: str, text: str) -> Iterator[str]:
    """What `@docs/style.md` names, from the file's own folder. Never a secret or a file elsewhere."""
    for name in _IMPORT.findall(_CODE.sub("", text)):
        name = name.replace("\\ ", " ").rstrip(".,;:!?)*。，")
        inside = relative_to(workspace, posixpath.join(posixpath.dirname(path), name))
        if inside and not is_secret_file(inside):
            yield inside


def _is_plain_file(workspace: str, path: str) -> bool:
    """A link, or a path through one, could lead to a secret or out of the workspace."""
    full = os.path.join(workspace, path)
    return os.path.isfile(full) and os.path.realpath(full) == full


def _candidates(changes: ChangeSet) -> list[str]:
    """Those at the root and above the changed files, the outermost first."""
    folders = {""}
    for file in changes.files:
        folder = file.path
        while (folder := posixpath.dirname(folder)) not in folders:
            folders.add(folder)
    return [
        posixpath.join(folder, name)
        for folder in sorted(folders, key=lambda f: (len(f), f))
        for name in _NAMES
    ]
