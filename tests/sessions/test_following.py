"""The hub keeps following a session's transcript, whatever goes wrong on the way."""

import json
import os

import pytest

from tests.support.hooked_session import HookedSession
from tests.trust.hubs import start_hub_with

# While the file `broken` exists, the named function fails.
FAULTY = """
import pathlib
from handoff_review.agents.shared.json_lines import Tail
from handoff_review.sessions import intake
broken, working = pathlib.Path(__file__).with_name("broken"), {function}

def faulty(*arguments):
    if broken.exists():
        raise MemoryError
    return working(*arguments)

{function} = faulty
"""


@pytest.mark.parametrize("function", ["Tail.read", "intake.session_after"])
def test_following_goes_on_after_a_crash(world, function):
    start_hub_with(world, FAULTY.format(function=function))
    transcript, log = world.write(world.root / "transcript.jsonl", ""), world.handoff_home / "hub.log"

    def rename(title):
        with transcript.open("a") as file:
            print(json.dumps({"type": "custom-title", "customTitle": title}), file=file)

    session = HookedSession(world)
    session.event("UserPromptSubmit", prompt="Go", transcript_path=str(transcript))
    rename("First")
    world.wait_for_session(session.id, title="First")

    broken = world.write(world.root / "broken", "")
    rename("Second")
    world.wait_until(lambda: "MemoryError" in log.read_text(), "the crash")
    broken.unlink()

    rename("Third")
    world.wait_for_session(session.id, title="Third")


# A resume is recorded only once a tick has seen its old process gone.
SLOW_RESUME = """
import asyncio
from handoff_review.sessions.intake import Intake
record, tick, ticked = Intake._record, Intake.tick, asyncio.Event()
resuming = False

async def slow_record(self, agent, observation, *rest):
    global resuming
    if any(getattr(event, "resumed", False) for event in observation.events):
        resuming = True
        await ticked.wait()
    return await record(self, agent, observation, *rest)

async def late_tick(self):
    if resuming:
        await tick(self)
        ticked.set()

Intake._record, Intake.tick = slow_record, late_tick
"""


def test_a_killed_session_that_is_being_resumed_is_not_ended_for_its_old_process(world):
    start_hub_with(world, SLOW_RESUME)
    killed = world.spawn("cat")
    key = HookedSession(world, pid=killed.pid).id
    killed.kill()
    killed.wait()

    HookedSession(world, resume=key, pid=os.getpid()).end_turn()

    assert [row["state"] for row in world.handoff("sessions", "--all")["sessions"]] == ["idle"]
