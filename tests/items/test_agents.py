"""`review_items` in each real agent, by what its model received."""

import json
import time

import pytest

from tests.support import drivers
from tests.support.steps import OurTool, Say

NOTE = "It is public API"
OWN_TEXT = "Log it at debug level"
VERDICTS = [
    {"id": "item-1", "decision": "reject", "annotation": NOTE},
    {"id": "item-2", "decision": "edit", "finalTitle": OWN_TEXT},
]
# Seconds after which each gives up on a tool call, or sends it to the background, unless told otherwise.
DEFAULT_LIMITS = {"claude": 120, "codex": 300, "dsh": 60, "gemini": 600, "opencode": 60}


def proposals(title: str) -> OurTool:
    return OurTool(
        "review_items", {"title": title, "items": [{"title": "Rename send"}, {"title": "Print it"}]}
    )


def waiting_batch(world) -> dict:
    return world.wait_until(lambda: world.handoff("items")["batches"], "a batch")[0]


def submit(world, note: str = NOTE) -> None:
    verdicts = [VERDICTS[0] | {"annotation": note}, VERDICTS[1]]
    world.handoff("items", "submit", waiting_batch(world)["id"], "-", input=json.dumps({"items": verdicts}))


@pytest.mark.parametrize("name", drivers.names())
def test_the_model_gets_verdicts_in_the_call_or_after_it_or_is_told_that_nobody_is_there(world, name):
    agent = world.agent(name, connect=True)
    session = agent.start()
    session.begin("Propose clean-ups", proposals("Clean-ups"), Say("Will do."))
    batch = waiting_batch(world)
    assert any(tool.endswith("review_items") for tool in agent.author.last.tools)
    submit(world)
    result = agent.author.wait_for(NOTE).results[-1]
    assert OWN_TEXT in result
    assert batch["session"] == session.id
    session.wait_for("Will do.")
    session.wait_until_idle()

    session.begin("Propose more", proposals("More"))
    waiting_batch(world)
    session.interrupt()
    world.wait_until(lambda: waiting_batch(world)["released"], "the call's release")
    session.wait_until_idle()
    submit(world, "Said too late")
    if not agent.wakes:
        session.send("Go on")
    late = agent.author.wait_for("Said too late").text
    assert (late.count("Said too late"), late.count("ended before they came")) == (1, 1)
    world.wait_until(
        lambda: world.handoff("items", "show")["batch"]["delivery"] == "delivered", "its receipt"
    )

    agent.run("Propose with nobody there", proposals("Alone"))
    assert any("this run is unattended" in text for each in agent.author.requests for text in each.results)


def test_dsh_says_that_a_batch_waits_and_tells_the_model_when_its_call_is_released(world):
    dsh = world.agent("dsh", connect=True)
    session = dsh.start()
    session.begin("Propose clean-ups", proposals("Clean-ups"))
    session.wait_for("Waiting for your verdict on 2 items: use your editor, or run `handoff items decide B1`")

    session.interrupt()
    session.wait_until_idle()
    session.prompt("Go on")
    (result,) = dsh.author.last.results
    assert result.startswith("Batch B1: Clean-ups")
    assert json.loads(result.splitlines()[-1])["released"] is True
    assert "Waiting for your verdict" not in dsh.author.last.text


def test_a_call_that_claude_code_has_backgrounded_gets_its_verdicts_once(world):
    world.env["CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"] = "1000"
    claude = world.agent("claude", connect=True)
    session = claude.start()
    session.prompt("Propose clean-ups", proposals("Clean-ups"))
    assert not waiting_batch(world)["released"]

    submit(world)
    claude.author.wait_for(NOTE)
    session.wait_until_idle()
    session.prompt("Anything else?")
    assert claude.author.last.text.count(NOTE) == 1
    assert not world.handoff("items", "show")["batch"]["released"]


def test_the_setting_that_setup_offers_makes_late_verdicts_the_calls_own_result_in_claude_code(world):
    world.env["CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"] = "1000"  # in place of its two minutes
    claude = world.agent("claude", connect=True)
    setup = world.terminal("handoff", "setup", "claude")
    setup.wait_for("Do that now?")
    setup.enter("y")
    assert setup.wait_for_exit() == 0
    assert "two minutes" not in world.run("handoff", "setup", "claude").stdout

    claude.start().begin("Propose clean-ups", proposals("Clean-ups"))
    waiting_batch(world)
    time.sleep(4)
    submit(world)
    request = claude.author.wait_for(NOTE)
    assert NOTE in request.results[-1]
    assert "NOT USER INPUT" not in request.text


@pytest.mark.soak
@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", drivers.names())
def test_a_call_waits_past_the_agents_default_limit(world, name):
    agent = world.agent(name, connect=True)
    session = agent.start()
    session.begin("Propose clean-ups", proposals("Clean-ups"))
    waiting_batch(world)
    time.sleep(DEFAULT_LIMITS[name] + 15)
    assert not waiting_batch(world)["released"]

    submit(world)
    assert "ended before they came" not in agent.author.wait_for(NOTE).text
