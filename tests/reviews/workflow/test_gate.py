"""`gate`: findings, owners, exclusions, its advice, and the pre-push hook."""

import re
import shlex

import pytest

from handoff_review.changes.model.versions import MAX_FILES_IN_A_DIFF
from tests.reviews.scenario import ENDLESS, FIXED, RENAME, UPLOAD
from tests.reviews.workflow.flow import earlier, turn, unreviewed
from tests.support.programs import REPOSITORY
from tests.support.secrets import github_token
from tests.support.steps import Fail, Report, finding


@pytest.fixture(autouse=True)
def remote(flow):
    flow.add_remote()


def test_the_base_is_the_remotes_default_branch_or_else_must_be_named(world, flow):
    assert flow.gate()["passed"]
    world.commit({"upload.py": UPLOAD})
    assert unreviewed(flow.gate()) == {"upload.py": 3}
    assert flow.gate("--base", "HEAD")["passed"]
    for option in ("--base", "--head"):
        assert world.refusal("gate", option, "no-such-branch")["code"] == "NOT_FOUND"

    world.git("remote", "remove", "origin")

    assert "--base" in world.refusal("gate")["next"]
    assert unreviewed(flow.gate("--base", "HEAD~1")) == {"upload.py": 3}


def test_kept_findings_block_from_the_severity_given_and_deferred_ones_are_listed(world, flow):
    flow.author()
    flow.review(ENDLESS, RENAME)

    result = flow.gate()
    assert (result["passed"], result["unreviewed"], result["findings"]) == (False, [], ["R1.F1"])
    assert flow.gate("--fail-on", "nit")["findings"] == ["R1.F1", "R1.F2"]
    assert flow.gate("--fail-on", "blocker")["passed"]
    assert ENDLESS["title"] in flow.output("gate")

    world.handoff("defer", "F1")
    result = flow.gate()
    assert (result["passed"], result["findings"], result["deferred"]) == (True, [], ["R1.F1"])
    world.handoff("accept", "F1")
    assert not flow.gate()["passed"]
    world.handoff("reject", "F1")
    assert flow.gate()["passed"]


def test_closing_a_review_does_not_get_its_findings_past_the_gate(world, flow):
    flow.author()
    flow.review(ENDLESS, {"title": "The whole approach is wrong", "severity": "blocker"})
    world.handoff("close")
    flow.commit_all()
    world.kill_hub()
    assert flow.gate()["findings"] == flow.gate("--head", "HEAD")["findings"] == ["R1.F1", "R1.F2"]

    world.handoff("reject", "R1.F2")
    world.handoff("defer", "R1.F1")

    assert flow.gate()["passed"]


def test_a_finding_blocks_only_where_its_lines_stand(world, flow):
    world.git("checkout", "--quiet", "-b", "feature")
    flow.author()
    flow.review(ENDLESS)
    flow.commit_all()

    world.write("upload.py", "import os\n" + UPLOAD)
    assert flow.gate()["findings"] == ["R1.F1"]
    world.git("mv", "upload.py", "sender.py")
    assert flow.gate()["findings"] == ["R1.F1"]
    world.git("checkout", "--quiet", "--force", "main")
    assert flow.gate()["passed"]
    assert flow.gate("--head", "feature")["findings"] == ["R1.F1"]


