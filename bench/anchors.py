"""Following lines through real commits, judged by `git blame`; and through typing in a large file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, medians, versus
from bench.history import commits, git, repositories
from handoff_review.core.anchors import Follower, Span, place

_COMMITS = 150
_FILES_OF_A_COMMIT = 2
_LONGEST_JUMP = 5  # commits to one file, since a finding is followed from its round and not step by step


def measure() -> Iterator[Figure]:
    counts = Counter(outcome for repository in repositories() for outcome in _replay(repository))
    surviving = counts["right"] + counts["lost"] + counts["wrong"]
    detail = f"{counts['right']:,} of {surviving:,}; {counts['lost']:,} marked outdated"
    yield Figure(
        "Surviving lines placed right", 100 * counts["right"] / surviving, "%", at_least=99, detail=detail
    )
    wrong = counts["wrong"] + counts["gone, and put on another line"]
    detail = f"{wrong:,} of {counts.total():,}, deleted lines included"
    yield Figure("Lines placed on a wrong one", 100 * wrong / counts.total(), "%", at_most=0.1, detail=detail)
    yield from _speed()


def _replay(repository: Path) -> Iterator[str]:
    for commit, changes in commits(repository, _COMMITS):
        for file in [file for file in changes.files if file.status == "modified"][:_FILES_OF_A_COMMIT]:
            log = git(repository, "log", f"-{_LONGEST_JUMP + 1}", "--first-parent", "--diff-filter=AM",
                      "--format=%H", commit, "--", file.path).split()  # fmt: skip
            after = _origins(repository, commit, file.path)
            for earlier in {*log[1:2], *log[1:][-1:]}:
                before = git(repository, "show", f"{earlier}:{file.path}")
                yield from _judge(before, file.after, _origins(repository, earlier, file.path), after)


def _origins(repository: Path, commit: str, path: str) -> list[tuple[str, ...]]:
    """For each line: the commit, file and line that it began as. Two with one origin are the same line."""
    blamed = git(repository, "blame", "-M", "-w", "-n", "-s", "-l", "-f", commit, "--", path)
    return [re.match(r"(\S+) (.*?) +(\d+) +\d+\) ", line).groups() for line in blamed.split("\n")[:-1]]


def _judge(old: str, new: str, before: list[tuple[str, ...]], after: list[tuple[str, ...]]) -> Iterator[str]:
    places, known, follower = defaultdict(set), set(before), Follower(old, new)
    for number, origin in enumerate(after, 1):
        places[origin].add(number)
    for number, (origin, line) in enumerate(zip(before, old.split("\n"), strict=False), 1):
        if not any(map(str.isalnum, line)):
            continue  # nobody quotes a brace
        span = follower.follow(Span(number, number))
        if origin in places:
            yield "lost" if span is None else "right" if span.line in places[origin] else "wrong"
        else:
            yield "gone, and put on another line" if span and after[span.line - 1] in known else "gone"


def _speed() -> Iterator[Figure]:
    lines = [f"    total_{number} = price_of(item, {number % 97})\n" for number in range(50_000)]
    old, spans = "".join(lines), [Span(line, line + 2) for line in range(50, 50_000, 100)]
    edits = {
        "a keystroke": [*lines[:20_000], "x\n", *lines[20_000:]],
        "edits at both ends": ["x\n", *lines, "y\n"],
        "an edit to each finding's line": [
            f"#{each}" if n % 100 == 49 else each for n, each in enumerate(lines)
        ],
        "indenting every line": [f"  {line}" for line in lines],
    }
    for name, edited in edits.items():
        new = "".join(edited)
        ours, split = medians(
            lambda new=new: [*map(Follower(old, new).follow, spans)], old.splitlines, runs=5
        )
        what = f"Following 500 findings in 50,000 lines through {name}, against splitting the file"
        yield Figure(what, ours / split, detail=versus(ours, split))
    (placing,) = medians(
        lambda: [place(old, span.line + 3, None, lines[span.line]) for span in spans], runs=5
    )
    yield Figure("Placing 500 miscounted findings there", placing * 1000, "ms")
