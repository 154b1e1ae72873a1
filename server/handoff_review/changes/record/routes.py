"""Which workspaces a tool call can write in."""

import os
import re
from collections.abc import Collection, Sequence

from handoff_review.sessions.model.events import CallKind, CallStarted
from handoff_review.workspace.disk import CLOCK_TICK_SECONDS
from handoff_review.workspace.roots import ancestry, checkout_of, git_folders, is_too_wide, linked_worktrees

_WORD = r"""(?:"([^"$`]+)"|'([^']+)'|([^\s;&|()<>"'$`=]+))"""
_ENTERED = re.compile(rf"(?:\bcd|\bpushd|\s-C)\s+{_WORD}")
_MOST_WORDS = 200


def workspace_of(cwd: str, known: Collection[str]) -> str:
    """Outside git, a folder inside a known workspace belongs to it."""
    folder = os.path.realpath(cwd)
    return _holder(folder, known) or folder


def _holder(folder: str, known: Collection[str]) -> str | None:
    return checkout_of(folder) or next(
        (f for f in ancestry(folder) if f in known and not is_too_wide(f)), None
    )


def place_of(cwd: str, visited: Sequence[str], known: Collection[str]) -> str:
    """The workspace that a session is in now. Outside git it stays where it began."""
    if not visited:
        return workspace_of(cwd, known)
    folder = os.path.realpath(cwd)
    return _inner_holder(folder, visited[0], known) or visited[0]


def workspaces_for(call: CallStarted, cwd: str, visited: Sequence[str], known: Collection[str]) -> list[str]:
    here = place_of(cwd, visited, known)
    if call.kind is CallKind.EDIT:
        folders = [os.path.dirname(os.path.realpath(path)) for path in call.paths]
        holders = [_inner_holder(folder, here, known) for folder in folders]
        return list(dict.fromkeys(holder or here for holder in holders)) or [here]
    entered = [_folder(cwd, "".join(groups)) for groups in _ENTERED.findall(call.command)]
    found = [here, *(_inner_holder(folder, here, known) for folder in entered)]
    # Merely naming a path is reason enough only where we are watching anyway, or in a sibling worktree.
    if others := {*known, *linked_worktrees(here)} - {here}:
        words = ("".join(groups) for groups in re.findall(_WORD, call.command)[:_MOST_WORDS])
        named = {_folder(cwd, word) for word in words if "/" in word}
        nearest = (next((f for f in ancestry(path) if f == here or f in others), None) for path in named)
        found += (workspace for workspace in nearest if workspace and not is_too_wide(workspace))
    return [workspace for workspace in dict.fromkeys(found) if workspace]


def made_since(started: float, call: CallStarted, cwd: str, here: str, known: Collection[str]) -> list[str]:
    """Checkouts that weren't there when a command began: worktrees, and repositories that it entered."""
    worktrees = [path for path, made in linked_worktrees(here).items() if made > started - CLOCK_TICK_SECONDS]
    entered = workspaces_for(call, cwd, [here], known) if "git" in call.command else []
    return [path for path in dict.fromkeys([*worktrees, *entered]) if path not in known]


def _inner_holder(folder: str, here: str, known: Collection[str]) -> str | None:
    """A session's plain folder takes in the repositories inside it. A home folder takes in no strays."""
    holder = _holder(folder, known)
    if holder is None or is_too_wide(holder):
        return None
    return here if here in ancestry(holder) and not git_folders(here) and not is_too_wide(here) else holder


def _folder(cwd: str, word: str) -> str:
    return os.path.realpath(os.path.join(cwd, os.path.expanduser(word.replace("\0", ""))))
