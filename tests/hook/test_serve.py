"""`handoff hook` with payloads that no agent should send. `World.run` fails on any exit status but 0."""

import json
import subprocess
import sys
import time

import pytest

from handoff_review.agents import registry
from handoff_review.wire import HOOK_WAIT_SECONDS
from tests.support.hooked_session import Hooks
from tests.support.world import World

PRIVATE = "a private line"
CUT_SHORT_AND_THEN_SPOOLED = """
import sys, time
from handoff_review import wire
from handoff_review.hook.missed import leave
from handoff_review.relay.channel import Channel
payload, at = sys.stdin.buffer.read(), time.time()
half = wire.frame(wire.STDIN, payload[:20]) + wire.frame(wire.STDIN)
Channel.open("hook", ["claude"], at=at, first=half).receive()
leave("claude", payload, at)
"""


@pytest.fixture(scope="module")
def world():
    with World() as shared:
        shared.handoff("sessions")
        yield shared


def logged_for(world: World, payload: bytes, agent: str = "claude") -> str:
    log = world.handoff_home / "hub.log"
    hub, before = world.hub(), len(log.read_text())
    done = subprocess.run(["handoff", "hook", agent], input=payload, env=world.env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert world.hub() == hub
    added = log.read_text()[before:]
    assert added.count("\n") == 1, added
    assert PRIVATE not in added
    return added


@pytest.mark.parametrize(
    "payload",
    [b"", b"\n", PRIVATE.encode(), b"\xff\x00\xfe", b'{"prompt": "a private line', b"[]", b"[" * 99_999],
    ids=["empty", "blank", "prose", "binary", "cut short", "a list", "deep"],
)
def test_what_is_no_json_object_is_logged(world, payload):
    assert "isn't a JSON object" in logged_for(world, payload)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "it lacks 'prompt'"),
        ({"prompt": [PRIVATE]}, "wrong type"),
        ({"hook_event_name": "Stop", "last_assistant_message": [PRIVATE]}, "reply: Input should be"),
        ({"prompt": PRIVATE, "session_id": "half a pair \ud83d"}, "printable characters"),
        ({"prompt": PRIVATE, "session_id": "s" * 100_000}, "at most 256"),
        ({"prompt": PRIVATE, "cwd": "project"}, "absolute path"),
        ({"prompt": PRIVATE, "cwd": "/a\0b"}, "absolute path"),
    ],
)
def test_an_event_of_the_wrong_shape_is_logged_and_changes_nothing(world, fields, cause):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "odd", "cwd": str(world.project)}
    assert cause in logged_for(world, json.dumps(payload | fields).encode())
    assert "odd" not in [each["id"] for each in world.handoff("sessions")["sessions"]]


@pytest.mark.parametrize("agent", registry.names())
def test_every_agents_events_are_checked(world, agent):
    """The payload is a session's end in each agent's format at once."""
    payload = {"hook_event_name": "SessionEnd", "kind": "end", "cwd": str(world.project)}
    payload |= dict.fromkeys(("session_id", "session"), 7)
    assert f"{agent} sent an event that can't be read" in logged_for(
        world, json.dumps(payload).encode(), agent
    )


def test_an_unknown_agent_is_logged_with_the_known_ones(world):
    assert ", ".join(registry.names()) in logged_for(world, b"{}", "nobody")


def test_a_trait_of_the_wrong_type_costs_neither_the_event_nor_the_store(world):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "new", "cwd": str(world.project)}
    payload |= {"prompt": "Retry uploads", "model": {"name": PRIVATE}, "session_title": 7}
    assert "wrong type for: title, model" in logged_for(world, json.dumps(payload).encode())
    world.handoff("hub", "stop")
    world.wait_for_session("new", title="Retry uploads")


def test_a_huge_event_is_taken_in_cut(world):
    hooks = Hooks(world, "huge")
    hooks.send("UserPromptSubmit", prompt="Go on. " * 3_000_000, session_title="half \ud83d" * 1_000_000)
    assert len(world.wait_for_session("huge", state="busy")["title"]) <= 80
    assert len(world.handoff("review", "All", "--session", "huge", "--dry-run")["brief"]) < 40_000


def test_an_event_that_a_hook_gave_up_sending_still_comes_by_the_spool(world):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "cut", "cwd": str(world.project)}
    world.run(sys.executable, "-c", CUT_SHORT_AND_THEN_SPOOLED, input=json.dumps(payload | {"prompt": "Go"}))
    assert "cut" in [each["id"] for each in world.handoff("sessions")["sessions"]]


def hook_with_open_input(world: World, *parts: str) -> float:
    """Writes the parts with a pause between them. Returns the seconds from the last to the hook's exit."""
    with subprocess.Popen(["handoff", "hook", "claude"], stdin=subprocess.PIPE, env=world.env) as hook:
        for part in parts:
            time.sleep(0.3)
            hook.stdin.write(part.encode())
            hook.stdin.flush()
        written = time.monotonic()
        assert hook.wait(timeout=3 * HOOK_WAIT_SECONDS) == 0
        return time.monotonic() - written


@pytest.mark.parametrize("shape", ["whole", "with a newline", "paused after a brace", "large"])
def test_a_whole_event_is_taken_promptly_though_the_input_stays_open(world, shape):
    prompt = "Fix {it} now" + " please" * (100_000 if shape == "large" else 0)
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": shape, "cwd": str(world.project)}
    text = json.dumps(payload | {"prompt": prompt}) + ("\n" if shape == "with a newline" else "")
    cut = text.index("}") + 1
    parts = [text[:cut], text[cut:]] if shape == "paused after a brace" else [text]

    assert hook_with_open_input(world, *parts) < HOOK_WAIT_SECONDS / 2
    assert world.wait_for_session(shape, state="busy")["title"].startswith("Fix {it} now")


@pytest.mark.parametrize("text", ["", '{"prompt": "a private line}'], ids=["nothing", "half an event"])
def test_a_hook_gives_up_on_input_that_never_ends(world, text):
    log = world.handoff_home / "hub.log"
    before = len(log.read_text())

    assert hook_with_open_input(world, text) < HOOK_WAIT_SECONDS + 1
    assert "isn't a JSON object" in log.read_text()[before:]
