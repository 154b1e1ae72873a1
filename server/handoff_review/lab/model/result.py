"""How a command ended, the limits on it, and why none may run."""

from dataclasses import dataclass
from typing import Literal

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import N_, _

Stop = Literal["time", "memory", "processes", "disk", "output"]

_STOPS: dict[Stop, str] = {
    "time": N_("It was stopped because it ran out of time."),
    "memory": N_("It was stopped because it used too much memory."),
    "processes": N_("It was stopped because it started too many processes."),
    "disk": N_("It was stopped because it used too much disk space."),
    "output": N_("It was stopped because it printed too much."),
}


@dataclass(frozen=True)
class Limits:
    """For one command. The sizes are in bytes."""

    memory: int = 8 << 30
    processes: int = 1024
    disk: int = 8 << 30
    output: int = 64 << 20
    copy: int = 1 << 30  # of a workspace that can't be cloned


@dataclass(frozen=True)
class Result:
    exit_code: int | None  # None if it was stopped
    output: str  # both streams: redacted, printable, and cut in the middle if long
    seconds: float
    stopped: Stop | None = None
    printed_expected: bool = False  # judged on all of the output, before it was cut or redacted
    edited: tuple[str, ...] = ()  # if asked for: the project's files that a failing command wrote or removed

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def why_stopped(self) -> str:
        return _(_STOPS[self.stopped]) if self.stopped else ""


class Unavailable(Refusal):
    """Nothing can be run here, or nothing whose result could be trusted. `next_step` is the mend."""

    def __init__(self, message: str, next_step: str) -> None:
        super().__init__(Code.NO_SANDBOX, message, next_step)
