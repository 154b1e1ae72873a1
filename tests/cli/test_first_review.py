"""A first try, with nothing set up."""

import tomllib

from tests.support.steps import Report, finding

FIRST_TRY = ("handoff", "review", "--base", "HEAD~1")


def answered(world, answer):
    terminal = world.terminal(*FIRST_TRY)
    assert "is sent the code" in " ".join(terminal.wait_for("Have Claude Code review it?").split())
    terminal.enter(answer) if answer else terminal.press("Enter")
    assert terminal.wait_for_exit() == 0
    return terminal.screen()


def test_an_installed_agent_is_offered_once_and_checks_alone_are_no_review(world):
    world.commit({"upload.py": "while True:\n    send()\n"})
    claude, config = world.agent("claude"), world.handoff_home / "config.toml"

    piped = world.run(*FIRST_TRY).stdout
    assert piped.splitlines()[0] == "Review R1 · round 1 · not reviewed: checks only"
    assert "not reviewed" in world.run("handoff", "show", "--format", "markdown").stdout
    assert "not reviewed" in answered(world, "")
    assert not config.exists()
    assert "not reviewed" in answered(world, "n")
    unasked = world.terminal(*FIRST_TRY)
    assert unasked.wait_for_exit() == 0
    assert not world.model.requests

    config.unlink()
    claude.reviewer.will(Report(finding("The retries never stop", "upload.py", 1)))
    assert "The retries never stop" in answered(world, "y")
    assert tomllib.loads(config.read_text()) == {"review": {"base_reviewers": ["claude"]}}
