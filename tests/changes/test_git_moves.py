"""What git brings in or puts aside is nobody's work, and keeps the owners that it had."""

import pytest

from handoff_review.changes.model.change_set import Discarded
from tests.changes.stage import Stage, lines


@pytest.fixture
def branched(stage: Stage) -> Stage:
    """On a branch, while main has gone on: a new last line in a.txt, and a new file."""
    stage.sh(
        "git branch work; echo upstream >> a.txt; echo theirs > up.txt; git add .; git commit -qm Upstream;"
        "git checkout -q work"
    )
    return stage


def test_its_own_commits_stay_its_own(stage):
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    a.runs("git commit -qam First")
    a.runs("echo new > c.txt; sed -i s/red/RED/ b.txt; git add .; git commit -q --amend -m Second")

    assert a.diff() == {"a.txt": "-one +ONE", "b.txt": "-red +RED", "c.txt": "+new"}


def test_committing_the_persons_work_does_not_take_it_over(stage):
    stage.sh("echo older >> a.txt; echo older > c.txt")
    a = stage.session()
    a.runs("git add .; git commit -qm Theirs")

    assert a.changes().empty


@pytest.mark.parametrize(
    "command",
    [
        "git commit -qam Mine; git rebase -q main",
        "git commit -qam Mine; git merge -q main",
        "git commit -qam Mine; git pull -q --rebase . main",
        "git stash -q; git merge -q main; git stash pop -q",
        "git rebase -q --autostash main",
        "git checkout -q -m main",
        "git commit -qam Mine; git merge -q --squash main",
        "git commit -qam Mine; git merge -q --squash main; git commit -qm Squashed",
    ],
)
@pytest.mark.parametrize("in_one_call", [False, True])
def test_upstream_lines_are_left_out(branched, command, in_one_call):
    a = branched.session()
    steps = ["sed -i s/one/ONE/ a.txt", *command.split(";")]
    for script in [";".join(steps)] if in_one_call else steps:
        a.runs(script)

    assert "upstream" in branched.read("a.txt")
    assert a.diff() == {"a.txt": "-one +ONE"}
    assert "brought in" in a.left_out()["up.txt"]


def test_an_edit_to_a_line_pulled_in_the_same_command(branched):
    a = branched.session()
    a.runs("git merge -q main; sed -i s/upstream/edited/ a.txt")

    assert a.diff() == {"a.txt": "-upstream +edited"}


def test_work_committed_and_left_in_one_command_comes_back_with_its_branch(branched):
    a = branched.session()
    a.runs("sed -i s/red/RED/ b.txt; echo new > c.txt; git add .; git commit -qm Mine; git checkout -q main")
    assert a.diff() == {}
    branched.sh("git checkout -q work")

    assert a.diff() == {"b.txt": "-red +RED", "c.txt": "+new"}


@pytest.mark.parametrize("back", ["pop", "apply"])
def test_stashed_lines_keep_their_owners(stage, back):
    a, b = stage.session("A"), stage.session("B")
    a.replaces("a.txt", "one", "ONE")
    a.writes("c.txt", "new\n")
    stage.sh("echo byhand >> b.txt")
    b.runs("git stash -qu")
    assert a.diff() == b.diff() == {}
    b.runs(f"git stash {back} -q")

    assert a.diff() == {"a.txt": "-one +ONE", "c.txt": "+new"}
    assert b.changes().empty
    assert b.changes().discarded == ()


def test_someone_elses_stash_is_nobodys(stage):
    stage.sh("echo older >> a.txt; git stash -q")
    a = stage.session()
    a.runs("git stash pop -q; sed -i s/one/ONE/ a.txt")

    assert a.diff() == {"a.txt": "-one +ONE"}


def test_a_dropped_stash_and_a_soft_reset_move_nothing(stage):
    stage.sh("echo stashed >> a.txt; git stash -q; echo committed >> a.txt; git commit -qam More")
    a = stage.session()
    a.runs("git stash drop -q; git reset -q HEAD~; sed -i s/one/ONE/ a.txt")
    a.runs("sed -i s/committed/edited/ a.txt")

    assert a.diff() == {"a.txt": "-one +ONE -committed +edited"}


@pytest.mark.parametrize(
    ("start", "finish"), [("merge", "commit -q --no-edit"), ("rebase", "rebase --continue")]
)
@pytest.mark.parametrize("in_one_call", [False, True])
def test_of_a_conflict_only_the_resolution_is_the_sessions(branched, start, finish, in_one_call):
    branched.sh("echo ours >> a.txt; echo person >> b.txt; git commit -qam Ours")
    a = branched.session()
    steps = [f"! git {start} main", "sed -i '/^[<=>]/d; s/ours/resolved/' a.txt", f"git add .; git {finish}"]
    for script in [";".join(steps)] if in_one_call else steps:
        a.runs(script)

    assert list(a.diff()) == ["a.txt"]
    assert set(a.diff()["a.txt"].split()) - {"-ours"} == {"+resolved"}


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_an_aborted_conflict_leaves_nothing(branched, command):
    branched.sh("echo ours >> a.txt; git commit -qam Ours")
    a = branched.session()
    a.runs(f"! git {command} main")
    a.runs(f"git {command} --abort")

    assert a.changes().empty


