"""The lab with 50 files changed: how soon both sides start, and what it adds to a command."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bench.changes import FILES, process, seconds
from bench.harness import Figure, medians, versus
from bench.trees import check_out, edit, source_files
from handoff_review.lab.model.contents import Side
from handoff_review.lab.model.result import Limits
from handoff_review.lab.runner import Lab
from tests.lab.support import BACKENDS, LabUser, output
from tests.support.world import World

SIDES: tuple[Side, ...] = ("after", "before")
ROOMY = Limits(copy=4 << 30)  # the large tree is over the usual limit


@contextmanager
def using(world: World, backend: str, loop: asyncio.Runner) -> Iterator[LabUser]:
    async def made() -> LabUser:
        return LabUser(world, backend, ROOMY)

    user = loop.run(made())
    try:
        yield user
    finally:
        loop.run(user.__aexit__())


async def started(user: LabUser) -> tuple[Lab, float]:
    """From nothing to the end of a first command on each side."""
    began, lab = time.perf_counter(), await user.open()
    await asyncio.gather(*(output(lab, "true", side=side) for side in SIDES))
    return lab, time.perf_counter() - began


def in_tree(world: World, tree: str, loop: asyncio.Runner) -> Iterator[Figure]:
    is_large, names = tree == "large tree", itertools.count()
    for file in source_files(world, FILES):
        edit(file)

    def worktree() -> float:
        return seconds(process(world, "git", "worktree", "add", "--detach", world.tmp / str(next(names))))

    theirs = statistics.median(worktree() for _ in range(1 if is_large else 5))
    for backend in BACKENDS:
        is_overlay, title = backend.startswith("overlay"), f"{backend}, {tree}"
        if is_overlay:
            with using(world, backend, loop) as user:
                took = loop.run(started(user))[1]
                yield Figure(f"{title}: both sides started in a workspace new to the hub", took * 1000, "ms")
        with using(world, backend, loop) as user:
            # As when a brief is written, some seconds before a reviewer's first command.
            loop.run(user.labs.capture(str(world.project)))
            loop.run(asyncio.sleep(5 if is_large else 1))
            lab, took = loop.run(started(user))
            target = 50 if is_large and is_overlay else None
            what = f"{title}: both sides started, against one `git worktree add`"
            yield Figure(what, theirs / took, at_least=target, detail=versus(took, theirs))
            for fresh in (False, True) if is_overlay or not is_large else (False,):
                ours, bare = medians(
                    lambda lab=lab, fresh=fresh: loop.run(output(lab, "true", fresh=fresh)),
                    process(world, "bash", "-c", "true"),
                )
                what = f"{title}: added to a {'proof' if fresh else 'command'}"
                most = 50 if is_overlay else None
                yield Figure(what, (ours - bare) * 1000, "ms", at_most=most, detail=versus(ours, bare))


def measure() -> Iterator[Figure]:
    for tree in ("small tree", "large tree"):
        with World(git=False) as world, asyncio.Runner() as loop:
            check_out(world, large=tree == "large tree")
            yield from in_tree(world, tree, loop)
