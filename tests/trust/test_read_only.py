"""Reviewers are read-only, and can't reach the hub. `tests/contract/` holds each agent to the layers."""

import json

from handoff_review.commands.table import COMMANDS
from tests.reviews.scenario import UPLOAD, by_title
from tests.support.steps import Report, Shell


def test_no_door_opens_for_a_reviewer(world):
    marked = {"HANDOFF_REVIEWER": "1"}
    for word in sorted({"lsp", "mcp", *(name.partition(".")[0] for name in COMMANDS)} - {"doctor"}):
        assert world.refusal(word, env=marked)["code"] == "WRONG_SESSION", word
    typed = {"hook_event_name": "PluginCommand", "session_id": "s", "cwd": str(world.project), "words": ""}
    assert world.run("handoff", "hook", "claude", input=json.dumps(typed), env=marked).stdout == ""
    assert not world.handoff("hub", "status")["running"]


def test_what_an_unconfined_reviewer_writes_becomes_a_finding(world):
    agent = world.agent("opencode")
    (world.bin / "bwrap").unlink()
    world.configure(reviewers={"mine": {"acp": ["opencode", "acp"]}})
    world.commit({"upload.py": UPLOAD})
    command = ("review", "--base", "HEAD~1", "--reviewer", "mine")
    assert world.refusal(*command)["code"] == "NO_SANDBOX"

    world.configure(review={"read_only": False})
    agent.reviewer.will(Shell("touch litter.txt"), Report())
    review = world.handoff(*command)["review"]
    assert (review["outcome"], by_title(review, "detail")) == (
        "request_changes",
        {"Files changed while mine ran unconfined": "litter.txt"},
    )
