"""Logs hold no file content, even when a fault of ours quotes some."""

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.hooked_session import Hooks
from tests.support.lsp_editor import LspEditor
from tests.support.mcp_client import McpClient, text_of
from tests.trust.hubs import start_hub_with
from tests.trust.outputs import Kind

pytestmark = pytest.mark.slow

CONTENT = "a line of the person's file"
# Once the file is there, finding a workspace fails: for the caller, in a callback and in a thread.
FAULTY = """
import asyncio, pathlib, threading
from handoff_review.changes.service import Timelines
file, working = pathlib.Path(__file__).with_name("content"), Timelines.workspace_of

def fail():
    raise ValueError(file.read_text())

async def workspace_of(*arguments):
    if file.exists():
        asyncio.get_running_loop().call_soon(fail)
        (thread := threading.Thread(target=fail)).start()
        thread.join()
        fail()
    return await working(*arguments)

Timelines.workspace_of = workspace_of
"""


def test_ordinary_use_logs_nothing(tour):
    assert {each.text for each in tour.of_kind(Kind.KEPT) if each.source.endswith("hub.log")} == {""}


async def test_a_fault_behind_any_door_is_logged_without_its_message(world):
    start_hub_with(world, FAULTY)
    known, mcp, editor = Hooks(world, "known"), McpClient(world), LspEditor(world)
    known.send("SessionStart", source="startup")
    await editor.start()
    try:
        await editor.command("sessions")
        world.write(world.root / "content", CONTENT)
        with pytest.raises(JsonRpcException, match="fault of its own"):
            await editor.command("sessions")
    finally:
        await editor.stop()
    assert world.refusal("sessions")["code"] == "INTERNAL"
    assert "INTERNAL" in text_of(mcp.call("handoff", {"action": "read"}))
    assert "INTERNAL" in known.slash("")
    assert Hooks(world, "new").send("SessionStart", source="startup") == {}

    log = (world.handoff_home / "hub.log").read_text()
    assert log.count("ValueError") >= 5 * 3
    assert CONTENT not in log
