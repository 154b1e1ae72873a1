"""The agents and editors that `setup` connects and `doctor` checks."""

import importlib
import os
import pkgutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import TypeVar

from handoff_review.agents import registry
from handoff_review.agents.interface import Agent, Installer, Site, site_for
from handoff_review.agents.shared.programs import find_agent
from handoff_review.cli import editors
from handoff_review.commands.syntax import Parameter
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.programs import find_program
from handoff_review.text.i18n import N_, _

T = TypeVar("T")


@dataclass(frozen=True)
class SetupTarget:
    name: str
    title: str
    programs: tuple[str, ...]
    installer: Installer
    agent: Agent | None = None

    @property
    def site(self) -> Site:
        return site_for(self.name, dict(os.environ))

    @property
    def program(self) -> str | None:
        """Where it is installed, if it is."""
        if self.agent:
            return find_agent(self.agent, os.environ)
        return next(filter(None, (find_program(program, os.environ) for program in self.programs)), None)


TARGET_NAMES = Parameter(
    "names",
    N_("by default, all that are found"),
    "NAME",
    [*registry.names(), *(module.name for module in pkgutil.iter_modules(editors.__path__))],
    positional=True,
    many=True,
)


def not_on_path(program: str) -> str:
    return _("`{program}` isn't on PATH.", program=program)


def load_targets(names: Sequence[str] = ()) -> list[SetupTarget]:
    """All of them, when none is named."""
    return [_load(name) for name in dict.fromkeys(name.lower() for name in names or TARGET_NAMES.choices)]


def _load(name: str) -> SetupTarget:
    if name in registry.names():
        agent = registry.load(name)
        return SetupTarget(name, agent.title, (agent.program,), agent.installer, agent)
    if name in TARGET_NAMES.choices:
        editor = importlib.import_module(f"{editors.__name__}.{name}")
        return SetupTarget(name, editor.TITLE, tuple(editor.PROGRAMS), editor.INSTALLER)
    raise Refusal(
        Code.INVALID,
        _("There is no agent or editor named {name}.", name=name),
        _("Choose from: {names}.", names=", ".join(TARGET_NAMES.choices)),
    )


def for_each(targets: Sequence[SetupTarget], work: Callable[[SetupTarget], T]) -> list[T]:
    """In parallel, since most of the time is spent waiting for their programs."""
    with ThreadPoolExecutor(len(targets) or 1) as pool:
        futures = [pool.submit(copy_context().run, work, target) for target in targets]
        return [future.result() for future in futures]


def attempt(work: Callable[[], T]) -> T | Refusal:
    """One target's unreadable settings mustn't stop the others."""
    try:
        return work()
    except Refusal as refusal:
        return refusal
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return Refusal(Code.INVALID, cause, _("Check that path and its permissions, then try again."))
