"""Git ranges, and their cache."""

import hashlib
import subprocess
import time
from unittest import mock

import pytest

from handoff_review.changes.model.change_set import Scope
from handoff_review.changes.model.versions import EXECUTABLE, MAX_FILE_BYTES, REGULAR
from handoff_review.refusal import Code, Refusal
from tests.changes.conftest import NUMBERS
from tests.changes.stage import Stage, summary


def since(stage, base, head=None, **scope):
    return stage.wait(stage.timelines.range_changes(str(stage.project), base, Scope(**scope), head))


def test_a_range_runs_from_the_merge_base_to_the_working_tree(stage):
    stage.sh("git clone -q . ../lib; git submodule -q add ../lib sub; git commit -qm Sub; git branch work")
    stage.sh("echo upstream >> b.txt; git commit -qam Upstream; git checkout -q work; git mv a.txt z.txt")
    stage.sh("git commit -qm Move; echo dirty >> z.txt; echo new > c.txt; echo x > run.log; echo K=1 > .env")
    stage.sh("cd sub; echo inner >> b.txt; git commit -qam Inner")
    changes = since(stage, "main")

    assert summary(changes) == {"c.txt": "+new", "sub/b.txt": "+inner", "z.txt": "+dirty"}
    assert [entry.path for entry in changes.left_out] == [".env", "sub"]
    assert list(summary(since(stage, "main", exclude=("sub", "*.txt")))) == []
    base = stage.wait(stage.timelines.resolve(changes.workspace, "main"))
    assert base == stage.sh("git rev-parse main~").strip()
    assert stage.wait(stage.timelines.read_at(changes.workspace, base, "a.txt")) == NUMBERS
    assert stage.wait(stage.timelines.head(changes.workspace)) == (
        "work",
        stage.sh("git rev-parse @").strip(),
    )


def test_a_range_is_the_same_beside_a_session(stage):
    stage.sh("echo committed >> a.txt; git commit -qam More; echo older > c.txt")
    a = stage.session()
    a.runs("rm b.txt; echo temporary > d.txt")
    stage.sh("rm d.txt; echo forced > run.log; git add -f run.log")

    expected = {"a.txt": "+committed", "b.txt": "-red -green -blue", "c.txt": "+older", "run.log": "+forced"}
    assert summary(since(stage, "HEAD~")) == expected


def test_a_range_in_a_sparse_checkout_has_what_was_committed_outside_it(stage):
    stage.commit({"in/x.txt": "x\n", "out/y.txt": "y\n"})
    stage.commit({"out/y.txt": "y\nmore\n"})
    stage.sh("git sparse-checkout set in")
    stage.session().runs("true")

    assert summary(since(stage, "HEAD~")) == {"out/y.txt": "+more"}


def test_a_range_that_a_partial_clone_lacks_says_how_to_fetch_it(stage):
    stage.commit({"a.txt": "changed\n"})
    stage.sh("git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD ../partial")
    with pytest.raises(Refusal) as refused:
        stage.wait(stage.timelines.range_changes(str(stage.root / "partial"), "HEAD~", Scope()))

    assert "partial clone" in refused.value.next_step


def test_a_worktree_inside_the_checkout_is_listed(stage):
    since(stage, "HEAD")
    stage.sh("git worktree add -q trees/side; echo new > trees/side/c.txt")

    assert [(each.path, each.unseen_work) for each in since(stage, "HEAD").left_out] == [
        ("trees/side/", False)
    ]


def test_before_the_first_commit_everything_is_new(folder):
    folder.sh("git init -q; echo new > c.txt")
    base = folder.wait(folder.timelines.resolve(str(folder.project), "HEAD"))

    assert summary(since(folder, base)) == {"c.txt": "+new"}


@pytest.mark.parametrize(
    "base", ["nowhere", "--output=x", "HEAD~5", "HEAD:a.txt", "HEAD..main", "@{upstream}", ""]
)
def test_a_base_that_is_no_commit_is_refused(stage, base):
    with pytest.raises(Refusal) as refused:
        since(stage, base)

    assert refused.value.code is Code.NOT_FOUND


@pytest.mark.parametrize("has_timeline", [False, True])
def test_stray_writes_since_a_moment(stage, has_timeline):
    a = stage.session() if has_timeline else None
    stage.sh("echo older >> a.txt; sleep 0.03")
    moment = time.time()
    stage.sh("sleep 0.03; rm b.txt; echo stray > c.txt; echo x > run.log")
    if a:
        a.writes("d.txt", "mine\n")

    assert stage.wait(stage.timelines.written_since(str(stage.project), moment)) == ["b.txt", "c.txt"]


def digests(changes):
    return {entry.path: entry.digest for entry in changes.left_out}


