"""What only the hub knows, for `handoff doctor`."""

import asyncio
import os
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from handoff_review import __version__
from handoff_review.agents import registry
from handoff_review.agents.shared import unknown_shapes
from handoff_review.commands.application import Application
from handoff_review.commands.command import Command
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.runtime.faults import store_in_doubt
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.reviewer_health import check_reviewer
from handoff_review.text.i18n import N_


class AgentHealth(Result):
    last_event: float | None
    live: bool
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
    await unknown_shapes.save()
    collector, sessions = app.records.collector, app.sessions.stored.all()
    agents = {
        name: AgentHealth(
            last_event=max((each.last_activity for each in sessions if each.agent == name), default=None),
            live=any(each.live for each in sessions if each.agent == name),
            judgements=collector.seen[name],
            unreadable_judgements=collector.missed[name],
        )
        for name in registry.names()
    }
    workspaces = [*map(asdict, app.timelines.health())]
    lab = asdict(await app.reviews.labs.labs.health(caller.cwd, caller.env))
    return HubHealth(pid=os.getpid(), version=__version__, workspaces=workspaces, agents=agents, lab=lab)


class Reviewers(Arguments):
    names: Annotated[list[str], Positional("NAME")] = Field([], description="who reviews; may be repeated")


class ReviewersHealth(Result):
    checks: list[dict[str, Any]]  # each a Check


async def try_reviewers(app: Application, caller: Caller, asked: Reviewers) -> ReviewersHealth:
    """Each as the reviewer of the live session that it would be given, the latest of several."""
    settings, launcher = app.config.current(), app.reviews.reviewer_sessions.launcher
    live = [each for each in app.sessions.stored.all() if each.live and os.path.isdir(each.workspace)]

    def author_for(choice: str) -> Session | None:
        is_chosen = choice in map(settings.spelled, settings.review.reviewers)
        fitting = [each for each in live if is_chosen or each.agent == choice]
        return max(fitting, key=lambda each: each.last_activity, default=None)

    checks = await asyncio.gather(
        *(check_reviewer(launcher, settings, name, author_for(name), caller.env) for name in asked.names)
    )
    return ReviewersHealth(checks=[*map(asdict, checks)])


ROWS = (
    Command(
        "doctor.reviewers",
        N_("Start reviewers, asking no model"),
        Reviewers,
        try_reviewers,
        description=N_("Start reviewers, asking no model"),
        example="doctor reviewers claude --json",
        listed=False,
    ),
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
