"""`start_on` and `auto` miss no work, whenever it ends and wherever it is."""

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, UPLOAD
from tests.reviews.workflow.flow import earlier, paths, turn
from tests.support.hooked_session import HookedSession
from tests.support.steps import Hold, Report


def wait_for_a_report_on(flow, path, cwd=None):
    """The review whose finished round holds that file, be it a new review or a new round."""

    def reported():
        review = flow.world.handoff("status", cwd=cwd).get("review")
        return review if review and review["state"] == "feedback_ready" and path in paths(review) else None

    flow.world.wait_until(
        lambda: any(f"`{path}`" in each for each in flow.reviewer.prompts), f"{path}'s brief"
    )
    return flow.world.wait_until(reported, f"a report on {path}")


def test_an_approval_ends_the_count_of_rounds_and_later_tasks_are_reviewed(world, flow):
    world.configure(review={"start_on": "turn"})
    flow.reviewer.will(Report(ENDLESS), Report(earlier=earlier(F1="fixed")), *[Report()] * 3)
    author = flow.author()
    wait_for_a_report_on(flow, "upload.py")

    for task in range(4):
        turn(author, {"upload.py": FIXED, f"task_{task}.py": f"task = {task}\n"})
        review = wait_for_a_report_on(flow, f"task_{task}.py")
        assert (review["outcome"], review["unreviewed"]) == ("approve", [])


def test_the_limit_on_rounds_counts_from_the_last_approval(world, flow):
    world.configure(review={"max_rounds": 2})
    author = flow.author()
    flow.review()
    for number in (1, 2):
        turn(author, {"other.py": f"other = {number}\n"})
        flow.revision(ENDLESS)

    turn(author, {"upload.py": FIXED})

    assert world.refusal("revision")["code"] == "MAX_ROUNDS"


def test_start_on_says_when_the_limit_on_rounds_stops_it(world, flow):
    world.configure(review={"start_on": "turn", "max_rounds": 1})
    flow.reviewer.will(Report(ENDLESS))
    author = flow.author()
    wait_for_a_report_on(flow, "upload.py")

    turn(author, {"upload.py": FIXED})

    def is_told():
        author.prompt("Anything new?")
        return any("--force" in notice for notice in author.notices)

    world.wait_until(is_told, lambda: f"a notice of the limit among {author.notices}")
    assert len(flow.reviewer.prompts) == 1


@pytest.mark.parametrize("start_on", ["turn", "commit"])
def test_work_that_ends_during_a_round_is_reviewed_after_it(world, flow, start_on):
    def commit(path):
        author.prompt(f"Add {path}")
        author.write(path, f"name = {path!r}\n")
        author.run(f"git add {path} && git commit -qm {path}")
        author.end_turn()

    world.configure(review={"start_on": start_on})
    author, hold = HookedSession(world), Hold()
    flow.reviewer.will(hold, Report(), Report())
    commit("one.py")
    hold.wait()

    commit("two.py")
    hold.release()

    assert wait_for_a_report_on(flow, "two.py")["outcome"] == "approve"


def test_start_on_follows_a_session_into_a_linked_worktree(world, flow):
    world.configure(review={"start_on": "turn"})
    world.git("worktree", "add", "--quiet", str(linked := world.root / "linked"))
    flow.reviewer.will(Report(ENDLESS), Report(earlier=earlier(F1="fixed")))
    author = flow.author({str(linked / "upload.py"): UPLOAD})
    wait_for_a_report_on(flow, "upload.py", linked)

    turn(author, {str(linked / "upload.py"): FIXED, str(linked / "two.py"): "two = 2\n"})

    review = wait_for_a_report_on(flow, "two.py", linked)
    assert (review["id"], review["round"], review["outcome"]) == ("R1", 2, "approve")


@pytest.mark.parametrize("restart", [True, False], ids=["after a restart", "in one hub"])
def test_auto_sends_the_fixes_that_the_author_has_already_made(world, flow, restart):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("feedback")
    author.take_feedback()
    author.write("upload.py", FIXED)
    author.end_turn("F1: fixed.")
    if restart:
        world.handoff("hub", "stop")
    flow.reviewer.will(Report(earlier=earlier(F1="fixed")))

    world.handoff("auto")

    assert flow.status_when(round=2, auto=False)["outcome"] == "approve"


def test_auto_stops_when_a_turn_ends_without_the_feedback_and_the_author_cannot_be_woken(world, flow):
    author = flow.author()
    author.prompt("Explain it")
    flow.reviewer.will(Report(ENDLESS))
    world.handoff("review", "--auto", "--now", "--detach")
    flow.status_when(delivery="queued", auto=True)

    author.end_turn()

    assert "can't be woken" in flow.status_when(auto=False, delivery=None)["auto_stopped"]


@pytest.mark.parametrize(("has_ended", "why"), [(True, "session ended"), (False, "takes no messages")])
def test_auto_does_not_wait_for_the_persons_feedback_that_cannot_leave(world, flow, has_ended, why):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("feedback")
    if has_ended:
        author.end()

    world.handoff("auto")

    assert why in flow.status_when(auto=False, delivery="queued")["auto_stopped"]


def test_a_commit_in_a_linked_worktree_starts_its_review(world, flow):
    world.configure(review={"start_on": "commit"})
    world.git("worktree", "add", "--quiet", str(linked := world.root / "linked"))
    flow.reviewer.will(Report())
    author = flow.author({str(linked / "upload.py"): UPLOAD})

    author.prompt("Commit it")
    author.run(f"git -C {linked} add . && git -C {linked} commit -qm upload")
    author.end_turn()

    assert wait_for_a_report_on(flow, "upload.py", linked)["outcome"] == "approve"


def test_a_turn_that_changes_nothing_does_not_repeat_a_worktrees_failed_review(world, flow):
    world.configure(review={"start_on": "turn"})
    world.git("worktree", "add", "--quiet", str(linked := world.root / "linked"))
    flow.reviewer.will(Report(outcome="could_not_review"), Report())
    author = flow.author({str(linked / "upload.py"): UPLOAD})
    world.wait_until(lambda: flow.reviewer.prompts, "the first brief")
    flow.status_when(state="failed")

    turn(author, {}, "Only talk")
    turn(author, {str(linked / "two.py"): "two = 2\n"})

    review = wait_for_a_report_on(flow, "two.py", linked)
    assert (review["id"], review["round"], len(flow.reviewer.prompts)) == ("R1", 2, 2)
