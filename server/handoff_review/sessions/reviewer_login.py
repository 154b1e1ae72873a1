"""The one rule for which program reviews, and with whose login. The hub's environment never counts."""

import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import psutil

from handoff_review.agents import registry
from handoff_review.agents.interface import REVIEWER_MARK, Agent, Contact, Env
from handoff_review.agents.shared.programs import find_agent, is_runnable, program_of
from handoff_review.refusal import Ambiguous, Code
from handoff_review.sandbox.programs import lies_in, without_programs_of
from handoff_review.sessions.model.session import Session
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _

_CREDENTIAL = re.compile(r"_(?:KEY|TOKEN)$")
_ADDRESS = re.compile(r"_BASE_URL$")
_NO_FOLDER = re.compile(r"(?<!_HOME)(?<!_DIR)$")


@dataclass(frozen=True)
class Login:
    env: Env
    author: Session | None = None
    in_doubt: bool = False  # it is the author's agent, and perhaps not the author's account
    projects_settings: Path | None = None  # the cause of that doubt, if they pick the author's login


def choose_login(spec: ReviewerSpec, asker: Env, author: Contact | None = None) -> Login:
    """The author's own agent gets the author's login. Any other gets the asker's."""
    agent = registry.load(spec.agent) if spec.agent else None
    settings, in_doubt = None, False
    if agent and author and agent.name == author.session.agent:
        env, in_doubt = _authors_login(agent, author, asker)
        folders = map(Path, (author.session.cwd, author.session.workspace))
        settings = next(filter(None, (agent.author.projects_login(each, env) for each in folders)), None)
    else:
        names = (*(agent.login_variables if agent else ("*_KEY", "*_TOKEN", "*_BASE_URL")), *spec.env)
        env = _askers_login(names, (author and author.env) or {}, asker)
    private = tuple(pattern for each in registry.load_all() for pattern in each.private_variables)
    env = _without(env, private) | {REVIEWER_MARK: "1", "GIT_OPTIONAL_LOCKS": "0"}
    return Login(env, author.session if author else None, in_doubt or settings is not None, settings)


def choose_program(
    spec: ReviewerSpec, login: Login, workspaces: Collection[str | Path]
) -> tuple[str | None, Env]:
    """The author's, else the one installed, and its environment. No workspace supplies a program. Blocks.

    None if it wasn't found, or if the reviewer's `acp` names it.
    """
    if author := login.author:
        workspaces = (*workspaces, author.workspace, *author.elsewhere)
    env = without_programs_of(workspaces, login.env)
    authors = author.program if author and author.agent == spec.agent else ""
    if is_runnable(authors) and not lies_in(authors, workspaces):
        return authors, env
    return (find_agent(registry.load(spec.agent), env) if spec.agent else None), env


class AnotherAccount(Ambiguous):
    """A terminal or an editor asks it as a question. Naming the reviewer is the person's yes."""

    def __init__(self, agent: Agent, projects_settings: Path | None) -> None:
        if projects_settings:
            next_step = _(
                "A reviewer doesn't load {file}, which picks the author's login. Put the same in your own "
                "settings, or accept the login that it has here with --reviewer {name}.",
                file=projects_settings,
                name=agent.name,
            )
        else:
            next_step = _(
                "Send the author any prompt and try again, or accept the login that it has here with "
                "--reviewer {name}.",
                name=agent.name,
            )
        super().__init__(
            _(
                "{agent} might review with another account than the author's, so no code was sent.",
                agent=agent.title,
            ),
            next_step,
            "reviewer",
            {
                "checks": _("Send no code: run only the built-in checks"),
                agent.name: _(
                    "Send the code to {agent}, perhaps on another account than the author's",
                    agent=agent.title,
                ),
            },
        )
        self.code = Code.NO_AGENT

    def argument(self, choice: str) -> object:
        return [choice]


def inspect_process(agent: Agent, pid: int | None, hooks_env: Env) -> tuple[str, Env | None]:
    """The agent's program, and the login variables that it kept from its hooks: None if we can't see."""
    with suppress(psutil.Error, OSError):
        if pid and (program := program_of(agent, process := psutil.Process(pid))):
            own = _only(process.environ(), (*agent.login_variables, *agent.withheld_variables))
            return program, {name: value for name, value in own.items() if name not in hooks_env}
    return "", None


def login_digest(agent: Agent, env: Env) -> str:
    """Of the variables that select the vendor and account, so that no credential is stored."""
    return hashlib.sha256(ascii(sorted(_only(env, agent.login_variables).items())).encode()).hexdigest()[:12]


def digest_to_store(agent: Agent, session: Session, hooks_env: Env, withheld: Env | None) -> str:
    """Empty for a login that we can't see, so that nothing passes for it once the hub has restarted."""
    env = {**(withheld or {}), **hooks_env}
    return (
        "" if agent.author.hides_login(session, env, seen=withheld is not None) else login_digest(agent, env)
    )


def _authors_login(agent: Agent, author: Contact, asker: Env) -> tuple[Env, bool]:
    session = author.session
    if author.env is None:  # The hub has restarted, and only the digest is left.
        env = {**asker, **agent.author.variables_of(session)}
        withheld = inspect_process(agent, session.traits.pid, {})[1] or {}
        candidates = [env, {**_without(env, agent.login_variables), **withheld}]
        same = next((each for each in candidates if login_digest(agent, each) == session.login), None)
        return same or env, same is None or agent.author.hides_login(session, same, seen=True)
    env, seen = {**(author.withheld or {}), **author.env}, author.withheld is not None
    hidden = agent.author.hides_login(session, env, seen=seen)
    if seen and not hidden:
        return env, False
    # The asker's shell is likely to have what the hooks were denied, but that is a guess.
    guessed = _only(_only(asker, agent.withheld_variables), agent.login_variables)
    return guessed | env, hidden or not guessed.keys() <= env.keys()


def _askers_login(names: tuple[str, ...], authors: Env, asker: Env) -> Env:
    """A vendor's key and address come from one place, so that a key never goes to another's gateway."""
    serves_many = any(name.startswith("*") for name in names)

    def vendor(name: str) -> str:
        return name.partition("_")[0] if serves_many else ""

    def with_a_key(env: Env) -> set[str]:
        return {
            vendor(name) for name, value in _only(env, names).items() if value and _CREDENTIAL.search(name)
        }

    def without(dropped: re.Pattern[str], vendors: set[str], env: Env) -> dict[str, str]:
        found = (name for name in _only(env, names) if vendor(name) in vendors and dropped.search(name))
        return _without(env, tuple(found))

    askers = with_a_key(asker)
    return without(_ADDRESS, with_a_key(authors) - askers, asker) | without(_NO_FOLDER, askers, authors)


def _only(env: Env, patterns: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in env.items() if any(fnmatchcase(name, each) for each in patterns)}


def _without(env: Env, patterns: tuple[str, ...]) -> dict[str, str]:
    dropped = _only(env, patterns)
    return {name: value for name, value in env.items() if name not in dropped}
