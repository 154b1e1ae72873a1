"""How soon a proof's new state shows after the author's turn ends, with 50 files changed."""

import statistics
import subprocess
import time
from collections.abc import Iterator

from bench.changes import FILES, changed
from bench.harness import Figure, medians
from bench.trees import check_out, source_files
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding
from tests.support.world import World

COMMAND = "grep -q fixed answer.txt || { echo wrong answer; false; }"
RUNS = 10


def measure() -> Iterator[Figure]:
    for tree, large in (("a small tree", False), ("the large tree", True)):
        with World(git=False) as world:
            check_out(world, large=large)
            yield _after_a_turn(world, tree)


def _after_a_turn(world: World, tree: str) -> Figure:
    """From before the hook that ends the turn until `handoff status` has printed the new state."""
    session = changed(world, source_files(world, FILES))
    session.runs(lambda: world.write("answer.txt", "broken\n"))
    session.end_turn("Done.")
    ScriptedReviewer(world).will(
        Report(finding("Wrong", proof={"command": COMMAND, "expect": "wrong answer"}))
    )
    assert world.handoff("review")["review"]["findings"][0]["proof"]["state"] == "reproduced"

    times = []
    for text, state in [("fixed\n", "passes"), ("broken\n", "reproduced")] * (RUNS // 2):
        session.prompt("Go on")
        session.runs(lambda: world.write("answer.txt", text))  # noqa: B023
        started = time.perf_counter()
        session.end_turn("Done.")
        while world.handoff("status")["review"]["findings"][0]["proof"]["state"] != state:
            assert time.perf_counter() - started < 60
        times.append(time.perf_counter() - started)
    (own,) = medians(lambda: subprocess.run(["bash", "-c", COMMAND], cwd=world.project, capture_output=True))
    return Figure(
        f"a proof's new state after a turn, less its own time, in {tree}",
        (statistics.median(times) - own) * 1000,
        "ms",
        at_most=500,
        detail=f"slowest of {RUNS}: {max(times) * 1000:,.0f} ms",
    )
