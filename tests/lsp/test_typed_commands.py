"""Commands whose arguments an editor completes."""

from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding


async def test_edit_takes_a_short_id_from_the_folder_that_was_named(world, connect):
    other = world.folder("other")
    world.git("clone", "--quiet", ".", str(other))
    reviewer = ScriptedReviewer(world)
    for folder in (world.project, other):
        world.write(folder / "a.py", "tries = 1\n")
        reviewer.will(Report(finding("Retry", "a.py", 1, quote="tries = 1")))
        world.handoff("review", "--base", "HEAD", cwd=folder)
    editor = await connect(world.project, other)
    await editor.command("edit", id="F1", title="Mine", folder=str(other), interactive=True)
    shown = [world.handoff("status", cwd=folder)["review"] for folder in (world.project, other)]
    assert [review["findings"][0]["title"] for review in shown] == ["Retry", "Mine"]


async def test_exclude_is_offered_without_a_session(connect):
    editor = await connect()
    assert {"exclude", "include"} <= set((await editor.status(""))["applies"])
