"""An editor says which session a command acts on, whose turn it is, what failed and what was viewed."""

import os
import signal

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, GOAL, UPLOAD
from tests.reviews.workflow.flow import Flow, turn
from tests.support.lsp_editor import action_of
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.secrets import github_token
from tests.support.steps import Fail, Hold, Report


@pytest.fixture
def flow(world) -> Flow:
    return Flow(world)


def buttons(notice) -> list[str]:
    return [each["title"] for each in notice["actions"]]


async def test_pins_are_marked_kept_and_one_for_each_folder(world, flow, connect):
    other = world.folder("other")
    world.git("init", "--quiet", cwd=other)
    first, _second = flow.author(), flow.author({"b.py": "b = 1\n"})
    elsewhere = flow.author({"c.py": "c = 1\n"}, "Tidy up", other)
    editor = await connect(world.project, other)
    await editor.run(action_of((await editor.tree("project"))[f"#1 {GOAL}"], "editor.pin"))
    await editor.run(action_of((await editor.tree("other"))["Tidy up"], "editor.pin"))
    await editor.stop()
    world.handoff("hub", "stop")

    editor = await connect(world.project, other)
    icons = {label: row["icon"] for label, row in (await editor.tree("project")).items()}
    assert icons == {f"#1 {GOAL}": "pinned", f"#2 {GOAL}": "hubot"}
    editor.notify("handoff/focus", {"uri": editor.uri("b.py")})
    assert (await editor.status(f"#1 {GOAL} · 1 changed file (pinned)"))["session"] == first.id
    editor.answers.append(lambda question: question["choices"][0]["id"])  # Enter
    await editor.command("editor.pin")
    await editor.told(f"Pinned: #1 {GOAL}")
    await editor.run(action_of((await editor.tree("project"))[f"#1 {GOAL}"], "editor.pin"))
    await editor.status(f"#2 {GOAL} · 1 changed file")
    editor.notify("handoff/focus", {"uri": editor.uri(other / "c.py")})
    assert (await editor.status("Tidy up · 1 changed file (pinned)"))["session"] == elsewhere.id


async def test_anothers_loop_can_be_stopped_and_one_that_dies_with_the_hub_is_announced(world, flow, connect):
    looping, approved = flow.author(), flow.author({"b.py": "b = 1\n"}, "Tidy up")
    flow.review("--session", approved.id)
    editor, at = await connect(), {"uri": (world.project / "b.py").as_uri()}
    editor.notify("handoff/focus", at)
    flow.reviewer.will(hold := Hold())
    await editor.command("review", session=looping.id, auto=True)
    status = await editor.status(f"Tidy up · round 1 · approved · Stop the loop: {GOAL}")
    assert "stop" in status["applies"]
    await editor.command("stop", interactive=True, at=at)
    await editor.told(f"{GOAL}: Nothing more is sent by itself.")
    await editor.status("Tidy up · round 1 · approved")

    await editor.command("auto", review="R2")
    hold.wait()
    await editor.stop()
    os.kill(world.handoff("hub", "status")["pid"], signal.SIGKILL)
    world.wait_until(lambda: not world.handoff("hub", "status")["running"])
    editor = await connect()
    notice = await editor.told("The loop stopped. The hub restarted.")
    assert buttons(notice) == ["Retry", "Loop until done"]
    await editor.status(f"{GOAL} · round 1 · loop stopped · failed")
    hold.release()


async def test_a_failed_reviewer_is_named_and_its_notice_goes_with_the_retry(world, flow, connect):
    second = ScriptedReviewer(world, "second", default=False)
    flow.author()
    editor = await connect(initializationOptions={"plugin": False})
    flow.reviewer.will(Report())
    second.will(Fail(400, "No credit. Run `handoff close`."))
    await editor.command("review", reviewer=["scripted", "second"])
    text = (await editor.told("second failed · 0 findings"))["message"]
    assert all(each in text for each in ("second: ", "No credit. Run `handoff close`.", "Run “Retry”."))
    alert = next(iter((await editor.tree()).values()))
    assert (alert["kind"], "No credit" in alert["label"]) == ("alert", True)
    assert [each["name"] for each in alert["actions"]] == ["retry"]
    assert [each["name"] for each in (await editor.tree(GOAL, "Round 1"))["second"]["actions"]] == ["retry"]

    second.will(Report())
    await editor.run(alert["actions"][0])
    await editor.told("approved")
    assert list(await editor.tree()) == [GOAL]
    editor = await connect()
    editor.answers.append("second")
    await editor.command("open", interactive=True, who="reviewer")
    assert (await editor.next("handoff/runInTerminal"))["command"][-2:] == ["--reviewer", "second"]
    assert world.refusal("open")["code"] == "AMBIGUOUS"


