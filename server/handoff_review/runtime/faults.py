"""Turning what we didn't foresee into a refusal for the person and a trace for the log."""

import errno
import logging
import sqlite3
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from handoff_review import places
from handoff_review.refusal import Code, Refusal
from handoff_review.store.database import is_damage
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import redact

log = logging.getLogger(__name__)

# Set to have the hub read its whole store, and replace it if it is damaged.
store_in_doubt = threading.Event()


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


def log_trace(error: BaseException | None) -> None:
    """An exception's message may quote file content, so the log gets only its type and place."""
    if error:
        log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))


@contextmanager
def log_fault(what: str) -> Iterator[None]:
    """For work that has nobody to tell, and whose failure must not stop the hub."""
    try:
        yield
    except Exception as error:
        refusal = as_refusal(error)
        cause = one_line(redact(refusal.message), 500) if refusal is error else refusal.code
        log.warning("%s failed: %s", what, cause)
