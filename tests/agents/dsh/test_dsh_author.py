"""What is particular to DSH as the author. The contract suite has the rest."""

import json

import pytest

from handoff_review.agents.dsh import AGENT
from handoff_review.sessions.model.session import LogKind
from tests.support.steps import Call, Fail, Hold, Read, Report, Say, Shell, Write, finding

ENDLESS = finding("The retries never stop", "upload.py", 1)


@pytest.fixture
def dsh(world):
    return world.agent("dsh")


def test_a_running_dsh_is_connected_and_a_subagent_works_for_its_parent(world, dsh):
    world.write("inner/keep.txt", "")
    session = dsh.start()
    session.execute("/permission danger-full-access")
    dsh.connect()
    world.wait_for_session(session.id, state="idle")

    def is_helper(request):
        return request.headers["x-deepseek-harness-session-id"] != session.id

    dsh.author.will(late := Hold(), Shell("echo help > helper.txt"), Say("Helped."), when=is_helper)
    session.prompt(
        "Retry failed uploads",
        Call("subagent", {"description": "Help", "prompt": "The helper's own task"}),
        Call("working_directory", {"cd": "inner"}),
        Call("write", {"file_path": "upload.py", "content": "while True:\n"}),
        Call("bash", {"command": "exit 3", "description": "Check", "workdir": str(world.project)}),
        Say("The helper is still at it."),
    )
    late.wait()
    assert world.wait_for_session(session.id, title="Scripted title")["state"] == "busy"
    late.release()
    dsh.author.wait_for(lambda request: "Helped." in request.text and not is_helper(request))
    session.wait_until_idle()
    world.wait_for_session(session.id, state="idle")

    files = world.handoff("diff")["files"]
    assert {file["path"]: file["certain"] for file in files} == {"helper.txt": True, "inner/upload.py": True}
    assert [row["id"] for row in world.handoff("sessions")["sessions"]] == [session.id]

    dsh.reviewer.will(Report(ENDLESS))
    reviewer = world.handoff("review")["review"]["reviewers"][0]["session"]
    brief = dsh.reviewer.last.news
    assert f"cd {world.project} && exit 3" in brief
    assert "The helper's own task" not in brief
    assert "Current runtime context" not in brief.partition("+while True:")[0]
    assert dsh.reviewer.last.model == dsh.author.last.model

    def listed_title():
        return session.web.listed()[reviewer].get("projections", {}).get("values", {}).get("title")

    assert world.wait_until(listed_title, "the reviewer's title") == "Review: Scripted title (round 1)"

    # A goal is a prompt, a failed turn ends too, and the model never sees a notice.
    session.wait_for("Send the findings here")
    dsh.author.will(Write("goal.txt", "x"), Fail(400), when="Ship by Friday")
    session.execute("/goal Ship by Friday")
    world.wait_until(lambda: dsh.author.finished, "the goal's turn")
    session.execute("/goal clear")
    world.wait_for_session(session.id, state="idle")
    assert not dsh.author.received("Send the findings here")
    world.handoff("close")
    assert "Ship by Friday" in world.run("handoff", "review", "--dry-run", "--since", "start").stdout

    session.quit()
    (past,) = AGENT.author.history(world.env)
    assert (past.id, past.title, past.files) == (
        session.id,
        "Scripted title",
        (f"{world.project}/inner/upload.py", f"{world.project}/goal.txt"),
    )
    assert [(line.kind, line.text, line.succeeded) for line in past.log][:3] == [
        (LogKind.PROMPT, "Retry failed uploads", None),
        (LogKind.COMMAND, f"cd {world.project} && exit 3", False),
        (LogKind.REPLY, "The helper is still at it.", None),
    ]


def test_feedback_is_no_human_instruction_and_never_wakes_a_session_that_lost_its_judge(world, dsh):
    dsh.enable_auto_review()
    dsh.connect()
    session = dsh.start()
    session.execute("/permission auto")
    session.prompt("Retry failed uploads", Write("upload.py", "while True:\n"))
    dsh.reviewer.will(Report(ENDLESS))
    world.handoff("review")

    dsh.author.will(Read("upload.py"), when="The retries never stop")
    world.handoff("feedback")
    judged = dsh.judge.wait_for("The retries never stop").text
    history = json.loads(judged.partition("\nFILTERED_HISTORY\n")[2].partition("\nPENDING_ACTION\n")[0])
    assert [item["role"] for item in history if "never stop" in json.dumps(item)] == ["fact"]
    world.wait_for_review(delivery="delivered")
    session.wait_until_idle()

    session.quit()
    world.wait_for_session(session.id, state="ended")
    world.handoff("feedback", "--note", "While you were away")
    resumed = dsh.start(resume=session.id)
    assert "danger-full-access" in resumed.execute("/permission")
    world.wait_until(
        lambda: "/permission auto" in world.handoff("status")["review"]["delivery_note"], "the note"
    )
    assert not dsh.author.received("While you were away")

    resumed.execute("/permission auto")
    resumed.prompt("Carry on")
    assert dsh.author.last.text.count("While you were away") == 1
    world.wait_for_review(delivery="delivered")

    resumed.quit()
    registry = dsh.folder / "storages/workspace.json"
    state = json.loads(registry.read_text())
    state["global"]["archivedSessionIds"].append(session.id)
    registry.write_text(json.dumps(state))
    assert world.refusal("feedback", "--note", "Once more")["code"] == "STALE"