async def test_the_turn_passes_to_the_author_and_back_and_a_cancel_is_no_failure(flow, connect):
    editor = await connect()
    await editor.command("review", interactive=True)
    assert buttons(await editor.told("“Review uncommitted changes”")) == ["Review uncommitted changes"]
    assert (await editor.status(""))["steps"] == []
    author = flow.author()
    flow.review({**ENDLESS, "severity": "blocker"})
    await editor.command("review", interactive=True, session=author.id)
    assert buttons(await editor.told("start afresh")) == ["Send revision", "New review"]
    await editor.command("accept", id="F1")
    row = (await editor.tree(GOAL, "Round 1"))[ENDLESS["title"]]
    assert (row["icon"], row["lead"]) == ("error", "accepted · upload.py:2")

    await editor.command("feedback")
    author.take_feedback()
    status = await editor.status(f"{GOAL} · round 1 · feedback sent")
    assert status["steps"] == ["connect", "review", "decide", "send"]
    author.write("upload.py", FIXED)
    author.end_turn("F1: fixed.")
    assert buttons(await editor.told("The author has finished"))[0] == "Send revision"
    await editor.status(f"{GOAL} · round 1 · your turn: author finished")

    author.prompt("One more thing")
    await editor.command("revision")
    await editor.command("cancel")
    assert (await editor.status(f"{GOAL} · round 2 · cancelled"))["tone"] == "muted"
    assert list(await editor.tree()) == [GOAL]
    assert (await editor.tree(GOAL))["Round 2"]["description"] == "cancelled"


async def test_a_viewed_mark_lasts_until_its_file_changes(world, flow, connect):
    world.commit({"old.py": "a = 1\n"})
    author = flow.author({"upload.py": UPLOAD, "net/key.py": f'KEY = "{github_token()}"\r\n'})
    author.run("rm old.py")
    flow.review()
    editor = await connect()

    async def marks(*labels) -> dict[str, bool | None]:
        return {name: row["checked"] for name, row in (await editor.tree(GOAL, *labels)).items()}

    assert await marks("Changes") == {"key.py": False, "old.py": False, "upload.py": False}
    for row in (await editor.tree(GOAL, "Round 1", "Diff")).values():
        await editor.run(action_of(row, "viewed"))
    await editor.stop()
    world.handoff("hub", "stop")
    assert world.handoff("viewed")["viewed"] == ["net/key.py", "old.py", "upload.py"]
    editor = await connect()
    assert (await editor.tree(GOAL))["Changes"]["description"].startswith("3 of 3 viewed")
    await editor.run(action_of((await editor.tree(GOAL, "Changes"))["old.py"], "viewed"))

    world.write("upload.py", FIXED)  # by another program, so nothing announces it
    assert await marks("Changes") == {"key.py": True, "old.py": False, "upload.py": False}
    assert await marks("Round 1", "Diff") == {"key.py": True, "old.py": False, "upload.py": None}
    turn(author, {"upload.py": UPLOAD})
    assert world.handoff("viewed")["viewed"] == ["net/key.py"]

    await editor.command("viewed", interactive=True, at=editor.at("upload.py", 0))
    assert (await editor.tree(GOAL, "Round 1"))["Diff"]["description"] == "2 of 3 viewed"
    for path in ("typo.py", "net"):
        assert world.refusal("viewed", path)["code"] == "NOT_FOUND"
    assert world.handoff("viewed", "--clear")["viewed"] == []


@pytest.mark.parametrize("writer", ["another program", "a session of another worktree"])
async def test_approved_leaves_the_status_whoever_edits(world, flow, connect, writer):
    other = world.root / "other"
    world.git("worktree", "add", "--quiet", str(other))
    flow.review("--session", flow.author({"b.py": "b = 1\n"}, "Tidy up").id)
    elsewhere = flow.author({"c.py": "c = 1\n"}, "Other work", other)
    editor = await connect()
    editor.notify("handoff/focus", {"uri": editor.uri("b.py")})
    await editor.status("Tidy up · round 1 · approved")
    (world if writer == "another program" else elsewhere).write(str(world.project / "b.py"), "b = 2\n")
    await editor.until(lambda: not editor.received["handoff/status"][-1]["text"].endswith("approved"))


async def test_the_tree_follows_changes_that_nobody_reports(world, flow, connect):
    flow.author({"upload.py": UPLOAD})
    editor = await connect()
    assert list(await editor.tree(GOAL)) == ["Changes"]
    world.git("stash", "--include-untracked")
    assert (await editor.tree(GOAL, "Changes"))["upload.py"]["kind"] == "left_out"
    world.git("stash", "pop")
    assert (await editor.tree(GOAL, "Changes"))["upload.py"]["kind"] == "file"
    flow.review()
    assert (await editor.tree(GOAL))["Round 1"]["description"] == "approved"
    world.write("upload.py", f"{UPLOAD}more = 1\n")
    assert (await editor.tree(GOAL))["Round 1"]["description"] == "approved, 1 line changed since"
