"""Random histories of a split review, on the pure rules. A file's version is a number that is used once."""

import random
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.changed_files.parts import findings_for, plan_round
from handoff_review.reviews.model.changed_files.split import Size
from handoff_review.reviews.model.review import (
    PERSON,
    AssignedReviewer,
    Failure,
    PartBrief,
    Review,
    RoundFile,
    Snapshot,
    StoredFile,
)
from handoff_review.reviews.model.status import has_passed
from handoff_review.reviews.model.transitions import outside, reports, rounds, verdicts
from handoff_review.settings import ReviewerSpec
from tests.reviews.model.builders import MATCHER, changed, found, reported

FAILURE = Failure(Code.REVIEW_FAILED, "It broke off.", "Retry.")


def named(*names):
    return tuple(AssignedReviewer(name, ReviewerSpec(agent="any")) for name in names)


class History:
    def __init__(self, seed):
        self.random, self.clock = random.Random(seed), count(1)
        self.files = {self.new_name(): None for _ in range(4)}  # by path: its name in the last brief
        self.names = {}  # by each name that a file has had: today's
        self.briefed, self.seen, self.asked = set(), set(), {}
        reviewers = named(*"ab"[: self.random.randint(1, 2)])
        self.review = Review("R1", "/w", "/w", 0, "s", "s", reviewers, (rounds.new_round(1, reviewers, 0),))
        self.brief(self.files)

    def new_name(self):
        return f"{self.random.choice('wxyz')}/f{next(self.clock)}.py"

    def brief(self, old_names):
        changes = [replace(changed(path, "a", "b"), old_path=old) for path, old in old_names.items()]
        sizes = dict.fromkeys(old_names, Size(10, 10))
        plan, now = plan_round(self.review, changes, sizes, Size(15, 999), 4), next(self.clock)
        origin = StoredFile("", 0, None)
        files = tuple(
            RoundFile(path, "modified", 1, 1, True, None, str(now), 0, origin, old, None, plan.part_of[path])
            for path, old in old_names.items()
        )
        self.briefed |= {each.result for each in files}
        self.asked = {part: findings_for(self.review, part, plan) for part in plan.awake}
        parts = tuple(PartBrief(part, "", "", cut=False) for part in plan.awake)
        self.review = rounds.set_snapshot(self.review, Snapshot(now, files, (), "", "", False, parts=parts))
        self.review = reports.take_checks(self.review, [], MATCHER)

    def revise(self, edits, *, force=False):
        self.review = rounds.open_round(self.review, 999, next(self.clock), force=force)
        old_names = dict.fromkeys(self.random.sample(sorted(self.files), edits))
        if old_names and self.random.random() < 0.3:
            del self.files[old := old_names.popitem()[0]]
            old_names[new := self.new_name()] = old
            self.names = {name: new if now == old else now for name, now in self.names.items()} | {old: new}
        if edits and self.random.random() < 0.2:
            old_names |= {self.new_name(): None for _ in range(self.random.randint(1, 2))}
        self.files |= old_names
        self.brief(old_names)
        return old_names

    def report(self, run, status, *drafts):
        for snapshot in self.review.snapshots[self.review.reviewer(run.reviewer).reported_round :]:
            if snapshot.brief_of(run.part):
                self.seen |= {each.result for each in snapshot.files if each.part == run.part}
        said = {each.id: status for each in self.asked.get(run.part, ()) if each.status == "open"}
        outcome = "request_changes" if drafts or "open" in said.values() else "approve"
        self.review = reported(self.review, *drafts, by=run.reviewer, outcome=outcome, **said)

    def working(self):
        return [run for run in self.review.round.model_runs if run.unfinished]

    def draft(self, by):
        path = self.random.choice([None, *self.files])
        return replace(found(f"{next(self.clock)}", None, by=by), path=path)

    def step(self):
        choose, review = self.random.choice, self.review
        if working := self.working():
            run = choose(working)
            match self.random.randrange(10):
                case 0:
                    self.review = rounds.fail_unfinished(review, FAILURE)
                case 1:
                    self.review = rounds.fail_run(review, run.reviewer, FAILURE)
                case n:
                    self.report(run, choose(["open", "open", "fixed"]), *[self.draft(run.reviewer)] * (n < 4))
            return
        match self.random.randrange(8):
            case 0 | 1:
                with suppress(Refusal):
                    self.review = rounds.retry(review, choose([(), named(choose("abc"))]), 0)
            case 2:
                self.review = outside.set_reviewer_gone(review, choose(review.reviewers).name, True)
            case 3:
                self.review = verdicts.add_own_finding(review, self.draft(PERSON))
            case 4 if review.findings:
                key, verdict = choose(review.findings).id, choose(["accept", "reject"])
                self.review = verdicts.decide(review, [key], verdict, "", next(self.clock))
            case _:
                self.revise(1)

    def all_agree_that_it_is_fixed(self):
        for run in self.working():
            self.report(run, "fixed")


@pytest.mark.slow
def test_a_split_review_passes_only_what_was_read_and_can_always_be_finished():
    for seed in range(150):
        history = History(seed)
        for _ in range(40):
            history.step()
            covered = {file.result for each in history.review.reported_snapshots for file in each.files}
            assert covered <= history.seen, seed
            assert not has_passed(history.review) or covered == history.briefed, seed
        history.review = rounds.fail_unfinished(history.review, FAILURE) if seed % 2 else history.review
        history.all_agree_that_it_is_fixed()

        edited = history.revise(1)
        due = {each.id for some in history.asked.values() for each in some}
        due |= {each.id for each in history.review.kept if history.names.get(each.path, each.path) in edited}
        history.all_agree_that_it_is_fixed()
        assert not due & {each.id for each in history.review.kept}, f"{seed}: a sleeping part overrules a fix"

        history.revise(0, force=True)
        history.all_agree_that_it_is_fixed()
        assert has_passed(history.review), seed
