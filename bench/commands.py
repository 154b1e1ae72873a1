"""Every local review command as a whole process, with a warm hub, at the usual size and far above it."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

from bench.harness import Figure, bare_python, medians, versus
from handoff_review.cli.command_line import split_command_line
from handoff_review.commands.parser import read_words
from tests.support.hooked_session import HookedSession
from tests.support.lsp_editor import LspEditor
from tests.support.mcp_client import McpClient
from tests.support.steps import Report, Shell, finding
from tests.support.world import HANDOFF, World

COMMANDS = [
    "sessions",
    "diff",
    "diff --json",
    "diff --round 1",
    "diff --base HEAD",
    "review --dry-run",
    "revision --dry-run --force",
    "status",
    "status --short",
    "show",
    "show --format markdown",
    "show --format sarif",
    "reviews",
    "accept F1",
    "reject F2 --note no",
    "edit F3 --title mine",
    "feedback --print",
    "rejections",
    "config",
    "items list",
    "journal read",
    "records",
    "hub status",
    "--version",
    "--help",
]
EDIT_EVERY_FILE = (
    "find src -name '*.py' | xargs sed -i 's/^value_7 = 7$/value_7 = 8/; s/^\\(value_.*17\\) = /\\1 += /'"
)


def command(world: World, line: str) -> Callable[[], object]:
    options = {"env": world.env, "cwd": world.project, "check": True, "capture_output": True}
    return partial(subprocess.run, [HANDOFF, *line.split()], **options)


def furnish(world: World, files: int, lines: int, findings: int, reviews: int = 1) -> None:
    """A session that changed every file, and an open review of it."""
    paths = [f"src/part{n // 50}/module{n}.py" for n in range(files)]
    for path in paths:
        world.write(path, f"# {path}\n" + "".join(f"value_{n} = {n}\n" for n in range(lines)))
    world.git("add", "src")
    world.git("commit", "--quiet", "--message", "Sources")
    claude = world.agent("claude", connect=True)
    claude.run("Change the values", Shell(EDIT_EVERY_FILE))
    for _ in range(reviews - 1):
        world.handoff("review", "--new", "--reviewer", "checks")
    found = [
        finding(f"Wrong value number {n}", paths[n % files], 2 + n * 7 % lines, detail="Because. " * 30)
        for n in range(findings)
    ]
    claude.reviewer.will(Report(*found))
    world.handoff("review", "--new", "--parts", "1")


def times(runs: int, **size: int) -> dict[str, tuple[float, float]]:
    """By command: its seconds, and a bare Python's at that moment."""
    with World() as world:
        furnish(world, **size)
        return {line: tuple(medians(command(world, line), bare_python, runs=runs)) for line in COMMANDS}


def through_editor_and_tool(**size: int) -> dict[str, tuple[float, float]]:
    """The same commands over an open LSP connection, and the journal's actions over MCP."""
    with World() as world, asyncio.Runner() as runner:
        furnish(world, **size)
        editor, tool = LspEditor(world), McpClient(world)
        runner.run(editor.start())
        calls: dict[str, Callable[[], object]] = {
            f"MCP {action}": partial(
                tool.call, "handoff", {"action": action} | ({"done": "x"} if action == "append" else {})
            )
            for action in ("list", "read", "append", "clear", "status", "flush")
        }
        for line in (line for line in COMMANDS if not line.startswith(("hub", "--"))):
            row, words = split_command_line(line.split())
            ask = partial(editor.command, row.name, **read_words(row, words))
            calls[f"LSP {line}"] = lambda ask=ask: runner.run(ask())
        found = {name: tuple(medians(call, bare_python, runs=9)) for name, call in calls.items()}
        runner.run(editor.stop())
    return found


def worst(what: str, ratios: dict[str, tuple[float, float]], at_most: float | None) -> Figure:
    line, (ours, theirs) = max(ratios.items(), key=lambda item: item[1][0] / item[1][1])
    return Figure(what, ours / theirs, at_most=at_most, detail=f"`{line}`: {versus(ours, theirs)}")


def cold_start() -> Figure:
    with World() as world:
        pygls = [
            sys.executable,
            "-c",
            "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '1')",
        ]
        spent = []

        def cold() -> None:
            command(world, "hub stop")()
            start = time.perf_counter()
            command(world, "sessions")()
            spent.append(time.perf_counter() - start)

        _, bare = medians(cold, partial(subprocess.run, pygls, check=True), runs=7)
    ours = sorted(spent)[len(spent) // 2]
    return Figure(
        "a command that starts the hub, against a bare pygls server",
        ours / bare,
        at_most=2,
        detail=versus(ours, bare),
    )


def month_of_sessions(count: int = 200) -> Figure:
    with World() as world:
        world.commit({f"module{n}.py": "".join(f"v{k} = {k}\n" for k in range(300)) for n in range(100)})
        for number in range(count):
            session, path = HookedSession(world), f"module{number * 7 % 100}.py"
            session.write(path, f"{world.read(path)}added = {number}\n")
            session.end()
        ours, bare = medians(command(world, "sessions"), bare_python)
    what = f"`sessions` against a bare Python: {count} sessions with changes"
    return Figure(what, ours / bare, detail=versus(ours, bare))


def two_reviewers(thinking_seconds: float = 3) -> Figure:
    with World() as world:
        furnish(world, files=10, lines=100, findings=3)
        reviewer = world.agent("claude").reviewer

        def think(_request: object) -> Report:
            time.sleep(thinking_seconds)
            return Report()

        def review(*models: str) -> None:
            reviewer.will(*[think] * len(models))
            world.handoff("review", "--new", *(f"--reviewer=claude:{model}" for model in models))

        both, one = medians(partial(review, "first", "second"), partial(review, "first"), runs=3)
    what = f"two reviewers against one, each thinking for {thinking_seconds:g} s"
    return Figure(what, both / one, at_most=1.2, detail=versus(both, one))


def measure() -> Iterator[Figure]:
    usual = times(9, files=10, lines=200, findings=10, reviews=5)
    by_cost = sorted(usual.items(), key=lambda item: item[1][0] / item[1][1])
    yield worst(f"slowest of {len(usual)} commands against a bare Python: 10 files, 10 findings", usual, 5)
    yield worst("their median", dict([by_cost[len(by_cost) // 2]]), 5)
    connected = through_editor_and_tool(files=10, lines=200, findings=10, reviews=5)
    yield worst(f"slowest of {len(connected)} calls over LSP and MCP, at that size", connected, 5)
    tenfold = times(5, files=100, lines=200, findings=100, reviews=50)
    grown = {line: (tenfold[line][0], usual[line][0]) for line in COMMANDS}
    yield worst("worst growth at ten times the files, findings and reviews", grown, 10)
    for what, size in {
        "5,000 changed files": {"files": 5000, "lines": 30, "findings": 10},
        "a 50,000-line file": {"files": 1, "lines": 50_000, "findings": 10},
        "1,000 stored reviews": {"files": 2, "lines": 30, "findings": 10, "reviews": 1000},
    }.items():
        yield worst(f"slowest command against a bare Python: {what}", times(3, **size), None)
    yield month_of_sessions()
    yield cold_start()
    yield two_reviewers()
