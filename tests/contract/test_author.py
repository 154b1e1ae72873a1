"""What every agent does as the author. The reviewer is always Claude Code, which starts soonest."""

import json
import sys

import pytest

from tests.support.steps import Edit, Hold, Read, Report, Say, Shell, Write, finding

ENDLESS = finding("The retries never stop", "upload.py", 1, quote="while True:")
RENAME = finding("Rename send", "upload.py", 2, severity="nit")
LOOP = "while True:\n    send()\n"


@pytest.fixture
def reviewer(world, agent):
    world.configure(review={"reviewers": ["claude"]})
    return world.agent("claude").reviewer


@pytest.fixture
def author(agent, reviewer):
    agent.connect()
    return agent


def nudge(author, session) -> None:
    """Where an agent can't be woken, feedback waits for the next prompt, and status says so."""
    if not author.wakes:
        assert "next prompt" in author.world.wait_for_review(delivery="queued")["delivery_note"]
        session.send("Carry on")


def times_told(author, words: str) -> int:
    return author.author.last.text.count(words)


def test_a_sessions_work_reaches_the_reviewer_and_the_findings_come_back(world, author, reviewer):
    world.commit({"config.py": "LIMIT = 1\n", "notes.txt": "old\n", "check.py": "print('3 passed')\n"})
    world.write("notes.txt", "the person's own edit\n")
    session = author.start()
    session.prompt(
        "Retry failed uploads",
        Write("upload.py", LOOP),
        Read("config.py"),
        Edit("config.py", "LIMIT = 1", "LIMIT = 2"),
        Shell("echo generated > schema.sql"),
        Shell("python3 check.py"),
        Say("Uploads are retried now."),
    )
    listed = world.wait_for_session(session.id, state="idle")
    assert (listed["agent"], listed["workspace"]) == (author.name, str(world.project))
    assert listed["title"] in ("Retry failed uploads", "Scripted title")
    files = world.handoff("diff")["files"]
    assert sorted(file["path"] for file in files) == ["config.py", "schema.sql", "upload.py"]
    assert all(file["certain"] for file in files)

    # The command returns while the reviewer is still at work.
    turns = len(author.author.requests)
    reviewer.will(hold := Hold(), Report(ENDLESS, RENAME))
    session.command('mind the "loop", it\'s $LIMIT')
    hold.wait()
    session.wait_for("R1")
    brief = reviewer.last.text
    for told in ("Retry failed uploads", "Uploads are retried now.", "python3 check.py", "+LIMIT = 2"):
        assert told in brief
    assert 'mind the "loop", it\'s $LIMIT' in brief
    assert "the person's own edit" not in brief
    hold.release()
    world.wait_for_review(state="feedback_ready")
    if author.notices == "at once":
        session.wait_for("Send the findings here")
    session.command("status")
    session.wait_for("Rename send")
    if author.commands_skip_model:
        assert len(author.author.requests) == turns

    world.handoff("reject", "F2", "--note", "It is public API")
    session.wait_until_idle()
    author.author.will(
        Shell("echo 'retry(send)' > upload.py"), Say("F1 is fixed."), when="[Handoff Review, m"
    )
    session.command("feedback")
    nudge(author, session)
    world.wait_for_review(state="feedback_sent", delivery="delivered")
    session.wait_for("F1 is fixed.")
    world.wait_for_session(session.id, state="idle")
    assert times_told(author, "[Handoff Review, message") == 1
    assert "The retries never stop" in author.author.last.text
    if author.commands_skip_model:
        assert "Rename send" not in author.author.last.text

    reviewer.will(Report(earlier=[{"id": "F1", "status": "fixed"}]))
    session.command("revision")
    review = world.wait_for_review(round=2, outcome="approve")
    assert review["findings"][0]["status"] == "fixed"
    assert "+retry(send)" in reviewer.last.news
    assert "F1 is fixed." in reviewer.last.news
    assert "[Handoff Review, message" not in reviewer.last.text  # injected text is no goal

    session.command("close")
    world.wait_for_review(state="closed")
    session.command("reopen")
    world.wait_for_review(state="open")
    assert [row["id"] for row in world.handoff("sessions")["sessions"]] == [session.id]


def test_feedback_reaches_a_busy_session_and_a_resumed_one(world, author, reviewer):
    session = author.start()
    session.prompt("Retry failed uploads", Write("upload.py", LOOP))
    reviewer.will(Report(ENDLESS))
    world.handoff("review")
    assert world.refusal("open", "author")["code"] == "ALREADY_ACTIVE"

    started, gate = world.project / "started", world.root / "gate"
    session.begin("Run the long job", Shell(f"touch {started}; until test -e {gate}; do sleep 0.1; done"))
    world.wait_until(started.exists, "the command to start")
    world.wait_for_session(session.id, state="busy")
    world.handoff("feedback", "--note", "While you were busy")
    gate.touch()
    author.author.wait_for("While you were busy")
    world.wait_for_review(delivery="delivered")
    world.wait_for_session(session.id, state="idle")
    assert times_told(author, "While you were busy") == 1
    assert world.refusal("feedback", "--note", "While you were busy")["code"] == "DUPLICATE"

    key = session.id
    session.wait_until_idle()
    session.quit()
    world.wait_for_session(key, state="ended")
    queued = world.handoff("feedback", "--note", "While you were away")["review"]
    assert (queued["delivery"], "resume" in queued["delivery_note"]) == ("queued", True)
    assert key in world.handoff("open", "author")["session"]

    resumed = author.start(resume=key)
    if not (author.wakes and author.announces_resume):
        resumed.prompt("Carry on")
    author.author.wait_for("While you were away")
    world.wait_for_review(delivery="delivered")
    assert times_told(author, "While you were away") == 1


