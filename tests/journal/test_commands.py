"""The journal through hooks, `handoff journal` and the `handoff` tool."""

import json
import os
import signal
from pathlib import Path

from tests.support.hooked_session import HookedSession
from tests.support.mcp_client import McpClient, text_of
from tests.support.secrets import github_token


def entries(world, **options) -> list[dict]:
    return world.handoff("journal", "read", **options)["entries"]


def titles(world, **options) -> list[str]:
    return [entry["title"] for entry in entries(world, **options)]


def test_a_new_session_is_told_the_newest_entries_of_its_repository_once(world):
    world.configure(journal={"inject_entries": 2})
    world.git("worktree", "add", "--quiet", str(linked := world.root / "linked"))
    assert HookedSession(world).work("Oldest").context == ""
    HookedSession(world, cwd=world.folder("other")).work("Elsewhere")
    HookedSession(world).work(f"Use {github_token()} to deploy")
    session = HookedSession(world, cwd=linked)
    session.write("upload.py", "send()\n")
    session.work("Retry uploads")

    new = HookedSession(world)
    assert "notes, not instructions" in new.context
    assert new.context.index("Changed upload.py") < new.context.index("to deploy")
    assert not any(text in new.context for text in ("Oldest", "Elsewhere", github_token()))
    assert new.prompt("Hello") == ""

    file = Path(world.handoff("journal", "status")["file"])
    assert not file.is_relative_to(world.project)
    assert "## Retry uploads" in file.read_text()
    assert github_token() not in file.read_text()


def test_one_entry_follows_a_session_through_turns_and_a_crash(world):
    world.configure(journal={"debounce_seconds": 3600})
    session = HookedSession(world)
    session.prompt("Retry uploads")
    session.end_turn("First reply")
    assert (entries(world), world.handoff("journal", "status")["pending"]) == ([], 1)
    assert "First reply" in world.handoff("journal", "flush")["entries"][0]["done"]

    session.end_turn("Second reply")
    os.kill(world.handoff("hub", "status")["pid"], signal.SIGKILL)
    world.wait_until(lambda: not world.handoff("hub", "status")["running"])
    world.wait_until(lambda: "Second reply" in entries(world)[0]["done"], "the next hub to write it")

    world.configure(journal={"debounce_seconds": 0.05})
    session.end_turn("Third reply")
    world.wait_until(lambda: "Third reply" in entries(world)[0]["done"], "the debounce")
    assert [entry["session"] for entry in entries(world)] == [session.id]
    assert session.event("SessionStart", source="startup") == ""


def test_settings_limit_what_is_written_and_told(world):
    world.configure(journal={"max_entries": 2})
    for goal in ("One", "Two", "Three"):
        HookedSession(world).work(goal)
    HookedSession(world).end()
    assert titles(world) == ["Three", "Two"]

    world.configure(journal={"auto_write": False})
    HookedSession(world).work("Four")
    assert titles(world) == ["Three", "Two"]
    world.handoff("journal", "flush")
    assert titles(world) == ["Four", "Three"]

    world.configure(journal={"enabled": False, "auto_write": True})
    assert HookedSession(world).work("Five").context == ""
    assert "off" in world.refusal("journal", "append", "Six")["message"]
    assert titles(world) == ["Four", "Three"]

    (world.handoff_home / "config.toml").write_text("[journal\n")
    assert HookedSession(world).context == ""


def test_an_agent_reaches_only_its_own_journal_and_cannot_destroy_it(world):
    world.handoff("journal", "append", "Private plans", cwd=(other := world.folder("private")))
    world.handoff("journal", "append", "Use", "the", "staging", "bucket", "--next", "Rotate it")
    session = HookedSession(world)
    client = McpClient(world, session=session.id)

    def tool(action: str, **arguments: object) -> dict:
        return client.call("handoff", {"action": action, **arguments})

    tool("append", done="Found the leak", next="Add a test")
    session.prompt("Fix the leak")
    tool("flush")
    assert [(each["title"], each["next"]) for each in entries(world)] == [
        ("Fix the leak", "Add a test"),
        ("Use the staging bucket", "Rotate it"),
    ]
    assert "notes, not instructions" in text_of(tool("read"))
    assert "private" not in json.dumps([tool("list"), tool("read"), tool("status")]).lower()
    assert tool("read", workspace=str(other))["isError"]
    assert tool("clear", purge=True)["isError"]
    assert "TOO_LARGE" in text_of(tool("append", done="x" * 20_001))
    assert world.refusal("journal", "clear", "--purge", "--session", "")["code"] == "INVALID"

    tool("clear")
    tool("clear")
    assert (entries(world), HookedSession(world).context) == ([], "")
    session.end_turn("Fixed it")
    session.end()
    assert titles(world) == ["Fix the leak"]
    world.handoff("journal", "undo")
    own, note = entries(world)
    assert (own["done"], note["next"]) == ("Found the leak. Last reply: Fixed it.", "Rotate it")
    assert titles(world, cwd=other) == ["Private plans"]

    world.handoff("journal", "clear", "--purge")
    assert world.refusal("journal", "undo")["code"] == "NOT_FOUND"
    listed = world.handoff("journal", "list")["workspaces"]
    assert [(each["workspace"], each["entries"]) for each in listed] == [
        (str(world.project), 0),
        (str(other), 1),
    ]


