import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from handoff_review.agents import registry


def doctor(world, *names):
    """What isn't plainly well, by target and subject."""
    done = world.run("handoff", "doctor", "--json", *names, check=False)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    assert report["ok"] == all(check["ok"] for check in report["checks"])
    unwell = {
        (check["target"], check["subject"]): check for check in report["checks"] if check["level"] != "ok"
    }
    assert all(check["fix"] for check in unwell.values())
    return unwell


def levels(unwell):
    return {key[1]: check["level"] for key, check in unwell.items()}


def test_each_fault_of_our_side_comes_with_its_fix(plain_world):
    world = plain_world
    assert doctor(world) == {}
    said = world.run("handoff", "doctor", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "used and" in said
    assert "With no agent" in said

    world.configure(review={"reviewers": ["nobody", "codex", "checks"]})
    (world.bin / "bwrap").unlink(missing_ok=True)
    (world.bin / "sandbox-exec").unlink(missing_ok=True)
    world.write(world.handoff_home / "store.db.damaged-1", "")
    assert levels(doctor(world, "claude")) == {
        "reviewer nobody": "fault",
        "reviewer codex": "fault",
        "program": "fault",
        "sandbox": "note",
        "store": "note",
    }

    world.write(world.handoff_home / "config.toml", "[review]\nmax_round = 2\n")
    assert "line 2, `review.max_round`" in doctor(world)["handoff", "config"]["detail"]


def test_damage_deep_in_the_store_is_found(plain_world):
    plain_world.handoff("sessions")
    plain_world.handoff("hub", "stop")
    path = plain_world.handoff_home / "store.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE last AS SELECT 1")
    path.write_bytes(path.read_bytes()[:-4096] + b"?" * 4096)
    assert levels(doctor(plain_world)) == {"store": "fault"}
    plain_world.wait_until(lambda: levels(doctor(plain_world)) == {"store": "note"}, "it to be set aside")


@pytest.mark.soak
def test_a_hung_hub_is_named(plain_world):
    plain_world.handoff("sessions")
    pid = plain_world.handoff("hub", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert "handoff hub stop" in doctor(plain_world)["handoff", "hub"]["fix"]
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.slow
@pytest.mark.parametrize("name", registry.names())
def test_a_real_agent_from_unconnected_to_well_to_broken(world, name):
    agent = world.agent(name)
    assert levels(doctor(world)) == {"setup": "note"}
    agent.connect()
    assert levels(doctor(world)) == {"last event": "note"}
    assert world.read(world.handoff_home / "hub.log") == ""
    (world.handoff_home / "bin/handoff").unlink()
    assert levels(doctor(world))["launcher"] == "fault"
