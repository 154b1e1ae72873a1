"""A small model of what reviews must show. It imports nothing of the product.

Every written line and every piece of evidence has a text of its own, so "reviewed" is a set of lines and
a finding can be traced by its evidence. A failed check starts with the number of its invariant:

1. A pass shows only while every reviewer has reported, nothing serious is kept, and nothing is unreviewed.
2. Only the person undoes the person's decision, and their newest one counts.
3. Nothing that a reviewer reports is lost or made milder.
4. A report that is unreadable or contradicts itself earns the repair turn, and is never a pass.
5. A command does all that it says or nothing, and only to what it names.
6. What is unknown is never shown as a fact.
"""

from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

Json = dict[str, Any]

SEVERITIES = ["nit", "minor", "major", "blocker"]
MAJOR = SEVERITIES.index("major")
PASSES = ("approve", "cleared")
REVIEWERS = ("one", "two")
SESSIONS = ("ann", "bob")
START = {path: [f"{path[:-4]}_{n}" for n in range(4)] for path in ("ann.txt", "bob.txt", "shared.txt")}


@dataclass
class Files:
    now: dict[str, list[str]] = field(default_factory=lambda: deepcopy(START))
    author: dict[str, str] = field(default_factory=dict)  # of each change, such as "+line7" or "-ann_0"
    reviewed: set[str] = field(default_factory=set)  # changes that a model was given, and reported on
    versions: list[list[str]] = field(default_factory=lambda: [*START.values()])  # those with a report

    def changes(self, path: str) -> set[str]:
        old, new = set(START[path]), set(self.now[path])
        return {f"+{line}" for line in new - old} | {f"-{line}" for line in old - new}

    def unseen(self, path: str) -> set[str]:
        return self.changes(path) - self.reviewed

    def has_unseen_order(self, path: str) -> bool:
        """Whether two lines stand the other way round in each version that has both."""
        seen = {pair for version in self.versions for pair in combinations(version, 2)}
        return any((a, b) not in seen and (b, a) in seen for a, b in combinations(self.now[path], 2))


@dataclass
class Point:
    """A finding."""

    reviewer: str
    severity: int
    title: str
    path: str | None
    line: str | None  # its text
    evidence: list[str]
    verdict: str = "pending"
    status: str = "open"
    own_title: str | None = None
    notes: list[str] = field(default_factory=list)
    disputed: bool = False
    briefed: bool = False  # a round has begun since it was raised
    carried: bool = False
    original: str | None = None  # of a duplicate

    @property
    def place(self) -> tuple[str, str | None, str | None]:
        return self.title, self.path, self.line

    @property
    def set_aside(self) -> bool:
        return self.verdict in ("reject", "defer")

    @property
    def accepted(self) -> bool:
        return self.verdict in ("accept", "edit")

    @property
    def kept(self) -> bool:
        return self.status == "open" and not self.set_aside


@dataclass
class ExpectedReview:
    id: str
    session: str
    runs: dict[str, str] = field(default_factory=dict)  # "working", "failed" or the report's outcome
    points: dict[str, Point] = field(default_factory=dict)
    closed: bool = False
    called_open: set[str] = field(default_factory=set)  # by a reviewer, in this round
    briefed: dict[str, list[str]] = field(default_factory=dict)  # the files of its rounds, as of the last

    def with_run(self, state: str) -> list[str]:
        return [name for name, each in self.runs.items() if each == state]

    @property
    def at_rest(self) -> bool:
        return not self.closed and not self.with_run("working")

    @property
    def outcome(self) -> str | None:
        """For the files as they were briefed."""
        said, kept = set(self.runs.values()), [each for each in self.points.values() if each.kept]
        if "working" in said or said == {"failed"}:
            return None
        if any(each.severity >= MAJOR or each.reviewer == "checks" for each in kept):
            return "request_changes"
        if "request_changes" not in said:
            return None if "failed" in said else "approve"
        has_ruled = any(each.set_aside for each in self.points.values())
        return "cleared" if has_ruled and not kept and "failed" not in said else "request_changes"

    def interrupt(self) -> None:
        self.runs |= dict.fromkeys(self.with_run("working"), "failed")

    def standing_for(self, key: str) -> str:
        point = self.points.get(key)
        return self.standing_for(point.original) if point and point.original else key

    def settle(self, reviewer: str, key: str, status: str) -> None:
        """(2, 3) A reviewer settles its own findings and the person's, unless the other calls them open."""
        point = self.points.get(key)
        if not point or point.reviewer == "checks" or (status == "fixed" and not point.briefed):
            return
        if status == "open":
            point.status = status
            self.called_open.add(key)
        elif point.reviewer in (reviewer, "person") and key not in self.called_open:
            is_wanted = point.accepted or point.reviewer == "person"
            is_wanted |= any(
                (each.original, each.status) == (key, "open") and each.reviewer != reviewer
                for each in self.points.values()
            )
            point.status = point.status if status == "withdrawn" and is_wanted else status


