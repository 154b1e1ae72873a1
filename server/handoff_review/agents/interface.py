"""What an agent's folder provides. The rest of the product knows agents through this alone."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from handoff_review import places
from handoff_review.sandbox.protection import Protection
from handoff_review.sessions.model.events import Event
from handoff_review.sessions.model.session import PastSession, Session, Traits
from handoff_review.settings import ReviewerSpec
from handoff_review.usage import Usage

Env = Mapping[str, str]
Payload = Mapping[str, Any]

# Set in every reviewer's environment: its hooks return at once and its commands are refused.
# In a person's chat with a reviewer its value is "chat", and hooks pass, for `/handoff-review`.
REVIEWER_MARK = "HANDOFF_REVIEWER"


def user_home(env: Env) -> Path:
    return Path(env.get("HOME") or Path.home())


class Link(Protocol):
    """The long connection of a plugin that lives inside its agent."""

    async def request(self, message: Payload) -> Payload:
        """Send one message and wait for the plugin's reply. Raises ConnectionError when it is gone."""


@dataclass(frozen=True)
class Observation:
    """One hook payload or plugin message, translated. A subagent's carries its parent's id."""

    session: str  # empty only for a judgement that can't be linked to a session
    cwd: str
    events: tuple[Event, ...] = ()
    traits: Traits = field(default_factory=Traits)
    context_room: int = 0  # characters that the answer to this payload can put before the model
    shows_notices: bool = False  # whether that answer can show the person a line


@dataclass
class HookAnswer:
    """What goes back to the agent for one observation."""

    context: list[str] = field(default_factory=list)  # for the model, within `context_room`
    notices: list[str] = field(default_factory=list)  # for the person
    command_output: str | None = None  # for the person, in place of a model turn


@dataclass(frozen=True)
class Contact:
    """A session and the ways to reach it. The environment and link are lost when the hub restarts."""

    session: Session
    env: Env | None = None
    link: Link | None = None


@dataclass(frozen=True)
class Handover:
    """`sent` is False only when the text certainly didn't leave, so that trying again is safe."""

    sent: bool
    waiting_for: str = ""  # why it isn't in yet and what the person can do, as a sentence


class Author(ABC):
    @abstractmethod
    def parse(self, payload: Payload, env: Env, parent_pid: int) -> Observation | None:
        """None for a payload that says nothing to us. Runs on the event loop, so it must be quick."""

    @abstractmethod
    def format_answer(self, payload: Payload, answer: HookAnswer) -> Payload | None:
        """The hook's output, or the reply to the plugin's message."""

    @abstractmethod
    async def deliver(self, contact: Contact, text: str) -> Handover:
        """Put text before the model by the route with the least authority.

        Unsent text is offered again after the session's next start, prompt or turn end, and rides in
        any answer with enough `context_room`.
        """

    async def speaks_as_person(self, contact: Contact) -> bool:
        """Whether the agent's own gate would take what `deliver` sends now for the person's approval."""
        return False

    async def notify(self, contact: Contact, text: str) -> bool:
        """Show a line without a model turn. False keeps it for an answer that `shows_notices`."""
        return False

    def follow(self, contact: Contact) -> AsyncIterator[Observation] | None:
        """What hooks don't tell: interrupts, titles, judgements. Runs until the session ends."""
        return None

    def has_received(self, contact: Contact, delivery: str) -> bool:
        """Whether the transcript shows that the model was given this id. Runs in a thread."""
        return False

    def was_deleted(self, contact: Contact) -> bool:
        """Whether the session was deleted or archived. Runs in a thread."""
        return False

    @abstractmethod
    def resume_command(self, session: Session) -> list[str]:
        """The command that opens an ended session again."""

    def history(self, env: Env) -> Iterator[PastSession]:
        """The agent's stored sessions, newest first, read-only and one at a time. Runs in a thread."""
        return iter(())


