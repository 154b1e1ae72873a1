"""Each row of the owner table."""

import time

import pytest

from handoff_review.sessions.model.events import (
    CallEnded,
    CallKind,
    CallStarted,
    CallWaiting,
    Prompted,
    SessionStarted,
    TurnEnded,
)
from tests.changes.stage import Actor, Stage, lines
from tests.support.waiting import wait_until


def test_older_uncommitted_work_is_context(stage):
    stage.sh("sed -i.bak s/two/TWO/ a.txt")
    a = stage.session()
    a.replaces("a.txt", "three", "THREE")
    a.runs("sed -i s/red/RED/ b.txt; echo new > c.txt")

    assert a.diff() == {"a.txt": "-three +THREE", "b.txt": "-red +RED", "c.txt": "+new"}
    assert "\n TWO\n" in a.changes().files[0].patch
    assert (stage.without(a.changes()) / "a.txt").read_text().split()[:3] == ["one", "TWO", "three"]
    assert stage.announced[-1] == str(stage.project)


def test_two_sessions_and_a_person_share_one_file(stage):
    a, b, idle = stage.session("A"), stage.session("B"), stage.session("C")
    a.replaces("a.txt", "two\n", "two\nfromA\n")
    b.replaces("a.txt", "three\n", "fromB\n")
    stage.write("a.txt", "byhand\n" + stage.read("a.txt"))
    a.runs("sed -i /four/d a.txt")

    assert a.diff() == {"a.txt": "+fromA -four"}
    assert b.diff() == {"a.txt": "-three +fromB"}
    assert idle.changes().empty
    assert stage.wait(stage.timelines.authors_of(a.workspace, "a.txt")) == ["A", "B"]


@pytest.mark.parametrize(
    ("today", "without"),
    [
        ("a = 5\nb = a + 2\n", "a = 5\nb = a + 1\n"),
        ("a = 1\nc = 0\nb = a + 2\n", "a = 1\nc = 0\nb = a + 1\n"),
        ("import c\na = 5\nb = a + 2\n", "import c\na = 5\nb = a + 1\n"),
        ("a=1\nb=a+2\n", "a=1\nb = a + 1\n"),
    ],
)
def test_an_edit_above_the_sessions_line_stays_above_it(stage, today, without):
    stage.commit({"m.py": "a = 1\nb = a + 1\n"})
    a = stage.session()
    a.replaces("m.py", "a + 1", "a + 2")
    stage.write("m.py", today)

    assert (stage.without(a.changes()) / "m.py").read_text() == without


def test_a_plain_folder_works_the_same(folder):
    folder.write("a.txt", lines("one two"))
    a = folder.session()
    a.runs("sed -i s/one/ONE/ a.txt; mkdir sub node_modules; echo x > node_modules/x.js")
    a.cwd = folder.project / "sub"
    a.runs("echo new > c.txt")

    assert a.diff() == {"a.txt": "-one +ONE", "sub/c.txt": "+new"}
    assert folder.wait(folder.timelines.workspace_of(str(a.cwd))) == str(folder.project)
    assert not (folder.project / ".git").exists()


def test_an_edit_tool_owns_only_its_path(stage):
    a = stage.session()
    with a.running(editing="a.txt"):
        stage.sh("echo mine >> a.txt; echo stray >> b.txt")

    assert a.diff() == {"a.txt": "+mine"}
    assert "nobody" in a.left_out()["b.txt"]
    assert a.diff(include=("b.txt",), exclude=("a.*",)) == {"b.txt": "+stray"}


def test_an_edit_tool_beats_a_running_command(stage):
    a, b = stage.session("A"), stage.session("B")
    with a.running("cat a.txt"):
        b.replaces("a.txt", "one", "ONE")

    assert (a.diff(), b.diff()) == ({}, {"a.txt": "-one +ONE"})


def test_of_two_commands_the_one_that_names_the_path_owns_it(stage):
    a, b = stage.session("A"), stage.session("B")
    with a.running("sed -i s/x/y/ ./a.txt"), b.running("cat other/a.txt a.txt.orig"):
        stage.sh("echo named >> a.txt; echo unnamed >> b.txt")

    assert a.diff() == {"a.txt": "+named", "b.txt": "+unnamed ?"}
    assert b.diff() == {"b.txt": "+unnamed ?"}


def test_parallel_calls_of_one_session_are_certain_and_waiting_is_not_running(stage):
    a = stage.session()
    a.does(CallStarted("task", "Task", CallKind.WAIT))
    stage.sh("echo byhand >> b.txt")
    with a.running("make one"), a.running("make two"):
        stage.sh("echo built >> a.txt")
    a.does(CallEnded("task"))

    assert a.diff() == {"a.txt": "+built"}


