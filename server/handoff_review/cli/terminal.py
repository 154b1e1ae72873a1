"""The caller's terminal, reached through its connection to the hub. It implements `TerminalUI`."""

import asyncio
import itertools
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from handoff_review.commands.application import Application
from handoff_review.commands.front_ends import Interrupted
from handoff_review.connection import Connection
from handoff_review.refusal import Ambiguous, Refusal
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.terminal.paint import Painter, clip, short_ids

T = TypeVar("T")

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def _encoded(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("utf-8", "replace")


class Terminal:
    def __init__(self, connection: Connection, app: Application, *, as_json: bool) -> None:
        self.connection = connection
        self.app = app
        self.as_json = as_json
        self.caller = Caller("cli", connection.cwd, connection.env, connection.pid)
        self.out = self._painter(1)
        self.err = self._painter(2)

    def _painter(self, descriptor: int) -> Painter:
        is_terminal = descriptor in self.connection.terminals
        return Painter.of(self.connection.env, (self.connection.columns or 80) if is_terminal else None)

    def print(self, *lines: str) -> None:
        self.connection.write(_encoded(lines))

    def warn(self, *lines: str) -> None:
        self.connection.write_error(_encoded(lines))

    def print_json(self, value: object) -> None:
        self.print(json.dumps(value))

    def show(self, result: Result, draw: Callable[[], Sequence[str]] = list) -> int:
        if self.as_json:
            self.print_json(result.as_json())
        else:
            self.print(*draw())
        return 0

    def refuse(self, refusal: Refusal, alongside: Result | None = None) -> int:
        if self.as_json:
            self.print_json((alongside.as_json() if alongside else {}) | {"error": refusal.as_json()})
        else:
            self.warn(*self.err.refusal(refusal))
        return 2

    async def choose(self, several: Ambiguous) -> str:
        """Ask which was meant. A script can't be asked, so it gets the refusal."""
        if self.as_json or not {0, 2} <= self.connection.terminals:
            raise several
        keys = list(several.choices)
        short = short_ids(keys)
        rows = [[f"{n}.", short[key], one_line(several.choices[key])] for n, key in enumerate(keys, 1)]
        self.warn(*self.err.table(rows, ["bold", "dim", ""]))
        while True:
            answer = (await self.ask(_("Which one? [1-{n}] ", n=len(keys)))).strip()
            if answer.isdecimal() and 1 <= int(answer) <= len(keys):
                return keys[int(answer) - 1]

    async def ask(self, prompt: str) -> str:
        self.connection.write_error(self.err(prompt, "bold").encode())
        with suppress(Interrupted):
            if line := await self.unless_interrupted(self.connection.open_input().readline()):
                return line.decode("utf-8", "replace").rstrip("\r\n")
        self.warn("")
        raise Interrupted

    async def unless_interrupted(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        signals = [
            asyncio.create_task(event.wait()) for event in (self.connection.interrupted, self.connection.gone)
        ]
        try:
            await asyncio.wait([task, *signals], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise Interrupted
            return task.result()
        finally:
            for each in (task, *signals):
                each.cancel()

    async def wait(self, done: Callable[[], object], describe: Callable[[], str]) -> None:
        showing = asyncio.create_task(self._show_progress(describe))
        try:
            await self.unless_interrupted(self.app.events.until(done))
        finally:
            showing.cancel()
            await asyncio.wait([showing])

    async def _show_progress(self, describe: Callable[[], str]) -> None:
        started, last, live = time.monotonic(), "", self.err.width is not None and self.err.colour
        try:
            for frame in itertools.cycle(_SPINNER if not self.as_json else ""):
                await asyncio.sleep(0.1)
                text, seconds = one_line(describe()), int(time.monotonic() - started)
                clock = f"{seconds // 60}:{seconds % 60:02}"
                if live:
                    text = clip(text, (self.err.width or 80) - len(clock) - 4)
                    line = f"\r{self.err(frame, 'cyan')} {self.err(clock, 'dim')} {text}\x1b[K"
                    self.connection.write_error(line.encode())
                elif text != last:
                    self.warn(f"{clock} {text}")
                last = text
        finally:
            if live and last:
                self.connection.write_error(b"\r\x1b[K")
