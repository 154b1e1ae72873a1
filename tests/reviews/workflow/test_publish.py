"""`publish` with the real `gh`, and a pull request's description."""

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, GOAL, RENAME, UPLOAD
from tests.reviews.workflow.flow import earlier, turn
from tests.support.github import FakeGitHub
from tests.support.steps import Report, finding

OLD = "".join(f"old_{n} = {n}\n" for n in range(1, 41))
FILES = {"upload.py": UPLOAD, "old.py": OLD.replace("old_30", "new_30"), "z.py": "z = 1\n"}
BOUND = ENDLESS | {"suggestion": "    for _ in range(3):", "detail": "Ask @someone. Fixes #12."}
FAR_AWAY = finding("The old caller breaks", "old.py", 2, quote="old_2 = 2")
SPANNING = finding("These belong together", "old.py", 29, end_line=31, quote="old_29 = 29")


@pytest.fixture
def github(world):
    world.commit({"old.py": OLD})
    github = FakeGitHub(world)
    world.git("switch", "--quiet", "--create", "retry")
    return github


def reviewed_and_pushed(flow, github, *findings):
    author = flow.author(FILES)
    flow.review(*findings)
    flow.commit_all()
    github.push()
    return author


def test_it_asks_and_then_posts_one_review_and_later_only_what_is_new(world, flow, github):
    reviewed_and_pushed(
        flow, github, BOUND, FAR_AWAY, SPANNING, finding("No docs"), RENAME, finding("Name it", "z.py", 1)
    )
    world.handoff("reject", "F5")
    assert len(world.handoff("publish", "--dry-run")["comments"]) == 5
    assert "--yes" in world.run("handoff", "publish", input="y\n", check=False).stderr
    for answer in ("", "y"):
        assert github.reviews == []
        terminal = world.terminal("handoff", "publish")
        assert "The old caller breaks" in terminal.wait_for("[y/N]", history=True)
        terminal.type(answer)
        terminal.press("Enter")
        assert terminal.wait_for_exit() == (answer != "y")

    (review,) = github.reviews
    assert (review["event"], review["commit_id"]) == ("COMMENT", world.git("rev-parse", "HEAD").strip())
    places = [(each["path"], each.get("start_line"), each["line"]) for each in review["comments"]]
    assert places == [("upload.py", None, 2), ("old.py", 29, 31), ("z.py", None, 1)]
    first = review["comments"][0]["body"]
    assert "```suggestion\n    for _ in range(3):\n```" in first
    assert not any(words in first for words in ("@someone", "#12"))
    assert all(words in review["body"] for words in ("The old caller breaks", "`old.py:2`", "No docs"))
    assert "Rename send" not in str(review)

    assert not world.handoff("publish", "--yes")["posted"]
    world.handoff("accept", "F5", "--note", "After all")
    again = world.handoff("publish", "--yes", "--pr", "7")
    assert (again["posted"], again["already_there"], len(github.reviews)) == (True, 5, 2)
    assert "After all" in github.comments[-1]["body"]


def test_another_accounts_marks_hold_back_no_finding(world, flow, github):
    reviewed_and_pushed(flow, github, BOUND, FAR_AWAY)
    world.handoff("publish", "--yes")
    github.comments.append(github.comments[0] | {"user": None})
    github.account += 1
    assert [world.handoff("publish", "--yes")["already_there"] for _ in range(2)] == [0, 2]


@pytest.mark.parametrize("option", ["--staged", "--commit=HEAD"])
def test_a_review_outlives_a_commit_that_git_has_pruned(world, flow, github, option):
    world.commit({"first.py": "first = 1\n"})
    world.write("upload.py", UPLOAD)
    world.git("add", "--all")
    if option != "--staged":
        flow.commit_all()
    flow.review(option, BOUND | {"proof": {"files": {}, "command": "echo no; false", "expect": "no"}})
    world.git("commit", "--quiet", "--message", "Other words", *["--amend"] * (option != "--staged"))
    world.commit({"later.py": "later = 1\n"})
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "--quiet", "--prune=now")

    assert flow.gate()["next"]
    github.push()
    assert "later.py differs" in world.refusal("publish", "--yes")["message"]
    github.push("HEAD~")
    assert world.handoff("publish", "--yes")["posted"]
    if option != "--staged":
        assert "git gc" in world.handoff("prove")["review"]["findings"][0]["proof"]["note"]


