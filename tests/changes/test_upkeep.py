"""Failures of git, the watcher and the store, and pruning."""

import asyncio
import errno
import os
import resource
import sys
import threading
import time
from pathlib import Path

import pytest

from handoff_review.refusal import Refusal
from handoff_review.sessions.model.events import CallEnded, CallKind, CallStarted
from tests.changes.stage import Actor, Stage


def details(stage) -> str:
    return " ".join(check.detail for check in stage.timelines.health())


def test_a_git_failure_is_an_error_and_loses_nothing(stage):
    a = stage.session()
    with pytest.raises(Refusal, match="bad config"), a.running("make"):
        stage.sh("echo mine >> a.txt; cp .git/config ..; echo '[' >> .git/config")
    with pytest.raises(Refusal):
        a.changes()
    assert not stage.timelines.health()[0].ok
    stage.sh("cp ../config .git/config")

    assert a.diff() == {"a.txt": "+mine ?"}


def test_a_damaged_store_is_a_gap(stage):
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    stage.restart(lambda: next(stage.state.glob("*/timeline.db")).write_bytes(b"rubbish" * 1000))
    a.replaces("b.txt", "red", "RED")

    assert a.diff() == {"b.txt": "-red +RED"}
    assert "gap" in a.left_out()["."]


def test_pruning_drops_what_only_other_sessions_need(stage):
    def stored() -> int:
        stage.restart()
        return sum(file.stat().st_size for file in stage.state.rglob("timeline.db*"))

    old = stage.session("old")
    for _ in range(4):
        old.writes("data.txt", os.urandom(100_000).hex())
    old.replaces("a.txt", "one", "ONE")
    kept = stage.session("kept")
    kept.replaces("a.txt", "ONE", "first")
    old.replaces("a.txt", "two", "TWO")
    before = stored()
    stage.wait(stage.timelines.forget(["old"]))

    assert kept.diff() == {"a.txt": "-ONE +first"}
    assert stored() < before / 2
    kept.runs("echo >> data.txt")
    assert kept.changes().files[1].removed == 1
    stage.wait(stage.timelines.forget(["kept"]))
    assert stored() == 0


@pytest.mark.parametrize("restart", [False, True])
def test_an_edit_while_the_store_cannot_grow_is_a_gap(stage, restart):
    a, b = stage.session("A"), stage.session("B")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(Refusal):
            a.begins(editing="a.txt")
        stage.write("a.txt", "mine\n")
        with pytest.raises(Refusal):
            a.does(CallEnded("call-0", True))
        with pytest.raises(Refusal):
            a.changes()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    if restart:
        stage.restart()
    (gap,) = [entry for entry in a.changes().left_out if entry.unseen_work]

    assert "gap" in gap.reason
    assert gap.digest
    assert b.changes().empty
    stage.restart()
    assert gap in a.changes().left_out


@pytest.mark.parametrize("others_stay", [False, True])
def test_a_session_that_starts_during_pruning_keeps_its_diff(stage, others_stay):
    places = [stage.root / f"clone{number}" for number in range(6)]
    for number, place in enumerate(places):
        stage.sh(f"git clone -q . {place}")
        stage.session(f"old{number}", place).replaces("a.txt", "one", "ONE")
        if others_stay:
            stage.session(f"kept{number}", place)

    async def start_calls_while_pruning():
        call = CallStarted("call", "Bash", CallKind.COMMAND)
        starts = (stage.timelines.observe("new", str(place), call, time.time()) for place in places)
        await asyncio.gather(stage.timelines.forget([f"old{number}" for number in range(6)]), *starts)

    stage.wait(start_calls_while_pruning())
    new = Actor(stage, "new", stage.project)
    for place in places:
        stage.write(place / "b.txt", "mine\n")
        assert [file.path for file in new.changes(place).files] == ["b.txt"]
        assert not new.changes(place).left_out


def test_many_edits_of_a_large_file_take_little_room(stage):
    text = "".join(f"{os.urandom(20).hex()}\n" for _ in range(10_000))
    a = stage.session()
    for number in range(20):
        text = text[: number * 20_000] + "edited\n" + text[number * 20_000 :]
        a.writes("large.txt", text)
    stage.restart()

    assert sum(file.stat().st_size for file in stage.state.rglob("timeline.db*")) < len(text)
    stage.sh("echo byhand >> large.txt")
    assert a.changes().files[0].before == "byhand\n"


