"""Finding the session that a new one was forked or cleared from."""

import contextlib
import time
import tomllib
import uuid
from collections.abc import Sequence
from pathlib import Path

import psutil

from handoff_review.agents.codex.home import Home
from handoff_review.agents.codex.hooks import subcommand
from handoff_review.agents.codex.rollout import unpack
from handoff_review.agents.shared.json_lines import read_rows
from handoff_review.sessions.model.parents import share_a_process
from handoff_review.sessions.model.session import Activity, Session

_UNLOAD_SECONDS = 60  # Codex's default
_SLACK_SECONDS = 3


def forked_from(session: Session) -> str | None:
    rows = read_rows(Path(session.traits.transcript)) if session.traits.transcript else iter(())
    parent: str | None = unpack(next(rows, {}))[1].get("forked_from_id")
    return parent


def cleared_on_shared_server(session: Session, others: Sequence[Session]) -> str | None:
    """The server doesn't say which window cleared, but it ends the old session a fixed time later.

    Until then the old one is known only if the folder has a single window and a single task:
    the session of a window that has just closed lives on too.
    """
    cleared = int(uuid.UUID(session.id).hex[:12], 16) / 1000  # the id begins with its time
    ends = cleared + _unload_seconds(Home.of(session))
    here = [
        each
        for each in others
        if share_a_process(each, session)
        and each.cwd == session.cwd
        and max(each.started, each.last_used) < cleared
    ]
    ended = [each for each in here if not each.live and abs(each.last_activity - ends) < _SLACK_SECONDS]
    if ended:
        return min(ended, key=lambda each: abs(each.last_activity - ends)).id
    idle = [each for each in here if each.activity is Activity.IDLE]
    is_one_task = len({each.task for each in here if each.live}) == 1
    if idle and is_one_task and time.time() < ends + _SLACK_SECONDS and _windows_in(session.cwd) == 1:
        return max(idle, key=lambda each: each.last_used).id
    return None


def _unload_seconds(home: Home) -> float:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return float(tomllib.loads((home.folder / "config.toml").read_text())["thread_unload_delay_secs"])
    return _UNLOAD_SECONDS


def _windows_in(folder: str) -> int:
    count = 0
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name().startswith("codex") and process.cwd() == folder:
                count += subcommand(process.cmdline()[1:]) not in ("app-server", "exec", "e", "review")
    return count
