"""The events of a session, independent of the agent. Each agent's folder translates into these."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from handoff_review.sessions.model.judgement import Judgement


class CallKind(StrEnum):
    EDIT = "edit"  # writes the paths that it names and no others
    COMMAND = "command"  # may write anything: a shell, or a tool that we don't know
    READ = "read"
    WAIT = "wait"  # waits for a person or a subagent, so it is not running


@dataclass(frozen=True)
class SessionStarted:
    resumed: bool = False


ContinuedBy = Literal["fork", "clear", "plan"]


@dataclass(frozen=True)
class Continued:
    """This session was made from another: by a fork, by `/clear`, or to carry out a plan."""

    how: ContinuedBy
    parent: str | None = None  # where the agent says; see `Author.parent_of`


@dataclass(frozen=True)
class SessionEnded:
    pass


@dataclass(frozen=True)
class Prompted:
    """Text entered the conversation. One that holds a delivery's id confirms that delivery."""

    text: str
    by_person: bool = True


@dataclass(frozen=True)
class CallStarted:
    call: str
    tool: str
    kind: CallKind
    paths: tuple[str, ...] = ()  # absolute
    command: str = ""


@dataclass(frozen=True)
class CallWaiting:
    """A permission prompt opened, or closed. With no id it means the session's newest open call."""

    call: str | None = None
    waiting: bool = True


@dataclass(frozen=True)
class CallEnded:
    call: str
    succeeded: bool | None = None  # None where the agent doesn't say
    output: str = ""
    ran_seconds: float | None = None  # without time at a permission prompt, where the agent says
    in_background: bool = False  # the agent says that it goes on running


@dataclass(frozen=True)
class PlanApproved:
    text: str


@dataclass(frozen=True)
class PlanningEnded:
    """The person left a plan mode that asks for no approval."""

    text: str  # its last reply


@dataclass(frozen=True)
class Answered:
    """The person's answer in one of the agent's dialogs."""

    question: str
    text: str


@dataclass(frozen=True)
class TurnEnded:
    reply: str = ""
    interrupted: bool = False
    has_jobs: bool | None = None  # whether background commands still run, where the agent says


@dataclass(frozen=True)
class Delivered:
    """The agent's own events or transcript showed this delivery's id."""

    delivery: str


@dataclass(frozen=True)
class CommandTyped:
    """The person typed `/handoff-review` followed by these words."""

    words: str


@dataclass(frozen=True)
class Judged:
    judgement: Judgement


@dataclass(frozen=True)
class HostActed:
    """What the agent did about a judged call short of running it, such as asking the person."""

    call: str
    outcome: str  # "asked", "approved", "declined", "blocked" or "cancelled"
    detail: str = ""


@dataclass(frozen=True)
class JudgeMissed:
    """Something looked like an auto-review and wasn't readable as one. Only `doctor` counts these."""


Event = (
    SessionStarted
    | Continued
    | SessionEnded
    | Prompted
    | CallStarted
    | CallWaiting
    | CallEnded
    | PlanApproved
    | PlanningEnded
    | Answered
    | TurnEnded
    | Delivered
    | CommandTyped
    | Judged
    | HostActed
    | JudgeMissed
)
