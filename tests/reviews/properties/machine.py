"""The random steps that both state machines take, and the checks after each."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import ClassVar, NamedTuple, Protocol, TypeVar
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.reviews.properties import replies
from tests.reviews.properties.oracle import (
    MAJOR,
    PASSES,
    REVIEWERS,
    SESSIONS,
    SEVERITIES,
    START,
    ExpectedReview,
    Json,
    Oracle,
    Point,
)
from tests.reviews.properties.replies import Claim, picks
from tests.support.world import Refused

T = TypeVar("T")


class Given(NamedTuple):
    """What a reviewer has been shown, and has yet to report on."""

    changes: set[str]
    versions: list[list[str]]


class Product(Protocol):
    """A command that is refused raises `Refused`. Findings are named as people type them: F1 or R1.F1."""

    def write(self, who: str, path: str, lines: list[str]) -> None: ...
    def start(self, session: str, *, new: bool) -> str: ...
    def run(self, command: str, review: str) -> None: ...
    def brief(self, review: str, reviewer: str) -> set[str]:
        """Waits until the reviewer is at work, and gives the changed lines that it was sent."""

    def reply(self, review: str, reviewer: str, text: str | None) -> bool:
        """None is a crash. True if the reviewer is asked to repair its reply."""

    def decide(self, review: str, ids: list[str], verdict: str, note: str, original: str | None) -> None: ...
    def rewrite(self, review: str, key: str, title: str, note: str) -> None: ...
    def comment(self, review: str, path: str, line: int, text: str) -> None: ...
    def feedback(self, review: str, session: str, answer: str) -> str:
        """Sends it, has the author answer, and gives the text that the author got."""

    def restart(self) -> None: ...
    def status(self, review: str) -> Json: ...


def pick(among: Sequence[T], index: int) -> T:
    """Counts from the newest, so that small numbers keep to one review."""
    return among[-1 - index % len(among)]


def _reviews_that(wanted: Callable[[ExpectedReview], object]) -> Callable[[T], T]:
    return precondition(lambda self: any(map(wanted, self.oracle.reviews.values())))


def _is_open(review: ExpectedReview) -> bool:
    return not review.closed


def _has_findings(review: ExpectedReview) -> bool:
    return bool(review.points)


def _can_send(review: ExpectedReview) -> bool:
    return review.at_rest and any(each.kept for each in review.points.values())


sessions = st.sampled_from(SESSIONS)
writers = st.sampled_from([*SESSIONS, "person"])
wordings = st.sampled_from(list(replies.WORDINGS))
reports = st.lists(replies.claims, max_size=3)


class ReviewMachine(RuleBasedStateMachine):
    """Some steps must be refused. The model then stays as it is, and so must the product."""

    totals: ClassVar[Counter[str]]

    def __init__(self, product: Product) -> None:
        super().__init__()
        self.product, self.oracle = product, Oracle()
        self.files = self.oracle.files
        self._numbers = count(1)
        self._given: dict[tuple[str, str], Given] = {}
        self._up_to_date: set[str] = set()  # reviews since whose last brief no file has changed
        self._named: set[str] = set()  # reviews that this step has dealt with

    @classmethod
    def take_steps(cls, steps: int, *, examples: int, length: int, shrink: bool) -> Counter[str]:
        """Runs batches with fixed seeds until that many steps are done, and counts what happened."""
        cls.totals = Counter()
        options = settings(
            max_examples=examples,
            stateful_step_count=length,
            deadline=None,
            database=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        )
        # Hypothesis mixes in constants from the modules loaded so far, which depend on the tests run before.
        with patch.object(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None):
            for batch in range(50):
                if cls.totals["steps"] < steps:
                    run_state_machine_as_test(seed(batch)(lambda: cls()), settings=options)
        return cls.totals

    def teardown(self) -> None:
        self.totals.update(self.oracle.events)

    def unique(self, kind: str) -> str:
        return f"{kind}{next(self._numbers)}x"

    def choose(self, index: int, wanted: Callable[[ExpectedReview], object] = bool) -> ExpectedReview:
        review = pick([each for each in self.oracle.reviews.values() if wanted(each)], index)
        self._named.add(review.id)
        return review

    def attempt(self, is_allowed: bool, command: Callable[..., object], *arguments: object) -> bool:
        refusal = None
        try:
            command(*arguments)
        except Refused as refused:
            refusal = refused.error
            self.oracle.events["refusal"] += 1
        assert (refusal is None) == is_allowed, f"(5) {arguments}: {refusal or 'not refused'}"
        return is_allowed

    def findings(self, review: ExpectedReview) -> dict[str, Json]:
        return {each["id"]: each for each in self.product.status(review.id)["findings"]}

    # Files.

    @initialize(session=sessions, shared=st.booleans(), claims=reports)
    def begin(self, session: str, shared: bool, claims: list[Claim]) -> None:
        self.edit(session, shared, 0, 0, 2)
        self.review(session, False)
        self.finish_round(0, claims, {})

    @rule(who=writers, shared=st.booleans(), at=picks, removed=st.integers(0, 2), added=st.integers(0, 2))
    def edit(self, who: str, shared: bool, at: int, removed: int, added: int) -> None:
        path = "shared.txt" if shared else f"{SESSIONS[at % 2] if who == 'person' else who}.txt"
        lines = list(self.files.now[path])
        at %= len(lines) + 1
        lines[at : at + removed] = [self.unique("line") for _ in range(added or not removed)]
        self.save(who, path, lines or [self.unique("line")])

    def save(self, who: str, path: str, lines: list[str]) -> None:
        before, self.files.now[path] = self.files.changes(path), lines
        self.files.author |= dict.fromkeys(self.files.changes(path) - before, who)
        self._up_to_date.clear()
        self.product.write(who, path, lines)

    # Rounds.

    @rule(session=sessions, new=st.booleans())
    def review(self, session: str, new: bool) -> None:
        earlier = self.oracle.open_review(session)
        try:
            key = self.product.start(session, new=new)
        except Refused as refused:
            code = refused.error["code"]
        else:
            if earlier:
                assert new or earlier.outcome in (None, *PASSES), "(5) it closed an unsettled one"
                self._close(earlier)
            self.oracle.reviews[key] = ExpectedReview(key, session)
            self._begin_round(self.oracle.reviews[key])
            return
        unseen = [
            each for path in START for each in self.files.unseen(path) if self.files.author[each] == session
        ]
        is_blocked = earlier and not new and earlier.outcome not in PASSES
        assert code in ("NO_CHANGES", "ALREADY_ACTIVE")
        assert is_blocked or not unseen, f"(1) {code}, though nobody has seen {unseen}"

    @rule(which=picks, chosen=picks, care=st.integers(0, 3))
    def command(self, which: int, chosen: int, care: int) -> None:
        """With no care it may be one that must be refused."""
        review = self.choose(which)
        allowed = {
            "revision": review.at_rest,
            "retry": review.at_rest and bool(review.with_run("failed")),
            "cancel": bool(review.with_run("working")),
            "close": not review.closed,
            "reopen": not self.oracle.open_review(review.session),
        }
        command = pick([each for each in allowed if allowed[each] and care] or list(allowed), chosen)
        if not self.attempt(allowed[command], self.product.run, command, review.id):
            return
        self.oracle.events[command] += 1
        if command == "revision":
            self._begin_round(review)
        elif command == "retry":
            self._start_runs(review, review.with_run("failed"))
        else:
            review.interrupt()
            review.closed = command == "close"

    # Hypothesis favours a rule with no arguments, and would spend a third of its steps here.
    @precondition(lambda self: self.oracle.events["restart"] < self.oracle.events["steps"] // 10)
    @rule()
    def restart(self) -> None:
        self.product.restart()
        self.oracle.events["restart"] += 1
        self._named.update(self.oracle.reviews)
        for review in self.oracle.reviews.values():
            review.interrupt()

    def _close(self, review: ExpectedReview) -> None:
        review.interrupt()
        review.closed = True
        self._named.add(review.id)

    def _begin_round(self, review: ExpectedReview) -> None:
        self._start_runs(review, REVIEWERS)
        review.called_open.clear()
        shown = self.product.status(review.id)
        paths = [each["path"] for each in shown["files"]]
        review.briefed = {path: self.files.now[path] for path in (*review.briefed, *paths)}
        for name in REVIEWERS:
            self._given[review.id, name].versions.extend(review.briefed.values())
        findings = {each["id"]: each for each in shown["findings"]}
        self.oracle.carry_into(review, paths, findings)
        for point in review.points.values():
            point.briefed = True
        self.take_checks(review, findings)
        self._up_to_date.add(review.id)

    def take_checks(self, review: ExpectedReview, shown: dict[str, Json]) -> None:
        """For a machine that writes lines which the checks report."""

    def _start_runs(self, review: ExpectedReview, names: Iterable[str]) -> None:
        for name in names:
            review.runs[name] = "working"
            given = self._given.setdefault((review.id, name), Given(set(), []))
            given.changes.update(self.product.brief(review.id, name))

    # Reviewers.

    def _in_a_round(self, which: int) -> ExpectedReview:
        """An open review. One that is at rest gets a revision first."""
        review = self.choose(which, _is_open)
        if review.at_rest:
            self.product.run("revision", review.id)
            self._begin_round(review)
        return review

    @_reviews_that(_is_open)
    @rule(which=picks, claims=reports, earlier=replies.statuses, wording=wordings, approves=st.booleans())
    def report(
        self, which: int, claims: list[Claim], earlier: dict[int, str], wording: str, approves: bool
    ) -> None:
        review = self._in_a_round(which)
        approves = approves and all(each.severity < MAJOR for each in claims)
        self._report(review, review.with_run("working")[0], claims, earlier, wording, approves=approves)

    @_reviews_that(_is_open)
    @rule(which=picks, claims=st.lists(replies.claims, max_size=2), earlier=replies.statuses)
    def finish_round(self, which: int, claims: list[Claim], earlier: dict[int, str]) -> None:
        """The first reviewer that is still working makes the claims, and any other approves."""
        review = self._in_a_round(which)
        for name in review.with_run("working"):
            self._report(review, name, claims, earlier, "plain", approves=not claims)
            claims = []

    @rule(session=sessions, shared=st.booleans(), at=picks, claims=st.lists(replies.claims, max_size=2))
    def next_piece_of_work(self, session: str, shared: bool, at: int, claims: list[Claim]) -> None:
        if (earlier := self.oracle.open_review(session)) and earlier.outcome not in PASSES:
            self.product.run("close", earlier.id)
            self._close(earlier)
        self.edit(session, shared, at, 0, 1)
        self.review(session, False)
        self.finish_round(0, claims, {})

    @_reviews_that(_is_open)
    @rule(which=picks, kind=st.sampled_from(["crash", "could not", *replies.UNREADABLE]))
    def poor_reply(self, which: int, kind: str) -> None:
        review = self._in_a_round(which)
        name = review.with_run("working")[-1]
        text = {"crash": None, "could not": replies.COULD_NOT_REVIEW, **replies.UNREADABLE}[kind]
        is_repairing = self.product.reply(review.id, name, text)
        assert is_repairing == (kind in replies.UNREADABLE), f"(4) {kind} should get the repair turn"
        assert not (is_repairing and self.product.reply(review.id, name, text)), "a second repair turn"
        review.runs[name] = "failed"
        self.oracle.events["failed run"] += 1

    @_reviews_that(_is_open)
    @rule(which=picks, claim=replies.claims, wording=wordings)
    def approve_despite_a_blocker(self, which: int, claim: Claim, wording: str) -> None:
        review = self._in_a_round(which)
        name = review.with_run("working")[0]
        point, finding = self._place(review, name, claim._replace(severity=max(claim.severity, MAJOR)))
        report = {"outcome": "approve", "summary": "Fine.", "findings": [finding], "earlier": []}
        assert self.product.reply(review.id, name, replies.WORDINGS[wording](report)), "(4) no repair turn"
        self.repair_contradiction(review, name, point)

    def repair_contradiction(self, review: ExpectedReview, name: str, point: Point) -> None:
        self.product.reply(review.id, name, None)
        review.runs[name] = "failed"

    def _report(
        self,
        review: ExpectedReview,
        name: str,
        claims: list[Claim],
        earlier: dict[int, str],
        wording: str,
        *,
        approves: bool,
    ) -> None:
        placed = [self._place(review, name, claim) for claim in claims]
        statuses = {pick(["F99", *review.points], index): status for index, status in earlier.items()}
        report = {
            "outcome": "approve" if approves else "request_changes",
            "summary": self.unique("summary"),
            "findings": [finding for _point, finding in placed],
            "earlier": [{"id": key, "status": status} for key, status in statuses.items()],
        }
        assert not self.product.reply(review.id, name, replies.WORDINGS[wording](report)), "a needless repair"
        still_open = {review.standing_for(key) for key, status in statuses.items() if status == "open"}
        for key, status in statuses.items():
            if status != "open":
                review.settle(name, key, status)
        for key in still_open:
            review.settle(name, key, "open")
        points = [point for point, _finding in placed]
        has_grounds = any(
            (each.kept and each.reviewer == name) or (each.status == "open" and key in still_open)
            for key, each in review.points.items()
        )
        if not (approves or points or has_grounds):
            points = [Point(name, MAJOR, report["summary"], None, None, [report["summary"]])]
        self.take_report(review, name, report["outcome"], points)

    def take_report(self, review: ExpectedReview, name: str, outcome: str, points: list[Point]) -> None:
        review.runs[name] = outcome
        given = self._given[review.id, name]
        self.files.reviewed |= given.changes
        self.files.versions += given.versions
        shown = self.findings(review) if points else {}
        for point in points:
            self.oracle.take_finding(review, point, shown)

    def _place(self, review: ExpectedReview, name: str, claim: Claim) -> tuple[Point, Json]:
        """The model's finding, and the report's."""
        current = [each["path"] for each in self.product.status(review.id)["files"]]
        lines = [(path, line) for path in current for line in review.briefed[path]]
        title, place = claim.title, pick(lines, claim.line) if lines and claim.line is not None else None
        known = [
            point
            for each in sorted(self.oracle.reviews.values(), key=lambda each: each is review)
            for point in each.points.values()
            if point.title in replies.TITLES
        ]
        if known and claim.repeats is not None:
            repeated = pick(known, claim.repeats)
            is_in_place = not claim.moves and (repeated.path, repeated.line) in lines
            title, place = repeated.title, (repeated.path, repeated.line) if is_in_place else place
        path, line = place or (None, None)
        point = Point(name, claim.severity, title, path, line, [self.unique("evidence")])
        finding = {"severity": SEVERITIES[claim.severity], "title": title, "detail": point.evidence[0]}
        if path:
            finding |= {"path": path, "line": review.briefed[path].index(line) + 1, "quote": line}
        return point, finding

    # The person.

    def _may_rule(self, review: ExpectedReview, keys: list[str], *, in_full: bool) -> bool:
        if not review.points.keys() >= set(keys):
            return False
        return not review.closed or (in_full and not any(review.points[key].carried for key in keys))

    @_reviews_that(_has_findings)
    @rule(
        which=picks,
        chosen=st.lists(picks, min_size=1, max_size=2),
        verdict=st.sampled_from(["reject", "accept", "defer", "pending"]),
        noted=st.booleans(),
        naming=st.sampled_from(["short", "full", "full", "one is mistyped"]),
    )
    def decide(self, which: int, chosen: list[int], verdict: str, noted: bool, naming: str) -> None:
        review = self.choose(which, _has_findings)
        keys = [*dict.fromkeys(pick(list(review.points), index) for index in chosen)]
        keys += ["F99"] if naming == "one is mistyped" else []
        ids = [f"{review.id}.{key}" for key in keys] if naming == "full" else keys
        note = self.unique("note") if noted and verdict != "pending" else ""
        is_allowed = self._may_rule(review, keys, in_full=naming == "full")
        if self.attempt(is_allowed, self.product.decide, review.id, ids, verdict, note, None):
            self.oracle.events["verdict"] += 1
            for key in keys:
                self.oracle.decide(review, key, verdict, note, duplicate=False)

    @_reviews_that(_can_send)
    @rule(which=picks, verdict=st.sampled_from(["reject", "accept", "defer"]))
    def decide_all(self, which: int, verdict: str) -> None:
        review, note = self.choose(which, _can_send), self.unique("note")
        keys = [key for key, each in review.points.items() if each.kept]
        self.product.decide(review.id, keys, verdict, note, None)
        self.oracle.events["verdict"] += 1
        for key in keys:
            self.oracle.decide(review, key, verdict, note, duplicate=False)

    @_reviews_that(_has_findings)
    @rule(which=picks, copy=picks, original=picks)
    def reject_as_duplicate(self, which: int, copy: int, original: int) -> None:
        review = self.choose(which, _has_findings)
        key, first = (pick(list(review.points), index) for index in (copy, original + 1))
        is_allowed = not review.closed and key != first and review.points[first].kept
        if self.attempt(is_allowed, self.product.decide, review.id, [key], "reject", "", first):
            self.oracle.events["duplicate"] += 1
            self.oracle.decide(review, key, "reject", "", duplicate=True)
            duplicate, kept = review.points[key], review.points[first]
            duplicate.original, kept.severity = first, max(kept.severity, duplicate.severity)

    @_reviews_that(_has_findings)
    @rule(which=picks, chosen=picks)
    def rewrite(self, which: int, chosen: int) -> None:
        review, title, note = self.choose(which, _has_findings), self.unique("title"), self.unique("note")
        key = pick(list(review.points), chosen)
        if self.attempt(not review.closed, self.product.rewrite, review.id, key, title, note):
            point = review.points[key]
            point.own_title, point.evidence = title, [each for each in point.evidence if each != point.title]
            self.oracle.decide(review, key, "accept", note, duplicate=False)

    @rule(which=picks, path=st.sampled_from(list(START)), at=picks)
    def comment(self, which: int, path: str, at: int) -> None:
        review, text, lines = self.choose(which), self.unique("comment"), self.files.now[path]
        at %= len(lines)
        if self.attempt(not review.closed, self.product.comment, review.id, path, at + 1, text):
            point = Point("person", MAJOR, text, path, lines[at], [], "accept")
            review.points[f"F{len(review.points) + 1}"] = point

    @_reviews_that(_can_send)
    @rule(which=picks, chosen=picks, disputes=st.booleans())
    def feedback_and_answer(self, which: int, chosen: int, disputes: bool) -> None:
        review = self.choose(which, _can_send)
        key = pick([key for key, each in review.points.items() if each.kept], chosen)
        answer = f"{key}: won't fix, it is intended." if disputes else f"{key}: fixed."
        text = self.product.feedback(review.id, review.session, answer)
        review.points[key].disputed = disputes
        self.oracle.events["feedback"] += 1
        for point in review.points.values():
            if point.kept:
                assert (point.own_title or point.title) in text, f"(3) the author isn't told of {point}"
            else:
                assert not any(e in text for e in point.evidence if e != point.title), f"(2) {point} is sent"

    # After each step.

    @invariant()
    def product_agrees_with_the_model(self) -> None:
        self.oracle.events["steps"] += 1
        for review in self.oracle.reviews.values():
            if not review.closed or review.id in self._named:
                self.check_review(review, self.product.status(review.id))
        self._named.clear()

    def check_review(self, review: ExpectedReview, shown: Json) -> None:
        self.oracle.check_findings(review, {each["id"]: each for each in shown["findings"]})
        self.oracle.check_outcome(review, shown)
        if review.id in self._up_to_date and review.outcome and not review.closed:
            assert not shown["unreviewed"], "(1) nothing has changed since the report"
