"""A revision that is asked for while the author's turn goes on."""

import json

import pytest

from tests.reviews.scenario import FIXED
from tests.reviews.workflow.flow import earlier, rows, turn
from tests.support.steps import Report


@pytest.mark.parametrize(("options", "exit_code"), [((), 2), (("--fail-on", "major"), 0)])
def test_one_that_finds_no_change_leaves_the_review_as_it_was(world, flow, options, exit_code):
    author = flow.author()
    flow.review()
    author.prompt("Explain it")
    asker = world.spawn("handoff", "revision", "--json", *options)
    flow.status_when(state="creating")
    world.handoff("comment", "upload.py:2", "Say why", "--severity", "nit")

    author.end_turn()

    answer = json.loads(asker.communicate(timeout=60)[0])
    assert asker.returncode == exit_code
    assert options or answer["error"]["code"] == "NO_CHANGES"
    review = flow.status()
    assert (review["state"], review["outcome"], review["round"]) == ("feedback_ready", "approve", 1)
    assert rows(review, "title") == [("Say why",)]

    def is_told():
        author.prompt("Anything new?")
        return any("Nothing has changed since round 1." in notice for notice in author.notices)

    world.wait_until(is_told, lambda: f"a notice among {author.notices}")
    turn(author, {"other.py": "other = 1\n"})
    assert flow.review()["id"] == "R2"


def test_a_comment_made_during_the_wait_is_briefed_and_can_be_fixed(world, flow):
    author = flow.author()
    flow.review()
    author.prompt("Bound the loop")
    world.handoff("revision", "--detach")
    world.handoff("comment", "upload.py:2", "Three tries will do")

    flow.reviewer.will(Report(earlier=earlier(F1="fixed")))
    author.write("upload.py", FIXED)
    author.end_turn()

    assert flow.status_when(state="feedback_ready")["outcome"] == "approve"
    assert "Three tries will do" in flow.reviewer.last_prompt