def test_a_long_command_is_certain_only_of_paths_that_it_names(stage):
    a = stage.session()
    call = a.begins("./generate a.txt")
    stage.sh("echo named >> a.txt; echo unnamed >> b.txt")
    a.does(CallEnded(call), time.time() + 11)

    assert a.diff() == {"a.txt": "+named", "b.txt": "+unnamed ?"}


def test_a_call_with_no_end_closes_with_the_turn(stage):
    a = stage.session()
    a.begins("make")
    stage.sh("echo during >> a.txt")
    a.does(TurnEnded(interrupted=True))
    stage.sh("echo after >> b.txt")

    assert a.diff() == {"a.txt": "+during ?"}


@pytest.mark.parametrize(("succeeded", "after"), [(None, {}), (False, {}), (True, {"b.txt": "+after"})])
def test_an_end_that_follows_an_interrupt_stretches_only_a_call_that_outlived_it(stage, succeeded, after):
    a = stage.session()
    call = a.begins("make")
    a.does(TurnEnded(interrupted=True))
    stage.sh("echo after >> b.txt")
    a.does(CallEnded(call, succeeded))

    assert a.diff() == after


def test_a_call_that_ends_after_a_typed_ahead_prompt_was_running_all_along(stage):
    a = stage.session()
    with a.running("make"):
        a.does(Prompted("And also"))
        stage.sh("echo first >> a.txt")
        a.changes()
        stage.sh("echo second >> b.txt")

    assert a.diff() == {"a.txt": "+first", "b.txt": "+second"}


def test_time_at_a_permission_prompt_is_not_running(stage):
    a = stage.session()
    call = a.begins("make")
    a.does(CallWaiting())
    stage.sh("echo byhand >> b.txt")
    time.sleep(0.4)  # the person decides
    approved = time.time()
    stage.sh("echo built >> a.txt")
    assert a.diff() == {}
    a.does(CallEnded(call, True, ran_seconds=time.time() - approved))

    assert a.diff() == {"a.txt": "+built"}


def test_an_edit_by_hand_at_the_prompt_is_parted_from_the_commands_to_the_same_file():
    with Stage() as stage:
        stage.patch("changes.worker._POLL_SECONDS", 0.01)
        stage.commit({"a.txt": "one\n"})
        a = stage.session()
        call = a.begins("make")
        a.does(CallWaiting())
        stage.announced.clear()
        stage.sh("echo byhand >> a.txt")
        wait_until(lambda: stage.announced, "a look")
        stage.sh("sleep 0.4; echo built >> a.txt")
        a.does(CallEnded(call, True, ran_seconds=time.time() - (stage.project / "a.txt").stat().st_ctime))

        assert a.diff() == {"a.txt": "+built"}


def test_a_prompt_whose_answer_we_never_learn_leaves_doubt(stage):
    a = stage.session()
    with a.running("./generate a.txt"):
        a.does(CallWaiting())
        stage.sh("echo named >> a.txt; echo unnamed >> b.txt")

    assert a.diff() == {"a.txt": "+named", "b.txt": "+unnamed ?"}


def test_a_denied_edit_owns_nothing(stage):
    a = stage.session()
    call = a.begins(editing="a.txt")
    a.does(CallWaiting())
    stage.sh("echo byhand >> a.txt")
    a.does(CallEnded(call, False, ran_seconds=0))

    assert a.changes().empty


def test_changes_made_after_a_hook_gave_up_are_uncertain(stage):
    a = stage.session()
    started = time.time()
    stage.sh("echo unseen >> a.txt")
    ended = time.time()
    a.changes()
    call = a.begins("make", at=started, late=True)
    a.does(CallEnded(call), ended, late=True)

    assert a.diff() == {"a.txt": "+unseen ?"}


def test_a_session_that_began_before_the_baseline_has_a_gap(stage):
    a = Actor(stage, "A", stage.project)
    started = time.time()
    stage.sh("echo unseen >> a.txt")
    a.does(CallEnded(a.begins("make", at=started, late=True)), late=True)

    assert a.diff() == {"a.txt": "+unseen ?"}
    assert "gap" in a.left_out()["."]


def test_a_resumed_session_that_we_never_saw_has_a_gap(stage):
    a = Actor(stage, "A", stage.project)
    a.does(SessionStarted(resumed=True))
    changes = a.changes()

    assert not changes.empty
    assert a.changes(since=changes.taken_at).empty


