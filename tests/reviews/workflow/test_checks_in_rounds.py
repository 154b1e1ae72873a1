"""The built-in checks see all that a round holds, and their findings end only when their cause does."""

import pytest

from tests.reviews.scenario import UPLOAD
from tests.reviews.workflow.flow import rows, turn
from tests.support.secrets import github_token
from tests.support.steps import Report, Write

CONFLICT = "<<<<<<< ours\nlimit = 1\n=======\nlimit = 2\n>>>>>>> theirs\n"
DEMO = f'DEMO_TOKEN = "{github_token(1)}"\n'


@pytest.mark.parametrize("pasted", [CONFLICT, DEMO], ids=["a conflict", "a token"])
def test_the_checks_see_a_hand_edit_in_every_round_that_it_stands(world, flow, pasted):
    author = flow.author()
    flow.review()
    world.write("upload.py", UPLOAD + pasted)

    review = flow.revision()
    assert (review["outcome"], rows(review, "reviewer", "status")) == (
        "request_changes",
        [("checks", "open")],
    )

    turn(author, {"other.py": "other = 1\n"})
    assert rows(flow.revision(), "status") == [("open",)]

    world.write("upload.py", UPLOAD)
    review = flow.revision()
    assert (review["outcome"], rows(review, "status")) == ("approve", [("fixed",)])


@pytest.mark.parametrize(
    "later",
    [f'{DEMO}\nPROD_TOKEN = "{github_token(2)}"\n', f'DEMO_TOKEN = "{github_token(2)}"\n'],
    ids=["another line", "another value"],
)
def test_rejecting_one_secret_does_not_admit_another(world, flow, later):
    author = flow.author({"settings.py": DEMO})
    flow.review()
    world.handoff("reject", "F1", "--note", "It is revoked")
    turn(author, {"settings.py": "import os\n" + DEMO})
    review = flow.revision()
    assert (review["outcome"], rows(review, "verdict")) == ("approve", [("reject",)])

    turn(author, {"settings.py": "import os\n" + later})
    review = flow.revision()

    assert review["outcome"] == "request_changes"
    assert rows(review, "severity", "verdict", "status", "note")[1:] == [("blocker", "pending", "open", "")]


def test_what_an_unconfined_reviewer_wrote_stays_open_until_the_person_rules(world, flow):
    (world.bin / "bwrap").unlink(missing_ok=True)
    (world.bin / "sandbox-exec").unlink(missing_ok=True)
    world.configure(review={"read_only": False})
    author = flow.author()
    flow.reviewer.will(Write("README.md", "The reviewer was here.\n"), Report())

    review = world.handoff("review")["review"]
    assert (review["outcome"], rows(review, "detail", "status")) == (
        "request_changes",
        [("README.md", "open")],
    )

    world.handoff("accept", "F1")
    turn(author, {"other.py": "other = 1\n"})
    review = flow.revision(earlier=[{"id": "F1", "status": "fixed"}])
    assert (review["outcome"], rows(review, "status")) == ("request_changes", [("open",)])

    assert world.handoff("reject", "F1")["review"]["outcome"] == "approve"
