"""The invariants on the pure rules, applied by the real repository to a database in memory."""

import sqlite3
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from itertools import count
from pathlib import Path

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.messages.feedback import feedback_text, replies_by_finding
from handoff_review.reviews.model.coverage import Edit, FileText, subtract
from handoff_review.reviews.model.drafts import StoredText, draft
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.repeats import RepeatMatcher
from handoff_review.reviews.model.report import ReportedFinding, read_report
from handoff_review.reviews.model.review import (
    AssignedReviewer,
    Failure,
    Review,
    RoundFile,
    SentFeedback,
    Snapshot,
    StoredFile,
)
from handoff_review.reviews.model.status import UnreviewedFile, has_passed
from handoff_review.reviews.model.transitions import conversation, lifecycle, reports, rounds, verdicts
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.settings import ReviewerSpec
from handoff_review.store.config import ConfigFile
from handoff_review.store.schema import migrations
from handoff_review.text.model_reply import BadReport
from tests.reviews.properties.machine import ReviewMachine, writers
from tests.reviews.properties.oracle import PASSES, REVIEWERS, START, Point
from tests.reviews.properties.replies import picks
from tests.support.world import Refused

MODE = 0o100644
FAILURE = Failure(Code.REVIEW_FAILED, "It broke off.", "Retry.")
FINDING_FIELDS = "id reviewer title detail path severity verdict status disputed carried_from"
MATCHER = RepeatMatcher(lambda digest: digest)


def joined(lines):
    return "".join(f"{line}\n" for line in lines)


@lru_cache(maxsize=1000)
def left_of(path, text, reviewed):
    def edit(after):
        return Edit(FileText(path, MODE, joined(START[path])), FileText(path, MODE, after))

    return subtract(edit(text), [(each.review, edit(each.after.digest)) for each in reviewed])


