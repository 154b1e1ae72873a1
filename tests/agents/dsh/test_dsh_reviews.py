"""A review whose author and reviewer are both in DSH, where the person can reach either session."""

import json

import pytest

from tests.support.steps import Fail, Hold, Report, Say, Write, finding

ENDLESS = finding("The retries never stop", "upload.py", 1)
SILENT = finding("Failures are never logged", "upload.py", 2)
LOOP = "while True:\n    send()\n"


@pytest.fixture
def dsh(world):
    return world.agent("dsh", connect=True)


@pytest.fixture
def author(dsh):
    session = dsh.start()
    session.prompt("Retry failed uploads", Write("upload.py", LOOP))
    return session


def reviewed(world, dsh, report: Report) -> str:
    """Returns the reviewer's session."""
    dsh.reviewer.will(report)
    return world.handoff("review")["review"]["reviewers"][0]["session"]


def ask_again(dsh, author, reviewer: str, *steps) -> None:
    chat = author.web.session(resume=reviewer)
    dsh.reviewer.will(*steps)
    chat.send("Look again")
    dsh.world.wait_until(lambda: dsh.reviewer.finished, "the reviewer's answer")
    chat.wait_until_idle()


def titles(review) -> list[str]:
    return [each["title"] for each in review["findings"]]


def set_archived(dsh, *sessions: str) -> None:
    """As DSH's page stores it. The build on PyPI can't load the part that takes the call."""
    file = dsh.folder / "storages/workspace.json"
    state = json.loads(file.read_text())
    state["global"]["archivedSessionIds"] = sessions
    file.write_text(json.dumps(state))


def test_a_summary_reaches_the_author_and_a_failed_round_has_nothing_new_to_send(world, dsh, author):
    reviewed(world, dsh, Report(outcome="request_changes", summary="The whole approach is wrong."))
    (only,) = world.handoff("status")["review"]["findings"]
    assert (only["title"], only["severity"], only["path"]) == ("The whole approach is wrong.", "major", None)

    dsh.author.will(Write("upload.py", "send()\n"), Say("Redone."), when="The whole approach is wrong.")
    world.handoff("feedback")
    author.wait_for("Redone.")
    world.wait_for_session(author.id, state="idle")

    dsh.reviewer.will(Fail(400, forever=True))
    assert world.refusal("revision")["code"] == "REVIEW_FAILED"
    assert world.refusal("feedback")["code"] == "DUPLICATE"


def test_archiving_or_deleting_the_reviewers_session_makes_the_review_stale_at_once(world, dsh, author):
    first = reviewed(world, dsh, Report(ENDLESS))
    world.handoff("feedback")
    world.wait_for_review(state="feedback_sent")
    author.quit()
    world.handoff("hub", "stop")

    set_archived(dsh, first)
    stale = world.handoff("status", env={"DSH_HOME": str(world.folder("another-home"))})["review"]
    assert (stale["state"], stale["failure"]["code"]) == ("stale", "STALE")
    assert "`handoff retry`" in stale["next"]

    set_archived(dsh)
    assert world.handoff("status")["review"]["state"] == "feedback_sent"

    # `reviews` doesn't look for itself, so this is the hub noticing, as it does for an editor.
    dsh.delete_session(first)
    world.wait_until(lambda: world.handoff("reviews")["reviews"][0]["state"] == "stale", "a stale review")

    dsh.reviewer.will(Report(ENDLESS))
    again = world.handoff("retry", "--reviewer", "dsh")["review"]
    assert "+while True:" in dsh.reviewer.last.text
    assert again["reviewers"][0]["session"] != first
    assert (again["failure"], again["outcome"], titles(again)) == (
        None,
        "request_changes",
        [ENDLESS["title"]],
    )


def test_a_report_that_the_person_asks_for_in_their_own_dsh_is_taken_in_once(world, dsh, author):
    reviewer = reviewed(world, dsh, Report(ENDLESS))
    world.handoff("feedback")
    world.wait_for_review(state="feedback_sent")

    ask_again(dsh, author, reviewer, Say('It stands. The settings are {"retries": null}.'))
    unchanged = world.handoff("status")["review"]
    assert (unchanged["state"], titles(unchanged)) == ("feedback_sent", [ENDLESS["title"]])

    withdrawn = [{"id": "F1", "status": "withdrawn", "note": "The caller has a time limit"}]
    ask_again(dsh, author, reviewer, Report(SILENT, earlier=withdrawn, summary="On a second look."))
    text = world.handoff("feedback", "--print")["text"]
    assert (SILENT["title"] in text, "On a second look." in text, ENDLESS["title"] in text) == (
        True,
        True,
        False,
    )

    before = world.handoff("status")["review"]
    assert before["state"] == "feedback_ready"
    world.kill_hub()
    assert world.handoff("status")["review"]["findings"] == before["findings"]

    # With no command at all, the person is told.
    ask_again(dsh, author, reviewer, Report(earlier=[{"id": "F2", "status": "withdrawn"}]))
    author.wait_for("approved")


def test_a_report_asked_for_there_is_no_pass_if_unreadable_or_of_an_earlier_brief(world, dsh, author):
    reviewer = reviewed(world, dsh, Report())

    ask_again(dsh, author, reviewer, Say('{"outcome": "request_changes", "findings": [{"title": "It lea'))
    broken = world.handoff("status")["review"]
    assert (broken["state"], broken["outcome"]) == ("failed", None)
    assert "It lea" in broken["rounds"][0]["runs"][1]["raw"]

    ask_again(dsh, author, reviewer, Report())
    assert world.handoff("status")["review"]["outcome"] == "approve"

    # The session is answering the person, so round 2's brief never reaches it.
    author.prompt("Take a count", Write("count.py", "eval(input())\n"))
    chat = author.web.session(resume=reviewer)
    dsh.reviewer.will(hold := Hold(), Report(SILENT | {"severity": "nit"}, outcome="approve"))
    chat.send("Look again")
    hold.wait()
    assert world.refusal("revision")["code"] == "BUSY"
    hold.release()
    chat.wait_until_idle()

    late = world.handoff("status")["review"]
    assert (late["state"], late["outcome"], titles(late)) == ("failed", None, [SILENT["title"]])
    assert [each["path"] for each in late["unreviewed"]] == ["count.py"]


def test_the_receipt_and_status_name_both_sessions(world, dsh, author):
    world.wait_for_session(author.id, title="Scripted title")
    dsh.reviewer.will(Report(ENDLESS))

    receipt = author.execute("/handoff-review")

    reviewer = world.wait_for_review(state="feedback_ready")["reviewers"][0]["session"]
    assert f"Scripted title ({author.id})" in receipt
    assert "Review: Scripted title (round 1)" in receipt
    for status in (author.execute("/handoff-review status"), world.run("handoff", "status").stdout):
        assert author.id in status
        assert reviewer in status
