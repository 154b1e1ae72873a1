"""`gate`: which lines count as reviewed, through whatever git and the person do to them."""

import pytest

from tests.reviews.workflow.flow import turn, unreviewed
from tests.support.secrets import noise
from tests.support.steps import Fail


def function(name):
    return f"def {name}(items):\n    total = count_{name}(items, 1)\n    return total + len('{name}')\n"


OLD = "\n\n".join(map(function, ["first", "second", "third"]))
ADDED = "\n\n" + function("fourth")
NEW = function("alpha") + "\n\n" + function("beta")


@pytest.fixture
def author(world, flow):
    """On a branch, it has extended a file that the remote has and added another. Both are approved."""
    world.commit({"old.py": OLD})
    flow.add_remote()
    world.git("checkout", "--quiet", "-b", "feature")
    session = flow.author({"old.py": OLD + ADDED, "new.py": NEW})
    assert flow.review()["outcome"] == "approve"
    return session


def passes(flow):
    """Both the working tree and its commit."""
    results = [flow.gate(), flow.gate("--head", "HEAD")]
    assert [each["unreviewed"] for each in results] == [[], []]
    return all(each["passed"] for each in results)


def test_lines_stay_reviewed_through_commits_amends_a_squash_and_a_restart(world, flow, author):
    assert flow.gate()["passed"]
    world.git("commit", "--quiet", "--all", "--message", "One")
    assert passes(flow)
    flow.commit_all("Two")
    world.git("commit", "--quiet", "--amend", "--message", "Two, reworded")
    assert passes(flow)

    world.handoff("close")
    author.end()
    world.kill_hub()
    world.git("checkout", "--quiet", "main")
    world.git("merge", "--quiet", "--squash", "feature")
    flow.commit_all("Squashed")
    assert passes(flow)

    world.write("new.py", NEW + "sneaked = 1\n")
    world.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    assert unreviewed(flow.gate("--head", "HEAD")) == {"new.py": 1}


@pytest.mark.parametrize("way", [("rebase",), ("merge", "--no-edit")], ids=["rebase", "merge"])
def test_lines_stay_reviewed_when_upstream_changes_the_same_file(world, flow, author, way):
    flow.commit_all()
    world.git("checkout", "--quiet", "main")
    world.commit({"old.py": "import os\n\n\n" + OLD.replace("count_second", "tally"), "theirs.py": "a = 1\n"})
    world.git("push", "--quiet")
    world.git("checkout", "--quiet", "feature")
    assert passes(flow)

    world.git(*way, "--quiet", "origin/main")

    assert "tally" in world.read("old.py")
    assert passes(flow)


def test_a_conflicts_resolution_is_new_work(world, flow, author):
    flow.commit_all()
    world.git("checkout", "--quiet", "main")
    world.commit({"old.py": OLD + "\n\nLIMIT = 3\n"})
    world.git("push", "--quiet")
    world.git("checkout", "--quiet", "feature")
    assert world.run("git", "merge", "origin/main", check=False).returncode == 1

    world.write("old.py", OLD + "\n\nLIMIT = 3\nGLUE = 4\n" + ADDED)
    flow.commit_all("Merge")

    assert unreviewed(flow.gate("--head", "HEAD")) == {"old.py": 1}


def test_lines_reviewed_in_a_worktree_stay_reviewed_once_it_is_merged_and_removed(world, flow):
    flow.add_remote()
    world.git("worktree", "add", "--quiet", "-b", "side", str(linked := world.root / "linked"))
    flow.author({"new.py": NEW}, cwd=linked)
    flow.review(cwd=linked)
    flow.commit_all(cwd=linked)
    assert flow.gate(cwd=linked)["passed"]

    world.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    world.git("worktree", "remove", str(linked))

    assert world.read("new.py") == NEW
    assert passes(flow)


def test_adding_moving_copying_or_deleting_lines_is_new_work(world, flow, author):
    edits = {
        "added": ("new.py", NEW + "extra = 1\n"),
        "moved": ("new.py", function("beta") + "\n\n" + function("alpha")),
        "copied": ("new.py", NEW + function("alpha")),
        "copied to another file": ("old.py", OLD + ADDED + function("alpha")),
        "a reviewed line deleted": ("new.py", NEW.replace("    total = count_beta(items, 1)\n", "")),
        "an old line deleted": ("old.py", OLD.replace("    total = count_first(items, 1)\n", "") + ADDED),
        "indented": ("new.py", NEW.replace("    return total + len('beta')", "return total + len('beta')")),
        "a space in a string": ("new.py", NEW.replace("'beta'", "' beta'")),
    }
    for name, (path, text) in edits.items():
        reviewed = world.read(path)
        world.write(path, text)
        result = flow.gate()
        assert (result["passed"], list(unreviewed(result))) == (False, [path]), name
        world.write(path, reviewed)
    assert flow.gate()["passed"]


