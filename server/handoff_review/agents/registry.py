"""The agents that we know: each sub-package here but `shared` is one, and exports `AGENT`."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from handoff_review.agents.interface import Agent


@cache
def names() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return sorted(found.name for found in modules if found.ispkg and found.name != "shared")


@cache
def load(name: str) -> Agent:
    if name not in names():
        raise KeyError(name)
    agent: Agent = importlib.import_module(f"{__package__}.{name}").AGENT
    return agent


def load_all() -> list[Agent]:
    return [load(name) for name in names()]
