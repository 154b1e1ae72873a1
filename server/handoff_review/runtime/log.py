"""The hub's log. Any exception's text may quote a person's file, so the log has only types and places."""

import logging
import sys
import threading
import traceback
from logging.handlers import RotatingFileHandler

from handoff_review import places

log = logging.getLogger(__name__)


def start_logging() -> None:
    handler = RotatingFileHandler(places.log_file(), maxBytes=1 << 20, backupCount=1)
    handler.setFormatter(_ContentFreeFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    # These log a client's bad requests, which are answered and are no fault of ours.
    for library in ("pygls", "mcp"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    # Standard error is the log too, and Python prints each of these there in full.
    logging.captureWarnings(True)
    logging.raiseExceptions = False
    sys.excepthook = lambda _type, error, _trace: log_trace(error)
    sys.unraisablehook = lambda fault: log_trace(fault.exc_value)
    threading.excepthook = lambda fault: log_trace(fault.exc_value)


def log_trace(error: BaseException | None) -> None:
    if error:
        log.error("An exception was raised", exc_info=error)


class _ContentFreeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Only our own messages are known to quote nothing.
        ours = record.name.startswith("handoff_review.")
        message = record.getMessage() if ours else f"at {record.pathname}:{record.lineno}"
        text = f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"
        if record.exc_info and (error := record.exc_info[1]):
            text += f": {type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"
        return text.rstrip()