def test_copying_renaming_or_deleting_a_file_or_changing_its_mode_is_new_work(world, flow, author):
    flow.commit_all()
    commands = {
        "cp new.py copy.py": {"copy.py": 8},
        "git mv new.py renamed.py": {"renamed.py": 1},
        "git mv old.py renamed.py": {"renamed.py": 1},
        "chmod +x new.py": {"new.py": 1},
        "rm README.md": {"README.md": 1},
        "ln -s /etc/hostname link": {"link": 1},
    }
    for command, expected in commands.items():
        world.run("sh", "-c", command)
        assert unreviewed(flow.gate()) == expected, command
        flow.commit_all()
        assert unreviewed(flow.gate("--head", "HEAD")) == expected, command
        world.git("reset", "--quiet", "--hard", "HEAD~1")


def test_reflowing_whitespace_that_has_no_meaning_is_not_new_work(world, flow, author):
    world.write("new.py", NEW.replace("(items, 1)", "(items,   1)  ").replace("\n\n\n", "\n\n\n\n"))

    assert flow.gate()["passed"]
    assert flow.status()["outcome"] == "approve"


def test_a_reviewed_removal_stays_reviewed(world, flow, author):
    turn(author, {"old.py": OLD.replace(function("second"), "") + ADDED})
    world.run("rm", "README.md")
    assert list(unreviewed(flow.gate())) == ["README.md", "old.py"]

    flow.review("--base", "origin/main", "--unreviewed")
    flow.commit_all()

    assert passes(flow)


def test_each_report_tells_of_a_generated_file_that_no_model_read(flow):
    flow.author({"new.py": NEW, "dist/app.js": "var a = 1;\n" * 900})
    flow.review()

    for options in ([], ["--format", "markdown"], ["--format", "summary"]):
        lines = flow.output("show", *options).splitlines()
        assert any("dist/app.js" in line and "named, not read" in line for line in lines), options


def test_a_file_that_is_only_named_is_covered_by_its_hash(world, flow):
    def write_both(seed):
        world.write("logo.png", f"\0{noise(8, seed=seed)}")
        world.write(".env", f"PHRASE={noise(20, seed=seed)}\n")

    flow.add_remote()
    world.write("new.py", NEW)
    write_both(1)
    assert unreviewed(flow.gate()) == {".env": 1, "logo.png": 1, "new.py": 8}

    flow.review("--base", "origin/main")
    assert all(name in flow.reviewer.last_prompt for name in ("logo.png", ".env"))
    assert "named, not read" in flow.output("gate")
    flow.commit_all()
    assert passes(flow)

    write_both(2)
    assert unreviewed(flow.gate()) == {".env": 1, "logo.png": 1}
    assert flow.gate("--head", "HEAD")["passed"]


def test_a_file_that_the_brief_had_no_room_for_is_covered_by_the_whole_diff(world, flow):
    flow.add_remote()
    world.configure(review={"max_handoff_chars": 4000})
    world.write("long.py", "".join(f"value_{number} = {number}\n" for number in range(2000)))

    flow.review("--base", "origin/main")

    assert "The whole diff is in this file" in flow.reviewer.last_prompt
    assert flow.gate()["passed"]


def test_the_checks_and_a_failed_run_cover_nothing(world, flow):
    flow.add_remote()
    flow.author({"new.py": NEW})
    world.handoff("review", "--reviewer", "checks")
    assert unreviewed(flow.gate()) == {"new.py": 8}

    flow.reviewer.will(Fail(500))
    assert flow.exit_code("review", "--new") == 2

    assert unreviewed(flow.gate()) == {"new.py": 8}


def test_a_sessions_review_does_not_cover_other_peoples_lines_in_its_files(world, flow):
    world.commit({"old.py": OLD})
    flow.add_remote()
    session = flow.author({"old.py": OLD + ADDED})
    world.write("old.py", "by_hand = 1\n" + OLD + ADDED)
    turn(session, {"new.py": NEW})

    flow.review()

    assert "by_hand" not in flow.reviewer.last_prompt
    assert unreviewed(flow.gate()) == {"old.py": 1}
    assert flow.gate("--agents-only")["passed"]


def test_head_judges_that_commit_whatever_the_working_tree_holds(world, flow, author):
    flow.commit_all("Reviewed")
    world.commit({"new.py": NEW + "sneaked = 1\n"})
    world.write("new.py", NEW)
    assert flow.gate()["passed"]
    world.write("scratch.py", "scratch = 1\n")

    assert unreviewed(flow.gate()) == {"scratch.py": 1}
    assert unreviewed(flow.gate("--head", "HEAD")) == {"new.py": 1}
    assert flow.gate("--head", "HEAD~1")["passed"]
    world.git("checkout", "--quiet", "--force", "main")
    assert unreviewed(flow.gate("--head", "feature")) == {"new.py": 1}


@pytest.mark.parametrize("command", ["review", "revision"])
def test_reviewed_edits_to_lines_that_were_pushed_earlier_pass(world, flow, author, command):
    flow.commit_all()
    world.git("push", "--quiet", "origin", "feature:main")

    for count in (2, 3):
        turn(author, {"new.py": NEW.replace("alpha(items, 1)", f"alpha(items, {count})")})
        assert unreviewed(flow.gate()) == {"new.py": 2}
        getattr(flow, command)()
        assert flow.gate()["passed"]

    turn(author, {"new.py": world.read("new.py") + "unseen = 1\n"})
    assert unreviewed(flow.gate()) == {"new.py": 1}
