"""`handoff mcp` as a protocol: bad messages, both eras, and hubs that die."""

import asyncio
import json
import os
import signal
import sys

import jsonschema
from mcp import Client, StdioServerParameters
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_PROTOCOL_VERSION

from tests.support.hooked_session import HookedSession
from tests.support.mcp_client import GREETING, McpClient, text_of
from tests.support.world import HANDOFF

STRAIGHT_TO_THE_HUB = """
from handoff_review.relay import channel, pump
pump.pump(channel.Channel.open("mcp", []), forward_input=True)
"""
MODERN = {"protocolVersion": LATEST_PROTOCOL_VERSION, "clientCapabilities": {}}


def lines_of(requests: list[tuple[str, dict]]) -> str:
    messages = ({"jsonrpc": "2.0", "id": n, "method": m, "params": p} for n, (m, p) in enumerate(requests))
    return "\r\n".join(map(json.dumps, messages))


def answers(done) -> dict:
    return {each["id"]: each["result"] for each in map(json.loads, done.stdout.splitlines())}


def test_a_malformed_message_gets_a_clear_error_and_the_server_serves_on(world):
    client = McpClient(world)
    ping = b'{"jsonrpc":"2.0","id":[],"method":"ping"}'
    client.send_line("")
    for line in (b"{nope", b"[]", b"3", b"{}", b"[" * 100_000, b"\xff\x00\xfe", ping, ping[:-9]):
        before = len(client.responses(None))
        os.write(client.process.stdin.fileno(), line + b"\n")
        world.wait_until(lambda n=before: len(client.responses(None)) > n, f"an error for {line[:20]}")
    assert all(each["error"]["message"] for each in client.responses(None))

    client.send({"id": "no-method"})
    client.send({"id": "bad-params", "method": "tools/call", "params": 3})
    client.send({"method": "tools/call", "params": {"arguments": "x" * (9 << 20)}, "id": 999})
    for request in ("no-method", "bad-params", client.request("nonsense"), client.begin("accept", {})):
        assert client.response(request)["error"]["message"]
    assert "TOO_LARGE" in client.response(999)["error"]["message"]

    for tool, arguments, cause in (
        ("review_items", {"title": "T"}, "items: Field required"),
        (
            "review_items",
            {"title": "T", "items": [{"title": "a", "description": "b"}]},
            "items.0.description",
        ),
        ("review_items", {"title": "T", "items": [{"title": "a"}] * 1001}, "TOO_LARGE"),
        ("review_items", {"title": "T", "items": [{}] * 1001}, "TOO_LARGE"),
        ("handoff", {"action": "undo"}, "action: Input should be"),
        ("handoff", {"action": "append"}, "nothing to add"),
    ):
        result = client.call(tool, arguments)
        assert result["isError"]
        assert cause in text_of(result)

    client.propose("Half a pair", "broken \ud83d")
    assert world.handoff("items", "show")["batch"]["items"][0]["title"] == "broken \ufffd"
    assert "nope" not in (world.handoff_home / "hub.log").read_text()


def test_the_relay_opens_as_the_library_would_with_no_hub(world):
    envelope = {f"io.modelcontextprotocol/{key}": value for key, value in MODERN.items()}
    openings = [
        [("initialize", GREETING | {"protocolVersion": v}), ("tools/list", {})]
        for v in HANDSHAKE_PROTOCOL_VERSIONS
    ]
    openings.append([(method, {"_meta": envelope}) for method in ("server/discover", "tools/list")])
    blocked = {"HANDOFF_HOME": str(world.write("a-file", "") / "home")}

    for requests in openings:
        by_relay = answers(world.run("handoff", "mcp", input=lines_of(requests), env=blocked))
        assert by_relay == answers(
            world.run(sys.executable, "-c", STRAIGHT_TO_THE_HUB, input=lines_of(requests))
        )
        assert len(by_relay[1]["tools"]) == 3

    client = McpClient(world, env=blocked)
    assert "NO_HUB" in client.response(client.begin("handoff", {"action": "read"}))["error"]["message"]


def test_requests_piped_in_are_answered_before_the_server_exits(world):
    call = {"name": "review_items", "arguments": {"title": "T", "items": [{"title": "a"}]}}
    requests = [("initialize", GREETING), ("tools/list", {}), ("tools/call", call)]
    results = answers(world.run("handoff", "mcp", input=lines_of(requests)))

    tools = {tool["name"]: tool for tool in results[1]["tools"]}
    assert list(tools) == ["review_items", "handoff", "request_review"]
    assert "Not for questions" in tools["review_items"]["description"]
    assert results[2]["structuredContent"]["released"]
    jsonschema.validate(results[2]["structuredContent"], tools["review_items"]["outputSchema"])
    assert world.run("handoff", "mcp", env={"HANDOFF_REVIEWER": "1"}, check=False).returncode == 2


async def test_the_protocol_without_a_handshake_waits_and_cancels(world):
    server = StdioServerParameters(command=str(HANDOFF), args=["mcp"], env=world.env, cwd=world.project)
    async with Client(server) as client:
        assert client.protocol_version >= "2026"
        waiting = asyncio.Event()

        async def on_progress(*_: object) -> None:
            waiting.set()

        arguments = {"title": "T", "items": [{"title": "a"}]}
        call = asyncio.create_task(client.call_tool("review_items", arguments, progress_callback=on_progress))
        await waiting.wait()
        call.cancel()
        await asyncio.to_thread(world.wait_until, lambda: world.handoff("items", "show")["batch"]["released"])

        world.hub().kill()
        assert (await client.call_tool("handoff", {"action": "read"})).structured_content["entries"] == []


def test_a_waiting_call_and_its_draft_outlive_the_hub(world):
    session = HookedSession(world)
    client = McpClient(world, session=session.id)
    request, batch = client.propose("Clean-ups", "a", "b")
    world.handoff("items", "decide", "--reject", "item-1", "--note", "Kept")

    world.hub().kill()
    world.handoff("items", "decide", "--accept", "item-2", "--submit")

    items = client.result(request)["structuredContent"]["items"]
    assert [(each["decision"], each.get("annotation")) for each in items] == [
        ("reject", "Kept"),
        ("accept", None),
    ]
    assert [each["id"] for each in world.handoff("items", "list", "--all")["batches"]] == [batch]
    assert [each["id"] for each in client.received if "id" in each] == [1, request]
    assert session.prompt("Go on") == ""

    world.handoff("hub", "stop")
    assert not world.handoff("hub", "status")["running"]
    assert not client.call("handoff", {"action": "status"})["isError"]


def test_a_call_whose_answer_died_with_the_hub_acts_once(world):
    """`--key` is what the relay adds to a tool call, and sends again to the next hub."""
    world.handoff("journal", "append", "First", "--key", "one")
    world.kill_hub()
    world.handoff("journal", "append", "First", "--key", "one")
    assert len(world.handoff("journal", "clear", "--key", "two")["entries"]) == 1
    world.handoff("journal", "append", "Second")
    world.handoff("journal", "clear", "--key", "two")
    assert [each["done"] for each in world.handoff("journal", "read")["entries"]] == ["Second"]


def test_verdicts_reach_a_session_whose_relay_died_with_the_hub(world):
    session = HookedSession(world)
    client = McpClient(world, session=session.id)
    client.propose("Clean-ups", "Drop the cache")
    client.process.send_signal(signal.SIGSTOP)
    world.hub().kill()
    client.process.kill()

    world.handoff("items", "decide", "--accept-all", "--submit")
    assert "- accept [item-1] Drop the cache" in world.wait_until(lambda: session.prompt("Go on"))
