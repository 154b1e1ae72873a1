"""`gate`, and `status` with its count of unreviewed lines, in the large tree with 50 files changed."""

import itertools
import statistics
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.changes import FILES, TimedSession, against, changed, process, seconds
from bench.harness import Figure, bare_python, medians
from bench.trees import check_out, edit, source_files
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report
from tests.support.world import HANDOFF, World


def gate(world: World, *options: str, passes: bool) -> Callable[[], None]:
    def run() -> None:
        done = subprocess.run(
            [HANDOFF, "gate", *options], env=world.env, cwd=world.project, capture_output=True
        )
        assert done.returncode == (0 if passes else 1), done

    return run


def after_an_edit(session: TimedSession, files: list[Path], *subjects: Callable[[], object]) -> list[float]:
    """Nothing that the hub has cached for the last answer serves for the edited file."""
    due = itertools.cycle(files)
    rounds = [[session.edits(next(due)) or seconds(subject) for subject in subjects] for _ in range(15)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def measure() -> Iterator[Figure]:
    with World(git=False) as world:
        check_out(world, large=True)
        files, reviewer = source_files(world, FILES), ScriptedReviewer(world)
        session = changed(world, files)
        session.end_turn("Done.")
        git, status = process(world, "sh", "-c", "git status; git diff"), process(world, HANDOFF, "status")
        faster = partial(against, at_least=5)

        yield faster(
            "`gate`, nothing reviewed, against `git status` + `git diff`",
            *medians(gate(world, passes=False), git),
        )
        reviewer.will(Report())
        world.handoff("review")
        yield faster("`gate`, all reviewed, against the same", *medians(gate(world, passes=True), git))
        yield against(
            "`status`, approved, against `python -c pass`", *medians(status, bare_python), at_most=3
        )

        session.runs(lambda: [edit(file, 1) for file in files])
        yield faster("`gate`, every file edited since", *medians(gate(world, passes=False), git))
        yield against("`status`, every file edited since", *medians(status, bare_python), at_most=3)
        yield faster(
            "`gate`, right after another edit", *after_an_edit(session, files, gate(world, passes=False), git)
        )
        yield against(
            "`status`, right after another edit",
            *after_an_edit(session, files, status, bare_python),
            at_most=3,
        )

        reviewer.will(Report())
        world.handoff("revision", "--now")
        world.git("commit", "--quiet", "--all", "--message", "Work")
        ours, theirs = medians(gate(world, "--head", "HEAD", passes=True), git)
        yield faster("`gate --head HEAD`, once that is reviewed and committed", ours, theirs)
