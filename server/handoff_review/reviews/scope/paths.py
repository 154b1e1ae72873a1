"""The paths that people give to a command."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.changes.model.omissions import is_among
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.workspace.git.roots import relative_to


def workspace_paths(cwd: str, workspace: str, paths: Iterable[str]) -> tuple[str, ...]:
    """People give paths from where they are; we keep them from the workspace's root."""
    found = []
    for path in paths:
        if not path:  # as from a script's unset variable. It would mean the whole folder.
            raise Refusal(Code.INVALID, _("A path is empty."), _("Name a file or folder; `.` is this one."))
        folder, name = os.path.split(os.path.join(cwd, path))
        relative = relative_to(workspace, os.path.join(os.path.realpath(folder), name))
        if relative is None:
            raise Refusal(
                Code.INVALID,
                _("{path} is outside {workspace}.", path=path, workspace=workspace),
                _("Give a path inside the workspace."),
            )
        found.append(relative or ".")
    return tuple(found)


async def require_known(
    timelines: Timelines, paths: Iterable[str], changes: ChangeSet, *commits: str | None
) -> None:
    """A mistyped path must not pass for one that was left out. A glob may well match nothing.

    A path that is gone counts if one of the `commits` has it, or HEAD, or the default branch.
    """
    workspace = changes.workspace
    unknown = [
        path
        for path in paths
        if not (glob.has_magic(path) or os.path.lexists(os.path.join(workspace, path)))
        and not any(f"{each}/".startswith(f"{path}/") for each in _named_in(changes))
    ]
    if not unknown:
        return
    committed = set[str]()
    for commit in filter(None, (*commits, "HEAD", await timelines.default_base(workspace))):
        with suppress(Refusal):
            committed |= await timelines.existing(workspace, unknown, commit)
    if path := next((each for each in unknown if each not in committed), None):
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no {path} in {workspace}.", path=path, workspace=workspace),
            _("Give the path from the current folder."),
        )


def _named_in(changes: ChangeSet) -> Iterator[str]:
    for file in changes.files:
        yield from filter(None, (file.path, file.old_path))
    yield from (entry.path for entry in changes.left_out)


def require_no_wider_exclusion(paths: Sequence[str], excluded: Sequence[str]) -> None:
    """An exclusion beats an `include` of something inside it."""
    for path, wider in product(paths, excluded):
        if wider not in paths and is_among(path, [wider]):
            raise Refusal(
                Code.INVALID,
                _("{path} is part of {wider}, which is left out.", path=path, wider=wider),
                _("Include all of that, then exclude the rest."),
            )
