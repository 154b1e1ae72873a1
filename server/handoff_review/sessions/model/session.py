"""A session as we know it, and what it has said and run."""

from dataclasses import dataclass, field
from enum import StrEnum

from handoff_review.sessions.model.events import ContinuedBy


class Activity(StrEnum):
    BUSY = "busy"
    IDLE = "idle"
    ENDED = "ended"


@dataclass(frozen=True)
class Traits:
    """Facts that an agent reports about a session. In an update, None leaves a field unchanged."""

    title: str | None = None
    model: str | None = None
    provider: str | None = None
    mode: str | None = None  # its permission mode, in the agent's own words
    auto_review: bool | None = None
    attended: bool | None = None
    transcript: str | None = None
    pid: int | None = None  # a process that lives as long as the session does
    address: dict[str, str] | None = None  # how the agent's folder reaches it; stored, so no secrets


@dataclass(frozen=True)
class Session:
    id: str
    agent: str
    cwd: str
    workspace: str
    started: float
    last_activity: float
    activity: Activity = Activity.IDLE
    traits: Traits = field(default_factory=Traits)
    elsewhere: tuple[str, ...] = ()  # other workspaces that it has worked in
    first_prompt: str = ""
    login: str = ""  # a digest of the variables that pick its vendor and account
    program: str = ""  # the executable that runs it, if we could see
    pid_started: float | None = None  # tells its process from a later one with the same pid
    follows: str | None = None  # the session that it was forked or cleared from
    joined: str | None = None  # the task that it went on with
    last_used: float = 0  # when the person last typed in it
    unplaced: ContinuedBy | None = None  # how it came from another, while we look for which

    @property
    def task(self) -> str:
        """A task goes by the id of its first session."""
        return self.joined or self.id

    @property
    def precedence(self) -> tuple[bool, float, float]:
        """Of several sessions, the one with the highest gets the feedback."""
        return self.live, self.last_used, self.started

    @property
    def title(self) -> str:
        return self.traits.title or self.first_prompt or self.id

    @property
    def live(self) -> bool:
        return self.activity is not Activity.ENDED

    def works_in(self, workspace: str) -> bool:
        return workspace == self.workspace or workspace in self.elsewhere


class LogKind(StrEnum):
    PROMPT = "prompt"
    PLAN = "plan"  # `succeeded` is False for one that the person wasn't asked to approve
    ANSWER = "answer"  # its output is the question
    REPLY = "reply"
    COMMAND = "command"


@dataclass(frozen=True)
class LogLine:
    """Redacted before it is stored."""

    at: float
    kind: LogKind
    text: str
    succeeded: bool | None = None
    output: str = ""
    began: float | None = None  # for a command


@dataclass(frozen=True)
class PastSession:
    """A session read from an agent's own history."""

    id: str
    cwd: str
    last_activity: float
    title: str = ""
    files: tuple[str, ...] = ()
    log: tuple[LogLine, ...] = ()
