"""A finding's proof: a command that fails because of the defect, and what happened when we ran it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from handoff_review.text.markup import fenced

ProofState = Literal["running", "reproduced", "not_reproduced", "passes", "unavailable"]


class Obstacle(StrEnum):
    """Why a proof has no result."""

    NO_LAB = "no_lab"
    STOPPED = "stopped"  # by one of the lab's limits
    REFUSED = "refused"  # by the lab, as when it would replace a file
    BAD_PATH = "bad_path"
    TOO_LARGE = "too_large"
    NO_EXPECT = "no_expect"
    INTERRUPTED = "interrupted"
    NO_TIME = "no_time"
    HELD_SECRET = "held_secret"


@dataclass(frozen=True, slots=True)
class ProofFile:
    path: str
    text: str


@dataclass(frozen=True, slots=True)
class Script:
    command: str
    expect: str = ""  # what the failure prints. Empty for the author's own tests, where any failure counts
    files: tuple[ProofFile, ...] = ()

    @property
    def texts(self) -> dict[str, str]:
        return {each.path: each.text for each in self.files}

    @property
    def text(self) -> str:
        lines = [f"Command, from the project's root: {self.command}"]
        lines += [f"While the defect is there it fails, printing: {self.expect}"] if self.expect else []
        return "\n".join([*lines, *(f"File {each.path}:\n{fenced(each.text)}" for each in self.files)])


@dataclass(frozen=True, slots=True)
class ProofResult:
    state: ProofState
    output: str = ""
    exit_code: int | None = None
    seconds: float = 0
    obstacle: Obstacle | None = None
    cause: str = ""  # the obstacle, in the lab's words

    @classmethod
    def unavailable(cls, obstacle: Obstacle, cause: str = "") -> "ProofResult":
        return cls("unavailable", obstacle=obstacle, cause=cause)


@dataclass(frozen=True, slots=True)
class Proof:
    script: Script  # redacted
    result: ProofResult | None = None  # of its last run
    running: bool = True  # or waiting to
    was_reproduced: bool = False
    regression: bool = False  # it passed without the change
    files_at: float = 0  # it last ran on the files as they were at this time
    outdated: bool = False  # we know that they have changed since
    masked: bool = False  # redaction changed the script, which could itself make it fail
    # So this is what runs. It is never stored, and is lost when the hub stops.
    unmasked: Annotated[Script | None, Field(exclude=True)] = field(default=None, repr=False, compare=False)

    @property
    def state(self) -> ProofState:
        return self.result.state if self.result and not self.running else "running"

    @property
    def is_new(self) -> bool:
        """Its first run hasn't ended."""
        return self.result is None

    @property
    def reproduces(self) -> bool:
        return self.result is not None and self.result.state == "reproduced"

    @property
    def malformed(self) -> bool:
        """No state of the files could let it run."""
        faults = (Obstacle.BAD_PATH, Obstacle.TOO_LARGE, Obstacle.NO_EXPECT)
        return self.result is not None and self.result.obstacle in faults

    @property
    def runnable(self) -> Script | None:
        return self.unmasked if self.masked else self.script

    def state_after(self, exit_code: int, *, has_expected: bool) -> ProofState:
        """Only a proof that has been seen to fail can show a fix by passing."""
        if exit_code == 0:
            return "passes" if self.was_reproduced else "not_reproduced"
        return "reproduced" if has_expected else "not_reproduced"
