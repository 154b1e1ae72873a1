"""How soon the full-screen interface starts and repaints, and how soon `handoff inbox` answers."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator

import psutil

from bench.harness import Figure, bare_python, medians, versus
from tests.support.hooked_session import HookedSession
from tests.support.long_review import DETAIL, review_the_shop
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding
from tests.support.world import HANDOFF, World

_BARE = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("decided")
Bare().run()
"""
_WORKSPACES = 50


class _Terminal:
    """A pseudo-terminal with nothing behind it, so that the times are the program's."""

    def __init__(self, world: World, *command: object) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 45, 160, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(command, cwd=world.project, env=world.env, **streams)
        os.close(theirs)
        self._read_until(b"decided")

    def _read_until(self, text: bytes) -> None:
        seen = b""
        while text not in seen:
            assert select.select([self._ours], [], [], 60)[0], seen[-2000:]
            seen += os.read(self._ours, 1 << 16)

    def repaint(self, key: bytes) -> float:
        while select.select([self._ours], [], [], 0.1)[0]:
            os.read(self._ours, 1 << 16)
        start = time.perf_counter()
        os.write(self._ours, key)
        self._read_until(b"? keys")  # the end of the last line
        return time.perf_counter() - start

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


def _keys(world: World, what: str, keys: dict[str, bytes]) -> Iterator[Figure]:
    terminal = _Terminal(world, HANDOFF)
    try:
        for name, key in keys.items():
            times = [terminal.repaint(key) * 1000 for _ in range(11)]
            detail = f"slowest {max(times):.0f} ms"
            yield Figure(f"{name}, {what}", statistics.median(times), "ms", at_most=30, detail=detail)
        yield Figure(
            f"memory, {what}", psutil.Process(terminal.process.pid).memory_info().rss / 1e6, "MB", 150
        )
    finally:
        terminal.close()


def _twelve_findings() -> Iterator[Figure]:
    with World() as world:
        review_the_shop(world)
        ours, bare = medians(
            lambda: _Terminal(world, HANDOFF).close(),
            lambda: _Terminal(world, sys.executable, "-c", _BARE).close(),
            runs=5,
        )
        yield Figure(
            "first frame, against a bare Textual app", ours / bare, at_most=1.5, detail=versus(ours, bare)
        )
        yield from _keys(world, "twelve findings", {"`j`": b"j", "`y`": b"y"})


def _large_change() -> Iterator[Figure]:
    with World() as world:
        reviewer = ScriptedReviewer(world)
        world.configure(review={"max_parts": 1})
        world.write("long.py", "".join(f"value_{n} = {n}\n" for n in range(50_000)))
        for n in range(5000):
            world.write(f"src/part{n // 50}/module{n}.py", f"value = {n}\n")
        found = (finding(f"Wrong value {n}", "long.py", 1 + n * 4000, detail=DETAIL) for n in range(12))
        reviewer.will(Report(*found))
        world.handoff("review", "--base", "HEAD")
        keys = {"a page down": b" ", "`j`": b"j", "`y`": b"y", "the next file": b"]"}
        yield from _keys(world, "5,000 files and one of 50,000 lines", keys)


def _inbox() -> Iterator[Figure]:
    with World() as world:
        for n in range(_WORKSPACES):
            folder = world.root / f"tree{n}"
            world.git("worktree", "add", "--quiet", str(folder))
            author = HookedSession(world, cwd=folder)
            author.prompt(f"Task {n}")
            author.write(str(folder / "new.py"), f"value = {n}\n")
            author.end_turn()
        assert len(world.handoff("inbox")["waiting"]) == _WORKSPACES

        def inbox() -> None:
            world.run(HANDOFF, "inbox")

        ours, bare = medians(inbox, bare_python)
        yield Figure(
            "`inbox` with 50 workspaces, against Python's start",
            ours / bare,
            at_most=3,
            detail=versus(ours, bare),
        )
        times = []
        for n in range(7):
            author.write(str(folder / "new.py"), f"edited = {n}\n")
            start = time.perf_counter()
            inbox()
            times.append(time.perf_counter() - start)
        ours = statistics.median(times)
        yield Figure("the same after an agent's edit", ours / bare, at_most=3, detail=versus(ours, bare))
        reviewer = ScriptedReviewer(world)
        for n in range(_WORKSPACES):
            reviewer.will(Report())
            world.handoff("review", cwd=world.root / f"tree{n}")
        assert not world.handoff("inbox")["waiting"]
        ours, bare = medians(inbox, bare_python)
        yield Figure("the same with 50 approved reviews", ours / bare, at_most=3, detail=versus(ours, bare))


def measure() -> Iterator[Figure]:
    yield from _twelve_findings()
    yield from _inbox()
    yield from _large_change()