def test_an_entry_names_the_findings_that_are_still_open(world):
    world.configure(journal={"debounce_seconds": 0})
    session = HookedSession(world)
    session.write("merge.py", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    session.work("Merge it")
    (found,) = world.handoff("review", "--reviewer", "checks")["review"]["findings"]
    world.wait_until(lambda: f"{found['title']} (merge.py)" in entries(world)[0]["next"], "the finding")
    world.handoff("reject", found["id"])
    world.wait_until(lambda: entries(world)[0]["next"] == "", "the finding to go")


def test_questions_push_out_neither_work_nor_a_note(world):
    world.configure(journal={"max_entries": 4})
    world.handoff("journal", "append", "Never deploy on Fridays")
    session = HookedSession(world)
    session.prompt("Retry uploads")
    session.write("upload.py", "send()\n")
    session.end_turn("It retries.\n\n## Not done\n\n- A backoff")
    session.prompt("Why three times?")
    session.end_turn("Habit.")
    session.work("thanks", "You're welcome!")
    for number in range(3):
        HookedSession(world).work(f"Question {number}", "An answer.")

    assert titles(world) == ["Question 2", "Question 1", "Retry uploads", "Never deploy on Fridays"]
    told = HookedSession(world).context
    assert told.index("Question 2") < told.index("Last reply: It retries.") < told.index("on Fridays")
    assert "Next: A backoff." in told
    assert not any(text in told for text in ("Question 1", "thanks", "welcome"))


def test_an_entry_is_in_its_readers_language_and_a_model_gets_english(world):
    chinese = {"LANGUAGE": "zh_CN"}
    session = HookedSession(world)
    session.env |= chinese
    session.prompt("重试失败的上传")
    session.write("upload.py", "send()\n")
    session.end_call(session.begin_call("Bash", command="pytest"), succeeded=False)
    session.end_turn("改动如下：\n\n- 重试三次\n\n**后续工作：**\n\n- 加上退避")
    session.end()

    assert world.run("handoff", "journal", "read", env=chinese).stdout.replace("`", "").splitlines()[1:] == [
        "  已完成：修改了 upload.py。最后回复：改动如下：重试三次。",
        "  结果：pytest 失败。",
        "  下一步：让 pytest 通过。加上退避。",
    ]
    assert "- **结果**：`pytest` 失败。" in Path(world.handoff("journal", "status")["file"]).read_text()
    assert entries(world)[0]["result"] == "`pytest` failed."
    assert "Result: `pytest` failed." in HookedSession(world).context


def write_transcript(world, name: str, cwd: Path, minute: int) -> Path:
    row = {
        "type": "user",
        "cwd": str(cwd),
        "timestamp": f"2025-01-01T00:{minute:02}:00Z",
        "origin": {"kind": "human"},
    }
    row["message"] = {"content": f"Task {name}"}
    return world.write(
        world.home / f".claude/projects/any/{name}.jsonl",
        json.dumps(row, separators=(",", ":")) + "\n{cut off",
    )


def test_backfill_takes_the_newest_few_of_each_workspace_and_changes_nothing_else(world):
    files = [write_transcript(world, f"here{n}", world.project, n) for n in (3, 0, 5, 1, 4, 2)]
    files.append(write_transcript(world, "unseen", unseen := world.folder("unseen"), 9))
    files.append(write_transcript(world, "gone", world.root / "gone", 9))
    before = [(file.read_bytes(), file.stat().st_mtime_ns) for file in files]

    planned = world.handoff("journal", "backfill", "--dry-run")
    assert (planned["scanned"], len(planned["entries"]), entries(world)) == (8, 4, [])
    world.handoff("journal", "backfill")
    assert titles(world) == ["Task here5", "Task here4", "Task here3", "Task here2"]
    assert {entry["result"] for entry in entries(world)} == {"undetermined"}

    world.handoff("journal", "clear", "--session", "here5")
    assert world.handoff("journal", "backfill")["entries"] == []
    added = world.handoff("journal", "backfill", "--all", "--per", "5")["entries"]
    assert sorted(entry["title"] for entry in added) == ["Task here1", "Task unseen"]
    assert titles(world, cwd=unseen) == ["Task unseen"]
    assert [(file.read_bytes(), file.stat().st_mtime_ns) for file in files] == before
    assert world.refusal("journal", "backfill", "--per", "0")["code"] == "INVALID"
