"""Telling which files a command wrote or removed, even if it then put them back."""

import os
import stat
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from handoff_review.lab.confine import PROJECT_LAYER
from handoff_review.lab.restore import parents
from handoff_review.workspace.files.disk import stamp


def watch_edits(scratch: Path, paths: Collection[str]) -> Callable[[], list[str]]:
    """Call it before a scratch folder's first command, and what it returns afterwards. Both block."""
    if (copy := scratch / "copy").exists():
        stamps = {path: stamp(f"{copy}/{path}") for path in paths}
        return lambda: [path for path in paths if stamp(f"{copy}/{path}") != stamps[path]]
    upper = f"{scratch}/{PROJECT_LAYER}/upper"
    return lambda: [path for path in paths if _is_covered(upper, path)]


def _is_covered(upper: str, path: str) -> bool:
    """Whether an overlay's top layer has the file, or hides a folder around it."""
    for folder in (f"{upper}/{each}" for each in reversed(parents(path))):
        try:
            if not stat.S_ISDIR(os.lstat(folder).st_mode):
                return True
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        with suppress(OSError):
            if sys.platform == "linux" and os.getxattr(folder, "user.overlay.opaque") == b"y":
                return True
    return os.path.lexists(f"{upper}/{path}")
