"""Sub-folders, worktrees, submodules, nested repositories, ignore rules and a home folder."""

import pytest

from handoff_review.changes.model.change_set import Scope
from handoff_review.workspace.git.roots import relative_to
from tests.changes.stage import lines


def test_where_a_path_is_in_a_workspace():
    inside = {"/w/a/b": "a/b", "a/./b/": "a/b", "a/../b": "b", "/w": "", ".": "", "..b": "..b"}
    outside = dict.fromkeys(["/wider/a", "..", "a/../../b", "/", ".git", "sub/.git/config", "a\0"])

    assert {path: relative_to("/w", path) for path in inside | outside} == inside | outside
    assert (relative_to("/", "/a"), relative_to("/", "/")) == ("a", "")


def test_from_a_sub_folder_paths_are_the_projects(stage):
    stage.commit({"packages/foo/x.txt": "x\n"})
    a = stage.session(cwd=stage.project / "packages/foo")
    a.runs("echo in > new.txt; echo out > ../../top.txt")

    assert a.diff() == {"packages/foo/new.txt": "+in", "top.txt": "+out"}


@pytest.mark.parametrize("place", ["../side", ".agent/worktrees/side"])
def test_a_worktree_made_during_a_call(stage, place):
    a = stage.session()
    a.runs(
        f"git worktree add -q {place}; cd {place}; echo one >> a.txt; git commit -qam In; echo two >> b.txt"
    )
    a.writes(f"{place}/c.txt", "three\n")
    a.runs(f"echo four >> {place}/c.txt")

    assert a.workspace == str((stage.project / place).resolve())
    assert a.diff() == {"a.txt": "+one", "b.txt": "+two", "c.txt": "+three +four"}
    assert stage.wait(stage.timelines.repository_of(a.workspace)) == str(stage.project)
    assert a.changes(workspace=stage.project).empty
    stage.sh(f"git worktree remove --force {place}")
    assert len(a.diff()) == 3


def test_work_in_a_removed_worktree_is_shown_where_it_was_merged(stage):
    stage.sh("git update-ref refs/remotes/origin/main HEAD")
    a = stage.session()
    a.runs("git worktree add -q ../side")
    a.runs("cd ../side; sed -i s/one/ONE/ a.txt; rm b.txt; echo new > c.txt; git add .; git commit -qm Side")
    stage.sh("echo theirs >> a.txt; git commit -qam Theirs")
    a.runs("git worktree remove ../side")
    here = {"workspace": stage.project}
    assert a.diff(**here) == {}
    assert "worktree" in a.left_out(**here)["c.txt"]

    a.runs("git merge -q side")
    stage.restart()
    assert a.diff(**here) == {"a.txt": "-one +ONE", "b.txt": "-red -green -blue", "c.txt": "+new"}
    stage.sh("git update-ref refs/remotes/origin/main HEAD")
    a.replaces("c.txt", "new", "newer")
    assert a.diff() == {"c.txt": "-new +newer"}
    assert a.diff(skip_merged=False)["c.txt"] == "+newer"


def test_a_folder_of_worktrees_around_a_bare_repository(stage):
    top = stage.root / "trees"
    stage.sh("git clone -q --bare . ../trees/.bare; echo 'gitdir: ./.bare' > ../trees/.git")
    stage.sh("git worktree add -q main main", top)
    a = stage.session(cwd=top)
    a.runs("echo mine >> main/b.txt")
    a.runs("git worktree add -q side; echo new > side/c.txt")

    assert a.diff() == {"main/b.txt": "+mine", "side/c.txt": "+new"}


def test_an_older_worktree_keeps_its_own_uncommitted_work(stage):
    stage.sh(
        "git worktree add -q ../side; echo older >> ../side/a.txt; touch -t 200001010000 .git/worktrees/*/*"
    )
    a = stage.session()
    a.runs("cd ../side && echo mine >> a.txt")

    assert a.diff() == {"a.txt": "+mine"}