def test_failures_are_named_and_nothing_is_posted_twice(world, flow, github):
    reviewed_and_pushed(flow, github, BOUND)
    assert world.refusal("publish", "--yes", "--pr", "8")["code"] == "NOT_FOUND"
    assert "gh auth login" in world.refusal("publish", "--yes", env={"GH_TOKEN": "expired"})["next"]
    github.faults.append(((403, {"message": "You have exceeded a secondary rate limit."}), False))
    assert world.refusal("publish", "--yes")["code"] == "RATE_LIMIT"

    github.faults.append(((422, {"message": "Unprocessable Entity"}), False))
    github.faults.append(((502, {"message": "Bad Gateway"}), True))
    assert "adds only what hasn't arrived" in world.refusal("publish", "--yes")["next"]
    assert world.handoff("publish", "--yes")["already_there"] == 1

    (review,) = github.reviews
    assert review["comments"] == []
    assert "The retries never stop" in review["body"]
    assert "```suggestion" not in review["body"]
    (world.bin / "gh").unlink()
    world.write(".venv/bin/gh", "#!/bin/sh\n").chmod(0o755)
    path = {"PATH": f"{world.project}/.venv/bin:{world.bin}"}
    assert "Install the GitHub CLI" in world.refusal("publish", "--yes", env=path)["next"]


def test_a_refused_line_lets_in_no_finding_that_wasnt_shown(world, flow, github):
    def long(title, size, *place):
        return finding(title, *place) | {"detail": "word " * (size // 5)}

    # With the first in the body too, the eighth has no room, which leaves some for the last.
    in_body = [long(f"Wordy {n}", 7_900) for n in range(7)]
    reviewed_and_pushed(flow, github, long("Inline", 5_000, "z.py", 1), *in_body, long("Last", 5_000))
    shown = world.handoff("publish", "--dry-run")
    github.faults.append(((422, {"message": "Unprocessable Entity"}), False))
    posted = world.handoff("publish", "--yes")
    before, after = ({each["finding"] for each in result["comments"]} for result in (shown, posted))
    assert after < before
    assert posted["left_over"] == 9 - len(after)


def test_a_head_that_wasnt_reviewed_gets_nothing(world, flow, github):
    world.commit({"mine.py": "a = 1\n"})
    github.push()
    flow.author(FILES)
    flow.review(BOUND)

    def refused():
        refusal = world.refusal("publish", "--yes")
        assert (refusal["code"], github.reviews) == ("STALE", [])
        return refusal["message"]

    assert "old.py differs" in refused()
    flow.commit_all()
    for path in ("upload.py", "later.py"):
        world.commit({path: "eval(input())\n"})
        github.push()
        assert f"{path} differs" in refused()
        world.git("reset", "--quiet", "--hard", "HEAD~")
    world.git("commit", "--quiet", "--amend", "--message", "Other words")
    github.push()
    assert world.handoff("publish", "--yes")["posted"]


def test_a_summary_says_what_happened_and_holds_prompts_only_on_request(world, flow):
    author = flow.author({})
    author.prompt("Retry failed uploads, you clown")
    author.write("upload.py", UPLOAD)
    author.end_call(author.begin_call("Bash", command="pytest -q"))
    author.end_turn("Uploads are now retried, for @someone.\n\nDetails follow.")
    flow.review(ENDLESS, RENAME)
    world.handoff("reject", "F2")
    turn(author, {"upload.py": FIXED})
    flow.revision(earlier=earlier(F1="fixed"))
    world.write("upload.py", f"{FIXED}done()\n")

    summary = flow.output("show", "--format", "summary")

    assert summary.replace("\u2060", "").split("\n\n") == [
        "## Goal",
        "Uploads are now retried, for \\@someone.",
        "## What changed",
        "- `upload.py` +3 -0",
        "## Tests",
        "- `pytest -q`: passed (files changed since)",
        "## Review",
        "Reviewed by scripted in 2 rounds: approved, 1 line changed since.",
        "- **major** The retries never stop (`upload.py`): fixed\n"
        "- **nit** Rename send (`upload.py`): rejected",
        "## Unreviewed",
        "- `upload.py`: 1 line\n",
    ]
    assert "@someone" not in summary
    assert f"{GOAL}, you clown" in flow.output("show", "--format", "summary", "--with-prompts")


def test_a_summary_holds_no_secret_of_a_commit_and_credits_no_failed_reviewer(world, flow):
    world.commit({"upload.py": UPLOAD}, "Use postgres://app:Zk8q2LmVx93pQ@db.internal/app")
    flow.reviewer.will(Report(outcome="could_not_review"))
    assert world.refusal("review", "--commit", "HEAD")["code"] == "REVIEW_FAILED"
    summary = flow.output("show", "--format", "summary")
    assert ("db.internal" in summary, "Zk8q2LmVx93pQ" in summary) == (True, False)
    assert "No model reviewed this change." in summary
