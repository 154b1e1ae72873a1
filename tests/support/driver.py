"""What a test needs from an agent. A module in `drivers/` provides it, and exports it as `DRIVER`."""

import json
import uuid
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tests.support.dialect import Dialect, Reply, Request, ToolCall
from tests.support.login_server import LoginServer
from tests.support.model import Script
from tests.support.programs import Program
from tests.support.steps import LabTool, Read, Report, Say, Step, Together, ToolStep
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE, wait_until

if TYPE_CHECKING:
    from tests.support.world import World

REVIEWER_WORDS = "You are a read-only reviewer"


class LiveSession(ABC):
    """A session that stays open, driven as a person would drive it."""

    def __init__(self, driver: "Driver") -> None:
        self.driver = driver

    @property
    @abstractmethod
    def id(self) -> str:
        """The agent's own id for it. Needs to be known only after the first prompt."""

    @abstractmethod
    def send(self, text: str) -> None:
        """Type a prompt and send it."""

    @abstractmethod
    def command(self, words: str) -> None:
        """Type `/handoff-review WORDS`, or this agent's nearest thing to it."""

    @abstractmethod
    def screen(self) -> str:
        """All that the person has been shown: replies, a command's output, notices."""

    @abstractmethod
    def wait_until_idle(self) -> None:
        """Return when no turn runs, and the hooks of the last one have finished."""

    @abstractmethod
    def interrupt(self) -> None:
        """Esc."""

    @abstractmethod
    def quit(self) -> None:
        """Leave as a person would, and return when the program has gone."""

    def begin(self, text: str, *steps: Step) -> None:
        """Send a prompt that the model will answer with these steps. Returns at once."""
        self.driver.author.will(*steps, when=text)
        self.send(text)

    def prompt(self, text: str, *steps: Step) -> None:
        """One whole turn."""
        if not (steps and isinstance(steps[-1], Say)):
            steps = (*steps, Say(f"Done ({uuid.uuid4().hex[:6]})."))
        ended: list[Request] = []
        self.begin(text, *steps[:-1], lambda request: ended.append(request) or steps[-1])
        wait_until(lambda: ended, lambda: f"the end of the turn {text!r}:\n{self.screen()}")
        self.wait_until_idle()

    def wait_for(self, text: str, timeout: float = PATIENCE) -> None:
        def shown() -> bool:
            return "".join(text.split()) in "".join(self.screen().split())

        wait_until(shown, lambda: f"{text!r} on\n{self.screen()}", timeout)


class TerminalSession(LiveSession):
    """One whose interface runs in a terminal."""

    def __init__(self, driver: "Driver", terminal: Terminal) -> None:
        super().__init__(driver)
        self.terminal = terminal

    def screen(self) -> str:
        return self.terminal.screen(history=True)

    def interrupt(self) -> None:
        self.terminal.press("Escape")


class Driver(ABC):
    name: ClassVar[str]  # the product's name for the agent, and the module's
    program: ClassVar[Program]
    dialect: ClassVar[Dialect]

    # What the contract suites expect of this agent.
    wakes: ClassVar[bool] = True  # feedback starts a turn in an idle session
    commands_skip_model: ClassVar[bool] = True  # `/handoff-review` costs no model turn
    notices: ClassVar[str | None] = "at once"  # or "next prompt"; None where it can't show one
    announces_resume: ClassVar[bool] = True  # we hear of a resumed session before its first prompt
    reports_usage: ClassVar[bool] = True
    second_model: ClassVar[str] = "second-model"  # one that a reviewer's `model` may name

    def __init__(self, world: "World") -> None:
        self.world = world
        self.logins = LoginServer()
        self.url = world.model.serve(self)
        self.author = self.script("author")
        self.reviewer = self.script("reviewer")
        world.add_program(self.program)
        self.prepare()

    def script(self, role: str) -> Script:
        return self.world.model.script(self.name, role)

    def connect(self) -> None:
        """`handoff setup`, and whatever the person must then do, such as trusting hooks."""
        self.world.handoff("setup", self.name)

    # The model's side.

    def role_of(self, request: Request) -> str:
        """Picks the script. Titles and the like are "aside"; a driver may add roles, such as "judge"."""
        if not request.tools:
            return "aside"
        return "reviewer" if REVIEWER_WORDS in request.text else "author"

    def unscripted(self, request: Request) -> Step | Reply:
        return Say("Scripted title" if request.role == "aside" else "Nothing more to do.")

    def reply(self, step: Step | Reply, request: Request) -> Reply:
        match step:
            case Reply():
                return step
            case Say(text):
                return Reply(text)
            case Report():
                return self.report(step, request)
        steps = step.steps if isinstance(step, Together) else (step,)
        if request.role == "reviewer" and any(tool.endswith("_search") for tool in request.tools):
            steps = tuple(map(self._with_our_read, steps))
        return Reply(calls=tuple(self.tool_call(one, request) for one in steps))

    def _with_our_read(self, step: ToolStep) -> ToolStep:
        if isinstance(step, Read):
            return LabTool("read", {"path": str(self.world.project / step.path)})
        return step

    def report(self, step: Report, request: Request) -> Reply:
        return Reply(json.dumps(step.json))

    @abstractmethod
    def tool_call(self, step: ToolStep, request: Request) -> ToolCall:
        """The call as this agent names it, whether or not the request offers that tool."""

    # The person's side.

    @abstractmethod
    def prepare(self) -> None:
        """Point the agent at `self.url` with a dummy key, through `world.env` and files in `world.home`."""

    @abstractmethod
    def start(self, *, cwd: Path | None = None, resume: str | None = None) -> LiveSession:
        """Open a session that edits and runs commands without asking, and wait until it takes input."""

    @abstractmethod
    def run(self, text: str, *steps: Step, cwd: Path | None = None, resume: str | None = None) -> str:
        """One unattended turn in a process that then exits. Returns the session's id."""

    def open_reviewer(self) -> LiveSession:
        """`handoff open reviewer`, and the chat that it leads to. `quit` must end that command too."""
        raise NotImplementedError

    @abstractmethod
    def add_user_extensions(self, hook: list[str], mcp_server: list[str]) -> None:
        """Give the user a hook (or plugin) and an MCP server of their own, which run these commands."""

    @abstractmethod
    def delete_session(self, session: str) -> None:
        """Remove an ended session from the agent's own store."""
