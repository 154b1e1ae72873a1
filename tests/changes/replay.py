"""Three edits of a file played as sessions A, B, A, with `git blame` as the judge of A's diff."""

from collections import Counter
from collections.abc import Sequence

from handoff_review.changes.model.encoding import readable
from tests.changes.stage import Stage, changed_lines


def replay(stage: Stage, histories: Sequence[Sequence[bytes]]) -> Counter[str]:
    """Each history is four versions of a file. Lines are counted by their text, blank ones not at all."""
    names = [f"{number}.txt" for number in range(len(histories))]
    stage.commit({name: versions[0] for name, versions in zip(names, histories, strict=True)})
    a, b = stage.session("A"), stage.session("B")
    for turn, session in enumerate((a, b, a), 1):
        for name, versions in zip(names, histories, strict=True):
            session.writes(name, versions[turn])
        stage.sh(f"git commit -qam Turn --allow-empty --author '{session.name} <test@example.invalid>'")
    shown = {file.path: file for file in a.changes().files}
    tally = Counter(histories=len(histories))
    for name, versions in zip(names, histories, strict=True):
        base, *_, today = (_counted(text.split("\n")) for text in readable(*versions))
        own, others = _blame(stage, name)
        file = shown.get(name)
        added = _counted([line[1:] for line in changed_lines(file.patch) if line[0] == "+"] if file else [])
        # A line that A only moved, or put back as it was at the start, needn't be shown.
        missing = (own & (today - base)) - added
        # Of two equal lines, blame may take either for the new one. What A did write is not B's.
        written = stage.sh(f"git log -p --format= --author='^A ' -- {name}").split("\n")
        foreign = (added - _counted([row[1:].rstrip("\r") for row in written if row[:1] == "+"])) & others
        tally.update(own=own.total(), others=others.total(), missing=missing.total())
        tally["certain" if file and file.certain else "uncertain"] += foreign.total()
    return tally


def _blame(stage: Stage, name: str) -> tuple[Counter[str], Counter[str]]:
    by_author: dict[str, list[str]] = {"A": [], "B": [], "Test": []}
    author = ""
    for row in stage.sh(f"git blame --line-porcelain {name}").split("\n"):
        if row.startswith("author "):
            author = row.removeprefix("author ")
        elif row.startswith("\t"):
            by_author[author].append(row[1:].rstrip("\r"))
    return _counted(by_author["A"]), _counted(by_author["B"])


def _counted(lines: Sequence[str]) -> Counter[str]:
    return Counter(line for line in lines if line.strip())
