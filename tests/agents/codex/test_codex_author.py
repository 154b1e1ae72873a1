"""What the contract leaves out: Codex's own ways of working, and each route into its sessions."""

import json
import time

import pytest

from tests.support.dialect import Reply, ToolCall
from tests.support.drivers.codex import patch
from tests.support.steps import Call, Fail, Hold, OurTool, Report, Say, Shell, Write, finding

LOOP = "while True:\n    send()\n"
ESCALATED = Call("exec_command", {"cmd": "true", "sandbox_permissions": "require_escalated"})
# About 60 kB in all: more than a tool's output or a hook's context may hold by default.
MANY = [finding(f"Point {number}", detail=f"début {number} " + "a <b> " * 330) for number in range(30)]


@pytest.fixture
def codex(world):
    return world.agent("codex", connect=True)


def reviewed(world, codex, session, *findings) -> None:
    session.prompt("Retry failed uploads", Shell("echo 'send()' > upload.py"))
    codex.reviewer.will(Report(*findings))
    world.handoff("review")


def running(world, session, command: str, *then) -> None:
    session.begin("Run the long job", Shell(f"touch ../started; {command}"), *then)
    world.wait_until((world.root / "started").exists, "the command to start")


def delegation(name: str, **arguments) -> Reply:
    return Reply(calls=(ToolCall(name, arguments, extra={"namespace": "collaboration"}),))


def test_every_way_of_working_reaches_the_brief(world, codex):
    world.commit({"old.py": "kept\n"})
    session = codex.start()
    codex.author.will(Say("<proposed_plan>\nBound the retries\n</proposed_plan>"))
    session.send("/plan")

    def is_planning() -> bool:
        session.terminal.press("Enter")  # Codex refuses /plan while it is starting, and keeps it typed.
        return session.terminal.shows("Plan mode")

    world.wait_until(is_planning, session.screen)
    session.send("Retry failed uploads")
    session.wait_for("Yes, implement this plan")
    script = f"await tools.apply_patch({json.dumps(patch('*** Add File: scripted.py', '+1'))})"
    codex.author.will(
        Write("child.py", "2\n"), Say("Child done."), when=lambda r: "Retry failed" not in r.text
    )
    codex.author.will(
        Call("exec", script),
        Shell(f"apply_patch <<'END'\n{patch('*** Add File: piped.py', '+3')}END"),
        Call("apply_patch", patch("*** Update File: old.py", "*** Move to: new.py", "@@", " kept", "+4")),
        Call("apply_patch", patch("*** Update File: README.md", "@@", "-not there", "+5")),
        delegation("spawn_agent", task_name="child", message="Help", fork_turns="none"),
        delegation("wait_agent"),
        Shell("exit 1 # pytest"),
        hold := Hold(),
        Say("All in."),
    )
    session.terminal.press("Enter")
    hold.wait()
    # No hook ended the piped patch or the rejected one. Left open, they would claim these.
    world.write("README.md", "the person's\n")
    world.write("mine.txt", "the person's\n")
    hold.release()
    session.wait_for("All in.")

    assert world.wait_for_session(session.id, state="idle", title="Scripted title")
    assert world.changed_files() == ["child.py", "new.py", "piped.py", "scripted.py"]
    brief = world.run("handoff", "review", "--dry-run").stdout
    assert "Bound the retries" in brief
    assert "Implement the plan." not in brief
    assert "Child done." not in brief
    assert "# pytest\n(failed)" in brief

    session.begin("Try again", Fail(400))
    codex.author.wait_for("Try again")
    session.wait_for("The scripted model failed.")
    world.wait_for_session(session.id, state="idle")


