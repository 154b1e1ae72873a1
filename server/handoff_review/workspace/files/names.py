"""One name for each file on macOS, which finds a file under any case and Unicode form of its name."""

import os
import sys
import unicodedata
from functools import lru_cache

FOLDS_NAMES = sys.platform == "darwin"


def composed(path: str) -> str:
    """A path inside a workspace, in the Unicode form that git gives it."""
    return unicodedata.normalize("NFC", path) if FOLDS_NAMES else path


def real_path(path: str) -> str:
    """Without links, and spelled as the disk lists it."""
    real = os.path.realpath(path)
    return _as_listed("", real[1:]) if FOLDS_NAMES else real


def is_other_case(root: str, path: str) -> bool:
    """Whether a path leads to a file only because case is ignored, as its old name does after a rename."""
    return FOLDS_NAMES and composed(_as_listed(root, path)) != composed(f"{root}/{path}")


def _as_listed(folder: str, path: str) -> str:
    for name in path.split("/"):
        try:
            status = os.stat(f"{folder}/")
            names = _listing(f"{folder}/", status.st_ctime_ns).get(_folded(name), [name])
            # Some disks do tell case apart.
            name = names[0] if name not in names and os.path.lexists(f"{folder}/{name}") else name
        except (OSError, ValueError):
            pass
        folder = f"{folder}/{name}"
    return folder


@lru_cache(256)
def _listing(folder: str, _changed: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(_folded(name), []).append(name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
