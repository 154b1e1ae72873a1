"""Sessions that look as if one came from the other, and are unrelated."""

import os
import subprocess
import sys
import time
import uuid
from dataclasses import replace

from handoff_review.agents.claude import forks
from handoff_review.agents.codex import parents as codex
from handoff_review.sessions.model.parents import last_in_process
from handoff_review.sessions.model.session import Activity, Session, Traits


def session(key: str, started: float, **traits) -> Session:
    return Session(key, "any", "/shop", "/shop", started, started, traits=Traits(**{"pid": 7, **traits}))


def test_one_that_worked_on_beside_the_new_session_is_no_parent_once_it_has_ended():
    old, new = replace(session("old", 100), activity=Activity.ENDED), session("new", 200)
    assert last_in_process(new, [replace(old, last_activity=200.5)]) == "old"
    assert last_in_process(new, [replace(old, last_activity=230)]) is None


def test_a_codex_window_that_has_just_closed_is_not_the_one_that_was_cleared(monkeypatch, tmp_path):
    monkeypatch.setattr(codex, "_windows_in", lambda _folder: 1)
    now = time.time()
    key = str(uuid.UUID(f"{int(now * 1000):012x}".ljust(32, "0")))
    new = session(key, now, address={"home": str(tmp_path)})
    cleared = replace(session("cleared", now - 300), last_used=now - 200)
    later = replace(session("later", now - 100), last_used=now - 20)
    assert codex.cleared_on_shared_server(new, [cleared, later]) is None
    assert codex.cleared_on_shared_server(new, [cleared, replace(later, joined="cleared")]) == "later"


def test_a_claude_fork_is_not_of_a_window_that_was_used_after_it_began(tmp_path):
    def used(key: str, at: float, row: str = "{}") -> None:
        (file := tmp_path / f"{key}.jsonl").write_text(row + "\n")
        os.utime(file, (at, at))

    others = [session("other", 50, transcript=str(tmp_path / "other.jsonl"))]
    command = [sys.executable, "-Sc", "import sys; print(flush=True); sys.stdin.read()", "--continue"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as claude:
        claude.stdout.readline()
        fork = session("fork", 200, pid=claude.pid, transcript=str(tmp_path / "fork.jsonl"))
        used("other", 100)
        assert forks.parent_of(fork, others) == "other"
        used("from-before-setup", 150)
        used("other", 210)
        assert forks.parent_of(fork, others) is None