def test_a_slow_workspace_delays_no_other(stage):
    stage.sh("git clone -q . ../other; mkfifo ../gate; echo 'a.txt filter=slow' > .gitattributes")
    stage.sh("git config --global filter.slow.smudge 'cat ../gate > /dev/null; cat'")
    a = stage.session("A")
    slow = threading.Thread(target=a.runs, args=["echo mine >> a.txt"])
    slow.start()
    with open(stage.root / "gate", "w"):  # opens once the checkpoint is held up in the filter
        b = stage.session("B", stage.root / "other")
        b.replaces("b.txt", "red", "RED")
        assert b.diff() == {"b.txt": "-red +RED"}
        stage.sh("git config --global --unset filter.slow.smudge")
    slow.join()

    assert a.diff() == {"a.txt": "+mine"}


def test_after_a_large_change_the_agent_waits_only_until_the_files_are_read(stage):
    stage.patch("changes.record.recorder._QUICK_TO_RECORD", 0)
    stage.sh("mkfifo ../gate; echo 'a.txt filter=slow' > .gitattributes")
    stage.sh("git config --global filter.slow.smudge 'cat ../gate > /dev/null; cat'")
    a = stage.session()
    a.runs("echo mine >> a.txt")
    with open(stage.root / "gate", "w"):  # the rest of the checkpoint is held up in the filter
        stage.sh("echo byhand >> a.txt; echo byhand >> b.txt; git config --global --unset filter.slow.smudge")

    assert a.diff() == {"a.txt": "+mine"}


@pytest.mark.parametrize("watcher", ["native", "portable"])
def test_the_watcher_follows_new_and_moved_folders_without_a_scan_each_time(watcher):
    with Stage(watcher=watcher) as stage:
        stage.commit({"src/a.txt": "one\n"})
        a = stage.session()
        a.runs("mkdir -p x/y/z; echo deep > x/y/z/d.txt; mv src lib")
        a.runs("rm -r x; mkdir -p x/y; echo again > x/y/e.txt")
        stage.patch("workspace.tree.WorkspaceTree.scan", None)
        a.runs("echo two >> lib/a.txt; echo more >> x/y/e.txt")

        assert a.diff() == {"lib/a.txt": "+two", "x/y/e.txt": "+again +more"}
        assert "Watched" in details(stage)


def test_files_that_became_ignored_cause_no_more_scans():
    with Stage() as stage:
        stage.commit({"a.txt": "one\n"})
        a = stage.session()
        a.runs("mkdir out; echo '*.o' > out/.gitignore")
        a.runs("echo out/ > .gitignore; rm -r out; sleep 0.05")
        a.runs("true")
        stage.patch("workspace.tree.WorkspaceTree.scan", None)
        a.runs("echo two >> a.txt")

        assert a.diff()["a.txt"] == "+two"


if sys.platform == "linux":

    def test_a_scan_takes_over_when_the_watcher_overflows():
        with Stage() as stage:
            stage.patch("workspace.watch.inotify.Inotify._read_continuously", lambda _: None)
            stage.commit({"a.txt": "one\n", ".gitignore": "*.o\n"})
            a = stage.session()
            queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
            with a.running("make"):
                stage.sh("touch 0.o 1.o")
                for number in range(queue + 1):
                    os.utime(stage.project / f"{number % 2}.o")
                stage.sh("echo lost >> a.txt; mkdir new")
            a.runs("echo later > new/b.txt")

            assert a.diff() == {"a.txt": "+lost", "new/b.txt": "+later"}
            assert "overflowed" in details(stage)

    def test_a_scan_takes_over_at_the_systems_limit():
        def refuse(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        with Stage() as stage:
            stage.commit({"a.txt": "one\n"})
            a = stage.session()
            a.runs("true")
            stage.patch("workspace.watch.inotify.Inotify._watch", refuse)
            a.runs("mkdir new; echo one > new/b.txt")
            a.runs("echo two >> new/b.txt")

            assert a.diff() == {"new/b.txt": "+one +two"}
            assert "limit" in details(stage)
