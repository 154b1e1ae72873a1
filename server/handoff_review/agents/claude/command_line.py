"""What a session's command line says, where its hooks don't."""

import contextlib
import itertools

import psutil

from handoff_review.sessions.model.session import Session


def words_of(session: Session) -> list[str]:
    with contextlib.suppress(psutil.Error):
        given = psutil.Process(session.traits.pid).cmdline() if session.traits.pid else []
        return [piece for word in given for piece in word.split("=", 1)]
    return []


def value_of(words: list[str], *flags: str) -> str | None:
    return next((value for flag, value in itertools.pairwise(words) if flag in flags), None)


def opening_mode(session: Session) -> str:
    """Its permission mode, in the hooks' words. A resume doesn't bring back the one that it had."""
    words = words_of(session)
    if "--dangerously-skip-permissions" in words:
        return "bypassPermissions"
    mode = value_of(words, "--permission-mode") or "auto"
    return "default" if mode == "manual" else mode
