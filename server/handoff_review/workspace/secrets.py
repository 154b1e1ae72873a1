"""Finding a workspace's secret files, ignored ones too."""

import glob
import os
from collections.abc import Iterable

from handoff_review.changes.model.versions import Hidden
from handoff_review.text.redaction.secret_files import is_secret_file, secret_files_named
from handoff_review.workspace.files.disk import DiskReader
from handoff_review.workspace.files.secret_copies import SECRET_COPIES
from handoff_review.workspace.git.roots import git_folders
from handoff_review.workspace.listings import Listing, listings_of

_SEARCH_SECONDS = 5
_HOOK_SECONDS = 0.05  # while an agent waits


def find_secret_files(root: str, seconds: float = _SEARCH_SECONDS) -> list[str]:
    """Their real paths. In a tree too large to finish, those nearest the top."""
    found = secret_files_in(root, listings_of(root).walk(seconds=seconds))
    return sorted({os.path.realpath(path) for path in found if os.path.isfile(path)})


def secret_files_in(root: str, listings: Iterable[Listing]) -> list[str]:
    """Those that are secret by name, which may be links, and by content."""
    named, suspects = list[str](), SECRET_COPIES.within(root)
    for listing in listings:
        named += (os.path.join(root, path) for path in listing.secret)
        suspects += (os.path.join(root, path) for path in listing.suspects)
    return [*named, *_read_secrets(suspects)]


def remember_secrets_at_top(root: str) -> None:
    """So that a copy is recognised later, whoever makes it."""
    _read_secrets(filter(is_secret_file, glob.glob(f"{glob.escape(root)}/*", include_hidden=True)))


def remember_secrets_named(root: str, command: str) -> None:
    """Before a command runs, since it may move them. We don't know which folder its paths start from."""
    if words := secret_files_named(command):
        names = set(map(os.path.basename, words))
        alike = [path for path in find_secret_files(root, _HOOK_SECONDS) if os.path.basename(path) in names]
        _read_secrets([*alike, *(os.path.join(root, os.path.expanduser(word)) for word in words)])


def _read_secrets(paths: Iterable[str]) -> list[str]:
    """Those that prove secret. Reading one is what makes its hash known."""
    disk = DiskReader("")
    real = [os.path.realpath(path) for path in paths if os.path.isfile(path)]
    found = [path for path in real if disk.read(path.removeprefix("/")).version.hidden is Hidden.SECRET]
    SECRET_COPIES.save()
    return found


def history_folders(root: str) -> list[str]:
    """Version control's folders, wherever they lie. Nested repositories' too."""
    found = set[str]()
    for listing in listings_of(root).walk(seconds=_SEARCH_SECONDS):
        if listing.histories:
            found.update(os.path.join(root, path) for path in listing.histories)
            found.update(git_folders(os.path.join(root, listing.folder)) or ())
    return sorted({os.path.realpath(path) for path in found if os.path.isdir(path)})
