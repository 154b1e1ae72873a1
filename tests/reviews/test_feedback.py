"""Verdicts, and what reaches the author."""

import json

from tests.reviews.scenario import ENDLESS, FIXED, RENAME, UPLOAD, by_title
from tests.support.hooked_session import HookedSession
from tests.support.steps import Report, Say, Shell, finding

BACKOFF = finding("No backoff", "upload.py", 3, quote="send(data)", severity="minor")


def test_the_author_gets_the_kept_findings_once_and_answers_each(world, scenario):
    world.configure(review={"max_deliveries_per_minute": 2})
    session = scenario.live()
    scenario.review(ENDLESS, RENAME, BACKOFF)
    world.handoff("reject", "F2", "--note", "It is public API")
    world.handoff(
        "edit", "F3", "--title", "Wait between tries", "--detail", "Double it.", "--note", "Up to 8 s"
    )
    world.handoff("comment", "upload.py:1", "Add a docstring")
    assert world.refusal("accept", "F1", "F9")["code"] == "NOT_FOUND"
    assert world.refusal("comment", "upload.py:99", "Nowhere")["code"] == "NOT_FOUND"
    assert "Wait between tries" in world.run("handoff", "feedback", "--print").stdout
    assert scenario.status()["delivery"] is None

    scenario.author.will(Say("F1: bounded it.\nF3: the caller waits."), when="Handoff Review, message")
    assert world.handoff("feedback", "--note", "Be quick")["undecided"] == 1
    received = scenario.author.wait_for("Handoff Review, message").news
    for expected in ("Be quick", "The retries never stop", "Double it.", "Up to 8 s", "Add a docstring"):
        assert expected in received
    assert not any(text in received for text in ("Rename send", "public API", "No backoff"))
    review = scenario.status_when(lambda review: review["findings"][0]["thread"])
    assert (review["state"], review["delivery"]) == ("feedback_sent", "delivered")
    assert [(remark["by"], remark["text"]) for remark in review["findings"][2]["thread"]] == [
        ("person", "Up to 8 s"),
        ("author", "F3: the caller waits."),
    ]

    assert world.refusal("feedback", "--note", "Be quick")["code"] == "DUPLICATE"
    assert world.refusal("feedback")["code"] == "DUPLICATE"
    world.handoff("feedback", "--note", "Be quick", "--resend")
    assert world.refusal("feedback", "--resend")["code"] == "RATE_LIMIT"
    scenario.status_when(lambda review: review["delivery"] == "delivered")
    session.wait_until_idle()
    brief = world.handoff("revision", "--force", "--dry-run")["brief"]
    assert "the author's reply: F1: bounded it." in brief
    assert "Handoff Review, message" not in brief


def test_queued_feedback_can_be_withdrawn_or_overtaken(world, scenario):
    author = scenario.work()
    scenario.review(ENDLESS, RENAME)
    review = world.handoff("feedback", "--note", "First try")["review"]
    assert (review["delivery"], "resume" in review["delivery_note"]) == ("queued", True)
    assert world.handoff("feedback", "--withdraw")["review"]["delivery"] is None
    world.handoff("feedback", "--note", "Second try")
    world.handoff("feedback", "--note", "Third try")

    scenario.work(Say("Back."), goal="Go on", resume=author)
    received = scenario.author.wait_for("Third try").text
    assert not any(text in received for text in ("First try", "Second try"))


def test_rejections_stick_and_are_remembered_until_forgotten(world, scenario):
    author = scenario.work()
    scenario.review(RENAME)
    world.handoff("reject", "F1", "--note", "It is public API")
    scenario.reviewer.will(Report(RENAME, ENDLESS))
    review = world.handoff("revision", "--force")["review"]
    assert by_title(review, "verdict") == {"Rename send": "reject", "The retries never stop": "pending"}
    assert "Rename send" not in world.handoff("feedback", "--print")["text"]

    world.handoff("close")
    scenario.work(Shell("echo '# more' >> upload.py"), goal="More", resume=author)
    assert by_title(scenario.review(RENAME), "verdict") == {"Rename send": "reject"}
    assert "Rename send (reason: It is public API)" in scenario.reviewer.last.text
    assert [each["id"] for each in world.handoff("rejections")["rejections"]] == ["R1.F1"]
    assert world.refusal("review", "--dry-run")["code"] == "ALREADY_ACTIVE"
    assert "public API" in world.handoff("review", "--new", "--dry-run")["brief"]
    assert world.handoff("rejections", "forget", "R1.F1")["rejections"] == []
    assert "public API" not in world.handoff("review", "--new", "--dry-run")["brief"]


def test_findings_follow_edits_and_a_fix_applies_only_to_unchanged_lines(world, scenario):
    scenario.work()
    bound = ENDLESS | {"line": 3, "suggestion": "    for _ in range(3):"}
    scenario.review(bound, RENAME | {"suggestion": "        post(data)"})
    world.write("upload.py", f"# Uploads\n{UPLOAD}".replace("\n", "\r\n"))
    assert by_title(scenario.status(), "line") == {"The retries never stop": 3, "Rename send": 4}

    assert world.handoff("apply", "F1", "--dry-run")["removed"] == ["    while True:"]
    assert "while True" in world.read("upload.py")
    world.handoff("apply", "F1")
    assert (world.project / "upload.py").read_bytes() == f"# Uploads\n{FIXED}".replace("\n", "\r\n").encode()
    applied = scenario.status()["findings"][0]
    assert (applied["line"], applied["status"], applied["applied"]) == (3, "open", True)
    assert "has applied the suggested fix" in world.handoff("feedback", "--print")["text"]

    world.write("upload.py", "def upload(data):\n    pass\n")
    assert world.refusal("apply", "F2")["code"] == "STALE"
    rewritten = scenario.status()["findings"][1]
    assert (rewritten["line"], rewritten["status"], rewritten["changed"]) == (2, "open", True)
    world.write("upload.py", "def upload(data):\n")
    assert by_title(scenario.status(), "status")["Rename send"] == "outdated"
    text = world.handoff("feedback", "--print")["text"]
    assert "Rename send" in text
    assert "has applied" not in text


def test_a_question_goes_to_the_same_reviewer_and_joins_the_thread(world, scenario):
    scenario.work()
    scenario.review(ENDLESS)
    scenario.reviewer.will(Say("Only on a 500."), Say("It is small."))
    asked = world.handoff("ask", "F1", "When", "does it spin?")
    assert asked["answer"] == "Only on a 500."
    assert all(text in scenario.reviewer.last.text for text in ("When does it spin?", "+    while True:"))
    thread = [(remark["by"], remark["text"]) for remark in asked["review"]["findings"][0]["thread"]]
    assert thread == [("person", "When does it spin?"), ("claude", "Only on a 500.")]
    assert "It is small." in world.run("handoff", "ask", "Is it risky?").stdout

    scenario.reviewer.will(Say(" "), Say(" "), Say(" "))
    assert world.refusal("ask", "And?")["code"] == "REVIEW_FAILED"
    assert scenario.status()["state"] == "feedback_ready"


def test_a_notice_that_had_to_wait_is_dropped_once_it_is_out_of_date(world):
    session = HookedSession(world, attended=False)
    session.write("a.py", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")

    def shown():
        payload = {"hook_event_name": "Stop", "session_id": session.id, "cwd": str(world.project)}
        return world.run(
            "handoff", "hook", "claude", input=json.dumps(payload), env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}
        ).stdout

    world.handoff("review", "--reviewer", "checks")
    assert "Review R1" in shown()
    world.handoff("revision", "--force")
    world.handoff("close")
    assert "Review R1" not in shown()
