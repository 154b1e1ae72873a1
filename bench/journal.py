"""Backfill's time and memory, and what the journal adds to a session's start."""

import json
import threading
import time
from collections.abc import Iterator

import psutil

from bench.harness import Figure, medians, versus
from tests.support.hooked_session import HookedSession
from tests.support.world import World

TURNS = 40  # about 200 KB a transcript


def measure() -> Iterator[Figure]:
    (few, _, _), (many, seconds, updates) = _backfill(100), _backfill(1000)
    detail = f"{many / 1e6:.0f} MB against {few / 1e6:.0f} MB"
    yield Figure(
        "the hub's peak memory in a backfill of 1,000 transcripts, against 100",
        many / few,
        at_most=1.1,
        detail=detail,
    )
    yield Figure("that backfill, of 200 MB", seconds, "s")
    yield Figure("its progress lines", updates, "lines", at_least=2)

    with World() as full, World() as off:
        off.configure(journal={"enabled": False})
        for number in range(40):
            full.handoff("journal", "append", f"Note {number} " * 200)
        ours, without = medians(lambda: HookedSession(full), lambda: HookedSession(off))
    what = "a session's first hook with a full journal, against the journal turned off"
    yield Figure(what, ours / without, at_most=1.2, detail=versus(ours, without))


def _backfill(count: int) -> tuple[int, float, int]:
    """The hub's peak memory, the seconds taken and the progress lines shown."""
    with World() as world:
        for number in range(count):
            cwd = world.folder(f"work/project-{number % 25}")
            world.write(
                world.home / f".claude/projects/{cwd.name}/s{number}.jsonl", _transcript(str(cwd), number)
            )
        world.handoff("journal", "status")
        hub, peaks, done = psutil.Process(world.handoff("hub", "status")["pid"]), [], threading.Event()

        def watch() -> None:
            while not done.wait(0.02):
                peaks.append(hub.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        start = time.monotonic()
        shown = world.run("handoff", "journal", "backfill", "--all", timeout=600)
        done.set()
        assert f"Sessions read: {count}. Added 100 entries." in shown.stdout, shown.stdout[-200:]
        return max(peaks), time.monotonic() - start, len(shown.stderr.splitlines())


def _transcript(cwd: str, number: int) -> str:
    def row(kind: str, content: object, **more: object) -> str:
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_700_000_000 + number * 60))
        fields = {"type": kind, "cwd": cwd, "timestamp": at, "message": {"content": content}, **more}
        return json.dumps(fields, separators=(",", ":")) + "\n"

    return "".join(
        row("user", f"Task {number}, step {turn}", origin={"kind": "human"})
        + row(
            "assistant",
            [{"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": {"command": "pytest"}}],
        )
        + row("user", [{"type": "tool_result", "tool_use_id": f"t{turn}", "content": "test passed\n" * 280}])
        + row("assistant", [{"type": "text", "text": "I ran the tests and they pass. " * 20}])
        for turn in range(TURNS)
    )
