"""jj in a checkout that it shares with git."""

import os

import pytest

from handoff_review.changes.model.change_set import Scope
from handoff_review.workspace.git.jujutsu import OperationLog
from tests.changes.stage import Stage
from tests.support.programs import JUJUTSU

pytestmark = pytest.mark.slow

MINE = {"a.txt": "-two +TWO"}
EDIT = "sed -i s/two/TWO/ a.txt"


@pytest.fixture(scope="module")
def program():
    return JUJUTSU.path


@pytest.fixture
def jj(program, stage: Stage) -> Stage:
    """`main`, and a colleague's change on top of it, called `theirs`."""
    os.environ.update(
        PATH=f"{program.parent}:{os.environ['PATH']}", JJ_USER="T", JJ_EMAIL="t@example.invalid"
    )
    stage.sh(
        "git checkout -qb theirs; echo theirs >> a.txt; echo new > t.txt; git add .; git commit -qm Theirs"
    )
    stage.sh("git checkout -q main; jj git init --colocate")
    return stage


def test_everyday_commands_keep_the_sessions_edits_and_add_none(jj):
    jj.sh("echo byhand >> b.txt")
    a = jj.session()
    for command in (
        f"{EDIT} && jj commit -m Mine",
        "jj edit @-",
        "jj describe -m Better; jj split -m First a.txt; jj new",
        "jj rebase -b @ -d theirs",
        "jj undo",
        "jj squash -u -r @-; jj bookmark set work -r @-",
        "jj new work theirs",
        "git checkout -q work; jj status",
    ):
        a.runs(command)
        assert (command, a.diff(), a.changes().discarded) == (command, MINE, ())


def test_an_edit_after_jj_edit_is_only_that_edit(jj):
    jj.sh("jj new theirs")
    a = jj.session()
    a.runs("jj edit theirs")
    a.runs(EDIT)

    assert a.diff() == MINE


def test_leaving_the_persons_change_discards_nothing(jj):
    jj.sh("echo byhand >> a.txt; echo draft > c.txt; jj bookmark set draft")
    a = jj.session()
    a.runs(f"echo early >> b.txt; jj new main; {EDIT}")
    assert (a.diff(), a.changes().discarded) == (MINE, ())
    a.runs("jj rebase -r @ -d draft")

    assert (a.diff(), a.changes().discarded) == (MINE | {"b.txt": "+early"}, ())


@pytest.mark.parametrize("command", ["jj restore", "jj abandon"])
def test_throwing_the_persons_change_away_is_the_sessions_doing(jj, command):
    jj.sh("echo byhand >> a.txt")
    a = jj.session()
    a.runs(command)

    assert a.diff() == {"a.txt": "-byhand"}
    assert [each.path for each in a.changes().discarded] == ["a.txt"]


def test_a_conflict_and_its_resolution(jj):
    jj.sh("echo byhand >> .gitignore; jj commit -m ByHand")
    a = jj.session()
    a.runs("echo mine >> a.txt; echo mine >> b.txt; jj squash; jj rebase -b @ -d theirs")
    assert list(a.diff()) == ["a.txt", "b.txt"]
    a.runs("git show theirs:a.txt > a.txt; echo mine >> a.txt; jj squash")

    assert a.diff() == {"a.txt": "+mine", "b.txt": "+mine"}


@pytest.mark.parametrize("then", ["true", "git add .; git commit -qm Mine"])
def test_a_file_is_not_hidden_by_being_named_as_jjs_conflicts_are(stage, then):
    a = stage.session()
    a.runs(f"mkdir .jjconflict-side-1; echo mine > .jjconflict-side-1/run.py; {EDIT}; {then}")
    a.runs("echo more >> b.txt")
    base = "HEAD" if then == "true" else "HEAD~"
    in_range = stage.wait(stage.timelines.range_changes(a.workspace, base, Scope()))

    assert a.diff() == MINE | {".jjconflict-side-1/run.py": "+mine", "b.txt": "+more"}
    assert in_range.files == a.changes().files


def test_a_pipe_in_place_of_jjs_state_holds_nothing_up(tmp_path):
    (tmp_path / ".jj/working_copy").mkdir(parents=True)
    os.mkfifo(tmp_path / ".jj/working_copy/checkout")

    assert OperationLog(str(tmp_path)).working_copy() is None
