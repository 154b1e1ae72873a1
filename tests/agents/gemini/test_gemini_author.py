"""What the contract leaves out: Gemini's own ways of working, its modes, and its stored sessions."""

import json

import pytest

from handoff_review.agents.gemini import AGENT
from handoff_review.agents.interface import Site
from handoff_review.sessions.model.session import LogKind
from tests.support.steps import Call, Hold, OurTool, Read, Report, Say, Shell, Together, Write, finding


@pytest.fixture
def gemini(world):
    return world.agent("gemini", connect=True)


def test_a_plan_our_tools_a_subagent_and_a_refused_call(world, gemini):
    session = gemini.start(flags=("--approval-mode", "plan"))
    session.wait_for("1 MCP server")

    # Plan mode hides MCP tools that no policy allows.
    ask = OurTool("review_items", {"title": "Proposals", "items": [{"title": "Drop the cache"}]})
    plan = gemini.folder / f"tmp/project/{session.id}/plans/plan.md"
    leave = Call("exit_plan_mode", {"plan_filename": plan.name})
    session.begin(
        "Retry failed uploads", ask, Write(str(plan), "Bound the retries\n"), leave, Say("Planned.")
    )
    (batch,) = world.wait_until(lambda: world.handoff("items", "list")["batches"], "a batch")
    assert batch["session"] == session.id
    verdicts = {"items": [{"id": "item-1", "decision": "reject", "annotation": "We need it"}]}
    world.handoff("items", "submit", batch["id"], str(world.write("../verdicts.json", json.dumps(verdicts))))
    gemini.author.wait_for("We need it")
    session.wait_for("automatically accept edits")
    session.terminal.press("Enter")
    session.wait_for("Planned.")
    session.wait_until_idle()

    session.prompt("Write it", Write("upload.py", "send()\n"))
    gemini.reviewer.will(Report(finding("Use List<int>", "upload.py", 1)))
    world.handoff("review")
    assert "Bound the retries" in gemini.reviewer.last.text

    # Feedback must not go to a subagent, whose hooks look just like its parent's.
    delegate = Call("invoke_agent", {"agent_name": "generalist", "prompt": "Help"})
    finish = Call("complete_task", {"result": {"response": "Helped."}})
    gemini.author.will(
        hold := Hold(), Write("child.py", "1\n"), finish, when=lambda r: finish.name in r.tools
    )
    session.begin("Get help", delegate, Read("child.py"), Say("Helped out."))
    hold.wait()
    world.handoff("feedback")
    hold.release()
    session.wait_for("Helped out.")
    session.wait_for("changes requested")
    assert all(finish.name not in request.tools for request in gemini.author.received("Use List"))
    assert "Use List&lt;int&gt;" in gemini.author.last.results[-1]
    assert "stand for angle brackets" in gemini.author.last.results[-1]
    world.wait_for_review(delivery="delivered")
    session.wait_until_idle()

    # No hook follows a refusal.
    session.begin("Run it", Shell("touch refused"))
    session.wait_for("Allow once")
    world.write("mine.txt", "typed by the person at the prompt\n")
    session.interrupt()
    world.wait_for_session(session.id, state="idle")
    assert world.changed_files("--since", "start") == ["child.py", "upload.py"]


def test_an_untrusted_folder_is_tracked_with_the_model_that_wrote_in_it(world, gemini):
    (gemini.folder / "trustedFolders.json").write_text(json.dumps({str(world.root): "DO_NOT_TRUST"}))
    session = gemini.start(flags=("--model", "gemini-of-its-own"))
    session.begin("Retry failed uploads", Write("upload.py", "send()\n"), Say("Written."))
    session.wait_for("Allow once")
    session.terminal.press("Enter")
    session.wait_for("Written.")
    session.wait_until_idle()

    gemini.reviewer.will(Report())
    session.command("mind the loop")
    world.wait_for_review(outcome="approve")
    assert (gemini.reviewer.last.model, "+send()" in gemini.reviewer.last.text) == ("gemini-of-its-own", True)


def test_under_an_editor_a_turn_counts_as_one_command(world, gemini):
    gemini.author.will(Write("upload.py", "send()\n"), Say("Written."))
    agent = world.spawn("gemini", "--acp", "--approval-mode", "yolo")

    def ask(method: str, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}),
            file=agent.stdin,
            flush=True,
        )
        return next(answer for answer in map(json.loads, agent.stdout) if answer.get("id") == method)[
            "result"
        ]

    ask("initialize", protocolVersion=1, clientCapabilities={})
    session = ask("session/new", cwd=str(world.project), mcpServers=[])["sessionId"]
    ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Retry failed uploads"}])
    world.write("mine.txt", "the person's\n")
    assert world.changed_files("--session", session) == ["upload.py"]


def test_commands_and_their_results_reach_the_brief_and_the_history(world, gemini):
    twins = Together(Shell("echo 1 >> twins.txt"), Shell("echo 1 >> twins.txt"))
    steps = Write("upload.py", "x\n"), Shell("echo no; exit 1 # pytest"), twins, Say("Tried.")
    session = gemini.run("Retry failed uploads", *steps)
    assert [(file["path"], file["certain"]) for file in world.handoff("diff")["files"]] == [
        ("twins.txt", True),
        ("upload.py", True),
    ]
    assert "# pytest\n(failed)" in world.run("handoff", "review", "--dry-run").stdout

    (transcript,) = gemini.transcripts(session)
    world.write(transcript.with_name("session-damaged.jsonl"), '{"id": 1}\n{"id": 2}\n')
    (past,) = AGENT.author.history(world.env)
    assert (past.id, past.cwd, past.files) == (
        session,
        str(world.project),
        (str(world.project / "upload.py"),),
    )
    assert [(line.kind, line.text, line.succeeded) for line in past.log] == [
        (LogKind.PROMPT, "Retry failed uploads", None),
        (LogKind.COMMAND, "echo no; exit 1 # pytest", False),
        *[(LogKind.COMMAND, "echo 1 >> twins.txt", True)] * 2,
        (LogKind.REPLY, "Tried.", None),
    ]
    assert past.log[1].output == "no"


def test_doctor_finds_each_way_of_turning_us_off(world, gemini):
    world.run("gemini", "extensions", "disable", "handoff-review")
    gemini.configure(hooksConfig={"enabled": False}, mcp={"allowed": ["other"]})
    site = Site(world.env, world.handoff_home / "bin/handoff", world.handoff_home / "plugins")
    extension, hooks, tools = (check.fix for check in AGENT.installer.diagnose(site) if not check.ok)
    assert "gemini extensions enable" in extension
    assert "hooksConfig" in hooks
    assert "mcp.allowed" in tools
