"""The main job from end to end: Claude Code's real TUI, a real language client, a scripted model."""

import pytest

from tests.support.lsp_editor import LspEditor
from tests.support.steps import Edit, Read, Report, Say, Shell, Write, finding

UPLOAD = "def upload(file):\n    while True:\n        send(file)\n        print(file)\n"


@pytest.fixture
async def editor(world):
    editor = LspEditor(world)
    await editor.start()
    yield editor
    await editor.stop()


async def test_work_is_reviewed_ruled_on_fixed_and_reviewed_again(world, editor):
    world.commit({"config.py": "LIMIT = 1\n\n\n\n\n\nTHEME = 'light'\n", "notes.txt": "old\n"})
    world.write("notes.txt", "my own half-done note\n")
    world.write("config.py", world.read("config.py").replace("light", "dark"))
    claude = world.agent("claude", connect=True)
    session = claude.start()
    session.prompt(
        "Retry failed uploads",
        Write("upload.py", UPLOAD),
        Read("config.py"),
        Edit("config.py", "LIMIT = 1", "LIMIT = 2"),
        Shell("echo 'CREATE TABLE tries (n);' > schema.sql"),
        Say("Uploads are retried now."),
    )

    # A lens on the changed file hands the work over.
    editor.open("upload.py")
    (lens,) = [
        each for each in (await editor.lenses("upload.py")).values() if each["command"] == "handoff.review"
    ]
    claude.reviewer.will(
        Report(
            finding("The retries never stop", "upload.py", 2, quote="    while True:"),
            finding("Noisy", "upload.py", 4, severity="minor"),
            finding("Rename send", "upload.py", 3, severity="nit"),
        )
    )
    await editor.run(lens)
    await editor.shows_findings("upload.py", {"F1": 1, "F2": 3, "F3": 2})
    brief = claude.reviewer.last.text
    for told in ("Retry failed uploads", "+    while True:", "+LIMIT = 2", "+CREATE TABLE tries"):
        assert told in brief
    for older_edit in ("half-done", "+THEME"):
        assert older_edit not in brief

    # The verdicts go back, and the idle session wakes.
    await editor.command("accept", ids=["F1"])
    await editor.command("edit", id="F2", title="Log it, don't print it")
    await editor.command("reject", ids=["F3"], note="It is public API")
    await editor.shows_findings("upload.py", {"F1": 1, "F2": 3})
    claude.author.will(
        Edit("upload.py", "while True", "for _ in range(3)"),
        Edit("upload.py", "print(", "log("),
        Say("F1 fixed: three tries. F2 fixed."),
    )
    await editor.command("feedback")
    session.wait_for("three tries")
    feedback = claude.author.wait_for("The retries never stop").news
    assert "Log it, don't print it" in feedback
    assert not any(dropped in feedback for dropped in ("Noisy", "Rename send"))
    world.wait_for_review(state="feedback_sent")

    # The same reviewer gets only what is new.
    claude.reviewer.will(Report(earlier=[{"id": key, "status": "fixed"} for key in ("F1", "F2")]))
    await editor.command("revision")
    review = world.wait_for_review(round=2, outcome="approve")
    revision = claude.reviewer.last
    for told in ("+    for _ in range(3):", "It is public API", "Log it, don't print it", "three tries"):
        assert told in revision.news
    assert "CREATE TABLE" not in revision.news
    assert revision.headers["x-claude-code-session-id"] == review["reviewers"][0]["session"]
    assert "CREATE TABLE" in revision.text
    await editor.shows_findings("upload.py", {})

    assert (await editor.command("close"))["review"]["state"] == "closed"
    reopened = (await editor.command("reopen"))["review"]
    assert (reopened["state"], len(reopened["rounds"]), len(reopened["findings"])) == ("open", 2, 3)
