"""What a review holds. No order of commands may skip work, or send what the person left out."""

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, UPLOAD
from tests.reviews.workflow.flow import earlier, paths, rows, turn, unreviewed
from tests.support.hooked_session import HookedSession

TWO_FILES = {"upload.py": UPLOAD, "private.py": "private = 1\n"}


def test_new_keeps_what_was_included_and_excluded_until_the_opposite_is_given(world, flow):
    author = HookedSession(world)
    world.write("mine.py", "mine = 1\n")
    turn(author, TWO_FILES)
    flow.review("--exclude", "private.py", "--include", "mine.py")

    assert paths(flow.review("--new")) == ["mine.py", "upload.py"]

    assert not any("private = 1" in prompt for prompt in flow.reviewer.prompts)
    assert paths(flow.review("--new", "--exclude", "upload.py")) == ["mine.py"]
    assert paths(flow.review("--new", "--include", "private.py")) == ["mine.py", "private.py"]


def test_new_keeps_the_base(world, flow):
    world.commit({"old.py": "old = 1\n"})
    flow.author()
    flow.review("--base", "HEAD~1")

    review = flow.review("--new")

    assert (review["base"], paths(review)) == ("HEAD~1", ["old.py", "upload.py"])
    assert flow.status("--review", "R1")["state"] == "closed"


def test_new_keeps_since(world, flow):
    author = flow.author({"one.py": "one = 1\n"})
    flow.review()
    world.handoff("close")
    turn(author, {"two.py": "two = 2\n"})
    assert paths(flow.review("--since", "start")) == ["one.py", "two.py"]

    assert paths(flow.review("--new")) == ["one.py", "two.py"]


@pytest.mark.parametrize("narrower", [("--base", "HEAD"), ("--since", "turn"), ("--exclude", "one.py")])
def test_closing_a_narrower_review_leaves_the_rest_unreviewed(world, flow, narrower):
    author = flow.author({"one.py": "one = 1\n"})
    flow.commit_all()
    turn(author, {"two.py": "two = 2\n"})
    assert paths(flow.review(*narrower)) == ["two.py"]

    world.handoff("close")

    assert world.changed_files() == ["one.py"]
    assert paths(flow.review()) == ["one.py"]


