"""What only the hub knows, for `handoff doctor`."""

import os
from dataclasses import asdict
from typing import Any

from handoff_review import __version__
from handoff_review.agents import registry
from handoff_review.commands.application import Application
from handoff_review.commands.command import Command
from handoff_review.runtime.arguments import Arguments, Result
from handoff_review.runtime.faults import store_in_doubt
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import N_


class AgentHealth(Result):
    last_event: float | None
    judgements: int
    unreadable_judgements: int


class HubHealth(Result):
    pid: int
    version: str
    workspaces: list[dict[str, Any]]  # each a Check
    agents: dict[str, AgentHealth]
    lab: dict[str, Any]  # a Check


async def facts(app: Application, caller: Caller, arguments: Arguments) -> HubHealth:
    store_in_doubt.set()
    collector, sessions = app.records.collector, app.sessions.stored.all()
    agents = {
        name: AgentHealth(
            last_event=max((each.last_activity for each in sessions if each.agent == name), default=None),
            judgements=collector.seen[name],
            unreadable_judgements=collector.missed[name],
        )
        for name in registry.names()
    }
    workspaces = [*map(asdict, app.timelines.health())]
    lab = asdict(await app.reviews.labs.labs.health(caller.cwd, caller.env))
    return HubHealth(pid=os.getpid(), version=__version__, workspaces=workspaces, agents=agents, lab=lab)


ROWS = (
    Command(
        "doctor.facts",
        N_("Show what the hub knows of its health"),
        Arguments,
        facts,
        description=N_("Show what the hub knows of its health"),
        example="doctor facts --json",
        listed=False,
    ),
)