class Oracle:
    def __init__(self) -> None:
        self.files = Files()
        self.reviews: dict[str, ExpectedReview] = {}
        self.rejected: dict[tuple[str, str], Point] = {}  # by the person, as it then was
        self.events: Counter[str] = Counter()

    def open_review(self, session: str) -> ExpectedReview | None:
        return next((e for e in self.reviews.values() if e.session == session and not e.closed), None)

    def decide(self, review: ExpectedReview, key: str, verdict: str, note: str, *, duplicate: bool) -> None:
        point = review.points[key]
        was_accepted = point.accepted
        point.verdict = "edit" if verdict == "accept" and point.own_title else verdict
        point.notes += [note] if note else []
        point.disputed, point.original = False, None
        if point.accepted and point.status == "withdrawn":
            point.status = "open"
        point.carried &= not point.kept
        self.rejected.pop((review.id, key), None)
        if point.accepted and not was_accepted:  # (2) their newest decision on a point beats every older one
            self.rejected = {key: each for key, each in self.rejected.items() if each.place != point.place}
        elif verdict == "reject" and not duplicate:
            self.rejected[review.id, key] = deepcopy(point)

    def take_finding(self, review: ExpectedReview, reported: Point, shown: dict[str, Json]) -> None:
        """(3) It may join an earlier finding, but is never lost, made milder or rejected on a likeness."""
        (evidence,) = reported.evidence
        holders = [key for key, each in shown.items() if evidence in words_of(each)]
        assert len(holders) == 1, f"(3) {reported} is in {holders or 'no finding'}"
        if known := review.points.get(key := holders[0]):
            self.events["repeat joined its finding"] += 1
            assert known.status == "open", f"(3) {reported} joined the settled {known}"
            assert (known.reviewer, known.title) == (reported.reviewer, reported.title), (
                f"(3) {known} differs"
            )
            assert not known.set_aside or _covers(known, reported), f"(3) {known} swallowed {reported}"
            known.severity, known.line = max(known.severity, reported.severity), reported.line or known.line
            known.evidence.append(evidence)
            return
        review.points[key] = reported
        if shown[key]["verdict"] == "reject":
            self.events["repeat rejected"] += 1
            assert any(_covers(each, reported) for each in self.rejected.values()), (
                f"(2, 3) no rejection by the person stands for {reported}"
            )
            reported.verdict = "reject"

    def carry_into(self, review: ExpectedReview, paths: Iterable[str], shown: dict[str, Json]) -> None:
        copies = {each["carried_from"]: key for key, each in shown.items() if key not in review.points}
        for source in (each for each in self.reviews.values() if each.closed):
            for key, point in source.points.items():
                if point.kept and point.accepted and point.path in paths and not point.carried:
                    self.events["finding carried"] += 1
                    assert f"{source.id}.{key}" in copies, f"(2) the accepted {point} is left behind"
                    review.points[copies[f"{source.id}.{key}"]] = deepcopy(point)
                    point.carried = True

    def check_findings(self, review: ExpectedReview, shown: dict[str, Json]) -> None:
        """(2, 3, 5) Each is exactly as the person and its reviewer have left it."""
        assert shown.keys() == review.points.keys(), f"(3) {review.id} has {list(shown)}"
        for key, point in review.points.items():
            one = shown[key]
            status = "open" if one["status"] == "outdated" else one["status"]
            actual = one["verdict"], status, one["severity"], one["title"], one["path"], one["disputed"]
            expected = (
                *(point.verdict, point.status, SEVERITIES[point.severity], point.own_title or point.title),
                *(point.path, point.disputed and point.kept),
            )
            assert actual == expected, f"(2) {review.id}.{key} is {actual}, not {expected}"
            notes = [each["text"] for each in one["thread"] if each["text"] in point.notes]
            assert list(dict.fromkeys(notes)) == point.notes, f"(2) {key} has the notes {notes}"
            assert words_of(one).issuperset(point.evidence), f"(3) {key} has lost some of {point.evidence}"

    def check_outcome(self, review: ExpectedReview, shown: Json) -> None:
        """(1, 6) A pass needs every reviewer's report and no work since; a missing report says nothing."""
        for name, state in review.runs.items():
            run = next(each for each in shown["rounds"][-1]["runs"] if each["reviewer"] == name)
            assert run["outcome"] == (None if state in ("working", "failed") else state), f"(4) {run}"
            assert (run["state"] == "failed") == (state == "failed"), f"(6) {run} should be {state}"
        assert (shown["state"] == "closed") == review.closed
        if review.closed:
            assert shown["outcome"] not in PASSES or shown["outcome"] == review.outcome, "(1) a false pass"
            return
        counted = lines_by_path(shown["unreviewed"])
        for path in START:
            unseen = {each for each in self.files.unseen(path) if self._is_in_scope(review, path, each)}
            if review.outcome:
                assert counted[path] >= len(unseen), f"(1) nobody has seen {unseen}, yet it says {counted}"
        is_outdated = review.outcome in PASSES and bool(counted)
        assert shown["outcome"] == (None if is_outdated else review.outcome), (
            f"(1) the outcome is {shown['outcome']}, with {review.runs} and {dict(counted)} unreviewed"
        )
        self.events["pass outdated" if is_outdated else f"outcome {review.outcome}"] += 1

    def _is_in_scope(self, review: ExpectedReview, path: str, change: str) -> bool:
        """Its session's changes, and anyone's to a file since that was briefed."""
        is_later = path in review.briefed and (change[1:] in review.briefed[path]) != change.startswith("+")
        return is_later or self.files.author[change] == review.session


def _covers(rejected: Point, repeat: Point) -> bool:
    return rejected.place == repeat.place and rejected.severity >= repeat.severity


def words_of(finding: Json) -> set[str]:
    texts = [finding["title"], finding["detail"], *(each["text"] for each in finding["thread"])]
    return {word for text in texts for word in text.split()}


def lines_by_path(rows: Iterable[Json]) -> Counter[str]:
    return sum((Counter({row["path"]: row["lines"]}) for row in rows), Counter())
