"""`diff --commit` and `diff --base A..B` on a commit of the large tree, against `git diff`."""

import statistics
from collections.abc import Iterator

from bench.changes import against, process, seconds
from bench.harness import Figure, medians
from bench.trees import check_out, edit, source_files
from tests.support.world import HANDOFF, World

FILES, ROUNDS = 2000, 3


def measure() -> Iterator[Figure]:
    with World(git=False) as world:
        check_out(world, large=True)
        for file in source_files(world, FILES):
            edit(file)
        world.git("commit", "--quiet", "--all", "--message", "Codemod")
        git = process(world, "git", "diff", "HEAD~1", "HEAD")
        for options in ("--commit HEAD", "--base HEAD~1..HEAD"):
            ours, rounds = process(world, HANDOFF, "diff", *options.split()), []
            for _ in range(ROUNDS):
                world.handoff("hub", "stop")  # so that nothing is cached
                world.handoff("reviews")
                rounds.append((seconds(ours), seconds(git)))
            first, theirs = map(statistics.median, zip(*rounds, strict=True))
            what = f"`diff {options}`, {FILES:,} changed files"
            yield against(f"the first {what}, against `git diff`", first, theirs, at_most=1.5)
            yield against(f"{what}, again", *medians(ours, git, runs=3), at_most=1.5)
