"""`handoff hub status|stop`. Neither starts a hub, nor needs one that answers."""

import fcntl
import json
import os
import signal
import time
from contextlib import suppress

from handoff_review import places
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _

_GRACE_SECONDS = 6


def run(arguments: list[str]) -> int:
    words = [word for word in arguments if word != "--json"]
    if words in (["--help"], ["-h"]):
        print("usage: handoff hub status|stop [--json]")
        return 0
    if words not in ([], ["status"], ["stop"]):
        raise Refusal(
            Code.INVALID,
            _("There is no such hub command."),
            _("Run `handoff hub status` or `handoff hub stop`."),
        )
    pid = hub_pid()
    if pid and words == ["stop"]:
        _stop(pid)
        pid = None
    if "--json" in arguments:
        print(json.dumps({"running": pid is not None, "pid": pid}))
    else:
        print(_("The hub is running, as process {pid}.", pid=pid) if pid else _("The hub isn't running."))
    return 0


def hub_pid() -> int | None:
    """The lock, not the number in it, says whether a hub lives: pids are reused."""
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
            if hub_pid() != pid:
                return
            time.sleep(0.01)
