"""What is particular to Claude Code as the author, in its real TUI. The rest is in the contract suite."""

import json
import re
import socket
import sys

import pytest

from handoff_review.agents.claude.hooks import CONTEXT_ROOM
from tests.support.drivers.claude import UNASKED, update_json
from tests.support.programs import Apt, Conda, Program
from tests.support.steps import Call, Fail, Hold, Read, Report, Say, Shell, Write, finding
from tests.support.waiting import wait_until

SOCAT = Program("socat", Conda("socat=1.8.1.3"), Apt("socat"))  # for Claude Code's own sandbox
ENDLESS = finding("The retries never stop", "upload.py", 1)
MANUAL = ("--permission-mode", "manual")


@pytest.fixture
def claude(world):
    return world.agent("claude", connect=True)


def reviewed(claude, *findings, flags=UNASKED):
    session = claude.start(flags=flags)
    session.prompt("Retry failed uploads", Write("upload.py", "while True:\n    send()\n"))
    claude.reviewer.will(Report(*findings or [ENDLESS]))
    claude.world.handoff("review")
    return session


def brief(world) -> str:
    return world.run("handoff", "review", "--dry-run").stdout


def test_feedback_comes_from_a_peer_whole_and_as_plain_text(world, claude):
    world.write("private.txt", "never attached")
    long = [
        finding(f"Point {number}", detail=f"@private.txt {'é' * 3000} end {number}") for number in range(8)
    ]
    session = reviewed(claude, *long)
    session.terminal.type("my unsent draft")

    world.handoff("feedback", "--note", "/clear")

    told = claude.author.wait_for("end 7").news
    assert "Another Claude session sent a message" in told
    assert told.count("é") == 24_000
    assert "never attached" not in told
    world.wait_for_review(delivery="delivered")
    session.wait_until_idle()
    assert session.terminal.shows("❯ my unsent draft")


def test_feedback_answers_no_permission_prompt_and_waiting_there_is_not_the_sessions_time(world, claude):
    key = (first := reviewed(claude)).id
    first.quit()
    session = claude.start(resume=key, flags=MANUAL)
    session.begin("Make a file", Shell("touch made.txt"), Shell("touch declined.txt"))
    session.wait_for("Do you want to proceed?")
    world.write("by-hand.txt", "written while the prompt was open\n")

    assert world.handoff("feedback")["review"]["delivery"] == "queued"
    assert session.state()["status"] == "waiting"
    assert not (world.project / "made.txt").exists()

    session.terminal.press("Enter")
    world.wait_for_review(delivery="delivered")
    session.wait_for("touch declined.txt")
    session.answer("Escape")
    world.wait_for_session(key, state="idle")
    files = {file["path"]: file["certain"] for file in world.handoff("diff", "--since", "start")["files"]}
    assert "made.txt" in files
    assert not files.get("by-hand.txt")


def test_a_session_that_holds_or_refuses_messages_is_respected(world, claude):
    update_json(claude.settings, crossSessionInbound="hold")
    key = (session := reviewed(claude)).id
    held = world.handoff("feedback")["review"]
    assert (held["delivery"], "holding" in held["delivery_note"]) == ("queued", True)
    assert not claude.author.received("The retries never stop")
    world.handoff("feedback", "--withdraw")
    session.terminal.close()

    update_json(claude.settings, crossSessionInbound="refuse")
    session = claude.start(resume=key)
    world.wait_for_session(key, state="idle")
    too_long = world.handoff("feedback", "--note", "n" * CONTEXT_ROOM)["review"]
    assert "--print" in too_long["delivery_note"]

    overhead = len(world.handoff("feedback", "--print", "--note", "n")["text"]) + 100
    note = "n" * (CONTEXT_ROOM - overhead) + " the end"
    assert "next prompt" in world.handoff("feedback", "--note", note)["review"]["delivery_note"]
    session.prompt("Carry on")
    assert note in claude.author.last.text
    assert "The retries never stop" in claude.author.last.text
    world.wait_for_review(delivery="delivered")


def test_a_session_that_bypasses_permissions_is_not_woken_unasked(world, claude):
    update_json(claude.settings, skipDangerousModePermissionPrompt=True)
    world.env["IS_SANDBOX"] = "1"  # Claude Code allows root this mode only in a container
    session = reviewed(claude, flags=("--permission-mode", "bypassPermissions"))

    held = world.handoff("feedback")["review"]

    assert (held["delivery"], "holding" in held["delivery_note"]) == ("queued", True)
    assert not claude.author.received("The retries never stop"), session.screen()


def test_a_session_that_is_resumed_in_a_wider_mode_is_not_woken(world, claude):
    key = (first := reviewed(claude)).id
    first.quit()
    world.wait_for_session(key, state="ended")
    world.handoff("feedback")

    session = claude.start(resume=key, flags=())  # in auto mode

    def note():
        return world.handoff("status")["review"]["delivery_note"] or ""

    world.wait_until(lambda: "has ended" not in note(), "an attempt to deliver it")
    assert "wider permission mode" in note()
    assert not claude.author.received("The retries never stop")
    session.prompt("Carry on")
    assert "The retries never stop" in claude.author.last.text


def test_an_unattended_run_gets_feedback_with_its_next_tool_result(world, claude):
    claude.author.will(Write("upload.py", "while True:\n"), hold := Hold(), Shell("true"), Say("Done."))
    run = world.spawn("claude", "-p", "Retry failed uploads", *UNASKED)
    run.stdin.close()
    hold.wait()
    claude.reviewer.will(Report(ENDLESS))
    world.handoff("review", "--now")
    assert "unattended" in world.handoff("feedback")["review"]["delivery_note"]

    hold.release()

    assert run.wait() == 0
    assert "The retries never stop" in claude.author.last.news
    world.wait_for_review(delivery="delivered")


