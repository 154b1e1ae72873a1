import json

from rich.cells import cell_len

from tests.support.judgements import judged, send
from tests.support.steps import Shell


def test_records_are_listed_shown_followed_and_never_written(world):
    send(world, judged(world, "c1", "echo unusual-command"))
    follower = world.spawn("handoff", "records", "--follow", "--json", "--decision", "deny")
    denial = judged(world, "c2", "rm -rf \x1b[2Jbuild", "An unusual reason.")
    send(world, denial)
    followed = json.loads(follower.stdout.readline())
    assert (followed["call"], followed["reason"], followed["outcome"]) == ("c2", "An unusual reason.", None)
    send(world, denial | {"hook_event_name": "PermissionDenied"})
    assert json.loads(follower.stdout.readline()) == followed | {"outcome": "blocked"}

    listed = world.run("handoff", "records").stdout
    shown = world.run("handoff", "records", "show", followed["id"]).stdout
    chinese = world.run("handoff", "records", env={"LANG": "zh_CN.UTF-8"}).stdout
    for text in (listed, chinese):
        assert len({cell_len(line.partition("Bash")[0]) for line in text.split("\n") if "Bash" in line}) == 1
    assert listed.index("echo unusual-command") < listed.index(followed["id"])
    for text in (listed, shown):
        assert "An unusual reason." in text
        assert "blocked the call" in text
        assert "\x1b" not in text
    assert (
        "Not exposed by Claude Code: Provider, Model, Policy."
        in world.run("handoff", "records", "about").stdout
    )

    world.handoff("hub", "stop")
    assert not [
        path for path in world.handoff_home.rglob("*") if path.is_file() and b"unusual" in path.read_bytes()
    ]
    assert world.refusal("records", "show", followed["id"])["code"] == "NOT_FOUND"


def test_a_terminal_follows_a_real_session(world):
    claude = world.agent("claude", connect=True)
    claude.verdicts["publish"] = "Nobody asked to publish."
    terminal = world.terminal("handoff", "records", "--follow")
    terminal.wait_for("No session here is using auto-review.")

    claude.run("Ship it", Shell("python3 -c 'print(1)' publish"), flags=("--permission-mode", "auto"))

    terminal.wait_for("Nobody asked to publish.")
    terminal.wait_for("blocked the call")
    terminal.press("C-c")
    assert terminal.wait_for_exit() == 130
