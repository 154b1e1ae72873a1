"""Why there are no records, and what to do next."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from handoff_review.agents import registry
from handoff_review.agents.interface import Agent, Env, Site, site_for
from handoff_review.agents.shared.programs import find_agent
from handoff_review.records.results import EmptyReason
from handoff_review.refusal import Refusal
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _


def unjudged_calls() -> str:
    return _(
        "A call that a permission rule allows or denies isn't judged, so it has no record. "
        "A denial by Claude Code's built-in safety check has one."
    )


async def why_empty(
    repository: SessionRepository, env: Env, workspace: str, chosen: Session | None, *, filtered: bool
) -> EmptyReason:
    """`filtered` means that there are records, but the filter hides them all."""
    if filtered:
        return EmptyReason(
            state="filtered", message=_("No record fits the filter."), next=_("Widen the filter.")
        )
    sessions = [chosen] if chosen else [each for each in repository.in_workspace(workspace) if each.live]
    if any(session.traits.auto_review for session in sessions):
        return EmptyReason(
            state="waiting",
            message=_("Auto-review is on. There are no records."),
            next=f"{_('Any from before the hub last started are gone.')} {unjudged_calls()}",
        )
    contacts = [repository.contact(session) for session in sessions]
    running = {contact.session.agent: contact.env or env for contact in contacts}
    return await asyncio.to_thread(_from_settings, running, env)


def _from_settings(running: dict[str, Env], env: Env) -> EmptyReason:
    gated = [agent for agent in registry.load_all() if agent.auto_review_hint]
    if running:
        present = [agent for agent in gated if agent.name in running]
    else:
        present = [agent for agent in gated if find_agent(agent, env)]

    def holds(question: Callable[[Site], bool], agent: Agent) -> bool:
        with suppress(Refusal, OSError):  # `doctor` explains settings that can't be read
            return question(site_for(agent.name, running.get(agent.name, env)))
        return False

    able = [agent for agent in present if holds(agent.installer.has_auto_review, agent)]
    if not able:
        return EmptyReason(
            state="not_enabled",
            message=_("Auto-review isn't installed or enabled."),
            next=_hints(present) or _("Use an agent that has it: {agents}.", agents=_titles(gated)),
        )
    if not running and (
        unconnected := [agent for agent in able if not holds(agent.installer.is_connected, agent)]
    ):
        return EmptyReason(
            state="not_connected",
            message=_("Not connected to Handoff Review: {agents}.", agents=_titles(unconnected)),
            next=_(
                "Run `handoff setup {names}`, then start a new session.",
                names=" ".join(agent.name for agent in unconnected),
            ),
        )
    message = _("This session isn't using auto-review.") if len(running) == 1 else None
    return EmptyReason(
        state="not_in_use", message=message or _("No session here is using auto-review."), next=_hints(able)
    )


def _titles(agents: list[Agent]) -> str:
    return ", ".join(agent.title for agent in agents)


def _hints(agents: list[Agent]) -> str:
    return "\n".join(_(agent.auto_review_hint) for agent in agents)
