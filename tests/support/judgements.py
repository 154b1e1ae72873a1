"""Judgements fed through the hook front end, as Claude Code's plugin sends them."""

import json

from tests.support.world import World


def judged(world: World, call: str, command: str, reason: str | None = None, session: str = "s1") -> dict:
    """A reason makes it a denial."""
    return {
        "hook_event_name": "PluginJudged",
        "session_id": session,
        "cwd": str(world.project),
        "permission_mode": "auto",
        "tool_use_id": call,
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "verdict": {"decision": "deny" if reason else "allow", "reason": reason},
    }


def send(world: World, payload: dict) -> None:
    world.run("handoff", "hook", "claude", input=json.dumps(payload))
