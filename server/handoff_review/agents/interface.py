"""What an agent's folder provides. The rest of the product knows agents through this alone."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from handoff_review import places
from handoff_review.sandbox.protection import Protection
from handoff_review.sessions.model.events import Continued, Event
from handoff_review.sessions.model.parents import last_in_process
from handoff_review.sessions.model.session import PastSession, Session, Traits
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _
from handoff_review.usage import Usage

Env = Mapping[str, str]
Payload = Mapping[str, Any]

# Set in every reviewer's environment, so that its hooks do nothing and its `handoff` commands are refused.
# When a person chats with a reviewer the value is "chat", which lets hooks run, for `/handoff-review`.
REVIEWER_MARK = "HANDOFF_REVIEWER"


def user_home(env: Env) -> Path:
    return Path(env.get("HOME") or Path.home())


def stored_login() -> str:
    return _("its stored login")


def login_in_variable(env: Env, *names: str) -> str:
    """Names the first of these that is set, or is empty."""
    return next((_("login from {source}", source=name) for name in names if env.get(name)), "")


class Link(Protocol):
    """The persistent connection to our plugin inside an agent."""

    async def request(self, message: Payload) -> Payload:
        """Send one message and wait for the plugin's reply. Raises ConnectionError when it is gone."""


@dataclass(frozen=True)
class Observation:
    """A hook payload or plugin message, as our events. A subagent's has its parent's session id."""

    session: str  # empty only for a judgement that can't be linked to a session
    cwd: str
    events: tuple[Event, ...] = ()
    traits: Traits = field(default_factory=Traits)
    context_room: int = 0  # how many characters the answer to this payload can add to the model's context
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
    withheld: Env | None = None  # login variables that its hooks were denied; None if we couldn't see


@dataclass(frozen=True)
class Handover:
    """The result of `deliver`. `sent` is False only if the text certainly wasn't sent, so a retry is safe."""

    sent: bool
    waiting_for: str = ""  # a sentence on why it hasn't arrived yet, and what the person can do


class Author(ABC):
    @abstractmethod
    def parse(self, payload: Payload, env: Env, parent_pid: int) -> Observation | None:
        """None for a payload that we ignore. Runs on the event loop, so it must be quick."""

    @abstractmethod
    def format_answer(self, payload: Payload, answer: HookAnswer) -> Payload | None:
        """The hook's output, or the reply to the plugin's message."""

    @abstractmethod
    async def deliver(self, contact: Contact, text: str) -> Handover:
        """Send text to the model, by the route that it is least likely to take for the person's own words.

        Unsent text is tried again after the session's next start, prompt or turn end, and is added to any
        hook's answer that has enough `context_room`.
        """

    def parent_of(self, session: Session, how: Continued, others: Sequence[Session]) -> str | None:
        """Which of the agent's other sessions this one came from. Runs in a thread.

        None unless it is known: unrelated sessions must not be joined. It is then asked again for a while.
        """
        return last_in_process(session, others)

    def variables_of(self, session: Session) -> Env:
        """Those that only our plugin sets, for when the session's environment is no longer known."""
        return {}

    def hides_login(self, session: Session, env: Env, *, seen: bool) -> bool:
        """Whether a reviewer with `env` might get another account. `seen`: it has the process's own too."""
        return False

    def projects_login(self, folder: Path, env: Env) -> Path | None:
        """The project's settings file, if it picks another login than a reviewer with `env` would have."""
        return None

    async def speaks_as_person(self, contact: Contact) -> bool:
        """Whether the agent's auto-review would treat text from `deliver` as the person's approval."""
        return False

    async def notify(self, contact: Contact, text: str) -> bool:
        """Show the person a line. If this returns False, it waits for a hook that `shows_notices`."""
        return False

    def follow(self, contact: Contact) -> AsyncIterator[Observation] | None:
        """Events that have no hook, such as interrupts and titles. Runs until the session ends."""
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

    def workspaces(self, env: Env) -> list[str]:
        """The folders that the agent itself lists as the person's workspaces. Runs in a thread."""
        return []


@dataclass(frozen=True)
class Assignment:
    """Everything needed to run one turn of a reviewer."""

    prompt: str
    title: str
    spec: ReviewerSpec
    workspace: Path
    # Its temp folder: writable, the same in every round, and holding the whole diff. Folders beside it
    # whose names start with its name are the agent's own, and are removed with it.
    scratch: Path
    env: Env  # already without session and messaging variables, and with REVIEWER_MARK
    hidden: tuple[Path, ...]  # secret files, the hub's folders and agents' sockets
    program: str | None = None  # the agent's; None looks on PATH
    session: str | None = None  # None starts a new one
    once: bool = False  # never resumed, so it should leave no session in the agent's own store
    schema: Mapping[str, Any] | None = None  # None asks for prose
    read_only: bool = True  # False allows an agent that can't be sandboxed
    launcher: Path | None = None  # set only for `opening`, where the hub's socket isn't hidden
    checkouts: tuple[Path, ...] = ()  # the repository's other ones
    histories: tuple[Path, ...] = ()  # folders such as `.git`, which no tool of the model's may read
    lab: Path | None = None  # the socket that serves `run`, in `tools_folder`; None if nothing can be run
    stands_for: Path | None = None  # the person's checkout, where `workspace` is a copy of a commit's files

    @property
    def project(self) -> Path:
        """Where the person's settings for this project are."""
        return self.stands_for or self.workspace

    @property
    def tools_folder(self) -> Path:
        return self.beside_scratch("tools")

    def beside_scratch(self, name: str) -> Path:
        """A folder for our own files. In `scratch`, a reviewer could plant a symlink where we write."""
        return Path(f"{self.scratch}-{name}")