class Rules:
    """Calls the transitions as the commands do.

    A text is its own digest, and a round holds all the changes in each file that its session has touched.
    """

    def __init__(self):
        self.database = sqlite3.connect(":memory:")
        self.database.executescript(";".join(migrations()))
        self.texts = {path: joined(lines) for path, lines in START.items()}
        self.touched = set()
        self.repairing = set()
        self.clock = count(1.0)
        self.restart()

    @contextmanager
    def command(self):
        try:
            with self.reviews.transaction():
                yield
        except Refusal as refusal:
            raise Refused({"code": refusal.code, "message": refusal.message}) from None

    def restart(self):
        sessions, events = SessionRepository(self.database), EventBus()
        outbox = Outbox(self.database, sessions, ConfigFile(Path("unread")), events, BackgroundTasks())
        self.reviews = ReviewRepository(self.database, sessions, outbox, events)
        for review in self.reviews.open():
            self.reviews.update(review.id, rounds.fail_unfinished, FAILURE)

    def write(self, who, path, lines):
        self.texts[path] = joined(lines)
        self.touched.add((who, path))

    def paths_of(self, session):
        return [path for path in START if (session, path) in self.touched]

    def left(self, path):
        reviewed = self.reviews.coverage.of_paths("/w", [path]).get(path, [])
        return left_of(path, self.texts[path], tuple(reviewed))

    def start(self, session, *, new):
        earlier, now = self.reviews.open_for("/w", session), next(self.clock)
        reviewers = tuple(AssignedReviewer(name, ReviewerSpec(agent="any")) for name in REVIEWERS)
        key, first = self.reviews.next_id(), rounds.new_round(1, reviewers, now)
        if earlier and not new and not has_passed(earlier):
            raise Refused({"code": "ALREADY_ACTIVE"})
        with self.command():
            if earlier:
                self.reviews.update(earlier.id, lifecycle.close, now, left_unreviewed=True, replaced=new)
            self.reviews.add(Review(key, "/w", "/w", now, session, session, reviewers, (first,)))
            self.send_brief(key)
        return key

    def send_brief(self, key):
        paths, files, found = self.paths_of(self.reviews.get(key).session), [], []
        for path in paths:
            origin, text = StoredFile(path, MODE, joined(START[path])), self.texts[path]
            files.append(RoundFile(path, "modified", 0, 0, True, origin.digest, text, MODE, origin))
            found += [
                ReportedFinding(severity="minor", title="Debug code", detail=line, path=path, line=number)
                for number, line in enumerate(text.split(), 1)
                if line.startswith("debug")
            ]
        snapshot = Snapshot(next(self.clock), tuple(files), (), "", "", cut=False)
        self.reviews.update(key, rounds.set_snapshot, snapshot)
        for source in reversed(self.reviews.index.with_unfixed("/w", paths)):
            review = self.reviews.update(key, verdicts.carry_in, self.reviews.get(source.id), paths)
            self.reviews.update(source.id, verdicts.carry_out, review)
        self.reviews.update(key, reports.take_checks, self.drafts(found, "checks", self.texts), MATCHER)

    @staticmethod
    def drafts(findings, by, texts):
        versions = {path: StoredText(text, text) for path, text in texts.items()}
        return [draft(each, by, each.path, versions.get(each.path)) for each in findings]

    def run(self, command, review):
        now, current = next(self.clock), self.reviews.get(review)
        # These two refusals are the commands' own.
        if (command == "cancel" and not current.round.unfinished) or (
            command == "reopen" and self.reviews.open_for("/w", current.session)
        ):
            raise Refused({"code": "INVALID"})
        transition = {
            "revision": lambda each: rounds.open_round(each, 3, now, force=True),
            "retry": lambda each: rounds.retry(each, [], 0),
            "cancel": lambda each: rounds.fail_unfinished(each, FAILURE),
            "close": lambda each: lifecycle.close(each, now, left_unreviewed=False),
            "reopen": lambda each: lifecycle.reopen(each, now),
        }[command]
        with self.command():
            self.reviews.update(review, transition)
            if command == "revision":
                self.send_brief(review)

    def brief(self, review, reviewer):
        current, changes = self.reviews.get(review), set()
        for snapshot in current.snapshots[current.reviewer(reviewer).reported_round :]:
            for file in snapshot.files:
                old, new = set(file.before.split()), set(file.after.split())
                changes |= {f"+{line}" for line in new - old} | {f"-{line}" for line in old - new}
        return changes

    def reply(self, review, reviewer, text):
        is_repair = (review, reviewer) in self.repairing
        self.repairing.discard((review, reviewer))
        try:
            report = read_report(None, text or "")
        except BadReport:
            report = None
        is_valid = report and not report.contradiction
        if text and not is_valid and not is_repair:
            self.repairing.add((review, reviewer))
            return True
        if not is_valid or report.outcome == "could_not_review":
            self.reviews.update(review, rounds.fail_run, reviewer, FAILURE)
            return False
        texts = {file.path: file.after for file in self.reviews.get(review).round.snapshot.files}
        drafts, rejections = self.drafts(report.findings, reviewer, texts), self.reviews.rejections.of("/w")
        now = next(self.clock)
        self.reviews.update(review, reports.take_report, reviewer, report, drafts, rejections, MATCHER, now)
        return False

    def decide(self, review, ids, verdict, note, original):
        transition = verdicts.reject_as_duplicate if original else verdicts.decide
        with self.command():
            self.reviews.update(review, transition, ids, original or verdict, note, next(self.clock))

    def rewrite(self, review, key, title, note):
        with self.command():
            self.reviews.update(review, verdicts.rewrite, key, title, None, note, next(self.clock))

    def comment(self, review, path, line, text):
        own = ReportedFinding(severity="major", title=text, path=path, line=line)
        with self.command():
            self.reviews.update(review, verdicts.add_own_finding, *self.drafts([own], "person", self.texts))

    def feedback(self, review, session, answer):
        current, now = self.reviews.get(review), next(self.clock)
        sent = SentFeedback(str(now), tuple(each.id for each in current.kept), "")
        self.reviews.update(review, conversation.send_feedback, sent, session)
        answers = replies_by_finding(answer, sent.findings)
        self.reviews.update(review, conversation.end_author_turn, sent.delivery, answers, now, has_read=True)
        return feedback_text(current, [Placed(each, each.path, None, None) for each in current.kept], "")

    def status(self, review):
        current = self.reviews.get(review)
        sizes = {path: self.left(path).size for path in self.paths_of(current.session)}
        unreviewed = tuple(UnreviewedFile(path, size) for path, size in sizes.items() if size)
        status = self.reviews.status_of(current)
        assert status.checked(None).outcome not in PASSES, "(6) a pass, though the files couldn't be read"
        findings = [
            {name: getattr(each, name) for name in FINDING_FIELDS.split()}
            | {"thread": [{"text": remark.text} for remark in current.thread(each)]}
            for each in current.findings
        ]
        runs = [{"reviewer": e.reviewer, "state": e.state, "outcome": e.outcome} for e in current.round.runs]
        return {
            "state": status.state,
            "outcome": status.checked(unreviewed).outcome,
            "unreviewed": [*map(asdict, unreviewed)],
            "findings": findings,
            "files": [{"path": file.path} for file in current.round.snapshot.files],
            "rounds": [{"runs": runs}],
        }


