import copy
from pathlib import Path

from handoff_review.agents.shared.hooks import set_hooks

LAUNCHER = Path("/home/a b/handoff")
OURS = {"type": "command", "command": "'/home/a b/handoff' hook codex"}
THEIRS = {"type": "command", "command": "other-tool hook codex"}


def test_hooks_are_added_once_after_the_users_own_and_removed_without_trace():
    before = {"hooks": {"Stop": [{"matcher": "x", "hooks": [THEIRS]}], "Empty": [], "disabled": ["a"]}}
    settings = copy.deepcopy(before)
    for _ in range(2):
        set_hooks(settings, LAUNCHER, "codex", {"Stop": {"timeout": 3}, "Start": {}})
    assert settings["hooks"]["Stop"] == [*before["hooks"]["Stop"], {"hooks": [OURS | {"timeout": 3}]}]
    assert settings["hooks"]["Start"] == [{"hooks": [OURS]}]
    set_hooks(settings, LAUNCHER, "codex", {})
    assert settings == before


def test_entries_of_a_launcher_that_has_moved_are_replaced_where_they_stand():
    old = {"type": "command", "command": "/old/bin/handoff hook codex"}
    settings = {"hooks": {"Stop": [{"hooks": [old, THEIRS]}, {"hooks": [old]}], "Gone": [{"hooks": [old]}]}}
    set_hooks(settings, LAUNCHER, "codex", {"Stop": {}})
    assert settings == {"hooks": {"Stop": [{"hooks": [OURS, THEIRS]}]}}
