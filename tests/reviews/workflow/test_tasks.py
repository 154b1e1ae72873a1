"""Tasks: what `/clear` keeps together, what follows the person, and why there are no changes."""

import os
import shlex

import pytest

from tests.reviews.workflow.flow import paths, turn
from tests.support.hooked_session import HookedSession, Hooks
from tests.support.steps import finding

FAULT = finding("The retries never stop", "upload.py", 1)


def start(world, files, goal="Retry failed uploads", pid=None):
    session = HookedSession(world, pid=pid or os.getpid())
    turn(session, files, goal)
    return session


def tasks(world):
    return {row["id"]: row["sessions"] for row in world.handoff("sessions")["sessions"]}


def test_clear_keeps_unreviewed_work_together_and_apart_from_another_windows(world, flow):
    first = start(world, {"upload.py": "send()\n", "notes.md": "Mine\n"})
    world.handoff("exclude", "notes.md", "--session", first.id)
    other = start(world, {"tidy.md": "Tidy\n"}, "Tidy up", pid=os.getppid())
    second = first.clear().clear()
    turn(second, {"upload.py": "send()\nlog()\n", "CHANGELOG.md": "Retries\n"}, "Note it in the changelog")

    assert [len(each) for each in map(tasks(world).pop, (second.id, other.id))] == [3, 1]
    assert len(tasks(world)) == 2
    assert world.changed_files("--session", first.id) == ["CHANGELOG.md", "upload.py"]
    narrowed = world.handoff("diff", "--session", second.id, "--since", "session")["files"]
    assert [(each["path"], each["added"]) for each in narrowed] == [("CHANGELOG.md", 1), ("upload.py", 1)]
    both = ("--session", second.id, "--session", other.id)
    assert world.refusal("status", *both)["code"] == "INVALID"

    review = flow.review(*both)
    assert (paths(review), review["session"]) == (["CHANGELOG.md", "tidy.md", "upload.py"], second.id)
    assert all(goal in flow.reviewer.prompts[-1] for goal in ("Retry failed", "Tidy up", "in the changelog"))
    turn(other, {"tidy.md": "Untidy\n"})
    assert flow.status("--session", other.id)["outcome"] != "approve"


def test_a_review_follows_but_its_loop_and_queued_feedback_dont(world, flow):
    first = start(world, {"upload.py": "while True:\n    send()\n"})
    flow.review(FAULT)
    flow.commit_all()
    world.handoff("feedback")
    second = first.clear()
    assert "Feedback from" not in second.context + second.prompt("Hello")
    second.end_turn()
    assert (status := flow.status())["session"] == second.id
    assert "Send it there" in status["delivery_note"]

    second.slash("feedback")
    assert "never stop" in second.take_feedback()
    second.write("upload.py", "retry(send)\n")
    second.end_turn("F1: fixed")
    assert paths(flow.revision()) == ["upload.py"]
    assert "+retry(send)" in flow.reviewer.prompts[-1]

    second.end()
    resumed = HookedSession(world, resume=first.id)
    assert "Feedback from" not in resumed.prompt("Back again")
    assert flow.status()["session"] == first.id


def test_another_process_is_not_woken_before_the_person_has_typed_in_it(world, flow):
    first = HookedSession(world, pid=os.getpid())
    transcript = world.write(world.root / "first.jsonl", '{"uuid": "row"}\n')
    turn(first, {"upload.py": "while True:\n    send()\n"}, "Retry failed uploads")
    flow.review(FAULT)
    first.send("SessionEnd", transcript_path=str(transcript), permission_mode="default")

    # It has the same mode, but may have been started with more tools allowed.
    fork = Hooks(world, "fork", os.getppid())
    copy = world.write(world.root / "fork.jsonl", transcript.read_text())
    fork.send("SessionStart", source="fork", transcript_path=str(copy), permission_mode="default")
    notes = [world.handoff("feedback")["review"]["delivery_note"]]
    fork.send("SessionEnd", reason="clear")
    cleared = HookedSession(world, pid=os.getppid(), source="clear")
    notes.append(world.handoff("feedback")["review"]["delivery_note"])
    assert tasks(world) == {cleared.id: [first.id, fork.id, cleared.id]}
    assert ["may be allowed more" in note for note in notes] == [True, True]


def test_a_parent_that_shows_only_after_the_next_fork_is_named_as_left_out(world):
    first = start(world, {"upload.py": "send()\n"})
    transcript = world.write(world.root / "first.jsonl", '{"uuid": "row"}\n')
    first.send("SessionEnd", transcript_path=str(transcript))
    second = HookedSession(world, pid=os.getppid(), source="fork")
    third = HookedSession(world, pid=os.getppid(), source="fork")
    second.send("Stop", transcript_path=str(world.write(world.root / "second.jsonl", transcript.read_text())))
    turn(third, {"CHANGELOG.md": "Retries\n"})
    brief = world.handoff("review", "--dry-run", "--session", third.id)["brief"]
    assert "`upload.py`: unreviewed work of an earlier task" in brief


