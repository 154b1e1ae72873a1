"""What a released version stored must open, whole, in every later one. A sample is never edited."""

import sqlite3
from contextlib import closing

from tests.reviews.scenario import FIXED
from tests.support.hooked_session import HookedSession
from tests.support.samples import restore, restore_0_2_0
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report


def test_format_1(plain_world):
    world = plain_world
    world.write("older.txt", "Here before the session.\n")
    world.write("upload.py", FIXED)
    restore(world, "format-1")

    review = world.handoff("status")["review"]
    assert (review["id"], review["round"], review["outcome"]) == ("R1", 2, "approve")
    assert [(f["title"], f["verdict"], f["note"], f["status"], f["line"]) for f in review["findings"]] == [
        ("Bound the retries", "edit", "Three will do", "fixed", 2),
        ("Rename send", "reject", "It is public API", "open", 3),
    ]
    assert [each["text"] for each in review["findings"][0]["thread"]] == [
        "Three will do",
        "When?",
        "Only on a 500.",
        "F1: bounded.",
    ]
    assert "+    while True:" in world.run("handoff", "diff", "--round", "1").stdout
    assert [(file["path"], file["added"], file["certain"]) for file in world.handoff("diff")["files"]] == [
        ("upload.py", 3, True)
    ]
    assert "Retry failed uploads" in world.handoff("revision", "--force", "--dry-run")["brief"]
    assert [each["reason"] for each in world.handoff("rejections")["rejections"]] == ["It is public API"]
    assert world.handoff("include", "older.txt")["exclude"] == ["notes"]
    journal = world.run("handoff", "journal", "read").stdout
    assert all(text in journal for text in ("A note by hand", "Retry failed uploads"))
    assert "Not now" in world.run("handoff", "items", "show", "B1").stdout
    waiting = world.handoff("items", "show", "B2")["batch"]["items"]
    assert [item["decision"] for item in waiting] == ["accept", "pending"]


def stored(world, review):
    return world.handoff("status", "--review", review)["review"]


def test_0_2_0_opens_whole(plain_world):
    world = plain_world
    restore_0_2_0(world)

    reviews = [stored(world, f"R{number}") for number in range(1, 8)]

    assert [(each["state"], each["outcome"], [f["path"] for f in each["files"]]) for each in reviews] == [
        ("closed", "approve", ["parse.py"]),
        ("closed", "approve", ["greet.py"]),
        ("closed", "request_changes", ["charge.py"]),
        ("feedback_ready", "request_changes", ["deploy.py"]),
        ("failed", None, ["report.py"]),
        ("closed", "request_changes", ["by_hand.py", "upload.py"]),
        ("feedback_ready", "request_changes", ["upload.py"]),
    ]
    ranged, _approved, unfixed, key, failed, replaced, last = reviews
    assert (ranged["base"], ranged["session"]) == ("HEAD~1", None)
    assert [(f["verdict"], f["note"], f["status"]) for f in unfixed["findings"]] == [
        ("accept", "Before the release", "open"),
        ("reject", "The bank calls it amt", "open"),
    ]
    assert [(f["reviewer"], f["severity"], f["line"]) for f in key["findings"]] == [("checks", "blocker", 3)]
    assert "The model is overloaded." in failed["error"]
    assert [each["path"] for each in replaced["left_out"]] == ["logo.png", "draft.py", "scratch.py"]
    assert (last["round"], last["focus"], last["delivery"]) == (2, "the retry logic", "queued")
    assert [(f["title"], f["verdict"], f["note"], f["status"], f["line"]) for f in last["findings"]] == [
        ("The retries never stop", "accept", "Three will do", "fixed", 2),
        ("Log only the size", "edit", "As we do elsewhere", "open", 5),
        ("Rename upload", "reject", "It is public API", "open", 1),
        ("No pause between tries", "accept", "", "open", 3),
        ("Say which unit", "accept", "", "open", 1),
        ("It returns True after a failure", "pending", "", "open", 6),
    ]
    said = [each["text"] for each in last["findings"][0]["thread"]]
    assert said[-3:] == ["When?", "Only on a 500.", "F1: bounded."]
    assert [each["answer"] for each in last["questions"]] == ["Only on a 500.", "Nothing else."]
    assert "+    while True:" in world.run("handoff", "diff", "--review", "R7", "--round", "1").stdout
    assert world.changed_files("--session", last["session"], "--since", "start", "--exclude", "draft.py") == [
        "by_hand.py",
        "upload.py",
    ]
    reasons = {each["reason"] for each in world.handoff("rejections")["rejections"]}
    assert reasons == {"The bank calls it amt", "It is public API"}
    assert "A note by hand" in world.run("handoff", "journal", "read").stdout


def test_0_2_0_goes_on(plain_world):
    world = plain_world
    restore_0_2_0(world)
    reviewer = ScriptedReviewer(world)
    before = stored(world, "R7")
    author = HookedSession(world, resume=before["session"])

    assert "Finish these today" in author.take_feedback()
    author.end_turn("F6: I see no failure.")
    world.handoff("accept", "R7.F6", "--note", "Raise instead")
    world.handoff("feedback", "--review", "R7")
    assert "Raise instead" in author.take_feedback()
    author.write("upload.py", world.read("upload.py").replace("return True", "raise GaveUp"))
    author.end_turn("F6: it raises now.")
    reviewer.will(Report(earlier=[{"id": key, "status": "fixed"} for key in ("F2", "F4", "F5", "F6")]))
    after = world.handoff("revision", "--review", "R7")["review"]

    assert (after["round"], after["outcome"]) == (3, "approve")
    assert [file["path"] for file in after["files"]] == ["upload.py"]
    assert reviewer.sessions == [before["reviewers"][0]["session"]]
    assert all(text in reviewer.last_prompt for text in ("+    raise GaveUp", "it raises now"))

    reviewer.will(Report())
    assert world.handoff("retry", "--review", "R5")["review"]["outcome"] == "approve"
    assert "+    return len(rows)" in reviewer.last_prompt


def test_a_review_that_cannot_be_converted_leaves_the_others_working(plain_world):
    world = plain_world
    restore_0_2_0(world)
    diff = "SELECT json_extract(body, '$.rounds[0].packet.diff') FROM reviews WHERE id = 'R2'"
    with closing(sqlite3.connect(world.handoff_home / "store.db")) as database, database:
        database.execute(f"UPDATE texts SET body = x'00' WHERE digest = ({diff})")

    assert stored(world, "R7")["round"] == 2
    assert "R2 can't be read" in str(world.refusal("status", "--review", "R2"))
    assert "greet.py" in [each["path"] for each in world.handoff("gate", "--base", "HEAD")["unreviewed"]]


def test_a_stored_range_review_still_takes_reviewed_lines_when_it_starts_afresh(plain_world):
    world = plain_world
    restore_0_2_0(world)
    world.handoff("reopen", "--review", "R1")
    for key in ("R4", "R5", "R7"):
        world.handoff("close", "--review", key)

    assert "+def greet" in world.handoff("review", "--new", "--dry-run")["brief"]
