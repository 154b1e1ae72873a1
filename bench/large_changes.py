"""Thousands of files changed at once, a plain folder and a long history, each against git in the same run."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.changes import TimedSession, against, process, seconds
from bench.harness import Figure, bare_python, medians
from bench.trees import LINUX, check_out, edit, source_files
from tests.support.world import HANDOFF, World

ROUNDS = 3


def git_diff(world: World) -> Callable[[], object]:
    return process(world, "git", "diff", "HEAD")


def peak_megabytes(world: World) -> float:
    """Linux only."""
    status = Path(f"/proc/{world.hub().pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def warm_session(world: World) -> TimedSession:
    """In a hub that has seen nothing else."""
    world.handoff("hub", "stop")
    world.run("rm", "-rf", world.handoff_home / "timelines")
    session = TimedSession(world)
    for _ in range(2):  # the second waits for the watcher
        session.runs(list)
    return session


def codemod(world: World, files: list[Path]) -> Iterator[Figure]:
    rounds, peaks = [], []
    for _ in range(ROUNDS):
        world.run("sh", "-c", "git checkout -q .; sleep 1.1; git status")
        session = warm_session(world)
        session.runs(lambda: [edit(file) for file in files])
        hook = session.took["PostToolUse"]
        session.runs(list)
        following, peak = session.took["PreToolUse"], peak_megabytes(world)
        diff = seconds(process(world, HANDOFF, "diff", "--session", session.id))
        peaks.append((peak, peak_megabytes(world)))
        rounds.append((seconds(git_diff(world)), hook, following, diff))
    git, hook, following, diff = map(statistics.median, zip(*rounds, strict=True))
    what = f"a command that edits {len(files):,} files of the large tree"
    yield against(f"the hook after {what}, against `git diff HEAD`", hook, git, at_most=0.5)
    yield Figure("another call's hook at that very moment", following, "s", at_most=0.2)
    yield against("the first `handoff diff` of that, against `git diff HEAD`", diff, git)
    recording, diffing = map(max, zip(*peaks, strict=True))
    yield Figure("the hub's peak memory while it records that", recording, "MB", 200)
    yield Figure("and with the diff", diffing, "MB")


def checkout(world: World) -> Iterator[Figure]:
    """Of the files that `codemod` left changed."""
    world.git("commit", "--quiet", "--all", "--message", "Codemod")
    world.git("checkout", "--quiet", "--detach", "HEAD~")
    session = warm_session(world)
    rounds = []
    for _ in range(ROUNDS):
        session.runs(partial(world.git, "checkout", "--quiet", "-"))
        rounds.append((session.took["PostToolUse"], seconds(process(world, "git", "status"))))
    hook, git = map(statistics.median, zip(*rounds, strict=True))
    yield against("the hook after a checkout of those files, against `git status`", hook, git, at_most=3)


def git_range() -> Iterator[Figure]:
    with World() as world:
        paths = [f"src/part{n // 50}/module{n}.py" for n in range(5000)]
        world.commit({path: "".join(f"value_{n} = {path!r}\n" for n in range(30)) for path in paths})
        for path in paths:
            edit(world.project / path)
        ours, git = medians(process(world, HANDOFF, "diff", "--base", "HEAD"), git_diff(world), runs=5)
        yield against("`handoff diff --base HEAD`, 5,000 changed files, against `git diff HEAD`", ours, git)


def usual_hook(world: World, session: TimedSession, action: Callable[[], object]) -> tuple[float, float]:
    rounds = [(session.runs(action) or session.took["PostToolUse"], seconds(bare_python)) for _ in range(15)]
    hook, python = map(statistics.median, zip(*rounds, strict=True))
    return hook, python


def plain_folder() -> Iterator[Figure]:
    with World(git=False) as world:
        copy = f"git ls-files '*.[ch]' | sed -n '1~2p' | head -20000 | tar cT - | tar xC {world.project}"
        world.run("sh", "-c", f"cd {LINUX.path}; {copy}", timeout=900)
        world.handoff("reviews")
        started = time.perf_counter()
        session = TimedSession(world)
        session.runs(list)
        first = time.perf_counter() - started
        add = f"git init -q --bare {world.root}/git; git --git-dir={world.root}/git --work-tree=. add -A"
        git = seconds(process(world, "sh", "-c", add))
        yield against(
            "a plain folder of 20,000 files: the first call, against `git add -A`", first, git, at_most=0.5
        )
        hook, python = usual_hook(world, session, partial(edit, next(world.project.rglob("*.c"))))
        yield against(
            "there, the hook after a command's edit, against `python -c pass`", hook, python, at_most=4
        )


def long_history(commits: int = 100_000) -> Iterator[Figure]:
    with World(git=False) as world:
        world.git("init", "--quiet", "--initial-branch=main")
        who = "Bench <bench@example.invalid> 1500000000 +0000"
        commit = f"commit refs/heads/main\ncommitter {who}\ndata 0\nM 644 inline %d.txt\ndata 7\n%06d\n"
        process(world, "git", "fast-import", input="".join(commit % (n % 50, n) for n in range(commits)))()
        world.git("reset", "--quiet", "--hard")
        ids = world.git("rev-list", "--reverse", "HEAD").split()
        world.write(".git/logs/HEAD", "".join(f"{ids[0]} {id} {who}\tcommit: One more\n" for id in ids))

        def commits_an_edit() -> None:
            edit(world.project / "0.txt")
            world.git("commit", "--quiet", "--all", "--message", "Edit")

        hook, _ = usual_hook(world, TimedSession(world), commits_an_edit)
        (git,) = medians(process(world, "git", "reflog", "-1"))
        what = f"the hook after a commit, with {commits:,} commits and reflog entries"
        yield against(f"{what}, against `git reflog -1`", hook, git, at_most=4)


def measure() -> Iterator[Figure]:
    with World(git=False) as world:
        check_out(world, large=True)
        yield from codemod(world, source_files(world, 2000))
        yield from checkout(world)
    yield from git_range()
    yield from plain_folder()
    yield from long_history()
