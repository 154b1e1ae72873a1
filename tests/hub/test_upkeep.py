"""A full disk, input without end, and pruning."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.reviews.scenario import ENDLESS, Scenario
from tests.support.hooked_session import HookedSession
from tests.support.mcp_client import McpClient
from tests.support.steps import Report, Write, finding

CONFLICTS = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> other\n"

ON_A_SMALL_DISK = """
handoff review --base HEAD~1 --json
handoff accept F1 --note kept --json
cat /dev/zero > "$HANDOFF_HOME/filler"
handoff reject F1 --note "$(seq 20000)" --json
rm "$HANDOFF_HOME/filler"
handoff status --json
handoff edit F1 --title mine --json
handoff hub stop --json
"""


def test_a_full_disk_refuses_clearly_and_loses_nothing(world):
    world.commit({"a.py": CONFLICTS})
    small = ("bwrap", "--dev-bind", "/", "/", "--size", str(2 << 20), "--tmpfs", world.handoff_home)
    printed = world.run(*small, "sh", "-c", ON_A_SMALL_DISK).stdout
    _started, _accepted, refused, status, edited, _stopped = map(json.loads, printed.splitlines())
    assert "disk space" in refused["error"]["next"]
    assert [(each["verdict"], each["note"]) for each in status["review"]["findings"]] == [("accept", "kept")]
    assert edited["review"]["findings"][0]["title"] == "mine"


def test_input_far_past_the_limits_is_refused_in_little_memory(world):
    session = HookedSession(world)
    call = session.begin_call("Bash", command="make huge.log")
    with open(world.project / "huge.log", "wb") as file:
        file.write(b"text\n" * 10_000)
        file.truncate(8 << 30)
    session.end_call(call)
    for scope in ((), ("--base", "HEAD")):
        assert "too large" in world.handoff("diff", *scope)["left_out"][0]["reason"]
    _request, batch = McpClient(world).propose("Batch", "One")
    endless = world.run("sh", "-c", f"cat /dev/zero | handoff items submit {batch} - --json", check=False)
    assert json.loads(endless.stdout)["error"]["code"] == "TOO_LARGE"
    status = Path(f"/proc/{world.handoff('hub', 'status')['pid']}/status").read_text()
    assert int(status.partition("VmHWM:")[2].split()[0]) < 250_000


def test_old_sessions_are_pruned_unless_a_review_needs_them(world):
    scenario = Scenario(world)
    reviewed = scenario.work()
    scenario.review(ENDLESS)
    forgotten = scenario.work(Write("old.py", "old = 1\n"), goal="Long ago")
    recent = scenario.work(Write("new.py", "new = 1\n"), goal="Today")
    world.handoff("hub", "stop")
    with closing(sqlite3.connect(world.handoff_home / "store.db")) as store, store:
        store.execute(
            "UPDATE sessions SET body = json_set(body, '$.last_activity', 1) WHERE id != ?", [recent]
        )

    def listed():
        return {each["id"]: each["files_changed"] for each in world.handoff("sessions")["sessions"]}

    world.wait_until(lambda: forgotten not in listed(), "the pruning")
    assert listed() == {recent: 1, reviewed: 1}
    assert scenario.status()["findings"][0]["line"] == 2


def test_file_versions_are_pruned_when_the_store_has_lost_their_session(world):
    world.write("a.txt", "a\n")
    HookedSession(world).begin_call("Bash", command="make")
    world.handoff("hub", "stop")
    (timeline,) = {file.parent for file in world.handoff_home.glob("timelines/*/*.db")}
    for file in world.handoff_home.glob("store.db*"):
        file.unlink()
    with closing(sqlite3.connect(timeline.parent / "index.db")) as index, index:
        index.execute("UPDATE visits SET arrived = 1, changed = 0")

    world.handoff("sessions")

    world.wait_until(lambda: not timeline.exists(), "the pruning")


ON_A_SMALL_PROJECT_DISK = """
git init --quiet . && git commit --quiet --allow-empty --message Start
printf 'a = 1\\n' > a.py
handoff review --base HEAD --reviewer claude --json
cat /dev/zero > .git/filler
handoff apply F1 --json
handoff hub stop --json
cat a.py
"""


def test_a_fix_that_doesnt_fit_on_the_disk_leaves_the_file_whole(world):
    longer = finding("Say more", "a.py", 1, suggestion="a = 2\n" * 2000)
    world.agent("claude").reviewer.will(Report(longer))
    small = ("bwrap", "--dev-bind", "/", "/", "--size", str(2 << 20), "--tmpfs", world.project)
    printed = world.run(*small, "--chdir", world.project, "sh", "-c", ON_A_SMALL_PROJECT_DISK).stdout
    _started, refused, _stopped, *content = printed.splitlines()
    assert "No space left" in json.loads(refused)["error"]["message"]
    assert content == ["a = 1"]
