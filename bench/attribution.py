"""Real commits replayed as sessions A, B, A on one file. `git blame` says whose each line is."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pygit2

from bench.harness import Figure
from bench.history import git, repositories
from tests.changes.replay import replay
from tests.changes.stage import Stage

RUNS_PER_REPOSITORY = 300


def histories(repository: Path) -> Iterator[list[bytes]]:
    """Four versions in a row of one text file, in a fixed random order."""
    log = git(
        repository, "log", "-3000", "--first-parent", "--no-renames", "--raw", "--no-abbrev", "--format="
    )
    blobs: dict[str, list[str]] = {}
    for row in reversed([row for row in log.splitlines() if row.startswith(":")]):
        facts, path = row.split("\t")
        if (words := facts.split())[1].startswith("100"):
            blobs.setdefault(path, []).append(words[3])
    runs = [ids[start : start + 4] for ids in blobs.values() for start in range(0, len(ids) - 3, 3)]
    random.Random(0).shuffle(runs)
    objects = pygit2.Repository(repository)
    for run in runs:
        versions = [objects.get(blob) for blob in run]
        if all(blob and not blob.is_binary and blob.size < 500_000 for blob in versions):
            yield [blob.data for blob in versions]


def measure() -> Iterator[Figure]:
    total: Counter[str] = Counter()
    for repository in repositories():
        runs = list(islice(histories(repository), RUNS_PER_REPOSITORY))
        with Stage() as stage:
            total += replay(stage, runs)
    detail = f"{total['missing']} of {total['own']:,} lines, in {total['histories']:,} histories"
    yield Figure(
        "A's lines missing from its diff",
        100 * total["missing"] / max(total["own"], 1),
        "%",
        0.1,
        detail=detail,
    )
    detail = f"B has {total['others']:,} lines; {total['uncertain']:,} are shown, marked uncertain"
    yield Figure("B's lines shown as certain", total["certain"], "lines", 0, detail=detail)