class ReviewerProgress(Protocol):
    def started(self, session: str, protection: Protection) -> None:
        """The session exists and can be resumed. Call it before the first prompt where possible."""

    def doing(self, activity: str) -> None:
        """A few words, such as "Reading a/b.py"."""

    def spent(self, usage: Usage) -> None:
        """Add usage since the last call, so that a run that fails still shows what it cost."""


@dataclass(frozen=True)
class Reply:
    text: str
    structured: object = None


@dataclass(frozen=True)
class Opening:
    """How a person gets to a reviewer's session: a command for their terminal."""

    command: list[str]
    env: Env


@dataclass(frozen=True)
class StoredTurn:
    """One prompt in a reviewer's session, and its reply if the turn was completed."""

    at: float  # when it ended
    prompt: str
    reply: str
    by_person: bool  # typed in the agent's own interface, and not sent by us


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

    @abstractmethod
    async def try_start(self, assignment: Assignment) -> bool:
        """For `doctor`: start it as `run` would, and ask no model. Raises as `run` does.

        False if the agent doesn't tell whether it is logged in until it is sent a prompt.
        """

    def login_kind(self, spec: ReviewerSpec, env: Env) -> str:
        """A few words on how it will log in, and never a credential. Runs in a thread."""
        return stored_login()

    def store(self, env: Env) -> Path | None:
        """The folder that holds its sessions, if the person can reach them there."""
        return None

    def transcript(self, store: Path, session: str) -> Path | None:
        """None once the session is deleted. Like the two below, it runs in a thread."""
        return None

    def is_archived(self, store: Path, session: str) -> bool:
        """For an agent that leaves an archived session's transcript in place."""
        return False

    def turns(self, transcript: Path) -> list[StoredTurn]:
        """Oldest first. Empty for an agent whose own interface isn't a way to ask for another report."""
        return []


@dataclass(frozen=True)
class Site:
    """The environment and paths that `setup` installs an agent's connection for."""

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
class SetupOffer:
    """A change that reaches beyond Handoff Review, so `setup` makes it only if the person says yes."""

    why: str
    step: SetupStep


@dataclass(frozen=True)
class Check:
    subject: str
    ok: bool
    detail: str
    fix: str = ""


class Installer(ABC):
    """Runs in the caller's process, not the hub. A plan is empty when nothing is left to do."""

    @abstractmethod
    def plan_install(self, site: Site) -> list[SetupStep]: ...

    @abstractmethod
    def plan_removal(self, site: Site) -> list[SetupStep]: ...

    @abstractmethod
    def diagnose(self, site: Site) -> list[Check]: ...

    def obstacle(self, site: Site) -> Check | None:
        """A problem that would keep a complete install from working, and that only the person can fix."""
        return None

    def offers(self, site: Site) -> list[SetupOffer]:
        return []

    def is_connected(self, site: Site) -> bool:
        return not self.plan_install(site)

    def has_auto_review(self, site: Site) -> bool:
        """Whether the agent's auto-review of tool calls is installed and can be turned on."""
        return False


@dataclass(frozen=True)
class Agent:
    """An agent's folder exports one of these as `AGENT`."""

    name: str
    title: str
    program: str
    tested_version: str
    minimum_version: str  # the oldest release that the contract suite passes with
    events: Collection[str]  # the names of those that its hooks or our plugin send
    author: Author
    reviewer: Reviewer
    installer: Installer
    cheap_model: str | None = None
    auto_review_hint: str = ""  # how to turn on its auto-review; empty if it has none
    session_variable: str | None = None  # names the session in the environment of its shell commands
    private_variables: tuple[str, ...] = ()  # globs: session and messaging variables, kept from reviewers
    login_variables: tuple[str, ...] = ()  # globs: variables that select the vendor and the account
    withheld_variables: tuple[str, ...] = ()  # globs: credentials that it may keep from its hooks
    installed_as: tuple[str, ...] = ()  # globs: how its executable's path may end, besides in `program`
    bundled: tuple[str, ...] = ()  # globs, from the home folder: its copies in editors and apps
    sockets: Callable[[Env], list[Path]] = lambda env: []  # sockets or folders to hide from reviewers
