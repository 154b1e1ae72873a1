"""A session made of hook payloads alone, for orders of events that a real agent can't be held to."""

import json
import uuid
from pathlib import Path

from tests.support.world import World


class HookedSession:
    """Speaks Claude Code's hook format. It has no inbox, so messages reach it as a hook's context."""

    def __init__(self, world: World, *, cwd: Path | None = None, attended: bool = True) -> None:
        self.id = str(uuid.uuid4())
        self._world, self._cwd = world, cwd or world.project
        self._env = {"CLAUDE_CODE_SESSION_ID": self.id, "CLAUDE_CODE_SESSION_ATTENDED": str(int(attended))}
        self.context = self.event("SessionStart", source="startup")

    def event(self, name: str, **fields: object) -> str:
        """Returns what the hook put before the model."""
        payload = {"hook_event_name": name, "session_id": self.id, "cwd": str(self._cwd), **fields}
        printed = self._world.run(
            "handoff", "hook", "claude", input=json.dumps(payload), env=self._env
        ).stdout
        return json.loads(printed or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, text: str) -> str:
        return self.event("UserPromptSubmit", prompt=text)

    def begin_call(self, tool: str, **arguments: object) -> str:
        call = f"toolu_{uuid.uuid4().hex}"
        self.event("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=call)
        return call

    def end_call(self, call: str, *, succeeded: bool = True) -> str:
        return self.event("PostToolUse" if succeeded else "PostToolUseFailure", tool_use_id=call)

    def write(self, path: str, content: str) -> None:
        call = self.begin_call("Write", file_path=str(self._cwd / path))
        self._world.write(self._cwd / path, content)
        self.end_call(call)

    def end_turn(self, reply: str = "Done.") -> None:
        self.event("Stop", last_assistant_message=reply)

    def end(self) -> None:
        self.event("SessionEnd")

    def work(self, goal: str, reply: str = "Done.") -> "HookedSession":
        """One turn, and the session's end."""
        self.prompt(goal)
        self.end_turn(reply)
        self.end()
        return self
