"""Our plugins, inside the agents that hold one: their tools, their notes and their link to the hub."""

import contextlib

import psutil
import pytest

from tests.support.steps import OurTool, Say, Write

PROPOSAL = OurTool("review_items", {"title": "Next steps", "items": [{"title": "Drop the cache"}]})


@pytest.fixture(params=["dsh", "opencode"])
def agent(request, world):
    return world.agent(request.param, connect=True)


def waiting_batch(world):
    return world.wait_until(lambda: world.handoff("items", "list")["batches"], "a batch")[0]["id"]


def accept(world, batch):
    world.handoff("items", "submit", batch, "-", input='{"items": [{"id": "item-1", "decision": "accept"}]}')


def test_notes_stay_text_and_tools_keep_their_optional_arguments(world, agent):
    note = "Templates use {{ name }} and {file:README.md}"
    world.handoff("journal", "append", note)
    session = agent.start()

    session.prompt("Look around", OurTool("handoff", {"action": "read"}), Write("a.txt", "a\n"))
    assert note in agent.author.requests[0].text
    assert note in agent.author.last.results[0]
    offered = [tool.get("function", tool) for tool in agent.author.last.body["tools"]]
    (journal,) = (tool for tool in offered if tool["name"] == "handoff")
    assert (journal.get("parameters") or journal["input_schema"])["required"] == ["action"]

    # The turn's abort signal is shared, so a finished call must have let go of it.
    session.begin("Propose something", PROPOSAL, PROPOSAL)
    accept(world, waiting_batch(world))
    agent.author.wait_for(lambda request: "accept" in request.news and "Drop the cache" in request.news)
    second = waiting_batch(world)
    session.interrupt()
    world.wait_for_session(session.id, state="idle")
    asked = len(agent.author.requests)
    accept(world, second)
    world.wait_until(lambda: agent.author.requests[asked:], "the late verdicts")
    assert agent.author.last.text.count("[Handoff Review, message") == 1


def relays(world):
    found = []
    for process in world.processes():
        with contextlib.suppress(psutil.Error):
            found += [process] if "--stream" in process.cmdline() else []
    return found


def stop_hub(world):
    world.handoff("hub", "stop")
    world.wait_until(lambda: not relays(world), "the plugin to lose the hub")


def test_a_stopped_hub_stays_stopped_and_an_idle_author_finds_the_next_one(world, agent):
    session = agent.start()
    session.prompt("Write a file", Write("a.txt", "a\n"))
    world.handoff("review", "--reviewer", "checks")
    world.handoff("comment", "a.txt:1", "Too short")

    def feedback_arrives(note):
        world.handoff("feedback", "--note", note)
        agent.author.wait_for(note)
        world.wait_for_review(delivery="delivered")
        world.wait_for_session(session.id, state="idle", title="Scripted title")

    stop_hub(world)
    assert not any(world.handoff("hub", "status")["running"] for _look in range(3))
    feedback_arrives("After a stop")
    world.kill_hub()
    feedback_arrives("After a crash")
    for relay in (killed := set(relays(world))):
        relay.kill()
    world.wait_until(lambda: len(set(relays(world)) - killed) == len(killed), "new relays")
    feedback_arrives("After a relay's crash")

    # In the middle of an upgrade there is no program to start. The events wait for one.
    stop_hub(world)
    launcher = world.handoff_home / "bin/handoff"
    away = launcher.rename(launcher.with_name("away"))
    session.prompt("Write another", Write("b.txt", "b\n"))
    away.rename(launcher)
    session.command("status")
    world.wait_until(lambda: world.handoff("hub", "status")["running"], "the plugin to start a hub")
    world.wait_until(lambda: "b.txt" in world.changed_files(), "the events that waited")


def test_an_unattended_run_does_not_wait_for_verdicts(world, agent):
    agent.run("Propose something", PROPOSAL, Say("Done."))

    assert "pending" in agent.author.last.results[0]
