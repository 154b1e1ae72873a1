"""What only the hub knows, for `handoff doctor`."""

import os
from dataclasses import asdict
from typing import Any

from handoff_review import __version__
from handoff_review.agents import registry
from handoff_review.app.command import Arguments, Call, Command, Job, Result
from handoff_review.app.faults import store_in_doubt
from handoff_review.app.records.keeper import Keeper
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.words import N_


class AgentFacts(Result):
    last_event: float | None
    judgements: int
    unreadable_judgements: int


class Facts(Result):
    pid: int
    version: str
    workspaces: list[dict[str, Any]]  # each a Check
    agents: dict[str, AgentFacts]


async def facts(call: Call, arguments: Arguments) -> Facts:
    store_in_doubt.set()
    keeper, sessions = call.app.service(Keeper), call.app.service(Sessions).stored.all()
    agents = {
        name: AgentFacts(
            last_event=max((each.last_activity for each in sessions if each.agent == name), default=None),
            judgements=keeper.seen[name],
            unreadable_judgements=keeper.missed[name],
        )
        for name in registry.names()
    }
    workspaces = [*map(asdict, call.app.timelines.health())]
    return Facts(pid=os.getpid(), version=__version__, workspaces=workspaces, agents=agents)


JOB = Job(
    commands=(
        Command("doctor.facts", N_("Show what the hub knows of its health"), Arguments, facts, listed=False),
    )
)
