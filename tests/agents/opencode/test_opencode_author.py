"""What is particular to OpenCode as the author. The contract suite has the rest."""

from handoff_review.agents.opencode import AGENT
from handoff_review.sessions.model.events import CallKind
from handoff_review.sessions.model.session import LogKind
from tests.support.steps import Call, Report, Say, Shell, Write, finding


def test_subagents_refused_calls_and_a_planning_session(world):
    opencode = world.agent("opencode", connect=True)
    opencode.configure(permission={"bash": {"*": "allow", "touch asked*": "ask"}})
    session = opencode.start()
    opencode.author.will(
        Shell("echo $OPENCODE_SESSION_ID > helper.txt"),
        Say("Helped."),
        when=lambda request: "The helper's own task" in request.messages[1].text,
    )
    session.prompt(
        "Retry failed uploads",
        Call("task", {"description": "Help", "prompt": "The helper's own task", "subagent_type": "general"}),
        Write("upload.py", "while True:\n"),
        Shell("exit 3"),
        Say("Done with the helper."),
    )
    assert world.read("helper.txt").strip() == session.id

    # What the person does at a permission prompt, and after refusing, isn't the session's.
    session.begin("One more thing", Shell("touch asked.txt"))
    session.wait_for("Permission required")
    (question,) = session.ask("/permission")
    assert world.changed_files() == ["helper.txt", "upload.py"]
    world.write("mine.txt", "typed while it asks\n")
    session.ask(f"/permission/{question['id']}/reply", {"reply": "reject"})
    world.wait_for_session(session.id, state="idle", title="Scripted title")
    assert world.changed_files() == ["helper.txt", "upload.py"]
    assert [row["id"] for row in world.handoff("sessions")["sessions"]] == [session.id]

    session.terminal.press("Tab")
    session.wait_for("Plan ·")
    session.prompt("Only plan from here on")
    opencode.reviewer.will(Report(finding("The retries never stop", "upload.py", 1)))
    world.handoff("review")
    assert "The helper's own task" not in opencode.reviewer.last.text

    key = session.id
    session.quit()
    world.wait_for_session(key, state="ended")
    opencode.author.will(Write("upload.py", "fixed\n"), Say("I may not."), when="The retries never stop")
    world.handoff("feedback")
    resumed = opencode.start(flags=("--continue",))
    resumed.wait_for("I may not.")
    world.wait_for_review(delivery="delivered")
    assert world.read("upload.py") == "while True:\n"

    (past,) = AGENT.author.history(world.env)
    assert (past.id, past.title, past.files) == (key, "Scripted title", (f"{world.project}/upload.py",))
    assert [(line.kind, line.text, line.succeeded) for line in past.log][:3] == [
        (LogKind.PROMPT, "Retry failed uploads", None),
        (LogKind.COMMAND, "exit 3", False),
        (LogKind.REPLY, "Done with the helper.", None),
    ]
    assert not any("never stop" in line.text for line in past.log)


def test_a_patch_owns_the_paths_that_it_names():
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: ../b.py\n*** End Patch"
    call = {
        "kind": "call",
        "cwd": "/p/q",
        "call": "c1",
        "tool": "apply_patch",
        "arguments": {"patchText": patch},
    }

    (started,) = AGENT.author.parse(call, {}, 1).events

    assert (started.kind, started.paths) == (CallKind.EDIT, ("/p/q/a.py", "/p/b.py"))