@dataclass(frozen=True)
class Assignment:
    """One turn of a reviewer."""

    prompt: str
    title: str
    spec: ReviewerSpec
    workspace: Path
    # Its temp folder: writable, the same in every round, and holding the whole diff. Folders beside it
    # whose names start with its name are the agent's own, and are removed with it.
    scratch: Path
    env: Env  # already without session and messaging variables, and with REVIEWER_MARK
    hidden: tuple[Path, ...]  # secret files, the hub's folders and agents' sockets
    session: str | None = None  # None starts a new one
    once: bool = False  # never resumed, so it should leave no session in the agent's own store
    schema: Mapping[str, Any] | None = None  # None asks for prose
    read_only: bool = True  # False admits an agent that can't be confined
    launcher: Path | None = None  # only for `opening`, where `hidden` leaves the hub's socket in reach

    def beside_scratch(self, name: str) -> Path:
        """For our own files: in the scratch folder, a reviewer could put a link where we then write."""
        return Path(f"{self.scratch}-{name}")


class ReviewerProgress(Protocol):
    def started(self, session: str, protection: Protection) -> None:
        """The session exists and can be resumed. Call it before the first prompt where possible."""

    def doing(self, activity: str) -> None:
        """A few words, such as "Reading a/b.py"."""

    def spent(self, usage: Usage) -> None:
        """Usage not reported before, so that a run that fails still shows what it cost."""


@dataclass(frozen=True)
class Reply:
    text: str
    structured: object = None


@dataclass(frozen=True)
class Opening:
    """How a person gets to a reviewer's session: a command for their terminal."""

    command: list[str]
    env: Env


class Reviewer(ABC):
    @abstractmethod
    async def run(self, assignment: Assignment, progress: ReviewerProgress) -> Reply:
        """Cancelling the task ends every process that it started.

        Raises a Refusal with the cause and the fix: NO_AGENT (missing, logged out), NO_SANDBOX,
        STALE (the session is gone), BUSY (open elsewhere) or REVIEW_FAILED.
        """

    @abstractmethod
    async def opening(self, assignment: Assignment) -> Opening:
        """Resume `assignment.session` for a chat, as read-only as in `run`."""


@dataclass(frozen=True)
class Site:
    """Where `setup` works."""

    env: Env
    launcher: Path  # runs `handoff`; its path outlives upgrades, and it exits 0 once we are uninstalled
    folder: Path  # for this agent's plugin files


def site_for(name: str, env: Env) -> Site:
    return Site(env, Path(places.launcher()), Path(places.plugin_folder(name)))


@dataclass(frozen=True)
class SetupStep:
    description: str
    apply: Callable[[], object]


@dataclass(frozen=True)
class Check:
    subject: str
    ok: bool
    detail: str
    fix: str = ""


class Installer(ABC):
    """Runs in the caller's process. With nothing left to do, a plan is empty."""

    @abstractmethod
    def plan_install(self, site: Site) -> list[SetupStep]: ...

    @abstractmethod
    def plan_removal(self, site: Site) -> list[SetupStep]: ...

    @abstractmethod
    def diagnose(self, site: Site) -> list[Check]: ...

    def obstacle(self, site: Site) -> Check | None:
        """What would keep a finished install from working, and only the person can mend."""
        return None

    def is_connected(self, site: Site) -> bool:
        return not self.plan_install(site)

    def has_auto_review(self, site: Site) -> bool:
        """Whether the agent's own gate is installed and can be turned on."""
        return False


@dataclass(frozen=True)
class Agent:
    """An agent's folder exports one of these as `AGENT`."""

    name: str
    title: str
    program: str
    tested_version: str
    author: Author
    reviewer: Reviewer
    installer: Installer
    cheap_model: str | None = None
    auto_review_hint: str = ""  # how to turn its gate on; empty where it has none
    session_variable: str | None = None  # names the session in the environment of its shell commands
    private_variables: tuple[str, ...] = ()  # globs: session and messaging variables, kept from reviewers
    login_variables: tuple[str, ...] = ()  # globs: those that pick the vendor and the account
    sockets: Callable[[Env], list[Path]] = lambda env: []  # to hide from reviewers; folders will do
