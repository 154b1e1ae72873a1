"""The caller's terminal, as a command's flow uses it."""

import asyncio
import itertools
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from handoff_review.cli.paint import Painter, clip, short_ids
from handoff_review.commands.application import Application
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.table import COMMANDS
from handoff_review.connection import Connection
from handoff_review.refusal import Ambiguous, Refusal
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line

T = TypeVar("T")

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class Interrupted(Exception):
    """Ctrl-C, or the terminal went away."""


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

    @property
    def can_ask(self) -> bool:
        return not self.as_json and {0, 2} <= self.connection.terminals

    def print(self, *lines: str) -> None:
        """Lines come from a Painter, which makes any text safe."""
        self.connection.write(_encoded(lines))

    def warn(self, *lines: str) -> None:
        self.connection.write_error(_encoded(lines))

    def print_json(self, value: object) -> None:
        self.print(json.dumps(value))

    def show(self, result: Result, draw: Callable[[], Sequence[str]]) -> int:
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

    async def run(self, name: str, given: dict[str, Any]) -> Any:
        """A command's Result. Where several candidates fit, a terminal is asked which."""
        while True:
            try:
                return await dispatch(self.app, self.caller, COMMANDS[name], given)
            except Ambiguous as several:
                if not self.can_ask:
                    raise
                given = given | {several.option: await self._choose(several)}

    async def _choose(self, several: Ambiguous) -> str:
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
        """Wait for news that makes `done` true, showing what goes on meanwhile."""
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


# Runs one command, given its name and its arguments as read from the command line. Returns the exit status.
Flow = Callable[[Terminal, str, dict[str, Any]], Awaitable[int]]


def drawn_by(draw: Callable[[Painter, Any], Sequence[str]]) -> Flow:
    """The flow of a command that only needs its result drawn."""

    async def flow(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
        result = await terminal.run(name, given)
        return terminal.show(result, lambda: draw(terminal.out, result))

    return flow
