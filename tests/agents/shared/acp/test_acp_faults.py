"""An ACP agent that misbehaves fails its round with a cause, and leaves no process behind."""

import sys
from pathlib import Path

import pytest

from handoff_review.agents.shared import process
from handoff_review.agents.shared.acp import reviewer
from handoff_review.refusal import Code, Refusal
from handoff_review.settings import ReviewerSpec
from tests.support.assignments import Watcher, assignment

AGENT = [sys.executable, str(Path(__file__).with_name("faulty_acp_agent.py"))]
TURN = "session/prompt"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """None of these agents has a session to save."""
    finish = process.Process.finish
    monkeypatch.setattr(
        process.Process, "finish", lambda self, patience=0.2: finish(self, min(patience, 0.2))
    )


async def refusal_of(world, method, fault, **fields):
    given = assignment(world, spec=ReviewerSpec(acp=[*AGENT, method, fault]), **fields)
    with pytest.raises(Refusal) as refused:
        await reviewer.AcpReviewer().run(given, Watcher())
    world.wait_until(lambda: not world.processes(), lambda: f"{world.processes()} to end")
    return refused.value


@pytest.mark.parametrize(
    ("method", "fault", "code", "cause"),
    [
        ("initialize", "endless_garbage", Code.REVIEW_FAILED, "never finished"),
        ("session/new", "demands_login", Code.NO_AGENT, "isn't logged in: Who are you?"),
        ("initialize", "speaks_another_version", Code.REVIEW_FAILED, "version 2 of"),
        ("initialize", "needs_authentication", Code.NO_AGENT, "isn't logged in"),
        (TURN, "endless_reply", Code.REVIEW_FAILED, "ran past 2,000,000 characters"),
        (TURN, "endless_questions", Code.REVIEW_FAILED, "kept asking"),
        (TURN, "exits", Code.REVIEW_FAILED, "exited with code 7"),
        (TURN, "answers_oddly", Code.REVIEW_FAILED, "doesn't follow the Agent Client Protocol"),
        (TURN, "gives_up", Code.REVIEW_FAILED, "max_tokens"),
    ],
)
async def test_a_fault_is_named(world, monkeypatch, method, fault, code, cause):
    monkeypatch.setattr(process, "MAX_LINES", 20_000)

    refusal = await refusal_of(world, method, fault)

    assert (refusal.code, cause in refusal.message) == (code, True), refusal.message


@pytest.mark.parametrize(
    ("method", "fault", "cause"),
    [("session/new", "hangs", "doesn't answer"), ("initialize", "prompts_for_login", "isn't logged in")],
)
async def test_one_that_never_starts_a_session_is_not_waited_for(world, monkeypatch, method, fault, cause):
    monkeypatch.setattr(reviewer, "START_SECONDS", 2)

    assert cause in (await refusal_of(world, method, fault)).message


async def test_one_that_demands_a_login_gets_the_method_whose_key_is_set(world):
    world.env["OPENAI_API_KEY"] = "dummy-key"
    given = assignment(world, spec=ReviewerSpec(acp=[*AGENT, "initialize", "needs_authentication"]))

    await reviewer.AcpReviewer().run(given, watcher := Watcher())

    assert watcher.session == "only"


async def test_with_no_sandbox_its_exit_is_seen_though_a_child_holds_its_output(world):
    (world.bin / "bwrap").unlink()

    assert "exited with code 7" in (await refusal_of(world, TURN, "exits", read_only=False)).message


def test_the_hub_stays_small_and_serves_a_noisy_agent_next(world):
    faults = ("endless_line", "noise")
    world.configure(reviewers={fault: {"acp": [*AGENT, TURN, fault]} for fault in faults})
    world.write("upload.py", "send()\n")
    world.handoff("sessions")
    hub, sizes = world.hub(), []

    def failed():
        sizes.append(hub.memory_info().rss)
        return world.handoff("status")["review"]["error"]

    world.handoff("review", "--base", "HEAD", "--reviewer", "endless_line", "--detach")
    assert "a message of over 64 MB" in world.wait_until(failed, "the round to fail")
    assert max(sizes) < 500 << 20

    assert world.handoff("retry", "--reviewer", "noise")["review"]["outcome"] == "approve"
    world.wait_until(
        lambda: world.processes() == [hub], lambda: f"all but the hub of {world.processes()} to end"
    )
