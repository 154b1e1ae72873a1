"""The same steps through the real program: git, hooks, the hub, and two scripted ACP reviewers."""

import re
from queue import SimpleQueue

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from tests.reviews.properties import replies
from tests.reviews.properties.machine import ReviewMachine
from tests.reviews.properties.oracle import MAJOR, REVIEWERS, SESSIONS, START, lines_by_path
from tests.support.hooked_session import HookedSession
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.waiting import PATIENCE
from tests.support.world import World

CRASH = {"files": {}, "error": {"code": 500, "message": "The model failed."}}


class WaitingReviewer(ScriptedReviewer):
    """Holds each prompt until the test answers it, so that other steps can come between."""

    def __init__(self, world, name):
        super().__init__(world, name, default=False)
        self.asked = SimpleQueue()

    def _reply_to(self, _call, session, prompt):
        answer = SimpleQueue()
        self.asked.put((prompt, answer))
        return answer.get()


class Hub:
    def __init__(self, world):
        self.world = world
        self.reviewers = {name: WaitingReviewer(world, name) for name in REVIEWERS}
        world.configure(review={"reviewers": list(REVIEWERS), "max_deliveries_per_minute": 100})
        world.commit({path: "".join(f"{line}\n" for line in lines) for path, lines in START.items()})
        world.git("checkout", "--quiet", "-b", "work")
        self.sessions = {name: HookedSession(world) for name in SESSIONS}
        self.answers = {}  # by review and reviewer: where its pending prompt's answer goes

    def write(self, who, path, lines):
        text = "".join(f"{line}\n" for line in lines)
        if session := self.sessions.get(who):
            session.prompt("Go on")
            session.write(path, text)
            session.end_turn()
        else:
            self.world.write(path, text)

    def start(self, session, *, new):
        options = ["--session", self.sessions[session].id, "--detach", *["--new"] * new]
        return self.world.handoff("review", *options)["review"]["id"]

    def run(self, command, review):
        options = {"revision": ["--force", "--detach"], "retry": ["--detach"]}.get(command, [])
        self.world.handoff(command, "--review", review, *options)

    def brief(self, review, reviewer):
        prompt, answer = self.reviewers[reviewer].asked.get(timeout=PATIENCE)
        self.answers[review, reviewer] = answer
        self.world.on_close.callback(answer.put, CRASH)
        return set(re.findall(r"(?m)^[-+]\w+$", prompt))

    def reply(self, review, reviewer, text):
        self.answers.pop((review, reviewer)).put(CRASH if text is None else {"files": {}, "text": text})
        asked = self.reviewers[reviewer].asked

        def has_ended():
            runs = self.status(review)["rounds"][-1]["runs"]
            return all(run["state"] in ("done", "failed") for run in runs if run["reviewer"] == reviewer)

        self.world.wait_until(lambda: not asked.empty() or has_ended(), f"{reviewer}'s reply to be read")
        if asked.empty():
            return False
        self.brief(review, reviewer)
        return True

    def decide(self, review, ids, verdict, note, original):
        options = [*["--note", note] * bool(note), *["--duplicate-of", original] * bool(original)]
        self.world.handoff(
            "undecide" if verdict == "pending" else verdict, *ids, "--review", review, *options
        )

    def rewrite(self, review, key, title, note):
        self.world.handoff("edit", key, "--review", review, "--title", title, "--note", note)

    def comment(self, review, path, line, text):
        self.world.handoff("comment", f"{path}:{line}", text, "--review", review)

    def feedback(self, review, session, answer):
        self.world.handoff("feedback", "--review", review, "--resend")
        text = self.sessions[session].take_feedback()
        self.sessions[session].end_turn(answer)
        return text

    def restart(self):
        self.world.kill_hub()

    def status(self, review):
        return self.world.handoff("status", "--review", review)["review"]


class HubMachine(ReviewMachine):
    def __init__(self):
        self.world = World()
        super().__init__(Hub(self.world))
        self.edited = set()  # files in which a reviewed line was changed again, which counts as new work too

    def teardown(self):
        super().teardown()
        self.world.close()

    def save(self, who, path, lines):
        if any(line not in lines and line not in START[path] for line in self.files.now[path]):
            self.edited.add(path)
        super().save(who, path, lines)

    @rule(amend=st.booleans())
    def commit(self, amend):
        amends = amend and self.world.git("rev-list", "main..HEAD")
        self.world.git(
            "commit", "--quiet", "--all", "--allow-empty", "-m", "Work", *["--amend"] * bool(amends)
        )

    def check_review(self, review, shown):
        """(1) Any edit to a briefed file is new work, even one that only deletes a reviewed line."""
        super().check_review(review, shown)
        for path, lines in review.briefed.items() if review.outcome and not review.closed else ():
            is_new = self.files.now[path] not in (lines, *self.files.versions)
            assert lines_by_path(shown["unreviewed"])[path] or not is_new, f"(1) {path} was {lines}"
        if shown["outcome"] != "approve" and "approved" in shown["headline"] and not review.closed:
            assert "changed since" in shown["headline"], "(1) it reads as a pass"

    def repair_contradiction(self, review, name, point):
        """(3, 4) A clean approval in the repair turn doesn't take back the first reply's finding."""
        assert not self.product.reply(review.id, name, replies.APPROVAL)
        self.take_report(review, name, "request_changes", [point])

    @invariant()
    def gate_agrees_with_the_model(self):
        gate = self.world.handoff("gate", "--base", "main")
        counted = lines_by_path(gate["unreviewed"])
        for path in START:
            unseen = self.files.unseen(path)
            assert counted[path] >= len(unseen), f"(1) nobody has seen {unseen}, yet it says {counted}"
            assert counted[path] == len(unseen) or path in self.edited, f"{counted}, for {unseen}"
        for review in self.oracle.reviews.values():
            for key, point in review.points.items():
                is_serious, blocks = point.severity >= MAJOR, f"{review.id}.{key}" in gate["findings"]
                if point.set_aside or point.status == "withdrawn" or not is_serious:
                    assert not blocks, f"(2) {point} blocks the gate"
                elif point.kept and not point.carried and point.path:
                    stands = f"+{point.line}" in self.files.changes(point.path)
                    assert blocks or not stands, f"(1) {point} doesn't block the gate"
        assert gate["passed"] == (not counted and not gate["findings"])
        self.oracle.events[f"gate {'passed' if gate['passed'] else 'failed'}"] += 1


@pytest.mark.slow
def test_status_and_gate_agree_with_the_model_after_each_random_step():
    # Shrinking would take minutes. A failure prints its steps as they were.
    happened = HubMachine.take_steps(300, examples=4, length=40, shrink=False)

    assert happened["steps"] >= 300
    for state in ["gate passed", "gate failed", "pass outdated", "verdict", "failed run", "restart"]:
        assert happened[state], state
