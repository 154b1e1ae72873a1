"""How soon a record reaches an editor, and what a great many of them leave in memory."""

import asyncio
import json
import statistics
import subprocess
import time
from collections.abc import Iterator

import psutil

from bench.harness import Figure
from tests.support.judgements import judged
from tests.support.lsp_editor import LspEditor
from tests.support.world import World

_SESSIONS = 5
_BATCH = 100


def measure() -> Iterator[Figure]:
    with World() as world:
        plugin = world.spawn("handoff", "hook", "claude", "--stream")
        _feed(world, plugin, range(5000))
        hub = psutil.Process(world.handoff("hub", "status")["pid"])
        before = hub.memory_info().rss
        start = time.perf_counter()
        _feed(world, plugin, range(5000, 100_000))
        each, after = (time.perf_counter() - start) / 95_000, hub.memory_info().rss
        detail = f"{after / 1e6:.1f} MB against {before / 1e6:.1f} MB; {each * 1000:.2f} ms for each"
        yield Figure(
            "The hub's memory after 100,000 records, against 5,000",
            after / before,
            at_most=1.05,
            detail=detail,
        )
        delays = asyncio.run(_delays(world, plugin))
        detail = f"the slowest of {len(delays)}: {max(delays) * 1000:.0f} ms"
        what = "From the agent's plugin to the editor's tree, with 200 records held"
        yield Figure(what, statistics.median(delays) * 1000, "ms", at_most=50, detail=detail)


def _feed(world: World, plugin: subprocess.Popen[str], numbers: range) -> None:
    for first in numbers[::_BATCH]:
        for number in range(first, first + _BATCH):
            reason = "Not asked for." if number % 10 == 0 else None
            event = judged(
                world, f"c{number}", f"run {number} " + "x" * 2000, reason, f"s{number % _SESSIONS}"
            )
            plugin.stdin.write(json.dumps({"id": number, "event": event}) + "\n")
        plugin.stdin.flush()
        for _ in range(_BATCH):
            plugin.stdout.readline()


async def _delays(world: World, plugin: subprocess.Popen[str]) -> list[float]:
    """Until the editor has been told, has asked for the rows, and holds the new one."""
    editor, delays = LspEditor(world), []
    await editor.start()
    told = editor.received["handoff/didChange"]
    for number in range(30):
        await asyncio.sleep(0.2)
        told.clear()
        start = time.perf_counter()
        print(
            json.dumps({"event": judged(world, f"t{number}", f"timed {number}")}),
            file=plugin.stdin,
            flush=True,
        )
        while not any("records" in change["views"] for change in told):
            await asyncio.sleep(0.001)
        rows = await editor.request("handoff/tree", {"view": "records", "parent": "records/s1"})
        delays.append(time.perf_counter() - start)
        assert rows[0]["label"].endswith(f"timed {number}")
    await editor.stop()
    return delays
