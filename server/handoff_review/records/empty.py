"""Why there are no records, and what to do next."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

from handoff_review.agents import registry
from handoff_review.agents.interface import Agent, Env, Site, site_for
from handoff_review.records.services import RecordServices
from handoff_review.refusal import Refusal
from handoff_review.runtime.arguments import Result
from handoff_review.sandbox.programs import find_program
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import _


class Empty(Result):
    state: Literal["not_enabled", "not_in_use", "not_connected", "waiting", "filtered"]
    message: str
    next: str


def filtered_out() -> Empty:
    return Empty(state="filtered", message=_("No record fits the filter."), next=_("Widen the filter."))


async def why_empty(services: RecordServices, caller: Caller, sessions: Sequence[Session]) -> Empty:
    """`sessions` are those that the view is about: the one chosen, or the workspace's live ones."""
    if any(session.traits.auto_review for session in sessions):
        return Empty(
            state="waiting",
            message=_("Auto-review is on, and has judged nothing yet."),
            next=_("A record appears here when it judges a tool call."),
        )
    contacts = [services.sessions.contact(session) for session in sessions]
    running = {contact.session.agent: contact.env or caller.env for contact in contacts}
    return await asyncio.to_thread(_from_settings, running, caller.env)


def _from_settings(running: dict[str, Env], env: Env) -> Empty:
    gated = [agent for agent in registry.load_all() if agent.auto_review_hint]
    if running:
        present = [agent for agent in gated if agent.name in running]
    else:
        present = [agent for agent in gated if find_program(agent.program, env)]

    def holds(question: Callable[[Site], bool], agent: Agent) -> bool:
        with suppress(Refusal, OSError):  # `doctor` explains settings that can't be read
            return question(site_for(agent.name, running.get(agent.name, env)))
        return False

    able = [agent for agent in present if holds(agent.installer.has_auto_review, agent)]
    if not able:
        return Empty(
            state="not_enabled",
            message=_("Auto-review isn't installed or enabled."),
            next=_hints(present) or _("Use an agent that has it: {agents}.", agents=_titles(gated)),
        )
    if not running and (apart := [agent for agent in able if not holds(agent.installer.is_connected, agent)]):
        return Empty(
            state="not_connected",
            message=_("Not connected to Handoff Review: {agents}.", agents=_titles(apart)),
            next=_(
                "Run `handoff setup {names}`, then start a new session.",
                names=" ".join(agent.name for agent in apart),
            ),
        )
    message = _("This session isn't using auto-review.") if len(running) == 1 else None
    return Empty(
        state="not_in_use", message=message or _("No session here is using auto-review."), next=_hints(able)
    )


def _titles(agents: list[Agent]) -> str:
    return ", ".join(agent.title for agent in agents)


def _hints(agents: list[Agent]) -> str:
    return "\n".join(_(agent.auto_review_hint) for agent in agents)
