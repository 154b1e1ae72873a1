"""Whose lines a diff has when many work in one folder, and what others' work costs."""

import base64
import os
import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.changes import TimedSession
from bench.harness import Figure
from tests.changes.stage import changed_lines
from tests.support.hooked_session import HookedSession
from tests.support.world import World

SESSIONS, TURNS, TEST_SECONDS = 8, 3, 12
TEST_COMMANDS = ("pytest -q", "npm test 2>&1 | tail", "make test", "./run_tests.sh")


def append(world: World, path: str, line: str) -> None:
    with open(world.project / path, "a") as file:
        print(line, file=file)


def work(world: World, number: int, session: HookedSession) -> set[str]:
    """Edits by tool and by command, then a test run that records a snapshot. Returns its lines."""
    own, path = set(), f"module{number}.py"
    time.sleep(number * TEST_SECONDS / SESSIONS)
    for turn in range(TURNS):
        by_tool, by_command, snapshot = (f"{how}_{number}_{turn} = 1" for how in ("tool", "command", "test"))
        call = session.begin_call("Edit", file_path=str(world.project / path))
        append(world, path, by_tool)
        session.end_call(call)
        session.run(f"echo '{by_command}' >> {path}")
        call = session.begin_call("Bash", command=TEST_COMMANDS[number % len(TEST_COMMANDS)])
        time.sleep(TEST_SECONDS)
        if number == turn == 0:
            own.add(snapshot)
            append(world, "module0.snap", snapshot)
        session.end_call(call)
        own |= {by_tool, by_command}
    return own


def shared_folder() -> Iterator[Figure]:
    """The person's editor runs no language server."""
    with World() as world, ThreadPoolExecutor(SESSIONS) as threads:
        paths = [*(f"module{n}.py" for n in range(SESSIONS)), "notes.md", "main.py"]
        world.commit(dict.fromkeys(paths, "# Start\n"))
        sessions = [HookedSession(world) for _ in range(SESSIONS)]
        working = [threads.submit(work, world, *each) for each in enumerate(sessions)]
        dice, edits = random.Random(0), 0
        while not all(each.done() for each in working):
            append(world, dice.choice(paths), f"person_{(edits := edits + 1)} = 1")
            time.sleep(dice.uniform(1, 3))
        shown = foreign = missing = 0
        for session, own in zip(sessions, (each.result() for each in working), strict=True):
            files = world.handoff("diff", "--session", session.id)["files"]
            added = {line[1:] for file in files for line in changed_lines(file["patch"]) if line[0] == "+"}
            shown, foreign, missing = (
                shown + len(added),
                foreign + len(added - own),
                missing + len(own - added),
            )
    what = (
        f"{SESSIONS} sessions run {TEST_SECONDS} s tests while a person edits: others' lines in their diffs"
    )
    detail = f"{foreign} of {shown}; the person wrote {edits}"
    yield Figure(what, 100 * foreign / shown, "%", at_most=5, detail=detail)
    yield Figure("their own lines that are missing", missing, "lines", at_most=0)


def rerun_notebook() -> Iterator[Figure]:
    def notebook() -> str:
        return f'{{"cells": [{{"outputs": ["{base64.b64encode(os.urandom(3_000_000)).decode()}"]}}]}}\n'

    with World() as world:
        world.commit({"plots.ipynb": notebook()})
        session = HookedSession(world)
        for _ in range(60):
            world.write("plots.ipynb", notebook())
            session.run("ls")
        assert world.handoff("diff")["files"] == []
        size = sum(file.stat().st_size for file in (world.handoff_home / "timelines").rglob("*"))
    yield Figure("the timelines after a person re-runs a 4 MB notebook 60 times", size / 1e6, "MB", 10)


def worktrees() -> Iterator[Figure]:
    with World() as world:
        world.run("sh", "-c", "ulimit -n 256; handoff reviews")
        most = 0
        for number in range(39):
            world.git("worktree", "add", "--quiet", side := str(world.root / f"side{number}"))
            session = HookedSession(world, cwd=world.root / side)
            session.write("new.txt", "new\n")
            assert world.handoff("diff", cwd=side)["files"]
            world.git("worktree", "remove", "--force", side)
            most = max(most, world.hub().num_fds())
    yield Figure("the most open files over 39 worktrees, under `ulimit -n 256`", most, "files", 128)


def large_build() -> Iterator[Figure]:
    def build(folder: str) -> None:
        for number in range(15_000):
            world.write(
                f"{folder}/{number // 100}/{number}.js", f"export const n = '{folder}{number}'\n" * 20
            )

    longest = []
    for _ in range(3):
        with World() as world:
            session = TimedSession(world)
            session.runs(list)
            took = []
            for call in (
                partial(session.runs, partial(build, "dist")),
                partial(session.edits, world.project / "README.md"),
                *[partial(session.runs, list)] * 20,
                session.end_turn,
            ):
                call()
                took += session.took.values()
            assert len(world.handoff("diff")["files"]) == 15_001
            longest.append(max(took))
    what = "the longest hook around and after a build of 15,000 unignored files"
    yield Figure(what, statistics.median(longest), "s", at_most=1)


def measure() -> Iterator[Figure]:
    yield from shared_folder()
    yield from rerun_notebook()
    yield from worktrees()
    yield from large_build()
