"""What a scripted model does, in words that fit every agent. One step answers one request."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tests.support.waiting import PATIENCE

if TYPE_CHECKING:
    from tests.support.dialect import Reply, Request


@dataclass(frozen=True)
class Say:
    """Ends the turn."""

    text: str


@dataclass(frozen=True)
class Write:
    path: str  # absolute, or relative to the project; likewise below
    content: str


@dataclass(frozen=True)
class Edit:
    """Most agents want the file read first, unless the session wrote it."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Read:
    path: str


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Call:
    """A tool by the agent's own name for it."""

    name: str
    arguments: Any = field(default_factory=dict)


@dataclass(frozen=True)
class OurTool:
    """`review_items` or `handoff`, under whatever name the agent gives it."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class LabTool:
    """A tool that we give a reviewer, under whatever name the agent gives it."""

    name: str
    arguments: dict[str, Any]


class Run(LabTool):
    """`Run("pytest -q", files={"test_new.py": "…"}, on="both")`."""

    def __init__(self, command: str, **more: Any) -> None:
        super().__init__("run", {"command": command, **more})


class Together:
    """Several tool calls in one reply."""

    def __init__(self, *steps: "ToolStep") -> None:
        self.steps = steps


class Report:
    """Ends a reviewer's turn: structured output where the agent asked for that, else JSON text."""

    def __init__(self, *findings: dict[str, Any], outcome: str | None = None, **fields: Any) -> None:
        outcome = outcome or ("request_changes" if findings else "approve")
        self.json = {"outcome": outcome, "summary": "I read it.", "findings": list(findings), **fields}


def finding(title: str, path: str | None = None, line: int | None = None, **fields: Any) -> dict[str, Any]:
    given = {"severity": "major", "title": title, "path": path, "line": line, **fields}
    return {key: value for key, value in given.items() if value is not None}


@dataclass(frozen=True)
class Fail:
    """An HTTP error. Agents retry, so `forever` keeps it in place until the script is cleared."""

    status: int
    message: str = "The scripted model failed."
    forever: bool = False


@dataclass(frozen=True)
class BreakOff:
    """The stream stops part of the way through this text."""

    text: str = "I was about to"


class Hold:
    """Keeps the request waiting. Once released, the next step answers that same request."""

    def __init__(self) -> None:
        self.reached = threading.Event()
        self.released = threading.Event()
        self.dropped = False  # its script was cleared, so later steps aren't for this request

    def wait(self, timeout: float = PATIENCE) -> None:
        assert self.reached.wait(timeout), "No request reached the hold."

    def release(self) -> None:
        self.released.set()


ToolStep = Write | Edit | Read | Shell | Call | OurTool | LabTool
# A function picks its step on seeing the request. A Reply goes out as it is.
Step = ToolStep | Say | Together | Report | Fail | BreakOff | Hold | Callable[["Request"], "Step | Reply"]