def test_a_range_to_a_commit_ignores_the_working_tree(stage):
    stage.sh(
        "git checkout -qb work; git mv a.txt z.txt; echo more >> b.txt; chmod +x b.txt; git commit -qam W"
    )
    stage.sh("git checkout -q main; echo dirty >> a.txt; echo new > c.txt; git add c.txt; git commit -qm C")
    changes, root, timelines = since(stage, "main", "work"), str(stage.project), stage.timelines

    assert summary(changes) == {"b.txt": "+more", "z.txt": ""}
    assert [file.modes for file in changes.files] == [(REGULAR, EXECUTABLE), (REGULAR, REGULAR)]
    assert stage.wait(timelines.resolve(root, "main", "work")) == stage.sh("git rev-parse main~").strip()
    assert stage.wait(timelines.read_at(root, "work", "z.txt")) == NUMBERS
    assert stage.wait(timelines.existing(root, ["a.txt", "z.txt", "../x"], "work")) == {"z.txt"}
    assert stage.wait(timelines.existing(root, ["a.txt", "z.txt", "../home"], None)) == {"a.txt"}
    assert [(e.path, e.excluded) for e in since(stage, "main", "work", exclude=("b.*",)).left_out] == [
        ("b.txt", True)
    ]
    with pytest.raises(Refusal) as refused:
        since(stage, "main", "nowhere")
    assert refused.value.code is Code.NOT_FOUND


def test_a_named_files_digest_follows_its_content_and_mode_alone(stage):
    stage.commit({"old.bin": b"\0old"})
    stage.sh("git clone -q . ../lib; git submodule -q add ../lib sub; git commit -qm Sub; git tag base")
    a = stage.session()
    with a.running():
        stage.write("large.txt", b"x" * (MAX_FILE_BYTES + 1))
        stage.sh(
            "printf '\\0a' > new.bin; echo K=1 > .env; rm old.bin; git -C sub commit -qm X --allow-empty"
        )
    on_disk = digests(since(stage, "base"))

    assert on_disk.keys() == {"large.txt", "new.bin", ".env", "old.bin", "sub"}
    assert len(set(on_disk.values()) - {""}) == 5
    assert digests(a.changes()) | {"sub": on_disk["sub"]} == on_disk
    stage.sh("touch large.txt new.bin .env; git add -A; git commit -qm Named")
    assert digests(since(stage, "base")) == digests(since(stage, "base", "HEAD")) == on_disk
    stage.sh("echo y >> large.txt; chmod +x new.bin; echo K=2 > .env; git -C sub commit -qm Y --allow-empty")
    assert dict(digests(since(stage, "base")).items() & on_disk.items()).keys() == {"old.bin"}


def test_a_summed_up_entry_has_a_digest_of_all_its_files(stage):
    a = stage.session()
    for number in range(22):
        a.writes(f"{number:02}.log", "one\n")
    before = digests(a.changes())
    a.writes("21.log", "two\n")

    assert dict(digests(a.changes()).items() - before.items()).keys() == {"and at least 2 more files"}


def test_the_default_base_and_other_branches(stage):
    def is_other(*refs):
        return [stage.wait(stage.timelines.is_other_branch(str(stage.project), ref)) for ref in refs]

    assert stage.wait(stage.timelines.default_base(str(stage.project))) is None
    stage.sh("git clone -q . ../remote; git remote add origin ../remote; git fetch -q; git tag v1")
    stage.sh("git branch -qu origin/main; git branch work; sleep 0.03")

    assert stage.wait(stage.timelines.default_base(str(stage.project))) == "origin/main"
    assert is_other("work") == [True]
    assert not any(is_other("main", "origin/main", "HEAD", "v1", "work~0", "nowhere", "--all"))
    stage.sh("git checkout -q work; sleep 0.03")
    assert is_other("work", "main", "origin/main") == [False, True, True]


def ask_until_no_process_starts(ask):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        with mock.patch.object(subprocess, "Popen", wraps=subprocess.Popen) as started:
            answer = ask()
            time.sleep(0.03)
        if not started.called:
            return answer
    raise AssertionError("git is still run for every question")


@pytest.mark.parametrize("watcher", ["native", "portable"])
def test_a_repeated_range_starts_no_process_and_is_never_stale(watcher):
    with Stage(watcher=watcher) as stage:
        stage.commit({"a.txt": "a\n", "b.txt": "b\n", ".gitignore": "build/\n*.log\n"})
        stage.sh(
            "git branch base; echo 1 >> a.txt; echo 1 >> b.txt; mkdir build d; echo > build/x; echo > y.log"
        )
        root, timelines = str(stage.project), stage.timelines

        def ask():
            stage.wait(timelines.default_base(root))
            stage.wait(timelines.is_other_branch(root, "base"))
            since(stage, "base", "HEAD")
            return since(stage, "base")

        first = ask_until_no_process_starts(ask)
        stage.sh("echo 2 >> b.txt")
        assert ask().files[0] is first.files[0]
        assert not list(stage.state.rglob("timeline.db"))
        for script, expected in [
            ("echo c > d/c.txt", "a.txt b.txt d/c.txt"),
            ("echo c.txt > d/.gitignore", "a.txt b.txt d/.gitignore"),
            ("rm d/.gitignore; mkdir -p .git/info; echo d > .git/info/exclude", "a.txt b.txt"),
            ("git add -f y.log", "a.txt b.txt y.log"),
            ("git reset -q y.log", "a.txt b.txt"),
            ("git add -f build/x; git commit -qam All", "a.txt b.txt build/x"),
            ("git branch -f base", ""),
            ("echo more >> build/x; echo e > e.txt", "build/x e.txt"),
            ("echo e.txt > ../ignore; git config --global core.excludesFile $PWD/../ignore", "build/x"),
            ("git checkout -q .; git branch -f base HEAD~; git pack-refs --all", "a.txt b.txt build/x"),
        ]:
            ask_until_no_process_starts(ask)
            stage.sh(script)
            assert " ".join(summary(ask())) == expected, script


