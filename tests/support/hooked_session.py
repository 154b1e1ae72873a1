"""A session made of hook payloads alone: quick, and good for orders of events that no real agent keeps to."""

import json
import uuid
from pathlib import Path
from typing import Any

from tests.support.world import World


class Hooks:
    """One session's hooks in Claude Code's format, with all that they answer."""

    def __init__(self, world: World, session: str, pid: int | None = None, cwd: Path | None = None) -> None:
        self.world, self.id, self.cwd = world, session, cwd or world.project
        self.env = {"CLAUDE_CODE_SESSION_ID": session} | ({"CLAUDE_PID": str(pid)} if pid else {})
        self.answers: list[dict[str, Any]] = []

    def send(self, event: str, **fields: object) -> dict[str, Any]:
        payload = {"hook_event_name": event, "session_id": self.id, "cwd": str(self.cwd), **fields}
        done = self.world.run("handoff", "hook", "claude", input=json.dumps(payload), env=self.env)
        self.answers.append(json.loads(done.stdout or "{}"))
        return self.answers[-1]

    def slash(self, words: str) -> str:
        return self.send("PluginCommand", words=words)["text"]

    def begin_command(self, command: str = "sh") -> None:
        self.send("PreToolUse", tool_name="Bash", tool_input={"command": command}, tool_use_id="call")

    def end_command(self, output: str = "") -> None:
        self.send("PostToolUse", tool_use_id="call", tool_response={"stdout": output})


class HookedSession(Hooks):
    """A started session. It has no inbox, so messages reach it as a hook's context."""

    def __init__(
        self,
        world: World,
        *,
        cwd: Path | None = None,
        attended: bool = True,
        resume: str | None = None,
        pid: int | None = None,
        source: str = "startup",
    ) -> None:
        super().__init__(world, resume or str(uuid.uuid4()), pid, cwd)
        self.env["CLAUDE_CODE_SESSION_ATTENDED"] = str(int(attended))
        self.context = self.event("SessionStart", source="resume" if resume else source)

    def clear(self) -> "HookedSession":
        """`/clear`. Returns the new session."""
        self.event("SessionEnd", reason="clear")
        pid = int(self.env.get("CLAUDE_PID", 0))
        return HookedSession(self.world, cwd=self.cwd, pid=pid, source="clear")

    def event(self, name: str, **fields: object) -> str:
        """Returns what the hook put before the model."""
        return self.send(name, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def notices(self) -> list[str]:
        """What its hooks showed to the person."""
        return [answer["systemMessage"] for answer in self.answers if "systemMessage" in answer]

    def prompt(self, text: str) -> str:
        return self.event("UserPromptSubmit", prompt=text)

    def take_feedback(self) -> str:
        """Start a turn that isn't the person's, and confirm the queued message that comes with it."""
        message = self.event("UserPromptSubmit", prompt="Go on", source="peer")
        assert message, "Nothing was queued for this session."
        self.event("UserPromptSubmit", prompt=message, source="peer")
        return message

    def run(self, command: str) -> str:
        """Really runs it, as a call of the shell tool."""
        self.begin_command(command)
        output = self.world.run("sh", "-c", command, cwd=self.cwd).stdout
        self.end_command(output)
        return output

    def begin_call(self, tool: str, **arguments: object) -> str:
        call = f"toolu_{uuid.uuid4().hex}"
        self.event("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=call)
        return call

    def end_call(self, call: str, *, succeeded: bool = True) -> str:
        return self.event("PostToolUse" if succeeded else "PostToolUseFailure", tool_use_id=call)

    def write(self, path: str, content: str) -> None:
        call = self.begin_call("Write", file_path=str(self.cwd / path))
        self.world.write(self.cwd / path, content)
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
