"""A range has an author only if a live session wrote some of its lines."""

import pytest

from tests.reviews.scenario import ENDLESS, GOAL, UPLOAD
from tests.reviews.workflow.flow import paths
from tests.support.lsp_editor import LspEditor
from tests.support.steps import Report


def check_out_a_colleagues_branch(world):
    world.git("checkout", "--quiet", "-b", "theirs")
    world.commit({"theirs.py": "theirs = 1\n"})


def test_an_idle_session_is_not_the_author_of_a_colleagues_branch(world, flow):
    idle = flow.author(goal="My own task")
    idle.prompt("Test it")
    idle.begin_command("pytest -q")
    idle.end_command("3 passed")
    idle.end_turn()
    flow.commit_all()
    check_out_a_colleagues_branch(world)

    review = flow.review("--base", "main", {"title": "No test", "severity": "major"})

    assert (review["session"], paths(review)) == (None, ["theirs.py"])
    assert not any(text in flow.reviewer.last_prompt for text in ("My own task", "pytest -q"))
    assert world.refusal("feedback")["code"] == "AMBIGUOUS"  # it asks who should get it
    assert "No test" not in idle.prompt("Hello")


def test_the_author_is_the_one_live_session_that_wrote_lines_of_the_range(world, flow):
    def author_of_range(*options):
        session = flow.review("--base", "HEAD", *options)["session"]
        world.handoff("close")
        return session

    idle, writer = flow.author({}, "Just a question"), flow.author()
    assert author_of_range() == writer.id
    assert GOAL in flow.reviewer.last_prompt
    assert author_of_range("--no-author") is None
    assert GOAL not in flow.reviewer.last_prompt
    assert author_of_range("--session", idle.id) == idle.id

    flow.author({"other.py": "other = 1\n"})
    assert author_of_range() is None


def test_a_range_that_only_the_checks_saw_is_replaced_even_with_an_author(world, flow):
    author = flow.author()
    assert world.handoff("review", "--base", "HEAD", "--reviewer", "checks")["review"]["session"] == author.id

    review = flow.review("--base", "HEAD")

    assert (review["id"], review["outcome"]) == ("R2", "approve")
    assert flow.status("--review", "R1")["state"] == "closed"


@pytest.mark.parametrize("current", ["active file", "pinned", "pinned in another folder"])
async def test_an_editors_current_session_is_not_the_author_of_a_range(world, flow, current):
    folder = world.folder("other") if current == "pinned in another folder" else world.project
    session = flow.author({"upload.py": UPLOAD}, "My own task", cwd=folder)
    flow.review(ENDLESS, cwd=folder)
    world.git("add", "--all")
    world.git("commit", "--quiet", "--allow-empty", "--message", "Mine")
    check_out_a_colleagues_branch(world)
    editor = LspEditor(world)
    await editor.start(*dict.fromkeys([world.project, folder]))
    try:
        if current != "active file":
            await editor.command("editor.pin", session=session.id)
        file = "upload.py" if current == "active file" else "theirs.py"
        editor.open(file)
        flow.reviewer.will(Report())
        editor.answers.append("main")

        await editor.command("review", ask=["base"], interactive=True, at=editor.at(file, 0))

        await editor.until(lambda: len(flow.reviewer.prompts) == 2)
        review = flow.status_when("--review", "R2", state="feedback_ready")
    finally:
        await editor.stop()
    assert (review["session"], review["workspace"]) == (None, str(world.project))
    assert paths(review) == ["theirs.py"]
    assert "My own task" not in flow.reviewer.last_prompt
