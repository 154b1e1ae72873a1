"""A session's diff and the hooks that record it, in a small tree and a large one, and what the hub costs."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import psutil

from bench.harness import Figure, bare_python, medians, versus
from bench.trees import check_out, edit, source_files
from tests.support.hooked_session import HookedSession
from tests.support.lsp_editor import LspEditor
from tests.support.programs import Npm, Program
from tests.support.world import HANDOFF, World

DIFIT = Program("difit", Npm("difit@1.1.2"))
FILES = 50
INSTALL_LAUNCHER = """
from handoff_review import places
from handoff_review.cli.setup.launcher import plan_install
for step in plan_install():
    step.apply()
print(places.launcher())
"""


class TimedSession(HookedSession):
    """Its hooks run through the launcher that `handoff setup` installs."""

    def __init__(self, world: World) -> None:
        self.launcher = world.run(sys.executable, "-c", INSTALL_LAUNCHER).stdout.strip()
        self.took: dict[str, float] = {}
        super().__init__(world)

    def event(self, name: str, **fields: object) -> str:
        payload = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.cwd), **fields}
        self.took[name] = seconds(
            process(self.world, self.launcher, "hook", "claude", input=json.dumps(payload))
        )
        return ""

    def runs(self, action: Callable[[], object]) -> None:
        call = self.begin_call("Bash", command="make")
        action()
        self.end_call(call)

    def edits(self, file: Path) -> None:
        call = self.begin_call("Edit", file_path=str(file))
        edit(file)
        self.end_call(call)


def process(world: World, *command: str | Path, input: str = "") -> Callable[[], object]:
    options = {"env": world.env, "cwd": world.project, "check": True, "capture_output": True}
    return partial(subprocess.run, command, input=input.encode(), **options)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def against(what: str, ours: float, theirs: float, **target: float) -> Figure:
    """How many times as fast where the target is a floor, and how many times as long otherwise."""
    ratio = theirs / ours if "at_least" in target else ours / theirs
    return Figure(what, ratio, detail=versus(ours, theirs), **target)


def changed(world: World, files: list[Path]) -> TimedSession:
    session = TimedSession(world)
    session.runs(lambda: [edit(file) for file in files])
    return session


def hooks(world: World, tree: str, files: list[Path]) -> Iterator[Figure]:
    """Each round edits a file that the hub has never seen, which is the slower case."""
    session = TimedSession(world)
    rounds: list[list[float]] = []
    for by_tool, by_command in zip(files[::2], files[1::2], strict=False):
        rounds.append([seconds(bare_python)])
        for call in (lambda: session.runs(list), partial(session.edits, by_tool)):
            call()
            rounds[-1] += [session.took["PreToolUse"], session.took["PostToolUse"]]
        session.runs(partial(edit, by_command))
        rounds[-1].append(session.took["PostToolUse"])
    python, *ours = map(statistics.median, zip(*rounds, strict=True))
    names = ("before a command", "after one that wrote nothing", "before an edit", "after an edit")
    for name, took, most in zip((*names, "after a command's edit"), ours, (2, 2, 2, 4, 4), strict=True):
        yield against(f"hook {name}, {tree}, against `python -c pass`", took, python, at_most=most)


def small_tree() -> Iterator[Figure]:
    with World(git=False) as world:
        check_out(world, large=False)
        files = source_files(world, FILES + 40)
        session = changed(world, files[:FILES])
        collector = DIFIT.path.resolve().parents[1] / "server/git-diff.js"
        collect = f"import {{GitDiffParser as P}} from '{collector}'; await new P().parseDiff('.', 'HEAD')"
        difit = process(world, "node", "--input-type=module", "--eval", collect)
        ours, theirs = medians(process(world, HANDOFF, "diff", "--session", session.id), difit)
        yield against("`handoff diff`, small tree, against difit's collector", ours, theirs, at_least=4)
        yield from hooks(world, "small tree", files[FILES:])


def first_events(world: World) -> Iterator[Figure]:
    """A session's start needn't wait for the whole baseline. A tool call must."""
    session = TimedSession(world)

    def cold(event: str, **fields: object) -> float:
        world.handoff("hub", "stop")
        world.run("rm", "-rf", world.handoff_home / "timelines")
        session.event(event, **fields)
        return session.took[event]

    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "first"}
    git = process(world, "git", "status")
    rounds = []
    for _ in range(5):
        world.handoff("hub", "stop")  # or its watcher's start would slow git down
        rounds.append((seconds(git), cold("SessionStart"), cold("PreToolUse", **call)))
    theirs, *ours = map(statistics.median, zip(*rounds, strict=True))
    for name, took in zip(("a session's start", "a tool call"), ours, strict=True):
        yield against(
            f"first event, {name}, large tree, hub cold, against `git status`", took, theirs, at_most=5
        )


def diffs(world: World, session: TimedSession, file: Path) -> Iterator[Figure]:
    git = process(world, "sh", "-c", "git status; git diff")
    with asyncio.Runner() as runner:
        editor = LspEditor(world)
        runner.run(editor.start())

        def over_lsp() -> None:
            assert len(runner.run(editor.command("diff", session=session.id))["files"]) == FILES

        lsp, cli, theirs = medians(over_lsp, process(world, HANDOFF, "diff", "--session", session.id), git)
        fresh = statistics.median(session.edits(file) or seconds(over_lsp) for _ in range(15))
        runner.run(editor.stop())
    yield against("session diff over LSP, against `git status` + `git diff`", lsp, theirs, at_least=20)
    yield against("the same, right after another edit", fresh, theirs, at_least=20)
    yield against("`handoff diff`, large tree, against the same", cli, theirs, at_least=6)


def growth(world: World, files: list[Path]) -> Iterator[Figure]:
    def first_diff(some: list[Path]) -> float:
        session = changed(world, some)
        return session.took["PostToolUse"] + seconds(process(world, HANDOFF, "diff", "--session", session.id))

    few, many = first_diff(files[:FILES]), first_diff(files[FILES : 11 * FILES])
    yield against("10x the changed files: the hook and the first diff", many, few, at_most=12)

    short, long = TimedSession(world), TimedSession(world)
    own = {short: files[-5:], long: files[-10:-5]}
    for session, calls in ((short, 50), (long, 500)):
        for number in range(calls):
            session.edits(own[session][number % 5])
    few, many = (seconds(process(world, HANDOFF, "diff", "--session", session.id)) for session in own)
    yield against("10x the tool calls: the first diff", many, few, at_most=12)
    few, many = medians(*(partial(session.edits, own[session][0]) for session in own), runs=40)
    yield against(
        "10x the tool calls: the hooks around an edit (1x, give or take noise)", many, few, at_most=1.1
    )


def builds(world: World) -> Iterator[Figure]:
    def build(names: Iterator[Path]) -> None:
        for name in names:
            name.write_bytes(b"\0")

    session = TimedSession(world)
    folders = sorted({file.parent for file in source_files(world, 1000)})
    (output := world.project / ".output").mkdir()
    places = {
        "in an ignored folder": (output / f"{n}.bin" for n in range(100_000)),
        "among the sources": (folders[n % len(folders)] / f"built{n}.o" for n in range(100_000)),
    }
    for place, names in places.items():
        session.runs(partial(build, names))
        yield Figure(f"the hook after 100,000 ignored files {place}", session.took["PostToolUse"], "s", 0.5)


def upkeep(world: World, files: list[Path]) -> Iterator[Figure]:
    for number in range(10):
        world.handoff("diff", "--session", changed(world, files[number::10]).id)
    hub = psutil.Process(world.handoff("hub", "status")["pid"])
    yield Figure("the hub's memory, large tree, over ten sessions", hub.memory_info().rss / 1e6, "MB", 200)
    time.sleep(2)
    yield Figure("the hub's CPU when idle", hub.cpu_percent(20), "%", 0.5)


def large_tree() -> Iterator[Figure]:
    with World(git=False) as world:
        check_out(world, large=True)
        files = source_files(world, 1200)
        for file in files[:FILES]:
            edit(file)
        yield from first_events(world)
        world.git("checkout", "--quiet", ".")
        yield from diffs(world, changed(world, files[:FILES]), files[0])
        yield from hooks(world, "large tree", files[FILES : FILES + 40])
        yield from growth(world, files[100:700])
        yield from builds(world)
        yield from upkeep(world, files[700:])


def measure() -> Iterator[Figure]:
    yield from small_tree()
    yield from large_tree()
