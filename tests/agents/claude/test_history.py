"""Transcripts that Claude Code really wrote, read back for the journal."""

import os

from handoff_review.agents.claude import AGENT
from handoff_review.sessions.model.session import LogKind
from tests.support.drivers.claude import UNASKED
from tests.support.steps import Edit, Hold, Say, Shell, Write


def test_history_holds_what_the_person_asked_and_what_was_done_newest_first(world):
    claude = world.agent("claude")
    steps = (
        Write("a.py", "1\n"),
        Edit("README.md", "absent", "x"),
        Shell("echo 1 failed; exit 1"),
        Say("Half."),
    )
    older = claude.run("Add a.py", *steps, flags=(*UNASKED, "--name", "The first"))
    with claude.transcript(older).open("a") as transcript:
        transcript.write('{"type":"user","message":7}\n[]\n{"type":"assistant","cut off')
    os.utime(claude.transcript(older), (1, 1))
    world.write(claude.transcript(older).with_name("empty.jsonl"), "")

    world.write(claude.folder / "commands/tidy.md", "Expanded text that the person didn't type: $ARGUMENTS")
    session = claude.start()
    session.begin("Think", hold := Hold(), Shell("true"), Say("Thought."))
    hold.wait()
    session.send("And hurry")
    hold.release()
    session.wait_for("Thought.")
    session.wait_until_idle()
    session.send("/tidy the docs")
    claude.author.wait_for("Expanded text")
    session.wait_until_idle()
    session.quit()

    newest, oldest = AGENT.author.history(world.env)

    assert newest.id == session.id
    prompts = [line.text for line in newest.log if line.kind is LogKind.PROMPT]
    assert prompts == ["Think", "And hurry", "/tidy the docs"]
    assert (oldest.id, oldest.title, oldest.cwd) == (older, "The first", str(world.project))
    assert oldest.files == (str(world.project / "a.py"),)
    assert [(line.kind, line.text, line.succeeded) for line in oldest.log] == [
        (LogKind.PROMPT, "Add a.py", None),
        (LogKind.COMMAND, "echo 1 failed; exit 1", False),
        (LogKind.REPLY, "Half.", None),
    ]
    assert "1 failed" in oldest.log[1].output
