"""Reviews that 0.2.0 stored follow today's rules."""

import pytest

from tests.reviews.workflow.flow import Flow, rows, said, turn, unreviewed
from tests.support.hooked_session import HookedSession
from tests.support.samples import KEY, restore_0_2_0
from tests.support.steps import finding


@pytest.fixture
def flow(plain_world):
    restore_0_2_0(plain_world)
    return Flow(plain_world)


def test_a_stored_private_key_is_in_no_output(flow):
    commands = [
        ["status"],
        ["status", "--json"],
        ["show"],
        ["show", "--json"],
        ["show", "--format", "markdown"],
        ["show", "--format", "sarif"],
        ["feedback", "--print"],
        ["revision", "--force", "--dry-run"],
    ]
    for command in commands:
        text = flow.output(*command, "--review", "R4")
        assert "private key" in text, command
        assert [line for line in KEY[1:-1] if line[:18] in text] == [], command


def test_what_was_reviewed_then_passes_the_gate_and_what_was_found_still_blocks(flow):
    result = flow.gate("--base", "HEAD~1")

    # The run on report.py failed, and draft.py was left out by one review's option.
    # No hash was stored for a file that was only named, so nothing shows that logo.png is the same.
    assert unreviewed(result) == {"draft.py": 1, "logo.png": 1, "report.py": 2}
    assert "scratch.py" in str(result["excluded"])
    assert result["findings"] == ["R3.F1", "R4.F1", "R7.F2", "R7.F6"]
    assert flow.gate("--base", "HEAD~1", "--head", "HEAD")["passed"]


def test_a_stored_rejection_holds_and_a_stored_accepted_finding_is_carried(flow):
    world = flow.world
    author = flow.author({"charge.py": world.read("charge.py") + "\n\nFEE = 1\n"}, "Add the fee")
    repeat = finding("Spell out amt", "charge.py", 1, quote="def charge(card, amt):", severity="nit")

    review = flow.review("--session", author.id, repeat)

    assert rows(review, "title", "verdict", "note", "carried_from") == [
        ("The card is debited twice", "accept", "Before the release", "R3.F1"),
        ("Spell out amt", "reject", "The bank calls it amt", None),
    ]


def test_a_stored_note_opens_the_thread(flow):
    flow.world.handoff("accept", "R7.F2", "--note", "In bytes")

    assert said(flow.finding("R7.F2"), "person") == ["As we do elsewhere", "In bytes"]


def test_a_session_goes_on_after_its_stored_approval_with_only_its_new_work(flow):
    author = HookedSession(flow.world, resume=flow.status("--review", "R2")["session"])

    turn(author, {"greet.py": flow.world.read("greet.py") + "NAME = 'you'\n"})

    review = flow.review("--session", author.id)
    assert [(file["path"], file["added"]) for file in review["files"]] == [("greet.py", 1)]


def test_reviewed_lines_and_exclusions_outlive_the_pruning_of_their_session(plain_world):
    world = plain_world
    restore_0_2_0(world, age=60 * 24 * 3600)
    flow = Flow(world)
    session = flow.status("--review", "R2")["session"]

    def is_pruned():
        return "+def greet" not in flow.output("diff", "--session", session, "--since", "start")

    world.wait_until(is_pruned, "the old session's timeline to be pruned")

    gate = flow.gate("--base", "HEAD~1")
    assert sorted(unreviewed(gate)) == ["draft.py", "logo.png", "report.py"]
    assert gate["excluded"] == ["scratch.py"]
