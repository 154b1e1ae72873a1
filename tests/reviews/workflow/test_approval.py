"""When a review may say "approved", and what it says once the files have moved on."""

import asyncio
import json

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, GOAL, RENAME, UPLOAD
from tests.reviews.workflow.flow import earlier, paths, rows, turn, unreviewed
from tests.support.lsp_editor import LspEditor
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Fail, Hold, Report, Say

THREE_MORE = "    name = input()\n    code = eval(name)\n    return code\n"


def test_an_edit_after_approval_is_no_pass_until_a_revision_approves_it(world, flow):
    author = flow.author()
    assert flow.review()["outcome"] == "approve"

    turn(author, {"upload.py": UPLOAD + THREE_MORE})

    review = flow.status()
    assert (review["outcome"], unreviewed(review)) == (None, {"upload.py": 3})
    for command in (["status"], ["status", "--short"], ["show", "--format", "markdown"]):
        assert "approved, 3 lines changed since" in flow.output(*command), command
    assert [each["outcome"] for each in world.handoff("reviews")["reviews"]] == [None]

    revised = flow.revision()
    assert (revised["id"], revised["outcome"], revised["unreviewed"]) == ("R1", "approve", [])
    assert "+    code = eval(name)" in flow.reviewer.last_prompt


def test_an_approval_is_about_content_whoever_changes_it_and_whenever(world, flow):
    author = flow.author()
    flow.review()

    world.write("upload.py", UPLOAD + THREE_MORE)
    assert flow.status()["outcome"] is None
    world.write("upload.py", UPLOAD)
    assert flow.status()["outcome"] == "approve"

    flow.author({"other.py": "other = 1\n"}, "Another session's task")
    assert flow.status()["outcome"] == "approve"

    turn(author, {"late.py": "late = 1\n"})
    world.kill_hub()
    review = flow.status()
    assert (review["outcome"], unreviewed(review)) == (None, {"late.py": 1})


def test_what_is_written_while_the_reviewer_reads_is_not_approved(world, flow):
    author, hold = flow.author(), Hold()
    flow.reviewer.will(hold, Report())
    world.handoff("review", "--detach")
    hold.wait()

    turn(author, {"upload.py": UPLOAD + THREE_MORE})
    hold.release()

    review = flow.status_when(state="feedback_ready")
    assert (review["outcome"], unreviewed(review)) == (None, {"upload.py": 3})


async def test_an_editor_stops_saying_approved_after_a_later_edit(world, flow):
    def status_says(text):
        statuses = editor.received["handoff/status"]
        return statuses and text in statuses[-1]["text"]

    author, editor = flow.author(), LspEditor(world)
    flow.review()
    await editor.start()
    try:
        await editor.until(lambda: status_says("approved"))
        assert not status_says("changed since")

        turn(author, {"upload.py": UPLOAD + THREE_MORE})

        await editor.until(lambda: status_says("3 lines changed since"))
    finally:
        await editor.stop()


async def test_an_editor_notices_an_outside_edit_to_a_file_that_no_brief_held(world, flow):
    world.commit({"old.py": "old = 1\n"})
    flow.author()
    flow.review("--base", "HEAD")
    await (editor := LspEditor(world)).start()
    try:
        await editor.status(f"{GOAL} · round 1 · approved")
        await asyncio.sleep(1)  # The updates that follow a start would find the edit by chance.

        world.write("old.py", "old = 2\n")

        await editor.status(f"{GOAL} · round 1 · approved, 2 lines changed since")
    finally:
        await editor.stop()


async def test_the_tree_compares_a_closed_reviews_approval_with_todays_files(world, flow):
    author = flow.author()
    flow.review()
    world.handoff("close")
    turn(author, {"upload.py": UPLOAD + THREE_MORE})
    await (editor := LspEditor(world)).start()
    try:
        shown = (await editor.tree(GOAL, "Review R1"))["Round 1"]["description"]
        assert shown == flow.status("--review", "R1")["outcome_text"] == "approved, 3 lines changed since"
    finally:
        await editor.stop()


def test_the_journal_stops_saying_approved_after_a_later_edit(world, flow):
    def journal():
        world.handoff("journal", "flush")
        return flow.output("journal", "read")

    author = flow.author()
    flow.review()
    assert "Review R1 approved it." in journal()

    turn(author, {"upload.py": UPLOAD + THREE_MORE})

    text = journal()
    assert "Review R1 approved it." not in text
    assert "changed since" in text


