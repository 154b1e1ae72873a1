"""Git ranges and revisions."""

import time

import pytest

from handoff_review.changes.model.change_set import Scope
from handoff_review.refusal import Code, Refusal
from tests.changes.conftest import NUMBERS
from tests.changes.stage import summary


def since(stage, base, **scope):
    return stage.wait(stage.timelines.range_changes(str(stage.project), base, Scope(**scope)))


def test_a_range_runs_from_the_merge_base_to_the_working_tree(stage):
    stage.sh("git clone -q . ../lib; git submodule -q add ../lib sub; git commit -qm Sub; git branch work")
    stage.sh("echo upstream >> b.txt; git commit -qam Upstream; git checkout -q work; git mv a.txt z.txt")
    stage.sh("git commit -qm Move; echo dirty >> z.txt; echo new > c.txt; echo x > run.log; echo K=1 > .env")
    stage.sh("cd sub; echo inner >> b.txt; git commit -qam Inner")
    changes = since(stage, "main")

    assert summary(changes) == {"c.txt": "+new", "sub/b.txt": "+inner", "z.txt": "+dirty"}
    assert [entry.path for entry in changes.left_out] == [".env"]
    assert list(summary(since(stage, "main", exclude=("sub", "*.txt")))) == []
    base = stage.wait(stage.timelines.resolve(changes.workspace, "main"))
    assert base == stage.sh("git rev-parse main~").strip()
    assert stage.wait(stage.timelines.read_at(changes.workspace, base, "a.txt")) == NUMBERS
    assert stage.wait(stage.timelines.head(changes.workspace)) == (
        "work",
        stage.sh("git rev-parse @").strip(),
    )


def test_a_range_is_the_same_with_a_timeline_to_save_the_scan(stage):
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


def test_a_revision_takes_in_anyones_changes_to_the_briefed_files(stage):
    a, b = stage.session("A"), stage.session("B")
    a.runs("sed -i s/one/first/ a.txt; echo new > c.txt; echo same > d.txt")
    briefed = a.changes()
    stage.sh("sed -i.bak s/first/byhand/ a.txt; rm a.txt.bak; echo unrelated >> b.txt")
    b.runs("mv c.txt moved.txt")
    a.writes("e.txt", "later\n")
    texts = {file.path: file.after for file in briefed.files}
    revision = stage.wait(stage.timelines.revision(a.workspace, "A", Scope(briefed.taken_at), texts))

    assert summary(revision) == {"a.txt": "-first +byhand", "e.txt": "+later", "moved.txt": ""}
    assert [file.others for file in revision.files] == [("",), (), ("B",)]


@pytest.mark.parametrize("has_timeline", [False, True])
def test_stray_writes_since_a_moment(stage, has_timeline):
    a = stage.session() if has_timeline else None
    stage.sh("echo older >> a.txt; sleep 0.03")
    moment = time.time()
    stage.sh("sleep 0.03; rm b.txt; echo stray > c.txt; echo x > run.log")
    if a:
        a.writes("d.txt", "mine\n")

    assert stage.wait(stage.timelines.written_since(str(stage.project), moment)) == ["b.txt", "c.txt"]


def test_a_revision_needs_no_timeline(stage):
    briefed = {"a.txt": NUMBERS, "b.txt": "red\n", "gone.txt": "old\n"}
    revision = stage.wait(stage.timelines.revision(str(stage.project), None, Scope(), briefed))

    assert summary(revision) == {"b.txt": "+green +blue", "gone.txt": "-old"}
