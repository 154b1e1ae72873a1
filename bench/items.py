"""`handoff mcp` against a bare server of the same library, and how soon verdicts reach the agent."""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import Iterator

from bench.harness import Figure, bare_python, medians, versus
from tests.support.lsp_editor import LspEditor
from tests.support.mcp_client import GREETING, McpClient
from tests.support.steps import OurTool
from tests.support.world import HANDOFF, World

BARE_SERVER = "from mcp.server import MCPServer; MCPServer('bare').run()"
RUNS = 7


def measure() -> Iterator[Figure]:
    with World() as world:
        ours, bare = medians(
            lambda: _initialize(world, HANDOFF, "mcp"),
            lambda: _initialize(world, sys.executable, "-c", BARE_SERVER),
            runs=RUNS,
        )
        what = "`handoff mcp` answers `initialize` sooner than a bare `mcp` server by"
        yield Figure(what, bare / ours, at_least=10, detail=versus(ours, bare))

        client = McpClient(world)
        client.call("handoff", {"action": "status"})
        yield Figure(
            "an editor's Submit of 10 items, to the call's result",
            asyncio.run(_by_editor(world, client)),
            "ms",
            50,
        )
        yield Figure(
            "the same by `handoff items submit`, its start included", _submit(world, client, 10), "ms", 50
        )
        yield Figure("the same with 1,000 items", _submit(world, client, 1000), "ms")

        for number in range(40):
            world.handoff("journal", "append", f"Note {number} " * 40)
        call, python = medians(lambda: client.call("handoff", {"action": "read"}), bare_python)
        what = "the `handoff` tool's `read`, against a bare Python start"
        yield Figure(what, call / python, at_most=5, detail=versus(call, python))
    yield _to_the_model()


def _initialize(world: World, *command: object) -> None:
    server = world.spawn(*map(str, command))
    print(
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": GREETING}),
        file=server.stdin,
        flush=True,
    )
    assert "serverInfo" in server.stdout.readline()
    server.kill()


def _accept_all(world: World, batch: str, count: int) -> float:
    """Returns when the command began."""
    verdicts = json.dumps({"items": [{"id": f"item-{n + 1}", "decision": "accept"} for n in range(count)]})
    start = time.monotonic()
    world.spawn(HANDOFF, "items", "submit", batch, world.write(world.tmp / "verdicts.json", verdicts))
    return start


def _submit(world: World, client: McpClient, count: int) -> float:
    items = [{"title": f"Proposal {n}", "detail": "Because of this and that. " * 12} for n in range(count)]
    times = []
    for run in range(RUNS):
        request, batch = client.propose(f"{count} items, run {run}", *items)
        start = _accept_all(world, batch, count)
        client.result(request)
        times.append(time.monotonic() - start)
    return statistics.median(times) * 1000


async def _by_editor(world: World, client: McpClient) -> float:
    editor, times = LspEditor(world), []
    await editor.start()
    for run in range(RUNS):
        request, batch = client.propose(f"For the editor, run {run}", *(f"Proposal {n}" for n in range(10)))
        await editor.command("items.decide", batch=batch, accept_all=True)
        start = time.monotonic()
        await editor.command("items.submit", batch=batch)
        client.result(request)
        times.append(time.monotonic() - start)
    await editor.stop()
    return statistics.median(times) * 1000


def _to_the_model() -> Figure:
    with World() as world:
        claude = world.agent("claude", connect=True)
        session, times = claude.start(), []
        for run in range(RUNS):
            session.begin(
                f"Propose, run {run}", OurTool("review_items", {"title": "T", "items": [{"title": "a"}]})
            )
            batch = world.wait_until(lambda: world.handoff("items")["batches"])[0]["id"]
            start = _accept_all(world, batch, 1)
            times.append(
                claude.author.wait_for(lambda r, n=run: r.text.count("person accepted") > n).at - start
            )
            session.wait_until_idle()
    what = "`handoff items submit` to Claude Code's next model request, its own work and hooks included"
    return Figure(what, statistics.median(times) * 1000, "ms")
