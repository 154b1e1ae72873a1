"""The whole loop across vendors: each agent is the author once and the reviewer once."""

import pytest

from tests.support import drivers
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import OurTool, Report, Say, Shell, Write, finding

NAMES = drivers.names()
PAIRS = list(zip(NAMES, NAMES[1:] + NAMES[:1], strict=True))


@pytest.mark.parametrize(("authors_name", "reviewers_name"), PAIRS)
def test_one_vendors_work_is_reviewed_by_another_until_it_approves(world, authors_name, reviewers_name):
    reviewer = world.agent(reviewers_name).reviewer
    author = world.agent(authors_name, connect=True)
    session = author.start()
    session.prompt(
        "Retry failed uploads", Write("upload.py", "while True:\n    send()\n"), Say("It retries.")
    )

    reviewer.will(Report(finding("The retries never stop", "upload.py", 1), finding("Rename send")))
    first = world.handoff("review", "--reviewer", reviewers_name)["review"]
    assert (first["session"], first["outcome"]) == (session.id, "request_changes")
    assert "Retry failed uploads" in reviewer.last.text
    assert "+while True:" in reviewer.last.text

    fix = Shell("sed -i.old 's/while True/for _ in range(3)/' upload.py; rm upload.py.old")
    author.author.will(fix, Say("F1: three tries at most."), when="The retries never stop")
    world.handoff("accept", "F1")
    world.handoff("reject", "F2", "--note", "It is public API")
    world.handoff("feedback")
    if not author.wakes:
        session.send("Carry on")
    session.wait_for("three tries at most")
    world.wait_for_review(state="feedback_sent")
    assert "Rename send" not in author.author.last.text

    reviewer.will(Report(earlier=[{"id": "F1", "status": "fixed"}, {"id": "F2", "status": "withdrawn"}]))
    second = world.handoff("revision")["review"]
    for told in ("+for _ in range(3):", "It is public API", "three tries at most"):
        assert told in reviewer.last.news
    assert (second["outcome"], second["findings"][0]["status"]) == ("approve", "fixed")
    assert second["reviewers"][0]["session"] == first["reviewers"][0]["session"]
    assert [row["id"] for row in world.handoff("sessions")["sessions"]] == [session.id]
    assert world.handoff("close")["review"]["state"] == "closed"


@pytest.mark.parametrize("name", NAMES)
def test_an_unattended_agent_gets_its_work_reviewed_by_asking(world, name):
    reviewer, agent = ScriptedReviewer(world), world.agent(name, connect=True)
    reviewer.will(Report(finding("The retries never stop", "upload.py", 1)))

    steps = Write("upload.py", "while True:\n    send()\n"), OurTool("request_review"), Say("F1: won't fix.")
    agent.run("Retry failed uploads, and get it reviewed", *steps)

    assert "The retries never stop" in agent.author.last.results[-1]
    assert "+while True:" in reviewer.last_prompt
    review = world.wait_until(
        lambda: (now := world.handoff("status")["review"])["findings"][0]["disputed"] and now, "the reply"
    )
    assert review["delivery"] == "delivered"