def test_reverts_and_cherry_picks_are_its_own(branched):
    a = branched.session()
    a.runs("git cherry-pick main")
    assert a.diff() == {"a.txt": "+upstream", "up.txt": "+theirs"}

    b = branched.session("B")
    b.runs("git revert --no-edit HEAD")
    assert b.diff() == {"a.txt": "-upstream", "up.txt": "-theirs"}


def test_a_hard_reset_over_the_persons_work_is_reported(stage):
    stage.sh("printf 'draft\\nnotes\\n' >> a.txt; echo idea > c.txt")
    a = stage.session()
    a.replaces("b.txt", "red", "RED")
    a.runs("git reset -q --hard; git clean -qf")

    assert a.diff() == {"a.txt": "-draft -notes", "c.txt": "-idea"}
    assert a.changes().discarded == (Discarded("a.txt", 2), Discarded("c.txt", 1))


def test_a_squash_merged_task_is_left_out_of_the_next(stage):
    stage.sh(
        "git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q;git checkout -qb task"
    )
    a = stage.session()
    a.runs(
        "sed -i s/one/first/ a.txt; echo new > c.txt; git add .; git commit -qm Task; git push -q origin task"
    )
    assert list(a.diff()) == ["a.txt", "c.txt"]
    stage.sh(
        "git clone -q remote hub; cd hub; git merge -q --squash origin/task;"
        "git commit -qm Squashed; git push -q",
        stage.root,
    )
    a.runs("git checkout -q main; git pull -q origin main")
    assert a.changes().empty
    assert "default branch" in a.left_out()["c.txt"]
    a.replaces("a.txt", "first", "second")
    a.replaces("c.txt", "new", "newer")

    assert a.diff() == {"a.txt": "-first +second", "c.txt": "-new +newer"}
    assert a.diff(skip_merged=False) == {"a.txt": "-one +second", "c.txt": "+newer"}


def test_a_merged_rename_is_left_out_and_upstreams_own_changes_are_not_undone(stage):
    stage.sh("git update-ref refs/remotes/origin/main HEAD")
    a = stage.session()
    a.runs("git mv a.txt z.txt; sed -i s/one/first/ z.txt; git commit -qam Task")
    stage.sh("git checkout -q --detach; echo later >> b.txt; git commit -qam Later")
    stage.sh("git update-ref refs/remotes/origin/main HEAD; git checkout -q main")
    a.replaces("z.txt", "ten", "last")
    a.replaces("b.txt", "red", "RED")

    assert a.diff() == {"b.txt": "-red +RED", "z.txt": "-ten +last"}
    assert {file.status for file in a.changes().files} == {"modified"}


def test_going_back_to_what_the_default_branch_has_is_a_change(stage):
    stage.sh(
        "git update-ref refs/remotes/origin/main HEAD; sed -i.bak s/one/draft/ a.txt; git commit -qam Draft"
    )
    a = stage.session()
    a.replaces("a.txt", "draft", "one")

    assert a.diff() == {"a.txt": "-draft +one"}


def test_a_checkpoint_in_the_middle_of_a_checkout(branched):
    a = branched.session()
    with a.running("git merge main"):
        branched.sh("git read-tree -mu main")
        a.changes()
        branched.sh("git update-ref -m 'merge main: Fast-forward' HEAD main")

    assert a.diff() == {}


def test_without_reflogs(branched):
    branched.sh("git config core.logAllRefUpdates false; rm -r .git/logs")
    a = branched.session()
    a.runs("sed -i s/red/RED/ b.txt; git commit -qam Mine")
    a.runs("git rebase -q main")

    assert a.diff() == {"b.txt": "-red +RED"}


@pytest.mark.parametrize("then", ["true", "git init -q; git add .; git commit -qm Afresh"])
def test_a_repository_that_is_removed_or_begun_afresh(stage, then):
    stage.sh("sleep 0.05")
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    a.runs(f"rm -rf .git; {then}")
    a.runs("echo later >> b.txt")

    assert a.diff() == {"a.txt": "-one +ONE", "b.txt": "+later"}
    assert "gap" in a.left_out()["."]


def test_garbage_collection_takes_nothing_that_we_need(stage):
    stage.sh("echo stashed >> b.txt; git stash -q")
    a = stage.session()
    a.runs("sed -i s/one/ONE/ a.txt; git commit -qa --amend -m Again")
    a.runs("git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now")

    assert a.diff() == {"a.txt": "-one +ONE"}


def test_a_repository_with_no_commit_and_one_made_in_mid_session(folder):
    folder.write("old.txt", lines("one two"))
    a = folder.session()
    a.runs("git init -q; echo new > c.txt")
    a.replaces("old.txt", "one", "ONE")
    a.runs("git add .; git commit -qm First")
    a.runs("echo more >> c.txt")

    assert a.diff() == {"c.txt": "+new +more", "old.txt": "-one +ONE"}
