"""Turning unexpected exceptions into a refusal for the person and a trace for the log."""

import errno
import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from handoff_review import places
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.log import log_trace
from handoff_review.store.database import is_damage
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import redact

log = logging.getLogger(__name__)

# When this is set, the hub checks its whole store, and replaces it if it is damaged.
store_in_doubt = threading.Event()


class BadEvent(Exception):
    """An agent sent something that we can't read. The message is logged, so it must quote no value."""


def as_refusal(error: BaseException) -> Refusal:
    if isinstance(error, BaseExceptionGroup):
        return as_refusal(error.exceptions[0])
    if isinstance(error, Refusal):
        return error
    log_trace(error)
    if isinstance(error, sqlite3.Error) and is_damage(error):
        store_in_doubt.set()
        return Refusal(
            Code.INTERNAL,
            _("The store in {folder} is damaged: {cause}", folder=places.state_folder(), cause=error),
            _("Try again in a few seconds. The hub sets the file aside and keeps what it can read."),
        )
    if isinstance(error, sqlite3.Error) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return Refusal(
            Code.INTERNAL,
            _("The store in {folder} can't be used: {cause}", folder=places.state_folder(), cause=error),
            _("Free some disk space and try again. If there is room, run `handoff doctor`."),
        )
    return Refusal(
        Code.INTERNAL,
        _("Handoff Review hit a fault of its own: {cause}", cause=one_line(redact(repr(error)), 300)),
        _("Try again. If it repeats, report it with {log}.", log=places.log_file()),
    )


@contextmanager
def log_fault(what: str) -> Iterator[None]:
    """Log an exception and go on. For work that has no caller to report to."""
    try:
        yield
    except BadEvent as error:
        log.warning("%s failed: %s", what, error)
    except Exception as error:
        # Not a refusal's message, which may quote a file or a program's output. Other errors are
        # logged by `as_refusal`.
        refusal = as_refusal(error)
        log.warning("%s failed: %s", what, refusal.code, exc_info=isinstance(error, Refusal))
