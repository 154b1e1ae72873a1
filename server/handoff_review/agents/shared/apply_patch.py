"""The patch format of the `apply_patch` tool, which several agents have."""

import os
import re

_PATH = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.MULTILINE)


def patched_paths(patch: str, folder: str) -> tuple[str, ...]:
    """Absolute. A file that moves is there under both its names."""
    return tuple(os.path.normpath(os.path.join(folder, path)) for path in _PATH.findall(patch))
