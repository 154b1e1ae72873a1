"""What a command must not see in a workspace: secret files, sockets, git's folders, and other checkouts."""

import os

from handoff_review.workspace.git.roots import git_folders, relative_to
from handoff_review.workspace.listings import Listing, listings_of
from handoff_review.workspace.secrets import secret_files_in


def hidden_paths(root: str) -> frozenset[str]:
    """From the root. It blocks, and the first search of a large tree takes a while."""

    def is_shown(listing: Listing) -> bool:
        if listing.folder and listing.histories and _is_other_worktree(root, listing.folder):
            return False
        return listing.readable

    shown, hidden = [], list[str | None]()
    for listing in listings_of(root).walk(is_shown):
        if is_shown(listing):
            shown.append(listing)
            hidden += listing.histories + listing.special
        else:
            hidden.append(listing.folder.rstrip("/"))
    for path in secret_files_in(root, shown):
        if not os.path.isdir(path):
            hidden += (path.removeprefix(f"{root}/"), relative_to(root, os.path.realpath(path)))
    return frozenset(filter(None, hidden))


def _is_other_worktree(root: str, folder: str) -> bool:
    """A plain folder includes all checkouts inside it, even worktrees."""
    found = git_folders(f"{root}/{folder}")
    return bool(found and found.linked and git_folders(root))