def test_a_fixed_finding_still_blocks_a_commit_that_lacks_the_fix(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    flow.commit_all()
    turn(author, {"upload.py": FIXED})
    flow.revision(earlier=earlier(F1="fixed"))

    assert flow.gate()["passed"]
    result = flow.gate("--head", "HEAD")
    assert (result["passed"], result["findings"]) == (False, ["R1.F1"])

    flow.commit_all("Fix")
    assert flow.gate("--head", "HEAD")["passed"]


def test_formatting_a_findings_line_is_no_fix(world, flow):
    formatted = UPLOAD.replace("True:", "True :")
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("close")
    world.commit({"upload.py": formatted})
    assert flow.gate()["findings"] == ["R1.F1"]

    world.handoff("reopen")
    turn(author, {"upload.py": FIXED})
    flow.revision(earlier=earlier(F1="fixed"))

    assert flow.gate()["passed"]
    assert flow.gate("--head", "HEAD")["findings"] == ["R1.F1"]


def test_a_finding_follows_its_file_through_renames_that_were_reviewed(world, flow):
    flow.author()
    flow.review(ENDLESS)
    world.handoff("close")
    for old, new in [("upload.py", "sender.py"), ("sender.py", "client.py")]:
        world.run("mv", old, new)
        flow.review("--base", "origin/main", "--no-author")
        world.handoff("close")

        assert flow.gate()["findings"] == ["R1.F1"], new


def test_a_finding_that_was_carried_into_a_failed_review_still_blocks(world, flow):
    author = flow.author()
    flow.review(ENDLESS, finding("It has no tests", "upload.py"))
    world.handoff("accept", "F1", "F2")
    world.handoff("close")
    flow.commit_all()
    turn(author, {"upload.py": UPLOAD + "LIMIT = 3\n"})
    flow.reviewer.will(Fail(500))
    assert flow.exit_code("review") == 2
    world.handoff("close")
    assert flow.gate("--head", "HEAD")["findings"] == ["R2.F1", "R2.F2"]

    world.handoff("reject", "R2.F1", "R2.F2")

    assert flow.gate("--head", "HEAD")["passed"]


def test_a_fix_that_only_adds_lines_is_needed_too(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    flow.commit_all()
    turn(author, {"upload.py": UPLOAD + "        break\n"})

    flow.revision(earlier=earlier(F1="fixed"))

    assert flow.gate()["passed"]
    assert not flow.gate("--head", "HEAD")["passed"]


def test_a_secret_that_the_checks_found_blocks(flow):
    flow.author({"settings.py": f'TOKEN = "{github_token()}"\n'})
    flow.review()

    assert flow.gate()["findings"] == ["R1.F1"]
    assert github_token() not in flow.output("gate")


def test_an_excluded_file_passes_and_is_listed(world, flow):
    world.write("vendor/library.py", "vendored = 1\n")
    assert not flow.gate()["passed"]

    world.handoff("exclude", "vendor")
    flow.commit_all()
    world.kill_hub()

    for result in (flow.gate(), flow.gate("--head", "HEAD")):
        assert result["passed"]
        assert "vendor" in str(result["excluded"])
    world.handoff("include", "vendor")
    assert unreviewed(flow.gate()) == {"vendor/library.py": 1}


def test_one_reviews_exclude_option_does_not_open_the_gate(flow):
    flow.author({"upload.py": UPLOAD, "private.py": "private = 1\n"})

    flow.review("--exclude", "private.py")

    assert unreviewed(flow.gate()) == {"private.py": 1}


def test_agents_only_skips_the_persons_lines_and_no_others(world, flow):
    author = flow.author()
    world.write("by_hand.py", "by_hand = 1\n")
    assert unreviewed(flow.gate()) == {"by_hand.py": 1, "upload.py": 3}
    assert unreviewed(flow.gate("--agents-only")) == {"upload.py": 3}

    flow.commit_all()
    author.end()

    assert unreviewed(flow.gate("--agents-only", "--head", "HEAD")) == {"upload.py": 3}


@pytest.mark.parametrize("options", [(), ("--head", "HEAD")], ids=["working tree", "commit"])
def test_it_names_each_owner_and_the_commands_that_make_it_pass(world, flow, options):
    world.write("by_hand.py", "by_hand = 1\n")
    approved = flow.author()
    flow.review()
    turn(approved, {"upload.py": FIXED})
    ended = flow.author({"other.py": "other = 1\n"}, "Another task")
    ended.end()
    flow.commit_all()

    result = flow.gate(*options)

    owners = {each["path"]: each["owner"] for each in result["unreviewed"]}
    assert list(owners) == ["by_hand.py", "other.py", "upload.py"]
    assert (owners["upload.py"], owners["other.py"]) == (approved.id, ended.id)
    assert owners["by_hand.py"] not in (approved.id, ended.id)
    printed = flow.output("gate", *options)
    assert all(text in printed for text in (*owners, *result["next"]))
    for command in result["next"]:
        flow.reviewer.will(Report())
        world.run(*shlex.split(command))
    assert flow.gate(*options)["passed"]


def test_its_advice_works_while_a_review_with_findings_is_open(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    turn(author, {"upload.py": FIXED})

    for command in flow.gate()["next"]:
        flow.reviewer.will(Report(earlier=earlier(F1="fixed")))
        world.run(*shlex.split(command))

    assert flow.gate()["passed"]


def test_its_advice_works_for_a_file_that_the_open_review_of_the_range_left_out(world, flow):
    world.write("upload.py", UPLOAD)
    world.write("private.py", "private = 1\n")
    flow.review("--base", "origin/main", "--exclude", "private.py")
    flow.reviewer.will(Report())

    for command in flow.gate()["next"]:
        world.run(*shlex.split(command))

    assert flow.gate()["passed"]


def test_what_differs_on_disk_is_offered_as_a_review_of_the_commits(world, flow):
    world.commit({"logo.png": b"\0first", "upload.py": UPLOAD, "run.sh": "true\n"})
    world.write("logo.png", b"\0second")
    world.write("upload.py", FIXED)
    world.run("chmod", "+x", "run.sh")

    result = flow.gate("--head", "HEAD")

    assert result["not_on_disk"] == ["logo.png", "run.sh", "upload.py"]
    assert result["next"] == ["handoff review --base origin/main..HEAD --unreviewed --no-author"]
    assert "working tree differs" in flow.output("gate", "--head", "main")
    world.git("checkout", "--quiet", "--orphan", "pages")
    flow.commit_all()
    assert flow.gate("--head", "main")["not_on_disk"] == result["not_on_disk"]
    shown = flow.output("gate", "--head", "main")
    assert ("working tree" in shown, "--base origin/main..main" in shown) == (False, True)


def test_a_range_with_too_many_files_asks_for_an_exclusion(world, flow):
    for number in range(MAX_FILES_IN_A_DIFF):
        world.write(f"generated/{number % 100}/{number}.txt", "")
    world.write("upload.py", UPLOAD)
    flow.commit_all()
    assert flow.gate("--head", "HEAD")["too_many"] == ["upload.py"]
    assert "handoff exclude" in " ".join(flow.output("gate", "--head", "HEAD").split())

    world.handoff("exclude", "generated")

    result = flow.gate("--head", "HEAD")
    assert (result["too_many"], unreviewed(result)) == ([], {"upload.py": 3})


def install_the_documented_hook(world):
    blocks = re.findall(r"^```\w*\n(.*?)^```", (REPOSITORY / "docs/reviews.md").read_text(), re.M | re.S)
    script = next(block for block in blocks if "handoff gate --head" in block)
    world.write(".git/hooks/pre-push", script).chmod(0o755)


def test_the_documented_hook_judges_each_commit_that_is_pushed(world, flow):
    def push(*refs):
        return world.run("git", "push", "origin", *refs, check=False)

    install_the_documented_hook(world)
    world.git("checkout", "--quiet", "-b", "unseen")
    world.commit({"unseen.py": "unseen = 1\n"})
    world.git("checkout", "--quiet", "-b", "feature", "main")
    flow.author()
    flow.commit_all()
    refused = push("feature")
    assert refused.returncode == 1
    assert "upload.py" in refused.stdout + refused.stderr

    flow.review()
    world.write("scratch.py", "scratch = 1\n")

    for refs in (["unseen"], ["feature", "unseen"], ["unseen", "feature"]):
        assert push(*refs).returncode == 1, refs
    assert world.git("ls-remote", "--heads", "origin").split()[1::2] == ["refs/heads/main"]
    assert push("feature").returncode == 0
    assert push("--delete", "feature").returncode == 0
    assert push("feature:main").returncode == 0
