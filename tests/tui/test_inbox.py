"""The inbox follows the files, also where no hook or editor tells the hub of a change."""

from tests.support.hooked_session import HookedSession
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report


def states(world) -> list[str]:
    """Asked again, so that what the hub then holds is an answer that it would keep."""
    first, *later = ([each["state"] for each in world.handoff("inbox")["waiting"]] for _ in range(3))
    assert later == [first, first]
    return first


def finished_work(world) -> HookedSession:
    author = HookedSession(world)
    author.prompt("Try it")
    author.write("a.py", "one = 1\n")
    author.end_turn()
    return author


def test_an_approved_review_is_listed_while_its_files_differ(world):
    author = finished_work(world)
    ScriptedReviewer(world).will(Report())
    world.handoff("review")
    assert states(world) == []
    world.write("a.py", "one = 1\ntwo = 2\n")
    assert states(world) == ["approved, 1 line changed since"]
    world.write("a.py", "one = 1\n")
    assert states(world) == []
    author.write("b.py", "two = 2\n")
    assert states(world) == ["approved, 1 line changed since"]
    (world.project / "b.py").unlink()
    assert states(world) == []


def test_an_approved_range_is_listed_once_it_has_a_new_file(world):
    world.write("a.py", "one = 1\n")
    ScriptedReviewer(world).will(Report())
    world.handoff("review", "--base", "HEAD")
    assert states(world) == []
    world.write("src/b.py", "two = 2\n")
    assert states(world) == ["approved, 1 line changed since"]


def test_work_that_the_person_stashes_leaves_and_comes_back(world):
    finished_work(world)
    assert states(world) == ["not reviewed · 1 changed file · +1 −0"]
    world.git("stash", "--include-untracked")
    assert states(world) == []
    world.git("stash", "pop")
    assert states(world) == ["not reviewed · 1 changed file · +1 −0"]


def test_an_approval_in_one_worktree_hides_no_work_in_another(world):
    author = finished_work(world)
    ScriptedReviewer(world).will(Report())
    world.handoff("review")
    world.git("worktree", "add", "--quiet", str(other := world.root / "other"))
    author.write(str(other / "b.py"), "two = 2\n")
    (row,) = world.handoff("inbox")["waiting"]
    assert (row["kind"], row["workspace"]) == ("unreviewed", str(other))
