"""What became of briefed files, and who owns which lines."""

import time

import pytest

from handoff_review.changes.model.change_set import PERSON
from handoff_review.changes.model.versions import Hidden
from handoff_review.sessions.model.events import CallEnded, SessionEnded, SessionStarted
from tests.changes.conftest import NUMBERS
from tests.changes.stage import Actor


def since(stage, at, *paths):
    return stage.wait(stage.timelines.since_briefed(str(stage.project), dict.fromkeys(paths, at)))


def owners(stage, path="a.txt"):
    found = stage.wait(stage.timelines.line_owners(str(stage.project), [path]))[path]
    return {owner: " ".join(sorted(texts)) for owner, texts in found.items()}


def with_upstream_change(stage):
    stage.sh("git checkout -qb upstream; sed -i.bak s/ten/TEN/ a.txt; rm *.bak; git commit -qam Up")
    stage.sh("git checkout -q main")


def test_briefed_files_are_followed_through_anyones_changes(stage):
    a, b = stage.session("A"), stage.session("B")
    a.runs("sed -i s/one/first/ a.txt; echo new > c.txt; echo same > d.txt; mv b.txt e.txt")
    at = a.changes().taken_at
    stage.write("a.txt", "by hand\n")
    b.runs("mv c.txt moved.txt")
    found = since(stage, at, "a.txt", "b.txt", "c.txt", "d.txt")

    assert {
        path: (file.now.path, file.text, file.moved_base, file.others) for path, file in found.items()
    } == {
        "a.txt": ("a.txt", "by hand\n", None, ("",)),
        "b.txt": ("b.txt", None, None, ()),
        "c.txt": ("moved.txt", "new\n", None, ("B",)),
        "d.txt": ("d.txt", "same\n", None, ()),
    }


def test_briefed_files_need_no_timeline(stage):
    at = time.time()
    assert since(stage, at, "b.txt")["b.txt"].now.hidden is None
    stage.sh("sleep 0.03; printf '\\0' > b.txt")
    found = since(stage, at, "a.txt", "b.txt", "gone.txt", "../home/.gitconfig")

    assert (found["a.txt"].text, found["a.txt"].others) == (NUMBERS, ())
    assert (found["b.txt"].now.hidden, found["b.txt"].others) == (Hidden.BINARY, ("",))
    assert not found["gone.txt"].now.exists
    assert found["../home/.gitconfig"].text is None


def test_what_a_rebase_brings_is_told_from_what_is_written(stage):
    with_upstream_change(stage)
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    at = a.changes().taken_at
    a.runs("git commit -qam Mine")
    assert since(stage, at, "a.txt")["a.txt"].moved_base is None
    stage.sh("git rebase -q upstream")
    rebased = since(stage, at, "a.txt")["a.txt"]
    assert rebased.moved_base == rebased.text == NUMBERS.replace("one", "ONE").replace("ten", "TEN")

    stage.write("a.txt", rebased.text.replace("five", "eval"))
    assert since(stage, at, "a.txt")["a.txt"].moved_base == rebased.text


def test_an_edit_that_is_committed_and_rebased_unseen_is_not_in_the_moved_base(stage):
    with_upstream_change(stage)
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    at = a.changes().taken_at
    stage.write("a.txt", stage.read("a.txt").replace("five", "eval"))
    stage.sh("git commit -qam Mine; git rebase -q upstream")
    file = since(stage, at, "a.txt")["a.txt"]

    assert "eval" in file.text
    assert file.moved_base == file.text.replace("eval", "five")


def test_a_merge_into_a_file_that_no_session_touched(stage):
    with_upstream_change(stage)
    stage.session().runs("sleep 1.1")  # the reflog's times are whole seconds
    at = time.time()
    stage.sh("git merge -q upstream")
    found = since(stage, at, "a.txt", "b.txt")
    assert [file.moved_base for file in found.values()] == [NUMBERS.replace("ten", "TEN"), None]

    stage.sh("echo eval >> a.txt")
    assert since(stage, at, "a.txt")["a.txt"].moved_base == NUMBERS.replace("ten", "TEN")


def test_lines_belong_to_a_session_or_the_person_or_nobody(stage):
    stage.sh("echo baseline >> a.txt")
    a, b = stage.session("A"), stage.session("B")
    a.replaces("a.txt", "one", "café")
    stage.saves("a.txt", stage.read("a.txt").replace("three", "saved"))
    with a.running(), b.running():
        stage.sh("echo uncertain >> a.txt")
    stage.write("a.txt", stage.read("a.txt").replace("five", "idle"))
    assert owners(stage) == {"A": "café one", PERSON: "five idle saved three"}

    stage.saves("a.txt", stage.read("a.txt").replace("café", "  café"))
    assert owners(stage) == {"A": "one", PERSON: "five idle saved three"}
    assert owners(stage, "b.txt") == {}


def test_what_changes_while_nobody_watches_is_not_the_persons(stage):
    stage.session().runs("true")
    stage.restart(lambda: stage.sh("echo unseen >> a.txt"))
    assert owners(stage) == {}
    stage.sh("echo seen >> a.txt")
    assert owners(stage) == {PERSON: "seen"}

    Actor(stage, "B", stage.project).does(SessionStarted(resumed=True))  # it has worked here without hooks
    assert owners(stage) == {}


def test_what_a_background_job_may_have_written_is_not_the_persons(stage):
    a, b = stage.session("A"), stage.session("B")
    a.runs("true &")
    stage.sh("echo job >> a.txt")
    a.does(SessionEnded())
    b.runs("true && true 2>&1")
    stage.sh("echo byhand >> a.txt")
    b.does(CallEnded(b.begins("npm run watch"), succeeded=None))
    stage.sh("echo watcher >> a.txt")

    assert owners(stage) == {PERSON: "byhand"}


def test_a_save_doesnt_claim_what_a_background_job_wrote(stage):
    stage.session().runs("true &")
    stage.sh("echo job >> a.txt")
    stage.types("a.txt", stage.read("a.txt"))  # the editor reloads it
    stage.wait(stage.timelines.authors_of(str(stage.project), "b.txt"))  # waits for the worker
    stage.saves("a.txt", stage.read("a.txt").replace("one", "saved"))

    assert owners(stage) == {PERSON: "one saved"}


def test_a_background_job_is_remembered_if_the_hub_restarts_during_its_command(stage):
    a = stage.session()
    call = a.begins("nohup make watch &")
    stage.restart()
    a.does(CallEnded(call, True))
    stage.sh("echo job >> a.txt")

    assert owners(stage) == {}


@pytest.mark.parametrize(
    "bring", ["git diff main side | git apply", "git checkout side -- a.txt; git worktree remove ../side"]
)
def test_lines_that_the_person_brings_from_an_agents_worktree_are_not_the_persons(stage, bring):
    stage.session("here")
    stage.sh("git worktree add -q ../side")
    a, b = stage.session("A", stage.root / "side"), stage.session("B", stage.root / "side")
    a.replaces("a.txt", "one", "ONE")
    with a.running(), b.running():
        stage.sh("echo uncertain >> a.txt; git commit -qam Work", a.cwd)
    stage.sh(f"{bring}; echo byhand >> a.txt")

    assert owners(stage) == {PERSON: "byhand"}