def test_a_range_with_nested_repositories_is_cached_too():
    with Stage() as stage:
        stage.commit({"a.txt": "a\n", "d/b.txt": "b\n"})
        stage.sh("git clone -q . ../lib; git submodule -q add ../lib sub; git commit -qm Sub; git init -q d")
        ask_until_no_process_starts(lambda: since(stage, "HEAD"))
        stage.sh("echo inner >> sub/a.txt; mv d nested")

        assert summary(since(stage, "HEAD")) == {"nested/b.txt": "", "sub/a.txt": "+inner"}


@pytest.mark.parametrize("head", [None, "HEAD"])
def test_a_file_moved_into_an_excluded_folder_is_still_deleted(stage, head):
    stage.sh("mkdir vendor; git mv b.txt vendor; git commit -qm Move")
    changes = since(stage, "HEAD~", head, exclude=("vendor",))

    assert summary(changes) == {"b.txt": "-red -green -blue"}
    assert [(entry.path, entry.excluded) for entry in changes.left_out] == [("vendor/b.txt", True)]


def test_a_local_branch_named_like_the_remotes_is_not_the_default_base(stage):
    stage.sh("git clone -q . ../remote; git remote add origin ../remote; git fetch -q")
    stage.sh("git checkout -qb origin/main; echo more >> b.txt; git commit -qam More")
    base = stage.wait(stage.timelines.default_base(str(stage.project)))

    assert summary(since(stage, base)) == {"b.txt": "+more"}


def test_many_lfs_files_are_named_alike_on_disk_and_in_a_commit(stage):
    content = hashlib.sha256(b"\0").hexdigest()
    stage.write("../pointer", f"version https://git-lfs.github.com/spec/v1\noid sha256:{content}\nsize 1\n")
    stage.sh("git config --global filter.lfs.clean 'cat >/dev/null; cat ../pointer'")
    stage.commit({".gitattributes": "*.png filter=lfs\n"} | {f"{n}.png": b"\0" for n in range(22)})

    assert digests(since(stage, "HEAD~", "HEAD")) == digests(since(stage, "HEAD~"))


def test_a_worktrees_git_file_is_no_change():
    with Stage() as stage:
        stage.commit({"a.txt": "a\n"})
        stage.sh("git worktree add -q ../linked")

        def ask():
            return stage.wait(stage.timelines.range_changes(str(stage.root / "linked"), "HEAD", Scope()))

        ask_until_no_process_starts(ask)
        stage.sh("chmod -R g+w ../linked")

        assert ask().empty


@pytest.mark.parametrize("script", ["rm -r out", "rm out/*"])
def test_a_gap_ends_when_its_crowded_folder_is_cleared(script):
    with Stage() as stage:
        stage.patch("workspace.tree.MAX_UNTRACKED_FILES", 10)
        stage.commit({"a.txt": "a\n"})
        stage.sh("mkdir out; touch out/{1..30}")
        assert list(digests(ask_until_no_process_starts(lambda: since(stage, "HEAD")))) == ["out/"]
        stage.sh(script)

        assert since(stage, "HEAD").empty


def test_a_file_that_was_untracked_and_ignored_is_deleted_as_in_the_commit():
    with Stage() as stage:
        stage.commit({"d/.env": "K=1\n", "d/local.json": "{}\n"})
        stage.sh("git rm -qr --cached d; git commit -qm Untrack")
        assert ask_until_no_process_starts(lambda: since(stage, "HEAD~")).empty
        stage.sh("printf '*.json\\n.env\\n' > d/.gitignore; echo private >> d/local.json")
        on_disk, committed = since(stage, "HEAD~"), since(stage, "HEAD~", "HEAD")

        assert summary(on_disk) == {"d/.gitignore": "+*.json +.env", "d/local.json": "-{}"}
        assert digests(on_disk) == digests(committed) == {"d/.env": "deleted"}


def test_a_tracked_but_ignored_file_in_conflict_is_not_deleted(stage):
    stage.sh("echo 1 > x.log; git add -f x.log; git commit -qm 1; git checkout -qb work; echo 2 > x.log")
    stage.sh("git commit -qam 2; git checkout -q main; echo 3 > x.log; git commit -qam 3; ! git merge work")

    assert [file.status for file in since(stage, "HEAD").files] == ["modified"]
