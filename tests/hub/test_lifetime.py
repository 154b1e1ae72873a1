"""One hub, whatever happens to it."""

import json
import os
import signal
import socket
import sqlite3
import stat
from contextlib import closing, suppress

import psutil
import pytest

from tests.support.steps import Shell


def hub(world):
    world.handoff("sessions")
    return psutil.Process(world.handoff("hub", "status")["pid"])


def hubs(world):
    found = []
    for process in world.processes():
        with suppress(psutil.NoSuchProcess):  # it has ended since it was listed
            found += [process] if "handoff_review.hub" in process.cmdline() else []
    return found


def test_the_hub_is_private_detached_and_started_only_when_needed(world):
    assert world.handoff("hub", "status") == {"running": False, "pid": None}
    keys = ("ANTHROPIC_API_KEY", "LANGSMITH_API_KEY", "HOMEBREW_GITHUB_API_TOKEN", "USER_PASSWORD")
    world.handoff("sessions", env=dict.fromkeys(keys, "dummy-key"))
    process = hub(world)
    assert stat.S_IMODE((world.handoff_home / "run").stat().st_mode) == 0o700
    assert stat.S_IMODE((world.handoff_home / "store.db").stat().st_mode) == 0o600
    assert process.net_connections("inet") == []
    assert "dummy-key" not in process.environ().values()
    assert os.getsid(process.pid) != os.getsid(0)
    assert world.handoff("hub", "stop")["running"] is False
    world.wait_until(lambda: not hubs(world), "the hub's exit")


def test_twenty_relays_race_past_a_stale_socket_to_one_hub(world):
    first = hub(world)
    first.kill()
    world.wait_until(lambda: not hubs(world), "the hub's death")
    racing = [world.spawn("handoff", "sessions", "--json") for _ in range(20)]
    assert [json.loads(relay.communicate()[0]) for relay in racing] == [{"sessions": []}] * 20
    assert len(hubs(world)) == 1


def test_a_long_home_with_spaces_works(world):
    env = {"HANDOFF_HOME": str(world.root / ("a long name " * 15) / "é")}
    assert world.handoff("sessions", env=env) == {"sessions": []}
    assert world.handoff("hub", "status", env=env)["running"]
    assert not world.handoff("hub", "stop", env=env)["running"]


def test_where_no_hub_can_start_a_command_is_refused_and_a_hook_is_silent(world):
    confined = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev")
    refused = world.run(*confined, "handoff", "status", "--json", check=False)
    assert (refused.returncode, json.loads(refused.stdout)["error"]["code"]) == (2, "NO_HUB")
    hook = world.run(*confined, "handoff", "hook", "claude", input="{}")
    assert (hook.stdout, hook.stderr, hubs(world)) == ("", "", [])


def test_a_newer_store_is_refused_and_left_as_it_is(world):
    store = world.handoff_home / "store.db"
    with sqlite3.connect(store) as database:
        database.execute("PRAGMA user_version = 99")
    before = store.read_bytes()
    assert "newer" in world.refusal("sessions")["message"]
    assert store.read_bytes() == before


@pytest.mark.parametrize("start", [0, 4096], ids=["header", "pages"])
def test_a_damaged_store_is_set_aside(world, start):
    world.commit({"a.py": "a = 1\n"})
    world.handoff("review", "--base", "HEAD~1")
    world.handoff("hub", "stop")
    store = world.handoff_home / "store.db"
    whole = store.read_bytes()
    damaged = whole[:start] + b"\xff" * (len(whole) - start)
    store.write_bytes(damaged)
    assert world.handoff("reviews") == {"reviews": []}
    assert [path.read_bytes() for path in world.handoff_home.glob("store.db.damaged-*[0-9]")] == [damaged]


@pytest.mark.parametrize(
    ("table", "lost"),
    [
        ("sessions", None),  # read when the hub starts
        ("texts", "reviews"),  # read when a command needs it
        ("session_log", None),  # unread until `doctor` runs
    ],
)
def test_damage_to_one_table_loses_only_what_needs_it(world, table, lost):
    world.commit({"a.py": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"})
    world.handoff("review", "--base", "HEAD~1")
    world.handoff("accept", "F1", "--note", "A verdict")
    world.handoff("journal", "append", "An entry")
    world.handoff("hub", "stop")
    store = world.handoff_home / "store.db"
    with closing(sqlite3.connect(store)) as database:
        (page,) = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [table]).fetchone()
    with store.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)

    def set_aside():
        return list(world.handoff_home.glob("store.db.damaged-*[0-9]"))

    if table == "texts":
        assert "damaged" in world.refusal("status")["message"]
    else:
        assert world.handoff("status")["review"]["findings"][0]["note"] == "A verdict"
        world.run("handoff", "doctor", check=False)
    world.wait_until(set_aside, "the store to be set aside")
    assert [each["open_findings"] for each in world.handoff("reviews")["reviews"]] == ([] if lost else [1])
    assert "An entry" in world.run("handoff", "journal", "read").stdout
    assert [b"\xff" * 4096 in path.read_bytes() for path in set_aside()] == [True]


def test_strangers_bytes_and_bad_hooks_leave_it_serving(world):
    process = hub(world)
    for noise in (b"", b"GET / HTTP/1.1\r\n\r\n", b"H\0\0\0\3a=b", b"H\xff\xff\xff\xff"):
        with socket.socket(socket.AF_UNIX) as stranger:
            stranger.connect(str(world.handoff_home / "run/hub.sock"))
            stranger.sendall(noise)
    payloads = [
        "",
        "not json: a private line",
        "[]",
        '{"hook_event_name": "Stop", "session_id": 7}',
        "[" * 99_999,
    ]
    for agent, payload in [*(("claude", each) for each in payloads), ("nobody", "{}")]:
        done = world.run("handoff", "hook", agent, input=payload)
        assert (done.stdout, done.stderr) == ("", "")
    assert hub(world) == process
    log = (world.handoff_home / "hub.log").read_text()
    assert "isn't a JSON object" in log
    assert "private line" not in log


def test_a_deleted_workspace_gets_a_clear_refusal(world):
    gone = world.run("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; handoff sessions --json", check=False)
    assert json.loads(gone.stdout)["error"]["code"] == "NOT_FOUND"


def test_a_hung_hub_holds_an_agent_once_and_loses_none_of_its_work(world):
    claude = world.agent("claude", connect=True)
    session = claude.run("First", Shell("echo one > one.txt"))
    process = hub(world)
    process.send_signal(signal.SIGSTOP)
    claude.run("Second, while it hangs", Shell("echo two > two.txt"), resume=session)
    assert list((world.handoff_home / "run/spool").iterdir())

    world.handoff("hub", "stop")
    files = {file["path"]: file["certain"] for file in world.handoff("diff")["files"]}
    assert files == {"one.txt": True, "two.txt": False}
    assert "Second, while it hangs" in world.handoff("review", "--dry-run")["brief"]
