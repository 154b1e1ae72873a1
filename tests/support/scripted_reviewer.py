"""A quick reviewer that answers from the test's script. The product runs it like any ACP agent.

reviewer = ScriptedReviewer(world)
reviewer.will(Report(finding("The retries never stop", "upload.py", 2)))
world.handoff("review")
assert "upload.py" in reviewer.last_prompt

reviewer.will(Run("python3 check.py", on="both"), Report())  # the tool's answer joins `reviewer.results`
"""

import json
import shutil
import socketserver
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tests.support.steps import Fail, Hold, LabTool, Report, Say, Write
from tests.support.waiting import PATIENCE
from tests.support.world import World

_PROGRAM = Path(__file__).with_name("scripted_acp_agent.py")
_NOTING = threading.Lock()

ReviewerStep = Report | Say | Fail | Hold | Write | LabTool


class ScriptedReviewer:
    """The script lives in the test, so it outlasts the agent's processes and the hub."""

    def __init__(self, world: World, name: str = "scripted", *, default: bool = True) -> None:
        """`default` makes it the reviewer of every session and range that names none."""
        self.name = name
        self.prompts: list[str] = []
        self.sessions: list[str] = []  # the one that each prompt went to
        self.results: list[str | None] = []  # of each `Run`; None where it had no such tool
        self.usage: dict[str, int] | None = None  # what each reply says that it cost, in ACP's terms
        self._script: deque[ReviewerStep] = deque()
        self._by_words: dict[str, deque[ReviewerStep]] = {}
        folder = world.folder(f"reviewer-{name}")
        self._serve(world, folder / "socket")
        program = shutil.copy(_PROGRAM, folder)  # so that a stored review names nothing outside the world
        command = [str(world.bin / "python3"), "-IS", program, str(folder / "socket")]
        world.configure(reviewers={name: {"acp": command, "writable": [str(folder)]}})
        if default:
            world.configure(review={"reviewers": [name], "base_reviewers": [name]})

    def will(self, *steps: ReviewerStep) -> None:
        """A `Report`, `Say` or `Fail` answers one prompt, after any `Hold`, `Run` or `Write` before it.

        `Write` works only where the reviewer is unconfined. A prompt that finds no step fails its run.
        """
        self._script.extend(steps)

    def will_for(self, words: str, *steps: ReviewerStep) -> None:
        """The same for a prompt that holds those words, where several come in no fixed order."""
        self._by_words.setdefault(words, deque()).extend(steps)

    @property
    def last_prompt(self) -> str:
        return self.prompts[-1]

    def _serve(self, world: World, address: Path) -> None:
        reply_to = self._reply_to

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with suppress(OSError, ValueError):  # the run was cancelled meanwhile
                    self.send(reply_to(self.call, **json.loads(self.rfile.readline())))

            def call(self, tool: LabTool) -> Any:
                self.send({"call": {"name": tool.name, "arguments": tool.arguments}})
                return json.loads(self.rfile.readline())

            def send(self, message: object) -> None:
                self.wfile.write(json.dumps(message).encode() + b"\n")

        server = socketserver.ThreadingUnixStreamServer(str(address), Handler)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        world.on_close.callback(server.server_close)
        world.on_close.callback(server.shutdown)

    def _reply_to(self, call: Callable[[LabTool], Any], session: str, prompt: str) -> dict[str, Any]:
        with _NOTING:
            self.sessions.append(session)
            self.prompts.append(prompt)
        script = next((s for words, s in self._by_words.items() if s and words in prompt), self._script)
        # Taken before any hold, so that a cancelled run can't use up the next run's reply.
        steps: list[ReviewerStep] = []
        while not steps or isinstance(steps[-1], Hold | Write | LabTool):
            steps.append(script.popleft() if script else Fail(500, "No reply is scripted."))
        reply: dict[str, Any] = {"files": {}, "usage": self.usage}
        for step in steps:
            match step:
                case Hold():
                    step.reached.set()
                    step.released.wait(PATIENCE)
                case LabTool():
                    self.results.append(call(step))
                case Write(path, content):
                    reply["files"][path] = content
                case Fail(status, message):
                    reply["error"] = {"code": status, "message": message}
                case Say(text):
                    reply["text"] = text
                case Report():
                    reply["text"] = json.dumps(step.json)
        return reply
