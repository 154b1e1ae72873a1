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


# Each way in which an exception's text could reach the log, other than a fault in a command.
QUOTING = """
import logging, pathlib, warnings
from handoff_review.refusal import unusable
from handoff_review.sessions.notifier import Notifier
content = pathlib.Path(__file__).with_name("content").read_text()

class Leaky:
    def __del__(self):
        raise LookupError(content)

async def on_arrival(*arguments):
    Leaky()
    warnings.warn(content)
    logging.getLogger("some.library").error("It said %s", content)
    logging.getLogger("handoff_review.x").error("A wrong format: %d", content)
    try:
        raise ZeroDivisionError(content)
    except ZeroDivisionError:
        logging.getLogger("handoff_review.x").exception("Something failed")
    raise unusable("settings.yaml", content)

Notifier.on_arrival = on_arrival
"""


def test_refusals_warnings_and_libraries_are_logged_without_their_text(world):
    world.write(world.root / "content", CONTENT)
    start_hub_with(world, QUOTING)
    Hooks(world, "new").send("SessionStart", source="startup")

    log = (world.handoff_home / "hub.log").read_text()
    for trace in ("LookupError", "py.warnings", "some.library", "ZeroDivisionError", "failed: INVALID"):
        assert trace in log
    assert CONTENT not in log
