"""Where our files live. The relay imports this on every start, so it imports next to nothing.

The XDG variables are ignored on purpose: agents start MCP servers with a bare environment, and
every caller must arrive at the same hub and the same config.
"""

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would take as long as the rest of a hook.
if TYPE_CHECKING:
    from collections.abc import Callable

SOCKET_NAME = "hub.sock"


def _folder(usual: str) -> str:
    if home := os.environ.get("HANDOFF_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    base = "~/Library/Application Support" if sys.platform == "darwin" else usual
    return os.path.expanduser(f"{base}/handoff-review")


def config_file() -> str:
    return f"{_folder('~/.config')}/config.toml"


def state_folder() -> str:
    return _folder("~/.local/state")


def run_folder() -> str:
    """Private to the user: the socket, the lock, the spool and plain editors' read-only files."""
    return f"{state_folder()}/run"


def editors_folder() -> str:
    """Temporary files for editors that can't open virtual documents."""
    return f"{os.path.realpath(run_folder())}/editors"


def labs_folder() -> str:
    """On macOS commands see a copy's own path, where the space in "Application Support" would break many."""
    if sys.platform == "darwin" and not os.environ.get("HANDOFF_HOME"):
        return os.path.expanduser("~/Library/Caches/handoff-review/labs")
    return f"{state_folder()}/labs"


def spool_folder() -> str:
    return f"{run_folder()}/spool"


def log_file() -> str:
    return f"{state_folder()}/hub.log"


def lock_file() -> str:
    """Locked for as long as a hub lives, and holding its pid."""
    return f"{run_folder()}/hub.lock"


def launcher() -> str:
    """The script that agents run. Its path survives upgrades, so agents keep trusting our hooks."""
    return f"{state_folder()}/bin/handoff"


def plugin_folder(agent: str) -> str:
    return f"{state_folder()}/plugins/{agent}"


def at_socket(act: "Callable[[str], None]") -> None:
    """Bind or connect by a relative name, since a socket's path can't be much over 100 bytes."""
    path = f"{run_folder()}/{SOCKET_NAME}"
    if len(os.fsencode(path)) < 100:
        act(path)
        return
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(run_folder())
        act(SOCKET_NAME)
    finally:
        os.fchdir(here)
        os.close(here)