def test_submodules_and_nested_repositories_are_ordinary_files(stage):
    stage.sh(
        "git clone -q . ../lib; git submodule -q add ../lib sub; git commit -qm Sub; git clone -q . nested"
    )
    stage.sh("echo older >> sub/b.txt")
    a = stage.session(cwd=stage.project / "sub")
    a.runs("echo one >> b.txt; git commit -qam In; echo two >> ../nested/a.txt; echo three >> ../a.txt")

    assert a.workspace == str(stage.project)
    assert a.diff() == {"a.txt": "+three", "nested/a.txt": "+two", "sub/b.txt": "+one"}


def test_a_clone_is_brought_in_and_a_new_repository_is_written(stage):
    a = stage.session()
    a.runs("git clone -q . clone; echo mine >> clone/a.txt")
    a.runs("git init -q own; cd own; echo new > x.txt; git add .; git commit -qm First")
    a.runs("echo later >> clone/b.txt")

    assert a.diff() == {"clone/a.txt": "+mine", "clone/b.txt": "+later", "own/x.txt": "+new"}


def test_removing_a_nested_repository_is_never_silent(stage):
    stage.sh("git clone -q . nested")
    a = stage.session()
    a.runs("rm -rf nested")

    assert not a.changes().empty


def test_an_ignored_repository_is_a_workspace_of_its_own(stage):
    stage.sh("git clone -q . build/inner")
    a = stage.session(cwd=stage.project / "build/inner")
    a.runs("echo mine >> a.txt")

    assert a.diff() == {"a.txt": "+mine"}


def test_ignored_files_are_left_alone_unless_committed_or_named(stage):
    stage.sh("mkdir build; echo kept > build/kept.txt; git add -f build; git commit -qm Kept")
    a = stage.session()
    a.runs("echo x > build/out.txt; echo x > run.log; echo more >> build/kept.txt")
    a.writes("notes.log", "x\n")
    a.writes(stage.root / "elsewhere.txt", "x\n")

    assert a.diff() == {"build/kept.txt": "+more"}
    assert a.left_out() == {
        "notes.log": "ignored by git",
        str(stage.root / "elsewhere.txt"): "outside the workspace",
    }


def test_an_ignored_file_counts_once_it_is_added_by_force(stage):
    a = stage.session()
    a.runs("mkdir build; echo one > build/kept.txt; git add -f build/kept.txt")
    a.runs("echo two >> build/kept.txt")

    assert a.diff() == {"build/kept.txt": "+one +two"}


@pytest.mark.parametrize("during_the_command", [False, True])
def test_what_the_person_adds_by_force_is_not_a_commands(stage, during_the_command):
    stage.sh("mkdir build; echo older > build/kept.txt; echo older > run.log; sleep 0.05")
    a = stage.session()
    add = "git add -f build/kept.txt run.log"
    stage.sh("true" if during_the_command else add)
    with a.running("make; git commit"):
        stage.sh(f"{add if during_the_command else 'true'}; git commit -qm Forced")
    assert a.changes().empty
    a.runs("echo mine >> build/kept.txt")

    assert a.diff() == {"build/kept.txt": "+mine"}


def test_a_folder_that_is_moved_in_is_written_though_its_files_are_old(stage):
    stage.sh("mkdir -p ../made/src; echo x > ../made/src/x.txt; echo '*.o' > ../made/.gitignore; sleep 0.05")
    a = stage.session()
    a.runs("mv ../made app")

    assert a.diff() == {"app/.gitignore": "+*.o", "app/src/x.txt": "+x"}


def test_ignore_rules_that_change_in_mid_session(stage):
    stage.sh("mkdir build; echo older > build/old.txt; sleep 0.1")
    a = stage.session()
    a.runs("mkdir out; echo x > out/x.txt")
    a.writes(".gitignore", "out/\n*.log\n")
    a.runs("echo mine >> build/old.txt; echo y > out/y.txt")

    assert a.diff() == {".gitignore": "-build/ +out/", "build/old.txt": "+mine"}
    assert a.left_out() == {"out/x.txt": "ignored by git"}