def test_diff_shows_the_current_piece_of_work_and_options_widen_or_narrow_it(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    turn(author, {"late.py": "late = 1\n"})
    assert world.changed_files() == ["late.py", "upload.py"]
    assert world.changed_files("--unreviewed") == ["late.py"]

    turn(author, {"upload.py": FIXED})
    flow.revision(earlier=earlier(F1="fixed"))
    assert world.changed_files() == ["late.py", "upload.py"]

    turn(author, {"next.py": "following = 1\n"})
    assert world.changed_files() == world.changed_files("--base", "HEAD", "--unreviewed") == ["next.py"]
    for wider in (("--since", "start"), ("--base", "HEAD")):
        assert world.changed_files(*wider) == ["late.py", "next.py", "upload.py"]


def test_an_agent_cannot_lift_the_persons_exclusion(world, flow):
    author = flow.author(TWO_FILES)
    world.handoff("exclude", "private.py")
    author.prompt("Get it reviewed")
    author.begin_command()

    for path in ("private.py", "*.py", "."):
        world.run("handoff", "review", "--now", "--include", path, env=author.env, check=False)
    refusal = world.refusal("review", "--now", "--include", "private.py", env=author.env)

    assert refusal["code"] == "WRONG_SESSION"
    assert not any("private = 1" in prompt for prompt in flow.reviewer.prompts)


def test_a_later_correction_beats_the_open_reviews_own_option(world, flow):
    author = HookedSession(world)
    world.write("mine.py", "mine = 1\n")
    turn(author, TWO_FILES)
    flow.review("--exclude", "private.py", "--include", "mine.py")

    world.handoff("include", "private.py")
    world.handoff("exclude", "mine.py")

    assert unreviewed(flow.status()) == {"private.py": 1}
    world.write("mine.py", "mine = 2\n")
    turn(author, {"upload.py": FIXED})
    assert paths(flow.revision()) == ["private.py", "upload.py"]


@pytest.mark.parametrize("path", ["mine.py", "private.py"], ids=["by hand", "excluded before"])
def test_a_file_that_is_included_in_mid_review_reaches_the_reviewer_whole(world, flow, path):
    author = HookedSession(world)
    world.write("mine.py", "mine = 1\n")
    turn(author, TWO_FILES)
    world.handoff("exclude", "private.py")
    assert paths(flow.review()) == ["upload.py"]

    world.handoff("include", path)

    assert flow.status()["outcome"] is None
    assert paths(flow.revision()) == [path]
    assert f"+{world.read(path)}" in flow.reviewer.last_prompt


def test_an_exclusion_is_the_repositorys_unless_a_session_is_named(world, flow):
    world.write("private.py", "private = 0\n")
    world.handoff("exclude", "private.py")
    first = flow.author(TWO_FILES)
    assert world.changed_files() == world.changed_files("--base", "HEAD") == ["upload.py"]

    second = flow.author({"upload.py": UPLOAD + "    log(data)\n", "other.py": "other = 1\n"})
    world.handoff("exclude", "upload.py", "--session", second.id)

    assert world.changed_files("--session", second.id) == ["other.py"]
    assert world.changed_files("--session", first.id) == ["upload.py"]


def test_feedback_to_another_session_does_not_lose_the_first_authors_later_work(world, flow):
    first = flow.author()
    flow.review(ENDLESS)
    turn(first, {"late.py": "late = 1\n"})
    second = HookedSession(world)
    world.handoff("feedback", "--to", second.id)
    second.take_feedback()
    second.write("upload.py", FIXED)
    second.end_turn()

    review = flow.revision(earlier=earlier(F1="fixed"))

    assert (review["outcome"], paths(review)) == ("approve", ["late.py", "upload.py"])


def test_a_session_that_only_got_the_feedback_has_reviews_of_its_own(world, flow):
    first, second = flow.author(), flow.author({"other.py": "other = 1\n"}, "Another task")
    flow.review("--session", first.id, ENDLESS)
    world.handoff("accept", "F1")
    world.handoff("feedback", "--to", second.id)

    assert paths(flow.review("--session", second.id)) == ["other.py"]
    assert paths(flow.review("--session", second.id, "--new")) == ["other.py"]

    closed = {each["id"]: each["state"] == "closed" for each in world.handoff("reviews")["reviews"]}
    assert closed == {"R1": False, "R2": True, "R3": False}
    assert rows(flow.status("--review", "R1"), "verdict", "status") == [("accept", "open")]


def test_a_refused_new_review_closes_nothing(world, flow):
    flow.author()
    flow.review(ENDLESS)

    for wrong in (("--reviewer", "nobody"), ("--base", "no-such-branch"), ("--exclude", "upload.py")):
        world.refusal("review", "--new", *wrong)

    assert [each["state"] for each in world.handoff("reviews")["reviews"]] == ["feedback_ready"]


def test_a_model_can_review_what_only_the_checks_saw(world, flow):
    flow.author()
    assert "add --reviewer AGENT" in flow.output("review", "--reviewer", "checks")

    review = flow.review("--reviewer", "scripted")

    assert (review["id"], review["outcome"], paths(review)) == ("R2", "approve", ["upload.py"])


def test_include_does_not_claim_a_file_that_an_excluded_folder_keeps_out(world, flow):
    flow.author({"gen/a.py": "a = 1\n", "gen/b.py": "b = 1\n"})
    world.handoff("exclude", "gen")

    for command in (["include"], ["diff", "--include"], ["review", "--include"]):
        assert world.refusal(*command, "gen/a.py")["code"] == "INVALID"

    world.handoff("include", "gen")
    world.handoff("exclude", "gen/b.py")
    assert world.changed_files() == ["gen/a.py"]


STEPS = "".join(f"step_{number} = run({number})\n" for number in range(30))


def with_line(text, step, line):
    return text.replace(f"step_{step} =", f"{line}\nstep_{step} =")


@pytest.mark.parametrize("narrower", [("--base", "HEAD"), ("--since", "turn")])
def test_the_review_after_a_narrower_one_takes_the_earlier_lines_of_its_files(world, flow, narrower):
    world.commit({"steps.py": STEPS})
    author = flow.author({"steps.py": with_line(STEPS, 2, "first = 1")})
    flow.commit_all()
    turn(author, {"steps.py": with_line(world.read("steps.py"), 12, "second = 2")})
    flow.review(*narrower)
    turn(author, {"steps.py": with_line(world.read("steps.py"), 22, "third = 3")})

    assert flow.review()["outcome"] == "approve"

    brief = flow.reviewer.last_prompt
    assert [f"+{word}" in brief for word in ("first", "second", "third")] == [True, False, True]


def test_deleting_the_original_of_a_reviewed_copy_is_new_work(world, flow):
    world.commit({"steps.py": STEPS})
    author = flow.author({"copy.py": STEPS + "last = 1\n"})
    flow.review()

    author.run("rm steps.py")

    assert flow.status()["outcome"] is None
    assert flow.revision("--now")["outcome"] == "approve"
    assert "rename from steps.py" in flow.reviewer.last_prompt
    assert flow.gate("--base", "HEAD")["passed"]


def test_restoring_the_old_name_of_a_renamed_file_is_new_work(world, flow):
    world.commit({"steps.py": STEPS})
    author = flow.author({})
    author.run("mv steps.py moved.py")
    flow.review("--now")

    turn(author, {"steps.py": STEPS})

    assert unreviewed(flow.status()) == {"moved.py": 30}
    assert flow.revision()["outcome"] == "approve"
    assert flow.gate("--base", "HEAD")["passed"]


@pytest.mark.parametrize(
    ("put_aside", "bring_back"),
    [
        ("git stash", "git stash pop"),
        ("git switch -c side && git commit -am Side && git switch main", "git merge --no-edit side"),
    ],
)
def test_the_sessions_own_lines_that_git_brings_into_a_reviewed_file_are_new_work(
    world, flow, put_aside, bring_back
):
    world.commit({"steps.py": STEPS})
    flow.add_remote()
    author = flow.author({"steps.py": with_line(STEPS, 2, "unseen = 1")})
    world.run("sh", "-c", put_aside)
    turn(author, {"steps.py": with_line(STEPS, 12, "seen = 2")})
    flow.review()
    flow.commit_all()

    world.run("sh", "-c", bring_back)

    assert unreviewed(flow.status()) == {"steps.py": 1}
    assert flow.revision()["outcome"] == "approve"
    assert "+unseen = 1" in flow.reviewer.last_prompt
    assert flow.gate()["passed"]


def test_the_next_review_on_another_branch_does_not_show_the_first_branch_as_deleted(world, flow):
    world.commit({"steps.py": STEPS})
    world.git("switch", "--quiet", "--create", "first")
    author = flow.author({"steps.py": with_line(STEPS, 2, "first = 1"), "upload.py": UPLOAD})
    flow.review()
    flow.commit_all()
    world.git("switch", "--quiet", "--create", "second", "main")
    turn(author, {"steps.py": with_line(STEPS, 12, "second = 2")})

    review = flow.review()

    assert [(file["path"], file["added"], file["removed"]) for file in review["files"]] == [
        ("steps.py", 1, 0)
    ]
    assert review["outcome"] == "approve"


def test_a_path_that_only_the_base_has_can_be_excluded_and_advice_undoes_an_exclusion(world, flow):
    world.commit({"old/upload.py": UPLOAD})
    world.git("mv", "old", "new")
    flow.commit_all()
    command = ("review", "--base", "HEAD~", "--exclude", "new")

    for path in ("old", "old/upload.py"):
        assert "`--exclude new`" in world.refusal(*command, "--exclude", path)["next"]
    assert world.refusal(*command, "--exclude", "old/typo.py")["code"] == "NOT_FOUND"
    assert world.refusal(*command, "--exclude", "")["code"] == "INVALID"
    world.handoff("exclude", "new")
    assert "`handoff include new`" in world.refusal("review", "--base", "HEAD~", "--exclude", "old")["next"]