class RulesMachine(ReviewMachine):
    def __init__(self):
        super().__init__(Rules())

    def teardown(self):
        super().teardown()
        self.product.database.close()

    @rule(who=writers, path=st.sampled_from(list(START)), source=picks, to=picks)
    def move_line(self, who, path, source, to):
        lines = list(self.files.now[path])
        lines.insert(to % len(lines), lines.pop(source % len(lines)))
        self.save(who, path, lines)

    @rule(who=writers)
    def write_debug_code(self, who):
        self.save(who, "shared.txt", [*self.files.now["shared.txt"], self.unique("debug")])

    def take_checks(self, review, shown):
        """(3) Each such line has an open finding, which only the line's removal settles."""
        briefed = review.briefed.get("shared.txt", [])
        for key, each in shown.items():
            if key not in review.points:
                assert each["reviewer"] == "checks"
                review.points[key] = Point("checks", 1, "Debug code", "shared.txt", each["detail"], [])
        checks = {key: each for key, each in review.points.items() if each.reviewer == "checks"}
        for key, point in checks.items():
            # A line that has changed places may be reported anew, as another finding.
            if point.line not in briefed or point.status == "open":
                point.status = shown[key]["status"] if point.line in briefed else "fixed"
        open_lines = {each.line for each in checks.values() if each.status == "open"}
        assert open_lines == {line for line in briefed if line.startswith("debug")}

    @invariant()
    def no_unseen_line_counts_as_reviewed(self):
        for path, lines in self.files.now.items():
            left = self.product.left(path)
            old, new = (set(side.text.split()) for side in left)
            due = {f"+{line}" for line in new - old} | {f"-{line}" for line in old - new}
            assert self.files.unseen(path) <= due, f"(1) only {due} is unreviewed"
            assert not (left.is_empty and self.files.has_unseen_order(path)), f"(1) nobody has seen {lines}"


@pytest.mark.slow
@pytest.mark.timeout(600)  # shrinking a failure may take five minutes
def test_the_invariants_hold_after_each_of_ten_thousand_random_steps():
    happened = RulesMachine.take_steps(10_000, examples=60, length=60, shrink=True)

    assert happened["steps"] >= 10_000
    # Steps that never reach these states would prove little.
    states = ["outcome approve", "outcome cleared", "pass outdated", "finding carried", "duplicate"]
    for state in [*states, "repeat rejected", "repeat joined its finding", "retry", "reopen", "feedback"]:
        assert happened[state], state
