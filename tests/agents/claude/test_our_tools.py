"""The MCP entry that setup writes, against the ways in which Claude Code hides, gates and leaves a call."""

import json

from tests.support.steps import OurTool, Say

ASK = OurTool("review_items", {"title": "Proposals", "items": [{"title": "Drop the cache"}]})


def waiting_batch(world) -> dict:
    return world.wait_until(lambda: world.handoff("items", "list")["batches"], "a batch")[0]


def reject(world, batch: dict, note: str) -> None:
    verdicts = {"items": [{"id": "item-1", "decision": "reject", "annotation": note}]}
    world.handoff(
        "items", "submit", batch["id"], str(world.write(world.root / "v.json", json.dumps(verdicts)))
    )


def test_a_call_needs_no_search_or_permission_and_finds_its_session_after_clear(world):
    claude = world.agent("claude", connect=True)
    session = claude.start(flags=("--permission-mode", "manual"))
    session.prompt("Hello")
    old = session.id
    session.send("/clear")
    world.wait_for_session(old, state="ended")

    session.begin("Ask me", ASK, Say("Understood."))
    batch = waiting_batch(world)
    assert batch["session"] == session.id != old
    reject(world, batch, "We need it")

    session.wait_for("Understood.")
    assert "We need it" in claude.author.last.results[-1]
    assert "mcp__handoff__review_items" in claude.author.last.tools


def test_verdicts_arrive_once_after_the_call_was_moved_to_the_background(world):
    claude = world.agent("claude", connect=True)
    world.env["CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"] = "300"  # two minutes otherwise
    session = claude.start()
    session.prompt("Ask me", ASK, Say("I'll wait."))
    assert "background" in claude.author.last.results[-1]

    reject(world, waiting_batch(world), "We need it")

    claude.author.wait_for("We need it")
    world.wait_for_session(session.id, state="idle")
    session.prompt("Anything else?")
    assert len([message for message in claude.author.last.messages if "We need it" in message.text]) == 1
    assert "[Handoff Review, message" not in claude.author.last.text