def test_the_next_piece_of_work_needs_no_close(world, flow):
    author = flow.author({"upload.py": UPLOAD, "private.py": "private = 1\n"})
    flow.review("--exclude", "private.py")
    assert world.refusal("review")["code"] == "ALREADY_ACTIVE"

    turn(author, {"second.py": "second = 1\n"}, "A second task")

    assert world.changed_files("--exclude", "private.py") == ["second.py"]
    second = flow.review()
    assert (second["id"], second["outcome"], paths(second)) == ("R2", "approve", ["second.py"])
    assert "+def upload" not in flow.reviewer.last_prompt
    assert flow.status("--review", "R1")["state"] == "closed"


@pytest.mark.parametrize("word", [earlier(F1="open"), []], ids=["still open", "not mentioned"])
def test_an_open_blocker_holds_back_the_reviewers_approval(world, flow, word):
    author = flow.author()
    flow.review(ENDLESS | {"severity": "blocker"})
    world.handoff("accept", "F1")
    turn(author, {"other.py": "other = 1\n"})

    review = flow.revision(earlier=word)

    assert (review["outcome"], rows(review, "status")) == ("request_changes", [("open",)])
    assert "approved" not in review["headline"]


def test_the_persons_own_major_finding_holds_it_back_and_a_minor_one_does_not(world, flow):
    flow.author()
    hold = Hold()
    flow.reviewer.will(hold, Report())
    world.handoff("review", "--detach")
    hold.wait()
    world.handoff("comment", "upload.py:1", "Log the last error")
    hold.release()
    assert flow.status_when(state="feedback_ready")["outcome"] == "request_changes"

    world.handoff("reject", "F1")
    world.handoff("comment", "upload.py:3", "Could be shorter", "--severity", "minor")
    assert flow.status()["outcome"] == "approve"


def test_rejecting_or_deferring_every_finding_clears_the_review(world, flow):
    author = flow.author()
    flow.review(ENDLESS, RENAME)

    assert world.handoff("reject", "F2")["review"]["outcome"] == "request_changes"
    cleared = world.handoff("defer", "F1")["review"]
    assert cleared["outcome"] == "cleared"
    assert "cleared by you" in cleared["headline"]
    assert flow.exit_code("review", "--fail-on", "nit") == 0

    assert world.handoff("undecide", "F1")["review"]["outcome"] == "request_changes"
    world.handoff("defer", "F1")
    turn(author, {"late.py": "late = 1\n"})
    assert flow.status()["outcome"] is None
    assert paths(flow.review()) == ["late.py"]


def test_fail_on_gives_the_same_answer_twice_and_works_on_a_revision(world, flow):
    author = flow.author()
    flow.reviewer.will(Report(ENDLESS))
    assert [flow.exit_code("review", "--fail-on", "major") for _ in range(2)] == [1, 1]
    assert flow.exit_code("review", "--fail-on", "blocker") == 0
    assert len(flow.reviewer.prompts) == 1

    turn(author, {"other.py": "other = 1\n"})
    flow.reviewer.will(Report(outcome="request_changes", earlier=earlier(F1="open")))
    assert flow.exit_code("revision", "--fail-on", "major") == 1
    turn(author, {"upload.py": FIXED})
    flow.reviewer.will(Report(earlier=earlier(F1="fixed")))
    assert flow.exit_code("revision", "--fail-on", "major") == 0
    assert flow.exit_code("review", "--fail-on", "major") == 0
    assert len(flow.reviewer.prompts) == 3


def test_fail_on_never_answers_for_lines_that_no_reviewer_saw(world, flow):
    world.write("upload.py", FIXED)
    command = ("review", "--base", "HEAD", "--fail-on", "major")
    flow.reviewer.will(Report())
    assert [flow.exit_code(*command) for _ in range(2)] == [0, 0]

    world.write("upload.py", UPLOAD)
    flow.reviewer.will(Report(ENDLESS))
    assert flow.exit_code(*command) == 1
    assert "+    while True:" in flow.reviewer.last_prompt


@pytest.mark.parametrize("options", [(), ("--staged",)])
def test_fail_on_is_no_pass_if_the_files_change_during_the_round(world, flow, options):
    author, hold = flow.author(), Hold()
    world.git("add", "--all")
    flow.reviewer.will(hold, Report(), Report())
    asker = world.spawn("handoff", "review", "--fail-on", "major", "--json", *options)
    hold.wait()
    turn(author, {"upload.py": UPLOAD + THREE_MORE})
    world.git("add", "--all")
    hold.release()

    error = json.loads(asker.communicate(timeout=60)[0])["error"]
    assert (asker.returncode, error["code"]) == (2, "STALE")
    assert "3 lines in upload.py" in error["message"]
    assert flow.exit_code("revision", "--fail-on", "major") == 0