def test_a_review_outlives_compacting_and_follows_clear(world, claude):
    old = (session := reviewed(claude)).id
    session.send("/rename Uploads, at last")
    world.wait_for_session(old, title="Uploads, at last")
    session.send("/compact")
    session.wait_for("Compacted")
    world.wait_for_session(old, state="idle")

    session.send("/clear")
    world.wait_until(lambda: session.id != old, "a new session")
    world.wait_for_session(session.id, sessions=[old, session.id])
    world.handoff("feedback")
    assert claude.author.wait_for("Feedback from review R1").headers["x-claude-code-session-id"] == session.id


def test_the_goal_holds_the_persons_words_the_plan_and_nothing_injected(world, claude):
    session = claude.start(flags=("--permission-mode", "plan", "--allowedTools", "Bash"))

    def write_plan(request):
        return Write(re.search(r"/\S+/plans/\S+\.md", request.text)[0], "First the loop, then the tests.")

    session.begin("Plan the retries", write_plan, Call("ExitPlanMode"), Say("Approved."))
    session.answer("Enter")
    session.wait_for("Approved.")
    session.wait_until_idle()

    # A background subagent's work is the session's, and so the session is busy until it ends.
    def is_subagent(request):
        return "SubagentHandback" in request.tools

    steps = hold, *_ = Hold(), Shell("echo help > helper.py"), Call("SubagentHandback", {"message": "Done."})
    claude.author.will(*steps, when=is_subagent)
    task = {"description": "Helper", "prompt": "Write the helper", "subagent_type": "general-purpose"}
    session.begin("Delegate it", Call("Agent", task), Say("It is under way."))
    session.wait_for("It is under way.")
    hold.wait()
    assert world.wait_for_session(session.id)["state"] == "busy"
    hold.release()
    claude.author.wait_for("<task-notification>")
    world.wait_for_session(session.id, state="idle")

    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(session.state()["messagingSocketPath"])
        for text in ("Words of a peer", "/handoff-review"):
            peer.sendall(json.dumps({"type": "user", "message": {"content": text}}).encode() + b"\n")
    claude.author.wait_for("/handoff-review")
    world.wait_for_session(session.id, state="idle")

    assert world.handoff("reviews")["reviews"] == []
    told = brief(world)
    for words in ("Plan the retries", "Delegate it", "First the loop, then the tests.", "+help"):
        assert words in told
    assert "Words of a peer" not in told
    assert "task-notification" not in told


def test_every_way_a_turn_ends_or_starts_without_its_hook_is_seen(world, claude):
    session = claude.start()
    session.begin("Think", hold := Hold())
    hold.wait()
    session.interrupt()
    world.wait_for_session(session.id, state="idle")
    session.terminal.press("C-u")

    session.begin("Fail", Fail(400, "Your credit balance is too low", forever=True))
    session.wait_for("Credit balance")
    world.wait_for_session(session.id, state="idle")
    claude.author.clear()

    # The queued prompt had its hook during the first turn.
    session.begin("The first turn", first := Hold(), Say("One."), second := Hold(), Say("Two."))
    first.wait()
    session.send("The second turn")
    first.release()
    second.wait()
    world.wait_for_session(session.id, state="busy")
    second.release()
    world.wait_for_session(session.id, state="idle")


def test_the_command_works_in_mid_turn_and_the_model_never_reads_its_output(world, claude):
    session = reviewed(claude, finding("Rename *send* to ```post``` [now](https://example.invalid)"))
    session.command("status")
    session.wait_for("Rename *send* to ```post``` [now](https://example.invalid)")

    session.begin("Keep going", hold := Hold(), Read("upload.py"), Say("Went on."))
    hold.wait()
    session.command("close")
    world.wait_for_review(state="closed")
    session.command("status")
    session.wait_for("closed")
    hold.release()
    session.wait_for("Went on.")
    session.prompt("And now?")
    assert "Rename" not in claude.author.last.text
    assert "R1" not in claude.author.last.text


def test_without_the_plugin_a_notice_waits_for_the_next_prompt(world, claude):
    (claude.folder / "skills/handoff-review/hooks/plugin.js").write_text("export const register = () => {}\n")
    session = reviewed(claude)
    tray = world.handoff_home / "plugins/claude/notices" / session.id
    world.wait_until(tray.exists, "the notice to be offered")
    world.wait_until(lambda: not tray.exists(), "the offer to lapse")

    session.prompt("Anything new?")

    session.wait_for("Send the findings here")
    assert "Send the findings here" not in claude.author.last.text


def test_a_background_command_in_the_sandbox_owns_its_file_and_leaves_no_stubs(world, claude):
    world.add_program(SOCAT)
    update_json(claude.settings, sandbox={"enabled": True, "enableWeakerNestedSandbox": True})
    session = claude.start()
    job = "until test -e .git/go; do sleep 0.1; done; echo late > made.txt; sleep 600"
    session.begin("Generate it", Call("Bash", {"command": job, "run_in_background": True}), Say("Under way."))
    session.wait_for("Under way.")
    world.wait_for_session(session.id, state="idle")
    if sys.platform == "linux":
        wait_until((world.project / ".bashrc").exists, "the sandbox's placeholders")
    world.write(".git/go", "")
    wait_until((world.project / "made.txt").exists, "the job's file")

    for options in ((), ("--base", "HEAD")):
        changes = world.handoff("diff", *options)
        assert ([file["path"] for file in changes["files"]], changes["left_out"]) == (["made.txt"], [])
