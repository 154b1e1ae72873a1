"""Large changes in parts: the time that they take, and whether real commits' files stay with their tests."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from bench.harness import Figure, medians, versus
from bench.history import git, repositories
from handoff_review.changes.model.change_set import FileChange
from handoff_review.reviews.model.changed_files.kinds import kinds_of
from handoff_review.reviews.model.changed_files.split import Size, split
from handoff_review.reviews.pipeline.build_brief import limit_of
from handoff_review.settings import ReviewSettings
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Hold, Report
from tests.support.world import World

_THINKING_SECONDS = 3
_COMMITS = 200
_LIMITS = ReviewSettings()
# Conventions that leave no doubt which file a test is of.
_TEST_OF = re.compile(r"test_(\w+\.py)|(\w+)_test(\.go)|([\w-]+)\.(?:test|spec)(\.[jt]sx?)|(\w+)Test(\.java)")


def measure() -> Iterator[Figure]:
    yield from _in_the_hub()
    yield _planning()
    yield _files_with_their_tests()


def _code(name: str, lines: int) -> str:
    return "".join(f"{name}_{n} = lookup('{name}', {n})\n" for n in range(lines))


def _in_the_hub() -> Iterator[Figure]:
    with World() as world:
        reviewer = ScriptedReviewer(world)
        for n in range(50):
            world.write(f"app/area{n % 10}/file{n}.py", _code(f"name{n}", 100))

        def think(hold: Hold) -> None:
            hold.wait()
            time.sleep(_THINKING_SECONDS)
            hold.release()

        def review(parts: int) -> None:
            for hold in [Hold() for _ in range(parts)]:
                reviewer.will(hold, Report())
                threading.Thread(target=think, args=[hold]).start()
            world.handoff("review", "--base", "HEAD", "--new", "--parts", str(parts))

        one, four = medians(lambda: review(1), lambda: review(4), runs=3)
        yield Figure(
            "5,000 lines in four parts, against one", four / one, at_most=1.3, detail=versus(four, one)
        )
        briefs = reviewer.prompts[-4:]
        once = sum(
            sum(f"\n+name{n}_{line} =" in b for b in briefs) == 1 for n in range(50) for line in range(100)
        )
        yield Figure("Its lines that are in exactly one brief", once / 50, "%", at_least=100)

        world.write("app/area0/file0.py", "first()\n" + _code("name0", 100))
        reviewer.will(Report())
        world.handoff("revision")
        sent, first = len(reviewer.last_prompt), sum(map(len, briefs))
        detail = f"{sent:,} of {first:,} characters"
        yield Figure(
            "A one-line revision's text, of round one's", 100 * sent / first, "%", at_most=5, detail=detail
        )


def _planning() -> Figure:
    text = _code("name", 200)
    patch = "diff\n@@ -1,7 +1,7 @@\n" + " kept = 1\n" * 6 + "-old = 1\n+new = 2\n"
    paths = [f"src/area{n % 70}/part{n % 9}/file{n}.py" for n in range(3500)]
    paths += [f"tests/area{n % 70}/test_file{n}.py" for n in range(0, 4500, 3)]
    files = [FileChange(path, "modified", text, text, patch, b"", 1, 1) for path in paths]

    def plan() -> None:
        kinds = kinds_of(files)
        sizes = {file.path: Size(2, len(file.patch)) for file in files if file.path not in kinds}
        split(sizes, limit_of(_LIMITS), _LIMITS.max_parts)

    return Figure("Planning 5,000 files", medians(plan, runs=5)[0], "s", at_most=0.2)


def _files_with_their_tests() -> Figure:
    commits = together = pairs = 0
    in_turn = chain.from_iterable(zip_longest(*map(_large_commits, repositories())))
    for sizes in islice(filter(None, in_turn), _COMMITS):
        parts = split(sizes, limit_of(_LIMITS), _LIMITS.max_parts)
        part_of = {path: number for number, part in enumerate(parts) for path in part}
        tested = list(_tests_with_their_files(list(sizes)))
        commits, pairs = commits + 1, pairs + len(tested)
        together += sum(part_of[test] == part_of[source] for test, source in tested)
    detail = f"{together:,} of {pairs:,}, in {commits} commits"
    return Figure(
        "Files in one part with their own test", 100 * together / pairs, "%", at_least=95, detail=detail
    )


def _large_commits(repository: Path) -> Iterator[dict[str, Size]]:
    log = git(repository, "log", "--no-merges", "--no-renames", "--numstat", "--format=%x00")
    for commit in log.split("\0"):
        counts = re.findall(r"(?m)^(\d+)\t(\d+)\t(.+)", commit)
        files = [FileChange(path, "added", None, "", "", b"", int(a), int(r)) for a, r, path in counts]
        kinds = kinds_of(files)
        lines = {file.path: file.added + file.removed for file in files if file.path not in kinds}
        if sum(lines.values()) > _LIMITS.part_lines and len(lines) > 1:
            yield {path: Size(count, 60 * count) for path, count in lines.items()}


def _tests_with_their_files(paths: list[str]) -> Iterator[tuple[str, str]]:
    by_name = defaultdict(list)
    for path in paths:
        by_name[Path(path).name].append(path)
    for path in paths:
        if match := _TEST_OF.fullmatch(Path(path).name):
            named = by_name.get("".join(filter(None, match.groups())), [])
            beside = [each for each in named if Path(each).parent == Path(path).parent]
            if len(sources := beside or named) == 1:
                yield path, sources[0]
