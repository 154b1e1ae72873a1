"""An agent's wait for its hook, which both the event loop and a timeline's thread can end."""

import threading
from concurrent.futures import Future


class HookWait:
    def __init__(self) -> None:
        self.over: Future[None] = Future()
        self.has_begun = False  # the timeline has come to this event
        self._lock = threading.Lock()
        self._is_held = self._was_cut_short = False

    def cut_short(self) -> None:
        """Let the agent go on before its files were read, unless they have been by now."""
        with self._lock:
            if not self._is_held and not self.over.done():
                self._was_cut_short = True
                self.over.set_result(None)

    def hold(self) -> bool:
        """Keep the agent waiting until `release`. False if it has gone on already."""
        with self._lock:
            self._is_held = True
            return not self._was_cut_short

    def release(self) -> None:
        with self._lock:
            if not self.over.done():
                self.over.set_result(None)