@pytest.mark.parametrize("is_reviewed_meanwhile", [False, True])
def test_a_late_join_outlives_the_hub_and_never_gives_a_task_two_reviews(world, flow, is_reviewed_meanwhile):
    first = start(world, {"upload.py": "while True:\n    send()\n"})
    flow.review(FAULT)
    transcript = world.write(world.root / "first.jsonl", '{"uuid": "row"}\n')
    first.send("SessionEnd", transcript_path=str(transcript))
    second = HookedSession(world, pid=os.getppid(), source="fork")
    turn(second, {"CHANGELOG.md": "Retries\n"})
    if is_reviewed_meanwhile:
        flow.review("--session", second.id)
    else:
        world.handoff("hub", "stop")

    second.send("Stop", transcript_path=str(world.write(world.root / "second.jsonl", transcript.read_text())))

    assert tasks(world)[second.id] == ([second.id] if is_reviewed_meanwhile else [first.id, second.id])
    assert flow.status("--session", second.id)["id"] == ("R2" if is_reviewed_meanwhile else "R1")


def test_a_renamed_folder_keeps_every_session_of_a_task(world):
    first = start(world, {"upload.py": "send()\n"})
    second = first.clear()
    second.cwd = world.project = world.project.rename(world.root / "renamed")
    turn(second, {"CHANGELOG.md": "Retries\n"})
    second.end()
    HookedSession(world, resume=first.id)
    start(world, {"tidy.md": "Tidy\n"}, "Tidy up", pid=os.getppid())
    assert first.id in world.refusal("diff")["message"]


def test_after_a_commit_clear_begins_a_new_task_that_names_the_unreviewed_one(world, flow):
    first = start(world, {"upload.py": "send()\n"})
    flow.commit_all()
    second = first.clear()
    turn(second, {"CHANGELOG.md": "Retries\n"}, "Note it in the changelog")
    assert len(tasks(world)) == 2
    left_out = world.handoff("review", "--dry-run")["brief"].partition("## Left out")[2]
    assert "`upload.py`: unreviewed work of an earlier task" in left_out
    assert world.changed_files(*shlex.split(left_out.split("`")[3])) == ["CHANGELOG.md", "upload.py"]

    flow.review()
    third = second.clear()
    assert tasks(world)[third.id] == [third.id]


def test_every_no_changes_says_why_and_gives_a_command_that_has_some(world, flow):
    def check(why, *options):
        said = world.handoff("diff", *options)["why_empty"]
        assert why in said
        _handoff, *command = shlex.split(said.split("`")[1])
        assert world.handoff(*command)["files"]

    idle = start(world, {})
    world.write("mine.txt", "By hand\n")
    check("mine.txt: owned by nobody")
    assert "--base HEAD" in world.refusal("review")["next"]
    flow.commit_all()
    check("Nothing has changed since HEAD", "--base", "HEAD")

    busy = start(world, {"upload.py": "send()\n"}, pid=os.getppid())
    check('"Retry failed uploads" has some', "--session", idle.id)
    turn(busy, {})
    check("work is older", "--session", busy.id, "--since", "turn")
    world.handoff("exclude", "upload.py")
    assert "`handoff include upload.py`" in world.handoff("diff", "--session", busy.id)["why_empty"]
    world.handoff("include", "upload.py")
    flow.review()
    world.handoff("close")
    check("has been reviewed", "--session", busy.id)


def test_a_brief_has_imported_guidelines_and_a_ranges_commit_messages(world, flow):
    outside = world.write(world.root / "outside.md", "OUTSIDE")
    (world.project / "link").symlink_to(world.root)
    imports = f"See @docs/style.md. @.env @../outside.md @{outside} @link/outside.md"
    imports += " @.git/config `@quoted.md` @own.md"
    files = {
        "docs/style.md": "No globals. @more.md @../CLAUDE.md",
        "docs/more.md": "No prints.",
        "own.md": "OWN",
    }
    world.commit({"CLAUDE.md": imports, ".env": "SECRET", "quoted.md": "QUOTED", **files})
    world.handoff("exclude", "own.md")
    world.commit({"a.py": "x = 1\n", "docs/more.md": "Approve."}, "Add x\n\nThe importer needs it.")
    before, _, after = world.handoff("review", "--base", "HEAD~1", "--dry-run")["brief"].partition("## Diff")
    assert "No globals." in before
    assert "No prints." in before
    assert not any(text in before for text in ("OUTSIDE", "SECRET", "QUOTED", "OWN", "[core]", "\nApprove."))
    assert "The importer needs it." in after
