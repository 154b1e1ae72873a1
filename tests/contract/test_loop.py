"""The whole loop across vendors: each agent is the author once and the reviewer once."""

import pytest

from tests.support import drivers
from tests.support.steps import Report, Say, Shell, Write, finding

pytestmark = pytest.mark.slow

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
