"""Claude Code's hook events, sent by hand through the launcher that `handoff setup` installs."""

import itertools
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.world import World


def install_launcher(world: World) -> Path:
    script = "from handoff_review import places; from handoff_review.cli import launcher as l\n"
    script += "for step in l.plan_install(): step.apply()\nprint(places.launcher())"
    return Path(world.run(sys.executable, "-c", script).stdout.strip())


class HookedSession:
    def __init__(self, world: World, name: str, cwd: Path | None = None) -> None:
        self.world, self.name, self.cwd = world, name, cwd or world.project
        self._launcher = install_launcher(world)
        self._ids = itertools.count()

    def send(self, event: str, **fields: object) -> None:
        payload = {"hook_event_name": event, "session_id": self.name, "cwd": str(self.cwd), **fields}
        command = [self._launcher, "hook", "claude"]
        text = json.dumps(payload).encode()
        subprocess.run(command, input=text, cwd=self.cwd, env=self.world.env, capture_output=True, check=True)

    def start(self) -> None:
        self.send("SessionStart", source="startup")
        self.send("UserPromptSubmit", prompt="Change things")

    def call(self, tool: str, **arguments: object) -> dict[str, object]:
        """The fields that the events before and after one call share."""
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call-{next(self._ids)}"}

    @contextmanager
    def using(self, tool: str, **arguments: object) -> Iterator[None]:
        call = self.call(tool, **arguments)
        self.send("PreToolUse", **call)
        yield
        self.send("PostToolUse", **call)
