"""What only the hub knows, for `handoff doctor`."""

import asyncio
import os
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from handoff_review import __version__
from handoff_review.agents import registry
from handoff_review.agents.interface import Check
from handoff_review.agents.shared import unknown_shapes
from handoff_review.commands.application import Application
from handoff_review.commands.command import Command
from handoff_review.refusal import Code
from handoff_review.reviews.model.review import without_part
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.runtime.faults import store_in_doubt
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.reviewer_health import check_reviewer
from handoff_review.text.i18n import N_, _


class AgentHealth(Result):
    last_event: float | None
    in_use: bool
    judgements: int
    unreadable_judgements: int


class HubHealth(Result):
    pid: int
    version: str
    workspaces: list[dict[str, Any]]  # each a Check
    agents: dict[str, AgentHealth]
    lab: dict[str, Any]  # a Check


async def _authors(app: Application, caller: Caller) -> list[Session]:
    """The sessions that a review may soon be asked for: live ones, and this workspace's. Oldest first."""
    here = await app.timelines.workspace_of(caller.cwd)
    found = [each for each in app.sessions.stored.all() if each.live or each.workspace == here]
    found = [each for each in found if os.path.isdir(each.workspace)]
    return sorted(found, key=lambda each: each.last_activity)


async def facts(app: Application, caller: Caller, arguments: Arguments) -> HubHealth:
    store_in_doubt.set()
    await unknown_shapes.save()
    collector, sessions = app.records.collector, app.sessions.stored.all()
    authors = await _authors(app, caller)
    agents = {
        name: AgentHealth(
            last_event=max((each.last_activity for each in sessions if each.agent == name), default=None),
            in_use=any(each.agent == name for each in authors),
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
    refused: list[dict[str, Any]]  # each a Check
    untried_logins: list[str]


async def try_reviewers(app: Application, caller: Caller, asked: Reviewers) -> ReviewersHealth:
    """Each as the reviewer of the latest session that it would be given."""
    settings, launcher = app.config.current(), app.reviews.reviewer_sessions.launcher
    authors = await _authors(app, caller)

    def author_for(choice: str) -> Session | None:
        is_chosen = choice in map(settings.spelled, settings.review.reviewers)
        return next((each for each in reversed(authors) if is_chosen or each.agent == choice), None)

    tried = await asyncio.gather(
        *(check_reviewer(launcher, settings, name, author_for(name), caller.env) for name in asked.names)
    )
    started = [name for name, each in zip(asked.names, tried, strict=True) if each.check.ok]
    return ReviewersHealth(
        checks=[asdict(each.check) for each in tried],
        refused=[asdict(check) for name in started if (check := _last_refusal(app, name))],
        untried_logins=[name for name, each in zip(asked.names, tried, strict=True) if each.login_untried],
    )


def _last_refusal(app: Application, choice: str) -> Check | None:
    """An expired login looks whole until it is used."""
    names = (choice, choice.partition(":")[0])
    runs = [
        (review.id, run)
        for review in sorted(app.reviews.reviews.open(), key=lambda each: each.round.opened)
        for run in review.round.model_runs
        if without_part(run.reviewer) in names
    ]
    if runs and (failure := runs[-1][1].failure) and failure.code is Code.NO_AGENT:
        subject = _("{name} in review {id}", name=choice, id=runs[-1][0])
        return Check(subject, False, failure.message, failure.next_step)
    return None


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
