"""The one rule for which program reviews, and with whose login. The hub's environment never counts."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import psutil

from handoff_review.agents import registry
from handoff_review.agents.interface import REVIEWER_MARK, Agent, Contact, Env
from handoff_review.agents.shared.programs import find_agent, is_runnable, program_of
from handoff_review.refusal import Ambiguous, Code
from handoff_review.sessions.model.session import Session
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _

_CREDENTIAL = re.compile(r"_(?:KEY|TOKEN)$")


@dataclass(frozen=True)
class Login:
    program: str | None  # None if it wasn't found, or if the reviewer's `acp` names it
    env: Env
    in_doubt: bool = False  # it is the author's agent, and perhaps not the author's account


def choose_login(spec: ReviewerSpec, asker: Env, author: Contact | None = None) -> Login:
    """The author's own agent gets the author's program and login. Any other gets the asker's."""
    agent = registry.load(spec.agent) if spec.agent else None
    program, in_doubt = None, False
    if agent and author and agent.name == author.session.agent:
        env, in_doubt = _authors_login(agent, author, asker)
        program = _authors_program(author.session)
    else:
        names = (*(agent.login_variables if agent else ("*_KEY", "*_TOKEN", "*_BASE_URL")), *spec.env)
        env = _askers_login(names, (author and author.env) or {}, asker)
    private = tuple(pattern for each in registry.load_all() for pattern in each.private_variables)
    env = _without(env, private) | {REVIEWER_MARK: "1", "GIT_OPTIONAL_LOCKS": "0"}
    return Login(program or (find_agent(agent, env) if agent else None), env, in_doubt)


class AnotherAccount(Ambiguous):
    """A terminal or an editor asks it as a question. Naming the reviewer is the person's yes."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(
            _(
                "{agent} might review with another account than the author's, so no code was sent.",
                agent=agent.title,
            ),
            _(
                "Send the author any prompt and try again, or accept the login that it has here with "
                "--reviewer {name}.",
                name=agent.name,
            ),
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
    own = _only(asker, names)
    vendors = tuple(f"{name.partition('_')[0]}_*" for name in own if _CREDENTIAL.search(name))
    replaced = _only(_only(authors, names), vendors)
    return {**asker, **{name: value for name, value in authors.items() if name not in replaced}}


def _authors_program(session: Session) -> str | None:
    """Unless an update has removed it, or it lies where the work under review could have changed it."""
    trusted = not Path(session.program).is_relative_to(session.workspace)
    return session.program if trusted and is_runnable(session.program) else None


def _only(env: Env, patterns: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in env.items() if any(fnmatchcase(name, each) for each in patterns)}


def _without(env: Env, patterns: tuple[str, ...]) -> dict[str, str]:
    dropped = _only(env, patterns)
    return {name: value for name, value in env.items() if name not in dropped}