def test_close_names_the_blockers_and_majors_that_it_leaves_open(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME, {"title": "No timeout", "severity": "blocker"})

    message = world.handoff("close")["message"]

    assert [key for key in ("F1", "F2", "F3") if key in message] == ["F1", "F3"]


def test_a_reviewer_that_has_reported_cannot_replace_one_that_failed(world, flow):
    second, third = (ScriptedReviewer(world, name, default=False) for name in ("second", "third"))
    flow.author()
    flow.reviewer.will(Report())
    second.will(Fail(500))
    assert flow.exit_code("review", "--reviewer", "scripted", "--reviewer", "second", "--fail-on", "nit") == 2

    for replacement in ("scripted", "scripted:another-model"):
        assert world.refusal("retry", "--reviewer", replacement)["code"] == "INVALID"
    review = flow.status()
    assert (review["outcome"], bool(review["failure"])) == (None, True)

    third.will(Report())
    assert world.handoff("retry", "--reviewer", "third")["review"]["outcome"] == "approve"
    assert "+def upload" in third.last_prompt


def test_a_failed_run_and_the_checks_cover_nothing(world, flow):
    flow.author()
    flow.reviewer.will(Fail(500), Report(outcome="could_not_review"), Say("Fine."), Say("Really."))
    assert [flow.exit_code("review") for _ in range(3)] == [2, 2, 2]
    assert world.handoff("review", "--reviewer", "checks")["review"]["outcome"] is None
    world.handoff("close")

    assert world.changed_files("--unreviewed") == ["upload.py"]
    assert paths(flow.review()) == ["upload.py"]


@pytest.mark.parametrize("second", [Report(), Report(ENDLESS)], ids=["drops it", "keeps it"])
def test_an_approval_with_a_major_finding_earns_the_repair_turn(world, flow, second):
    flow.author()
    flow.reviewer.will(Report(ENDLESS, outcome="approve"), second)

    review = world.handoff("review")["review"]

    assert len(flow.reviewer.prompts) == 2
    assert (review["outcome"], rows(review, "title")) == ("request_changes", [(ENDLESS["title"],)])


def test_a_request_for_changes_that_gives_no_reason_is_never_a_pass(world, flow):
    flow.author()
    flow.reviewer.will(*[Report(outcome="request_changes", summary="")] * 2)

    assert flow.exit_code("review", "--fail-on", "major") != 0

    assert len(flow.reviewer.prompts) == 2
    assert flow.status()["outcome"] not in ("approve", "cleared")


def test_the_repair_turn_loses_no_finding_that_shares_its_title(world, flow):
    flow.author()
    twins = [{**ENDLESS, "line": line, "quote": ""} for line in (2, 3)]
    flow.reviewer.will(Report(*twins, outcome="approve"), Report(twins[0]))

    assert rows(world.handoff("review")["review"], "line") == [(2,), (3,)]


@pytest.mark.parametrize(("outcome", "exit_code"), [("request_changes", 1), ("could_not_review", 2)])
def test_a_finding_that_is_called_both_open_and_fixed_stays_open(flow, outcome, exit_code):
    author = flow.author()
    flow.review(ENDLESS)
    turn(author, {"upload.py": UPLOAD + THREE_MORE})
    both = [*earlier(F1="open"), *earlier(F1="fixed")]
    flow.reviewer.will(Report(RENAME, outcome=outcome, earlier=both), Say("Sorry."))

    assert flow.exit_code("revision", "--fail-on", "major") == exit_code
    assert flow.finding("F1")["status"] == "open"


def test_fail_on_does_not_answer_for_a_base_that_has_moved_back(world, flow):
    world.commit({"unseen.py": THREE_MORE})
    world.git("tag", "released")
    world.commit({"upload.py": UPLOAD})
    command = ("review", "--base", "released", "--fail-on", "major")
    flow.reviewer.will(Report(RENAME))
    assert [flow.exit_code(*command) for _ in range(2)] == [0, 0]

    world.git("tag", "--force", "released", "HEAD~2")

    assert world.refusal(*command)["code"] == "ALREADY_ACTIVE"
