"""Telling subscribers that something changed, after it is stored."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from handoff_review.runtime.faults import log_fault


@dataclass(frozen=True)
class Update:
    view: str  # "reviews", "items", "records", "journal" or "config"
    workspace: str | None = None  # None: any
    subject: str | None = None  # the id of a review, batch or record
    # Set when the update deserves a notification. For a review: "settled", "answered", "auto_stopped",
    # or "unchanged" for a revision that waited for a turn and then had nothing to send.
    # "progress" means that only a running reviewer's activity changed.
    event: str | None = None


class EventBus:
    def __init__(self) -> None:
        self._listeners: list[Callable[[Update], None]] = []

    def publish(self, update: Update) -> None:
        for listener in list(self._listeners):
            with log_fault("a listener"):
                listener(update)

    def subscribe(self, listener: Callable[[Update], None]) -> None:
        self._listeners.append(listener)

    @contextmanager
    def subscribed(self, listener: Callable[[Update], None]) -> Iterator[None]:
        self.subscribe(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def until(self, condition: Callable[[], object]) -> None:
        changed = asyncio.Event()
        with self.subscribed(lambda _: changed.set()):
            while not condition():
                await changed.wait()
                changed.clear()
