"""A session's recent tool calls, to match with events that Codex reports without a call id."""

import math
import time
from dataclasses import dataclass, replace

from cachetools import FIFOCache

from handoff_review.sessions.model.events import CallEnded, CallStarted


@dataclass
class _Call:
    event: CallStarted
    began: float
    ended: float = math.inf
    asked: bool = False  # it asked for permission


def action_of(call: CallStarted) -> str:
    """The call as the guardian describes it. Empty for an MCP tool."""
    return call.command or ", ".join(call.paths)


class RecentCalls:
    def __init__(self) -> None:
        self._calls = FIFOCache[str, _Call](maxsize=200)

    def start(self, event: CallStarted) -> None:
        self._calls[event.call] = _Call(event, time.time())

    def is_open(self, call: str | None) -> bool:
        return call is not None and call in self._calls and self._calls[call].ended == math.inf

    def end(self, event: CallEnded) -> bool:
        """False if it had already ended: both a hook and the rollout may report the end."""
        known = self._calls.get(event.call)
        if known and not self.is_open(event.call):
            return False
        if known:
            known.ended = time.time()
        return True

    def end_all(self) -> None:
        for known in self._calls.values():
            known.ended = min(known.ended, time.time())

    def asking(self, request: CallStarted) -> str | None:
        """The open call that a permission request is about. Identical calls are matched in order."""
        for call, known in self._calls.items():
            if self.is_open(call) and not known.asked and replace(request, call=call) == known.event:
                known.asked = True
                return call
        return None

    def only_one(self, action: str, moment: float) -> str | None:
        """The call that a guardian review at this moment was about, if only one call fits."""
        running = [each for each in self._calls.values() if each.asked and each.began <= moment <= each.ended]
        if len(running) > 1 or any(each.event.command for each in running):
            running = [each for each in running if action == action_of(each.event)]
        return running[0].event.call if len(running) == 1 else None

    def tool_of(self, call: str | None) -> str | None:
        return self._calls[call].event.tool if call is not None and call in self._calls else None
