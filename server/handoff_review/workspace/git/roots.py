"""Finding the workspace that a folder is in, and a checkout's git folders."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.workspace.files.disk import small_text
from handoff_review.workspace.files.names import composed
from handoff_review.workspace.git.command import Git

_BARE = re.compile(r"^\s*bare\s*=\s*true\b", re.MULTILINE)


class GitFolders(NamedTuple):
    own: str
    common: str  # differs in a linked worktree

    @property
    def linked(self) -> bool:
        return self.own != self.common


def git_folders(checkout: str) -> GitFolders | None:
    own = os.path.join(checkout, ".git")
    if os.path.isfile(own):
        own = os.path.realpath(os.path.join(checkout, small_text(own).removeprefix("gitdir: ")))
    if not os.path.lexists(f"{own}/HEAD"):
        return None
    if common := small_text(f"{own}/commondir"):
        return GitFolders(own, os.path.realpath(os.path.join(own, common)))
    # A folder of worktrees often has a `.git` that leads to their bare repository.
    return None if _BARE.search(small_text(f"{own}/config")) else GitFolders(own, own)


def require_folder(workspace: str) -> None:
    if not os.path.isdir(workspace):
        raise Refusal(
            Code.NOT_FOUND,
            _("The folder {folder} was renamed, moved or removed.", folder=workspace),
            _("Run `handoff review` in the folder as it is now, or give it its old name back."),
        )


def ancestry(folder: str) -> Iterator[str]:
    """The folder itself, then each one above it."""
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def is_too_wide(folder: str) -> bool:
    """The home folder and those above it hold many projects, and are not one."""
    return folder in ancestry(os.path.realpath(os.path.expanduser("~")))


def checkout_of(folder: str) -> str | None:
    """The outermost checkout around a real path that would show changes made there."""
    found = None
    for candidate in ancestry(folder):
        if (folders := git_folders(candidate)) is None:
            continue
        if found and (is_too_wide(candidate) or _ignores(candidate, found)):
            break
        found = candidate
        if folders.linked:
            break
    return found


def _ignores(outer: str, inner: str) -> bool:
    return Git(outer).line("check-ignore", "--", f"./{os.path.relpath(inner, outer)}") is not None


def main_worktree(checkout: str) -> str:
    folders = git_folders(checkout)
    if folders is None or not folders.linked:
        return checkout
    return os.path.dirname(folders.common) if os.path.basename(folders.common) == ".git" else folders.common


def linked_worktrees(checkout: str) -> dict[str, float]:
    """The repository's linked worktrees, each with when it was made."""
    folders = git_folders(checkout)
    if folders is None or not os.path.isdir(registry := f"{folders.common}/worktrees"):
        return {}
    found = {}
    for entry in os.scandir(registry):
        link = os.path.realpath(os.path.join(entry.path, small_text(f"{entry.path}/gitdir")))
        if os.path.isfile(link) and os.path.exists(made := f"{entry.path}/commondir"):
            found[os.path.dirname(link)] = os.stat(made).st_mtime
    return found


def repository_of(path: str, prefixes: Iterable[str]) -> str:
    """The prefix of the innermost repository that holds a workspace's path."""
    return max((prefix for prefix in prefixes if path.startswith(prefix)), key=len, default="")


def relative_to(root: str, path: str) -> str | None:
    """Where a path is in a workspace: "" for its root, None outside it or in a git folder.

    A relative path begins at the root. Links are the caller's to resolve.
    """
    prefix, full = os.path.join(root, ""), os.path.join(os.path.normpath(os.path.join(root, path)), "")
    if not full.startswith(prefix) or "\0" in path:
        return None
    inside = full[len(prefix) : -1]
    return None if ".git" in inside.split("/") else composed(inside)