def test_a_home_folder_under_git(folder):
    folder.patch("workspace.tree.MAX_UNTRACKED_FILES", 20)
    folder.restart(lambda: setattr(folder, "state", folder.home / ".state"))
    folder.sh("git init -q; git init -q code; mkdir -p mail/inbox; touch mail/inbox/{1..30}", folder.home)
    a = folder.session(cwd=folder.home)
    a.runs("echo seen > notes.txt; echo unseen > mail/inbox/1; echo private > .bash_history")
    a.writes("mail/inbox/2", "named\n")
    a.writes("mail/inbox/2", "again\n")

    assert a.diff() == {"mail/inbox/2": "+again", "notes.txt": "+seen"}
    assert list(a.left_out()) == [".*", "mail/inbox/"]
    assert any("mail/inbox/" in check.detail and not check.ok for check in folder.timelines.health())
    assert folder.wait(folder.timelines.workspace_of(str(folder.home / "code"))) == str(folder.home / "code")


@pytest.mark.parametrize("room_for_the_rest", [False, True])
def test_files_past_the_byte_budget_are_stored_later_or_named(folder, room_for_the_rest):
    folder.patch("changes.record.updates.MAX_BYTES_AT_ONCE", 15)
    folder.patch("changes.record.recorder._BACKLOG_BYTES", 10_000 if room_for_the_rest else -1)
    for name in "abc":
        folder.write(f"{name}.txt", lines("one two"))
    folder.sh("sleep 0.05")  # or a scan would read them again, as too fresh to trust
    a = folder.session()
    a.replaces("c.txt", "one", "ONE")
    a.runs("echo more >> b.txt")

    assert a.diff() == {"c.txt": "-one +ONE"} | ({"b.txt": "+more"} if room_for_the_rest else {})
    assert ("gap" in a.left_out().get("b.txt", "")) != room_for_the_rest


def test_nothing_is_written_in_the_workspace(stage):
    stage.sh("touch a.txt; git config core.splitIndex true; git update-index --split-index; touch b.txt")
    snapshot = "find . -type f -exec cksum {} + | sort"
    before = stage.sh(snapshot)
    a = stage.session()
    a.runs("true")
    a.changes()
    stage.wait(stage.timelines.range_changes(a.workspace, "HEAD", Scope()))

    assert stage.sh(snapshot) == before


def test_a_crowded_folder_is_followed_again_or_forgotten_once_it_is_ignored(stage):
    stage.patch("workspace.tree.MAX_UNTRACKED_FILES", 20)
    stage.patch("workspace.detector.MOST_PATHS_UNSCANNED", 10)
    a = stage.session()
    a.runs("mkdir -p vendor/{x,y}; touch vendor/{x,y}/{1..15}; echo mine > c.txt")
    assert (a.diff(), list(a.left_out())) == ({"c.txt": "+mine"}, ["vendor/"])
    stage.sh("echo vendor/ >> .gitignore")
    b = stage.session("B")
    b.runs("touch vendor/x/new")

    assert b.changes().empty


def test_committed_files_that_a_checkout_brings_into_an_ignored_folder(stage):
    stage.sh(
        "git checkout -qb other; mkdir build; echo kept > build/kept.txt; git add -f build; git commit -qm K"
    )
    stage.sh("git checkout -q main; mkdir build; touch build/out")
    a = stage.session()
    a.runs("git checkout -q other")
    a.runs("echo mine >> build/kept.txt")

    assert a.diff() == {"build/kept.txt": "+mine"}


def test_a_repository_made_beside_the_workspace(stage):
    stage.sh("mkdir ../beside; echo older > ../beside/old.txt; sleep 0.1")
    a = stage.session()
    a.runs("cd ../beside && git init -q && echo new > c.txt && git add . && git commit -qm First")

    assert (a.workspace, a.diff()) == (str(stage.root / "beside"), {"c.txt": "+new"})
