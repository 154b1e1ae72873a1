"""What a sandboxed agent must be able to write to use a login in macOS's Keychain."""

import os
import sys
from pathlib import Path

_CS_DARWIN_USER_CACHE_DIR = 65538  # from <unistd.h>; Python has no name for it


def keychain_folders(home: Path, *, renews: bool) -> list[Path]:
    """Even a lookup takes a lock in `mds`. Saving a renewed login rewrites the keychain's own file."""
    if sys.platform != "darwin":
        return []
    cache = os.confstr(_CS_DARWIN_USER_CACHE_DIR)
    return [*([Path(cache, "mds")] if cache else []), *([home / "Library/Keychains"] if renews else [])]
