"""Started by a relay, with the listening socket as descriptor 3 and the held lock as 4."""

import asyncio
import gc
import os
import socket

from handoff_review.runtime.log import log_trace, start_logging

_LISTENER, _LOCK = 3, 4


def main() -> None:
    # What the imports make lasts as long as the hub, so no collection needs to look at it.
    gc.disable()
    from handoff_review.hub.server import Hub

    gc.freeze()
    gc.enable()
    os.umask(0o077)
    for descriptor in (_LISTENER, _LOCK):
        os.set_inheritable(descriptor, False)
    start_logging()
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda _, context: log_trace(context.get("exception")))
    loop.run_until_complete(Hub(socket.socket(fileno=_LISTENER)).serve())
    # All is stored, and a thread in a long scan must not keep the lock from the next hub.
    os._exit(0)


if __name__ == "__main__":
    main()
