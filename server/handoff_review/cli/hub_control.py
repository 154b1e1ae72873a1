"""`handoff hub status|stop`. Neither starts a hub, nor needs one that answers."""

import fcntl
import json
import os
import signal
import time
from contextlib import suppress

from handoff_review import places
from handoff_review.commands.syntax import JSON, CommandSyntax, Parameter
from handoff_review.text.i18n import N_, _

_GRACE_SECONDS = 6
_ACTIONS = ("status", "stop")
SYNTAX = CommandSyntax(
    "hub",
    N_(
        "Show or stop the background process that holds all state. Any command that needs it starts it again."
    ),
    "hub stop",
    [Parameter("action", N_("status unless you say"), "status|stop", _ACTIONS, positional=True), JSON],
)


def run(action: str = "status", *, as_json: bool) -> int:
    if action not in _ACTIONS:
        raise SYNTAX.bad_value("action", action)
    pid = _hub_pid()
    said = _("The hub is running, as process {pid}.", pid=pid) if pid else _("The hub isn't running.")
    if pid and action == "stop":
        _stop(pid)
        pid, said = None, _("The hub has stopped. It starts again when it is needed.")
    print(json.dumps({"running": pid is not None, "pid": pid}) if as_json else said)
    return 0


def _hub_pid() -> int | None:
    """A hub is running only if the file is locked: the pid in it may have been reused."""
    with suppress(FileNotFoundError), open(places.lock_file()) as lock:
        for _attempt in range(200):
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return None
            except BlockingIOError:
                lock.seek(0)
                if written := lock.read():
                    return int(written)
                time.sleep(0.01)  # It is starting.
    return None


def _stop(pid: int) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.kill(pid, number)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline:
            if _hub_pid() != pid:
                return
            time.sleep(0.01)
