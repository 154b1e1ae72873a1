"""Following lines through real commits, judged by `git blame`; and through typing in a large file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, medians, versus
from bench.history import commits, git, repositories
from handoff_review.reviews.model.anchors import LineMapper, Span, place

_COMMITS = 150
_FILES_OF_A_COMMIT = 2
_LONGEST_JUMP = 5  # commits to one file, since a finding is followed from its round and not step by step


# For each line: the commit, file and line that it began as. Two with one origin are the same line.
Origins = list[tuple[str, str]]
Verdicts = tuple[str, str]  # what blame says when it looks for moved lines, and when it doesn't
_BEST_FIRST = ["right", "lost", "wrong", "gone", "gone, but placed"]


def measure() -> Iterator[Figure]:
    """Plain blame sees no moves, and with -M it takes repeated boilerplate for moved. So either may vouch."""
    replayed = [each for repository in repositories() for each in _replay(repository)]
    verdicts = [followed for followed, _located in replayed]
    counts = Counter(min(pair, key=_BEST_FIRST.index) for pair in verdicts)
    surviving = counts["right"] + counts["lost"] + counts["wrong"]
    detail = f"{counts['right']:,} of {surviving:,}; {counts['lost']:,} not followed"
    yield Figure(
        "Surviving lines placed right", 100 * counts["right"] / surviving, "%", at_least=99, detail=detail
    )
    for what, judged, target in (
        ("Lines placed on a wrong one", counts, 0.1),
        ("The same by `blame -M` alone", Counter(moved for moved, _plain in verdicts), None),
    ):
        wrong = judged["wrong"] + judged["gone, but placed"]
        detail = f"{wrong:,} of {len(verdicts):,}, deleted lines included"
        yield Figure(what, 100 * wrong / len(verdicts), "%", at_most=target, detail=detail)
    replaced = [located for followed, located in replayed if located and {*followed} <= {"lost", "gone"}]
    wrong = sum(min(pair, key=_BEST_FIRST.index) in ("wrong", "gone, but placed") for pair in replaced)
    what = "Lines taken for rewritten that had really moved"
    yield Figure(what, 100 * wrong / len(replaced), "%", detail=f"{wrong:,} of {len(replaced):,}")
    yield from _speed()


def _replay(repository: Path) -> Iterator[tuple[Verdicts, Verdicts | None]]:
    """For each line: how it was followed, and how it was located unless that says it is gone."""
    for commit, changes in commits(repository, _COMMITS):
        for file in [file for file in changes.files if file.status == "modified"][:_FILES_OF_A_COMMIT]:
            options = [f"-{_LONGEST_JUMP + 1}", "--first-parent", "--diff-filter=AM", "--format=%H"]
            log = git(repository, "log", *options, commit, "--", file.path).split()
            after = _origins(repository, commit, file.path)
            for earlier in {*log[1:2], *log[1:][-1:]}:
                old = git(repository, "show", f"{earlier}:{file.path}")
                follower, before = LineMapper(old, file.after), _origins(repository, earlier, file.path)
                # Nobody quotes a brace.
                lines = [n for n, line in enumerate(old.split("\n"), 1) if any(map(str.isalnum, line))]
                found = {line: follower.locate(Span(line, line)) for line in lines}
                followed, located = (
                    zip(*map(_judge, [spans] * 2, before, after), strict=True)
                    for spans in (
                        {line: follower.follow(Span(line, line)) for line in lines},
                        {line: each.span for line, each in found.items()},
                    )
                )
                for one, other, each in zip(followed, located, found.values(), strict=True):
                    yield one, None if each.is_gone else other


def _origins(repository: Path, commit: str, path: str) -> list[Origins]:
    blamed = [git(repository, "blame", *moves, "-wnslf", commit, "--", path) for moves in (["-M"], [])]
    return [re.findall(r"(?m)^(\S+ .*?) +(\d+) +\d+\) ", each) for each in blamed]


def _judge(spans: dict[int, Span | None], before: Origins, after: Origins) -> Iterator[str]:
    places, known = defaultdict(set), set(before)
    for number, origin in enumerate(after, 1):
        places[origin].add(number)
    for line, span in spans.items():
        if survives := places.get(before[line - 1]):
            yield "lost" if span is None else "right" if span.line in survives else "wrong"
        else:
            yield "gone, but placed" if span and after[span.line - 1] in known else "gone"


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
            lambda new=new: [*map(LineMapper(old, new).locate, spans)], old.splitlines, runs=5
        )
        what = f"Following 500 findings in 50,000 lines through {name}, against splitting the file"
        yield Figure(what, ours / split, detail=versus(ours, split))
    (placing,) = medians(
        lambda: [place(old, span.line + 3, None, lines[span.line]) for span in spans], runs=5
    )
    yield Figure("Placing 500 miscounted findings there", placing * 1000, "ms")
