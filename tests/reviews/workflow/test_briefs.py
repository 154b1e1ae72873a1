"""A brief leaves nothing out in silence, and states as fact only what was seen."""

import pytest

from tests.reviews.scenario import FIXED, UPLOAD
from tests.reviews.workflow.flow import paths, turn, unreviewed
from tests.support.secrets import noise

ALL_TESTED = "No file changed after the last test"


def run_the_tests(author):
    author.prompt("Test it")
    author.begin_command("pytest -q")
    author.end_command("3 passed")
    author.end_turn()


@pytest.mark.parametrize("is_range", [True, False], ids=["a range", "a session"])
def test_a_revision_tells_of_new_renames_and_of_files_that_are_only_named(world, flow, is_range):
    world.commit({"lib.py": "def helper():\n    return 1\n"})
    author, secret = flow.author(), noise(20)
    command = f"git mv lib.py library.py; printf 'a\\0b' > blob.bin; echo PHRASE={secret} > .env"

    if is_range:
        author.end()
        flow.review("--base", "HEAD")
        world.run("sh", "-c", command)
    else:
        flow.review()
        author.prompt("Tidy up")
        author.run(command)
        author.end_turn()

    assert unreviewed(flow.status()) == {".env": 1, "blob.bin": 1, "library.py": 1}
    review = flow.revision()
    assert (review["outcome"], paths(review)) == ("approve", ["library.py"])
    prompt = flow.reviewer.last_prompt
    assert all(text in prompt for text in ("renamed from `lib.py`", "`blob.bin`", "`.env`"))
    assert secret not in prompt


def test_a_brief_never_says_that_untested_changes_were_tested(world, flow):
    def brief(*command):
        return world.handoff(*command, "--dry-run")["brief"]

    author = flow.author()
    run_the_tests(author)
    assert ALL_TESTED in brief("review")

    turn(author, {"upload.py": FIXED})
    for command in (["review"], ["review", "--base", "HEAD"]):
        assert "$ pytest -q" in brief(*command)
        assert ALL_TESTED not in brief(*command)

    flow.review()
    turn(author, {"upload.py": UPLOAD})
    run_the_tests(author)
    world.write("upload.py", UPLOAD + "    by_hand()\n")
    assert all(text in brief("revision") for text in ("$ pytest -q", "+    by_hand()"))
    assert ALL_TESTED not in brief("revision")


def test_the_nearest_guidelines_are_kept_however_many_folders_change(world, flow):
    world.commit({"services/payments/REVIEW.md": "Amounts are integers.\n"})
    for folder in ("services/payments", *(f"top{number}" for number in range(30))):
        world.write(f"{folder}/module.py", "value = 1\n")

    brief = world.handoff("review", "--base", "HEAD", "--dry-run")["brief"]

    assert "Amounts are integers." in brief


def test_guidelines_that_do_not_fit_are_named(world, flow):
    folders = [f"top{number}" for number in range(40)]
    world.commit({f"{folder}/REVIEW.md": f"The rule of {folder}.\n" for folder in folders})
    for folder in folders:
        world.write(f"{folder}/module.py", "value = 1\n")

    brief = world.handoff("review", "--base", "HEAD", "--dry-run")["brief"]

    assert [folder for folder in folders if f"{folder}/REVIEW.md" not in brief] == []