def test_a_call_whose_start_we_missed_is_uncertain(stage):
    a = stage.session()
    stage.sh("echo unseen >> a.txt")
    a.does(CallEnded("lost", True))

    assert a.diff() == {"a.txt": "+unseen ?"}


def test_a_save_during_a_command_is_the_persons(stage):
    a = stage.session()
    with a.running("make"):
        stage.saves("b.txt", lines("red typed"))
        stage.sh("echo built >> a.txt")

    assert a.diff() == {"a.txt": "+built"}


@pytest.mark.parametrize("halfway", [": > b.txt", "rm b.txt"])
def test_a_look_in_the_middle_of_a_save_takes_no_lines_away(stage, halfway):
    stage.patch("changes.record.recorder._ONE_WRITE_SECONDS", 60)
    a = stage.session()
    a.replaces("b.txt", "red", "RED")
    with a.running("make"):
        stage.sh(halfway)
        a.changes()
        stage.saves("b.txt", lines("RED green blue typed"))

    assert a.diff() == {"b.txt": "-red +RED"}


def test_a_late_save_corrects_the_owner(stage):
    a = stage.session()
    with a.running("make"):
        stage.write("b.txt", lines("red formatted"))
    assert list(a.diff()) == ["b.txt"]
    stage.types("b.txt", lines("red formatted"))
    stage.saved("b.txt", lines("red formatted"))

    assert a.diff() == {}


def test_an_editor_that_reloads_and_saves_takes_nothing_over(stage):
    a = stage.session()
    stage.types("b.txt", stage.read("b.txt"))
    with a.running("make"):
        stage.sh("echo built >> b.txt")
        stage.types("b.txt", stage.read("b.txt"))
        stage.wait(stage.timelines.authors_of(a.workspace, "b.txt"))
        stage.saves("b.txt", stage.read("b.txt"))

    assert a.diff() == {"b.txt": "+built"}


def test_format_on_save_keeps_the_sessions_lines_in_and_the_rest_out(stage):
    a = stage.session()
    a.replaces("b.txt", "green\n", "green\nmine\n")
    stage.saves("b.txt", "  red\n  green\n  mine\n  blue\n")

    assert a.diff() == {"b.txt": "+  mine ?"}


def test_a_line_that_replaced_the_sessions_stays_in_uncertain(stage):
    a, b = stage.session("A"), stage.session("B")
    a.replaces("b.txt", "green", "mine")
    b.replaces("b.txt", "mine", "theirs")

    assert a.diff() == {"b.txt": "-green +theirs ?"}
    assert b.diff() == {"b.txt": "-mine +theirs"}


def test_a_change_undone_is_no_change(stage):
    a = stage.session()
    a.replaces("a.txt", "two", "TWO")
    a.replaces("a.txt", "TWO", "two")
    a.replaces("b.txt", "red", "RED")
    stage.sh("git checkout -q b.txt")
    a.runs("echo scratch > tmp.txt")
    a.runs("rm tmp.txt")

    assert a.changes().empty


def test_two_writes_of_one_size_within_a_clock_tick(stage):
    a, b = stage.session("A"), stage.session("B")
    for number in range(5):
        a.writes("n.txt", f"a{number}\n")
        b.writes("n.txt", f"b{number}\n")
        assert b.changes().files[0].after == f"b{number}\n"


def test_since_keeps_only_later_changes(stage):
    a = stage.session()
    a.replaces("a.txt", "one", "first")
    taken_at = a.changes().taken_at
    assert a.changes(since=taken_at).empty
    a.replaces("a.txt", "first", "second")

    assert a.diff(since=taken_at) == {"a.txt": "-first +second"}
    assert a.diff() == {"a.txt": "-one +second"}


def test_a_restart_loses_nothing_even_in_mid_call(stage):
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    stage.restart(lambda: stage.sh("echo byhand >> a.txt"))
    with a.running("make"):
        stage.restart(lambda: stage.sh("echo built >> b.txt"))

    assert a.diff() == {"a.txt": "-one +ONE", "b.txt": "+built"}


def test_a_committed_template_stays_shown_after_a_secret_file_was_made_from_it(stage):
    stage.commit({".env.example": "PORT=8000\n", ".gitignore": ".env\n"})
    stage.sh("cp .env.example .env")
    stage.session("B")
    time.sleep(0.02)  # a file's time lags the clock
    stage.sh("git worktree add -q ../side")
    a = stage.session("A", stage.root / "side")
    a.replaces(".env.example", "8000", "9000")

    assert a.diff() == {".env.example": "-PORT=8000 +PORT=9000"}