def test_an_interrupt_a_dead_hub_and_an_agents_own_verdict_do_no_harm(world, author, reviewer):
    session = author.start()
    session.prompt("Retry failed uploads", Write("upload.py", LOOP))
    reviewer.will(Report(ENDLESS))
    world.handoff("review")

    session.prompt("Settle the review", Shell("handoff reject F1 --json"))
    assert any(code in author.author.last.text for code in ("WRONG_SESSION", "NO_HUB"))
    assert world.handoff("status")["review"]["findings"][0]["verdict"] == "pending"

    world.kill_hub()
    session.prompt("Add a note", Write("note.txt", "after the crash\n"))
    session.prompt("Add another", Write("other.txt", "and again\n"))
    assert "other.txt" in world.changed_files()

    session.begin("Run the long job", Shell("touch started; sleep 300"))
    world.wait_until((world.project / "started").exists, "the command to start")
    session.interrupt()
    world.wait_for_session(session.id, state="idle")
    world.write("mine.txt", "typed by the person after Esc\n")
    assert "mine.txt" not in world.changed_files()

    world.handoff("feedback")
    nudge(author, session)
    author.author.wait_for("The retries never stop")
    world.wait_for_review(delivery="delivered")
    assert "mine.txt" not in world.changed_files()  # by now, the killed command's end has come too


def test_unattended_sessions_are_told_apart_and_a_deleted_one_is_stale(world, author, reviewer):
    first = author.run("Retry failed uploads", Write("upload.py", LOOP), Say("Done."))
    second = author.run("Tidy up", Shell("echo tidy > tidy.txt"), Say("Done."), cwd=world.project)
    assert world.changed_files("--session", first) == ["upload.py"]
    assert world.changed_files("--session", second) == ["tidy.txt"]
    assert world.refusal("review")["code"] == "AMBIGUOUS"

    reviewer.will(Report(ENDLESS))
    world.wait_for_session(first, state="ended")
    assert world.handoff("review", "--session", first)["review"]["state"] == "feedback_ready"
    assert "Tidy up" not in reviewer.last.text

    author.delete_session(first)
    assert world.refusal("feedback")["code"] == "STALE"
    world.wait_for_review(state="stale")


def test_setup_is_repeatable_checked_and_undone_without_a_trace(world, agent):
    agent.add_user_extensions(world.model.beacon("hook"), world.model.beacon("server"))
    before = files_in(world.home)
    world.handoff("setup", agent.name, "--dry-run")
    assert mentioning_us(world) == []

    agent.connect()
    connected = {path: path.read_bytes() for path in mentioning_us(world)}
    assert connected
    world.handoff("setup", agent.name)
    assert {path: path.read_bytes() for path in mentioning_us(world)} == connected

    world.handoff("setup", agent.name, "--remove")
    assert mentioning_us(world) == []
    assert {path for path in before if ".sqlite-" not in path.name} <= files_in(world.home).keys()
    agent.run("Write a file", Write("a.txt", "a\n"), Say("Done."))
    assert "hook" in world.model.beacons
    assert world.handoff("sessions")["sessions"] == []


def test_doctor_sees_each_link_work_and_the_agent_outlives_our_uninstalling(world, agent):
    agent.connect()
    checks = [check for check in doctor(world) if check["target"] == agent.name]
    assert checks
    assert [check for check in checks if not check["ok"]] == []
    assert world.model.requests == []
    assert world.handoff("sessions")["sessions"] == []

    world.handoff("hub", "stop")
    launcher = world.handoff_home / "bin/handoff"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/uninstalled/python"))
    session = agent.start()
    session.prompt("Write a file", Write("a.txt", "a\n"), Shell("cat a.txt > b.txt"))
    assert world.read("b.txt") == "a\n"
    assert "hook error" not in session.screen().lower()

    world.handoff("setup", agent.name, "--remove")
    assert not launcher.exists()
    session.prompt("Copy it", Shell("cat b.txt > c.txt"))
    assert world.read("c.txt") == "a\n"
    assert not world.handoff("hub", "status")["running"]


def doctor(world) -> list[dict]:
    return json.loads(world.run("handoff", "doctor", "--json", check=False).stdout)["checks"]


def files_in(folder) -> dict:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and not path.is_symlink()}


def mentioning_us(world) -> list:
    """Settings files, that is: an agent's own logs and backups may remember us."""
    suffixes = (".json", ".jsonc", ".toml", ".yml", ".yaml", ".js", ".mjs", ".md")
    ours = str(world.handoff_home).encode()
    return sorted(
        path for path, data in files_in(world.home).items() if path.suffix in suffixes and ours in data
    )