def test_on_the_shared_server_feedback_is_a_tools_output_and_arrives_whole(world, codex):
    codex.configure(model="unknown-to-codex", model_provider="second", approvals_reviewer="auto_review")
    codex.configure("model_providers", second=codex.provider)
    session = codex.start()
    codex.configure(model="other", model_provider="fake")
    reviewed(world, codex, session, *MANY)
    assert codex.reviewer.last.model == "unknown-to-codex"
    assert (
        '"model_provider":"second"'
        in codex.transcript(world.handoff("status")["review"]["reviewers"][0]["session"]).read_text()
    )

    turns = len(codex.author.requests)
    session.prompt("Anything new?")
    session.wait_for("changes requested")
    assert len(codex.author.requests) == turns + 1

    codex.author.will(hold := Hold(), Say("Fixed."), when="Point 29")
    world.handoff("feedback")
    hold.wait()
    world.wait_for_session(session.id, state="busy")
    told = "".join(codex.author.last.results)
    assert all(each["detail"].strip() in told for each in MANY)
    assert not any("Point 0" in each.text for each in codex.author.last.messages if each.role != "tool")
    world.wait_for_review(delivery="delivered")
    hold.release()
    session.wait_for("Fixed.")

    # Esc drops what a running turn hasn't taken in yet.
    running(world, session, "sleep 300")
    assert "current step" in world.handoff("feedback", "--note", "Mind the gap")["review"]["delivery_note"]
    turns = len(codex.author.requests)
    session.interrupt()
    world.wait_for_review(delivery="delivered")
    session.wait_until_idle()
    session.prompt("Go on")
    assert len(codex.author.requests) == turns + 1
    assert "".join(codex.author.last.results).count("Mind the gap") == 1

    # We listen for the guardian, and a listener left over would keep the session open.
    session.quit()
    world.wait_for_session(session.id, state="ended")

    # A resumed session shows itself with its first prompt, even if that is a command which stops the turn.
    world.handoff("feedback", "--note", "While you were away")
    session = codex.start(resume=session.id)
    session.command("status")
    world.wait_for_review(delivery="delivered")
    session.wait_until_idle()
    session.prompt("Back again")
    assert "".join(codex.author.last.results).count("While you were away") == 1
    session.quit()
    world.run("codex", "archive", session.id)
    assert world.refusal("feedback", "--note", "Too late")["code"] == "STALE"


def test_outside_the_server_only_a_person_may_use_the_queue(world, codex):
    codex.configure(approvals_reviewer="auto_review", sandbox_mode="workspace-write")
    session = codex.start(shared=False)
    session.prompt("Retry failed uploads", Write("upload.py", LOOP))
    codex.reviewer.will(Report(*MANY))
    assert "your own word" in world.run("handoff", "review", "--auto").stdout
    assert world.handoff("status")["review"]["delivery"] is None

    # A running turn takes it in as a hook's context, which the guardian isn't shown.
    running(world, session, "until test -e ../gate; do sleep 0.1; done", ESCALATED)
    world.handoff("feedback")
    codex.judge.will(Say('{"outcome": "allow"}'))
    (world.root / "gate").touch()
    codex.judge.wait_for("Run the long job")
    world.wait_for_session(session.id, state="idle")
    assert all(each["detail"].strip() in codex.author.last.text for each in MANY)
    assert "Point 0" not in codex.judge.last.text
    world.wait_for_review(delivery="delivered")

    world.handoff("feedback", "--note", "By the queue")
    woken = codex.author.wait_for("By the queue")
    assert [each.role for each in woken.messages if "By the queue" in each.text] == ["user"]
    world.wait_for_review(delivery="delivered")
    session.wait_until_idle()

    # After Esc the queue is paused, and would hold it until the next turn had ended.
    session.begin("Think hard", hold := Hold())
    hold.wait()
    session.interrupt()
    world.wait_for_session(session.id, state="idle")
    assert "next prompt" in world.handoff("feedback", "--note", "After Esc")["review"]["delivery_note"]
    session.prompt("Go on")
    assert "After Esc" in codex.author.wait_for("Go on").text


def test_our_tools_need_no_approval_and_a_command_that_does_claims_only_its_own(world, codex):
    codex.configure(sandbox_mode="workspace-write")
    codex.start().prompt("The first session")
    session = codex.start()
    ask = OurTool("review_items", {"title": "Proposals", "items": [{"title": "Drop the cache"}]})
    session.begin("Ask me", ask, Say("Understood."))

    (batch,) = world.wait_until(lambda: world.handoff("items", "list")["batches"], "a batch")
    assert batch["session"] == session.id
    verdicts = {"items": [{"id": "item-1", "decision": "reject", "annotation": "We need it"}]}
    world.handoff("items", "submit", batch["id"], str(world.write("../verdicts.json", json.dumps(verdicts))))
    session.wait_for("Understood.")
    assert "We need it" in codex.author.last.results[-1]
    assert "mcp__handoff__review_items" in codex.author.last.tools

    # The request for permission names no call, and nothing tells when it is answered.
    session.wait_until_idle()
    escalated = {"cmd": "echo made | tee $(echo made).txt", "sandbox_permissions": "require_escalated"}
    session.begin("Make it", Call("exec_command", escalated), Say("Made."))
    session.wait_for("Yes, proceed")
    typed = world.write("mine.txt", "typed by the person at the prompt\n").stat().st_mtime
    world.wait_until(lambda: time.time() > typed + 2, "the person to take their time")
    session.terminal.press("y")
    session.wait_for("Made.")
    assert world.changed_files("--session", session.id) == ["made.txt"]
