"""What is stored, kept open and waited for."""

import gc
import os
import sqlite3
import threading
import time
from contextlib import closing

import psutil
import pytest

from handoff_review.changes.model.owners import HOOK_DELAY_SECONDS
from handoff_review.changes.record import recorder
from handoff_review.sessions.model.events import CallEnded
from tests.changes.stage import Stage
from tests.support.waiting import wait_until


@pytest.fixture
def stage():
    with Stage() as stage:
        stage.commit({"a.txt": "one\n", "b.txt": "red\n"})
        yield stage


@pytest.mark.slow
def test_the_store_does_not_grow_with_what_the_person_reruns(stage):
    def rerun() -> None:
        stage.write("n.ipynb", f"{stage.read('n.ipynb').split()[0]}\n{os.urandom(600_000).hex()}\n")

    stage.commit({"n.ipynb": "source\noutput\n"})
    a = stage.session()
    a.replaces("n.ipynb", "source", "mine")
    for _ in range(12):
        rerun()
        a.runs("ls")

    assert a.diff() == {"n.ipynb": "-source +mine"}
    assert sum(file.stat().st_size for file in stage.state.rglob("timeline.db*")) < 4 * 600_000
    assert a.changes(include=("n.ipynb",)).files[0].before == "source\noutput\n"


@pytest.mark.slow
def test_a_files_history_stays_short_however_many_turns_change_it(stage):
    stage.patch("changes.record.thinning.RECENT_STEPS", 5)
    a, b = stage.session("A"), stage.session("B")
    b.replaces("a.txt", "one\n", "one\ntheirs\n")
    for turn in range(40):
        taken_at = a.changes().taken_at
        a.writes("a.txt", stage.read("a.txt") + f"{turn}\n")

    assert a.diff() == {"a.txt": " ".join(f"+{turn}" for turn in range(40))}
    assert a.diff(since=taken_at) == {"a.txt": "+39"}
    assert b.diff() == {"a.txt": "+theirs"}
    with closing(sqlite3.connect(next(stage.state.rglob("timeline.db")))) as database:
        assert database.execute("SELECT count(*) FROM steps").fetchone()[0] < 15


@pytest.mark.slow
def test_few_timelines_stay_open_and_none_that_is_removed_or_idle(stage):
    def held() -> tuple[int, int]:
        stage.wait(stage.timelines.tick())
        return psutil.Process().num_fds(), sum(
            t.name.startswith(("timeline", "inotify")) for t in threading.enumerate()
        )

    stage.patch("changes.workers._MOST_TIMELINES", 2)
    gc.collect()  # else what earlier tests left could close its files halfway
    files, threads = held()
    sessions = []
    for n in range(8):
        stage.sh(f"git worktree add -q ../side{n}")
        sessions.append(stage.session(str(n), stage.root / f"side{n}"))
        sessions[-1].replaces("a.txt", "one", "ONE")
    wait_until(lambda: held()[0] <= files + 2 * 6, "the oldest to close")
    assert sessions[0].diff() == {"a.txt": "-one +ONE"}
    stage.sh("rm -r ../side*")
    wait_until(lambda: held() == (files, threads), "the removed to close")
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    stage.patch("changes.workers._IDLE_SECONDS", 0)
    wait_until(lambda: held() == (files, threads), "the idle to close")

    assert a.diff() == {"a.txt": "-one +ONE"}


def test_doctor_notices_a_hub_that_runs_out_of_files(stage):
    assert not stage.timelines.health()
    stage.patch("changes.health.resource.getrlimit", lambda _: (psutil.Process().num_fds() + 1,) * 2)

    assert [check.ok for check in stage.timelines.health()] == [False]


@pytest.mark.slow
@pytest.mark.parametrize("held_up", ["read_files", "find_updates"])
def test_no_hook_waits_out_a_large_change_and_no_line_is_lost(stage, held_up):
    a, b = stage.session("A"), stage.session("B")
    a.runs("true")
    gate, work = threading.Event(), getattr(recorder, held_up)
    call = a.begins("./generate")
    stage.patch("changes.record.recorder.MANY_FILES", 25)
    stage.patch("changes.record.calls._RECENT_SECONDS", 60)
    stage.patch(f"changes.record.recorder.{held_up}", lambda *given: gate.wait(60) and work(*given))
    stage.sh("for n in {1..30}; do echo $n > $n.c; done")
    a.does(CallEnded(call, True))
    b.replaces("b.txt", "red", "RED")
    b.writes("30.c", "30\nmore\n")
    a.replaces("a.txt", "one", "ONE")
    time.sleep(0.02)  # a file's time lags the clock
    b.replaces("a.txt", "ONE\n", "ONE\ntwo\n")
    gate.set()

    both = {"a.txt": "-one +ONE +two ?"}
    built, edited = ("+30 +more ?", "+30 +more ?") if held_up == "read_files" else ("+30", "+more")
    assert a.diff() == {f"{n}.c": f"+{n}" for n in range(1, 30)} | both | {"30.c": built}
    assert b.diff() == both | {"b.txt": "-red +RED", "30.c": edited}


@pytest.mark.slow
def test_a_command_that_ran_during_a_large_change_keeps_a_line_that_another_wrote_beside(stage):
    a, b = stage.session("A"), stage.session("B")
    a.runs("true")
    gate, work = threading.Event(), recorder.read_files
    call = b.begins("./generate")
    stage.patch("changes.record.recorder.MANY_FILES", 25)
    stage.patch("changes.record.calls._RECENT_SECONDS", 0)
    stage.patch("changes.record.recorder.read_files", lambda *given: gate.wait(60) and work(*given))
    stage.sh("for n in {1..30}; do echo $n > $n.c; done; echo built >> a.txt")
    b.does(CallEnded(call, True))
    a.runs("echo mine >> a.t?t")
    time.sleep(2 * HOOK_DELAY_SECONDS)
    b.replaces("a.txt", "one", "ONE")
    gate.set()

    assert "+mine" in a.diff()["a.txt"]
