"""Started by a relay, with the listening socket as descriptor 3 and the held lock as 4."""

import asyncio
import logging
import os
import socket
import threading
from logging.handlers import RotatingFileHandler

from handoff_review import places
from handoff_review.hub.server import Hub
from handoff_review.runtime.faults import log_trace

_LISTENER, _LOCK = 3, 4


def main() -> None:
    os.umask(0o077)
    for descriptor in (_LISTENER, _LOCK):
        os.set_inheritable(descriptor, False)
    logging.basicConfig(
        level=logging.WARNING,
        format="%(asctime)s %(levelname)s %(name)s: %(message)s",
        handlers=[RotatingFileHandler(places.log_file(), maxBytes=1 << 20, backupCount=1)],
    )
    # These quote whole messages, even in errors, and so would log file content.
    for library in ("pygls", "mcp"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    # So do Python's own reports of an exception that nobody caught.
    threading.excepthook = lambda fault: log_trace(fault.exc_value)
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda _, context: log_trace(context.get("exception")))
    loop.run_until_complete(Hub(socket.socket(fileno=_LISTENER)).serve())
    # All is stored, and a thread in a long scan must not keep the lock from the next hub.
    os._exit(0)


if __name__ == "__main__":
    main()
